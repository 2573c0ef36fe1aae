package redact

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// tokenPatterns match the tokens that have a well-known prefix. Each pattern starts
// with a literal, which package regexp can search for quickly. One big alternation
// would have to be tried at every byte.
var tokenPatterns = sync.OnceValue(func() []*regexp.Regexp {
	var patterns []*regexp.Regexp
	for _, pattern := range []string{
		`sk-[\w-]{20,}`,                         // OpenAI, Anthropic, OpenRouter
		`sk_(?:live|test)_[A-Za-z0-9]{16,}`,     // Stripe
		`rk_(?:live|test)_[A-Za-z0-9]{16,}`,     // Stripe
		`whsec_[A-Za-z0-9+/]{24,}`,              // Stripe webhooks
		`gh[opsur]_[A-Za-z0-9]{20,}`,            // GitHub
		`github_pat_\w{22,}`,                    // GitHub
		`glpat-[\w-]{20,}`,                      // GitLab
		`AKIA[A-Z0-9]{16,}`,                     // AWS
		`ASIA[A-Z0-9]{16}\b`,                    // AWS sessions
		`AIza[\w-]{30,}`,                        // Google
		`GOCSPX-[\w-]{20,}`,                     // Google OAuth clients
		`ya29\.[\w-]{20,}`,                      // Google OAuth
		`xox[abeprs]-[A-Za-z0-9-]{10,}`,         // Slack
		`xapp-\d-[A-Za-z0-9-]{10,}`,             // Slack apps
		`hooks\.slack\.com/services/[\w/]{30,}`, // Slack webhooks
		`xai-[A-Za-z0-9]{40,}`,                  // xAI
		`gsk_[A-Za-z0-9]{40,}`,                  // Groq
		`hf_[A-Za-z0-9]{30,}`,                   // Hugging Face
		`npm_[A-Za-z0-9]{36,}`,                  // npm
		`pypi-AgE[\w-]{40,}`,                    // PyPI
		`dckr_pat_[\w-]{20,}`,                   // Docker Hub
		`hvs\.[\w-]{24,}`,                       // Vault
		`SG\.[\w-]{20,}\.[\w-]{20,}`,            // SendGrid
		`AGE-SECRET-KEY-1[A-Z0-9]{50,}`,         // age
		`eyJ[\w-]{8,}\.eyJ[\w-]{4,}\.[\w-]*`,    // JSON Web Tokens
	} {
		patterns = append(patterns, regexp.MustCompile(pattern))
	}
	return patterns
})

func findTokens(s string) []span {
	var spans []span
	for _, pattern := range tokenPatterns() {
		for _, match := range pattern.FindAllStringIndex(s, -1) {
			start, end := match[0], match[1]
			if startsWord(s, start) && !isSlug(s[start:end]) {
				spans = append(spans, span{start: start, end: end, isCertain: true})
			}
		}
	}
	return spans
}

// startsWord reports whether a word starts at s[i], which distinguishes "sk-" from
// the end of "task-". A word can also start right after an escape that ends in a
// letter or digit, such as `\n`, "%20" or a colour sequence.
func startsWord(s string, i int) bool {
	if i == 0 || !isAlnum(s[i-1]) {
		return true
	}
	const maxEscapeLength = 24
	before := s[max(0, i-maxEscapeLength) : i-1]
	afterBackslash := strings.HasSuffix(before, `\`)
	afterPercent := len(before) >= 2 && before[len(before)-2] == '%'
	afterColour := s[i-1] == 'm' && strings.HasSuffix(strings.TrimRight(before, "0123456789;"), "[")
	return afterBackslash || afterPercent || afterColour
}

// isSlug reports whether s is short lower-case words joined by hyphens.
func isSlug(s string) bool {
	const maxWordLength = 15
	for word := range strings.SplitSeq(s, "-") {
		if len(word) > maxWordLength || strings.Trim(word, "abcdefghijklmnopqrstuvwxyz") != "" {
			return false
		}
	}
	return true
}

var (
	keyHeader = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----`)
	})
	// keyBody matches a key from its header to its footer. If the footer was cut
	// off, it matches the lines that look like base64.
	keyBody = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:(?s:.*?)-----END [A-Z0-9 ]+-----|(?:(?:\s|\\[nr])*[A-Za-z0-9+/=]{20,})+)`)
	})
)

// findPrivateKeys finds private keys in PEM form. Certificates are public, so they are kept.
func findPrivateKeys(s string) []span {
	var spans []span
	for _, match := range keyHeader().FindAllStringIndex(s, -1) {
		start, headerEnd := match[0], match[1]
		block, _, _ := strings.Cut(s[headerEnd:], "-----BEGIN ")
		if body := keyBody().FindString(block); body != "" {
			spans = append(spans, span{start: start, end: headerEnd + len(body), isCertain: true})
		}
	}
	return spans
}

// findURLPasswords finds the password in "scheme://user:password@host". A password
// for a local host is redacted, but is not counted as certainly secret.
func findURLPasswords(s string) []span {
	var spans []span
	for i := range occurrences(s, "://") {
		start := i + len("://")
		authority := upTo(s[start:], "/ \t\r\n\"'`<>")
		at := strings.LastIndexByte(authority, '@')
		if at < 0 {
			continue
		}
		user, password, _ := strings.Cut(authority[:at], ":")
		host := authority[at+1:]
		if !isPlaceholder(password) {
			spans = append(spans, span{start: start + len(user) + 1, end: start + at, isCertain: !isLocalHost(host)})
		}
	}
	return spans
}

// isLocalHost reports whether a host, with an optional port, is this machine or a
// name that only a development setup resolves, such as a container's.
func isLocalHost(host string) bool {
	if bracketed, ok := strings.CutPrefix(host, "["); ok {
		host = upTo(bracketed, "]")
	} else {
		host = strings.TrimSuffix(strings.ToLower(upTo(host, ":?#,;)")), ".")
	}
	if address, err := netip.ParseAddr(host); err == nil {
		return address.IsLoopback() || address.IsUnspecified()
	}
	dot := strings.LastIndexByte(host, '.')
	return dot < 0 || host == "host.docker.internal" || slices.Contains([]string{".localhost", ".local", ".test"}, host[dot:])
}
