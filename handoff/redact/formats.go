package redact

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// tokenForms are the tokens that announce themselves. Each starts with a
// literal, to which package regexp can skip; one big alternation would have to
// be tried at every byte.
var tokenForms = sync.OnceValue(func() []*regexp.Regexp {
	var forms []*regexp.Regexp
	for _, form := range []string{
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
		forms = append(forms, regexp.MustCompile(form))
	}
	return forms
})

func findTokens(s string) []span {
	var spans []span
	for _, form := range tokenForms() {
		for _, at := range form.FindAllStringIndex(s, -1) {
			if startsWord(s, at[0]) && !isSlug(s[at[0]:at[1]]) {
				spans = append(spans, span{at[0], at[1], true})
			}
		}
	}
	return spans
}

// startsWord tells "sk-" from the end of "task-". The last character of an
// escape, as in `\n`, "%20" or a colour, belongs to no word.
func startsWord(s string, i int) bool {
	if i == 0 || !isAlnum(s[i-1]) {
		return true
	}
	before := s[max(0, i-24) : i-1]
	return strings.HasSuffix(before, `\`) ||
		len(before) >= 2 && before[len(before)-2] == '%' ||
		s[i-1] == 'm' && strings.HasSuffix(strings.TrimRight(before, "0123456789;"), "[")
}

// isSlug reports whether s is short lower-case words joined by hyphens.
func isSlug(s string) bool {
	for word := range strings.SplitSeq(s, "-") {
		if len(word) > 15 || strings.Trim(word, "abcdefghijklmnopqrstuvwxyz") != "" {
			return false
		}
	}
	return true
}

var (
	keyHeader = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----`)
	})
	// keyRest is the whole of a key after its header or, if the footer was cut
	// off, the lines that look like its body.
	keyRest = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:(?s:.*?)-----END [A-Z0-9 ]+-----|(?:(?:\s|\\[nr])*[A-Za-z0-9+/=]{20,})+)`)
	})
)

// findKeys finds private keys in PEM form. Certificates are public, and stay.
func findKeys(s string) []span {
	var spans []span
	for _, at := range keyHeader().FindAllStringIndex(s, -1) {
		block, _, _ := strings.Cut(s[at[1]:], "-----BEGIN ")
		if rest := keyRest().FindString(block); rest != "" {
			spans = append(spans, span{at[0], at[1] + len(rest), true})
		}
	}
	return spans
}

func findURLPasswords(s string) []span {
	var spans []span
	for i := range occurrences(s, "://") {
		start := i + len("://")
		authority := upTo(s[start:], "/ \t\r\n\"'`<>")
		at := strings.LastIndexByte(authority, '@')
		if at < 0 {
			continue
		}
		if user, password, _ := strings.Cut(authority[:at], ":"); !isPlaceholder(password) {
			spans = append(spans, span{start + len(user) + 1, start + at, !isLocal(authority[at+1:])})
		}
	}
	return spans
}

// isLocal reports whether a host, with an optional port, is this machine or a
// name that only a development setup resolves, such as a container's.
func isLocal(host string) bool {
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
