package redact

import (
	"slices"
	"strings"
)

// isCookieAttribute knows the parts of a Set-Cookie header that are not cookies.
var isCookieAttribute = wordSet("domain expires max-age path priority samesite")

// secretsInCookies finds the secret values in the list of cookies at s[i]. It keeps
// their names, and preferences such as theme=dark.
func secretsInCookies(s string, i int) []span {
	var spans []span
	for {
		i = len(s) - len(strings.TrimLeft(s[i:], ` "'\[`))
		name := upTo(s[i:min(len(s), i+maxNameLength)], "=; \r\n\"'")
		i += len(name)
		if name == "" || !strings.HasPrefix(s[i:], "=") {
			return spans
		}
		v := valueAt(s, i+1, `;,\`)
		isSecret := looksGenerated(v.text) || isSessionCookie(name) && v.looksRandom()
		if isSecret && !v.isHarmless() && !isCookieAttribute(name) {
			spans = append(spans, v.span)
		}
		i = len(s) - len(strings.TrimPrefix(s[v.end:], `"`))
		if !strings.HasPrefix(s[i:], ";") {
			return spans
		}
		i++
	}
}

func isSessionCookie(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc([]string{"sess", "sid", "auth", "token", "jwt", "remember", "csrf", "xsrf"}, func(part string) bool {
		return strings.Contains(name, part)
	})
}
