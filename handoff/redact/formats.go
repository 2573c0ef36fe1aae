package redact

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// tokenForm describes the tokens that start with a well-known prefix.
type tokenForm struct {
	prefix string
	// rest is a pattern for what follows the prefix. If it has a group, only the group is secret.
	rest    string
	pattern func() *regexp.Regexp
}

func tokenForms() []tokenForm {
	return []tokenForm{
		{prefix: "sk-", rest: `[\w-]{20,}`},                                        // OpenAI, Anthropic, OpenRouter
		{prefix: "sk_", rest: `(?:live|test)_[A-Za-z0-9]{16,}`},                    // Stripe
		{prefix: "rk_", rest: `(?:live|test)_[A-Za-z0-9]{16,}`},                    // Stripe
		{prefix: "whsec_", rest: `[A-Za-z0-9+/]{24,}`},                             // Stripe webhooks
		{prefix: "gh", rest: `[opsur]_[A-Za-z0-9]{20,}`},                           // GitHub
		{prefix: "github_pat_", rest: `\w{22,}`},                                   // GitHub
		{prefix: "glpat-", rest: `[\w-]{20,}`},                                     // GitLab
		{prefix: "AKIA", rest: `[A-Z0-9]{16,}`},                                    // AWS
		{prefix: "ASIA", rest: `[A-Z0-9]{16}\b`},                                   // AWS sessions
		{prefix: "AIza", rest: `[\w-]{30,}`},                                       // Google
		{prefix: "GOCSPX-", rest: `[\w-]{20,}`},                                    // Google OAuth clients
		{prefix: "ya29.", rest: `[\w-]{20,}`},                                      // Google OAuth
		{prefix: "xox", rest: `[abeprs]-[A-Za-z0-9-]{10,}`},                        // Slack
		{prefix: "xapp-", rest: `\d-[A-Za-z0-9-]{10,}`},                            // Slack apps
		{prefix: "hooks.slack.com/services/", rest: `[\w/]{30,}`},                  // Slack webhooks
		{prefix: "xai-", rest: `[A-Za-z0-9]{40,}`},                                 // xAI
		{prefix: "gsk_", rest: `[A-Za-z0-9]{40,}`},                                 // Groq
		{prefix: "hf_", rest: `[A-Za-z0-9]{30,}`},                                  // Hugging Face
		{prefix: "npm_", rest: `[A-Za-z0-9]{36,}`},                                 // npm
		{prefix: "pypi-AgE", rest: `[\w-]{40,}`},                                   // PyPI
		{prefix: "dckr_pat_", rest: `[\w-]{20,}`},                                  // Docker Hub
		{prefix: "hvs.", rest: `[\w-]{24,}`},                                       // Vault
		{prefix: "SG.", rest: `[\w-]{20,}\.[\w-]{20,}`},                            // SendGrid
		{prefix: "AGE-SECRET-KEY-1", rest: `[A-Z0-9]{50,}`},                        // age
		{prefix: "eyJ", rest: `[\w-]{8,}\.eyJ[\w-]{4,}\.[\w-]*`},                   // JSON Web Tokens
		{prefix: "gl", rest: `(?:rt|ptt|dt|ft|oas|soat|cbt|agent|imt)-[\w-]{20,}`}, // GitLab runners and jobs
		{prefix: "glsa_", rest: `\w{32,}`},                                         // Grafana
		{prefix: "glc_", rest: `[\w+/=-]{32,}`},                                    // Grafana Cloud
		{prefix: "do", rest: `[opr]_v1_[0-9a-f]{64}`},                              // DigitalOcean
		{prefix: "shp", rest: `(?:at|ca|pa|ss)_[0-9a-fA-F]{32}`},                   // Shopify
		{prefix: "lin_api_", rest: `[A-Za-z0-9]{32,}`},                             // Linear
		{prefix: "ntn_", rest: `[A-Za-z0-9]{40,}`},                                 // Notion
		{prefix: "dapi", rest: `[0-9a-f]{32}`},                                     // Databricks
		{prefix: "sbp_", rest: `[0-9a-f]{40}`},                                     // Supabase
		{prefix: "sb_secret_", rest: `[\w-]{20,}`},                                 // Supabase
		{prefix: "NRAK-", rest: `[A-Z0-9]{27}`},                                    // New Relic
		{prefix: "PMAK-", rest: `[0-9a-f]{24}-[0-9a-f]{34}`},                       // Postman
		{prefix: "ATATT3", rest: `[\w=-]{60,}`},                                    // Atlassian
		{prefix: "r8_", rest: `[A-Za-z0-9]{37,}`},                                  // Replicate
		{prefix: "pplx-", rest: `[A-Za-z0-9]{40,}`},                                // Perplexity
		{prefix: "pscale_", rest: `(?:pw|tkn|oauth)_[\w-]{32,}`},                   // PlanetScale
		{prefix: "dp.", rest: `(?:st|pt|ct|sa)\.(?:[\w-]+\.)?[A-Za-z0-9]{40,}`},    // Doppler
		{prefix: "pul-", rest: `[0-9a-f]{40}`},                                     // Pulumi
		{prefix: "tskey-", rest: `[a-z]+-[A-Za-z0-9]+-[A-Za-z0-9]{20,}`},           // Tailscale
		{prefix: "sntry", rest: `[su]_[\w+/=-]{40,}`},                              // Sentry
		{prefix: "rubygems_", rest: `[0-9a-f]{48}`},                                // RubyGems
		{prefix: "figd_", rest: `[\w-]{32,}`},                                      // Figma
		{prefix: "sq0", rest: `(?:atp|csp)-[\w-]{22,}`},                            // Square
		{prefix: "lsv2_", rest: `(?:pt|sk)_[0-9a-f]{32}_[0-9a-f]{10}`},             // LangSmith
		{prefix: "nfp_", rest: `[A-Za-z0-9]{36,}`},                                 // Netlify
		{prefix: "pat", rest: `[A-Za-z0-9]{14}\.[0-9a-f]{64}`},                     // Airtable
		{prefix: "nvapi-", rest: `[\w-]{60,}`},                                     // NVIDIA
		{prefix: "fm2_", rest: `[\w+/=-]{80,}`},                                    // Fly.io
		{prefix: "xkeysib-", rest: `[0-9a-f]{64}-[A-Za-z0-9]{16}`},                 // Brevo
		{prefix: "ops_eyJ", rest: `[\w+/=-]{80,}`},                                 // 1Password
		{prefix: "tvly-", rest: `(?:dev-|prod-)?[A-Za-z0-9]{30,}`},                 // Tavily
		{prefix: "pcsk_", rest: `\w{50,}`},                                         // Pinecone
		{prefix: "HRKU-", rest: `[\w-]{36,}`},                                      // Heroku
		{prefix: "ABSK", rest: `[\w+/=-]{100,}`},                                   // Amazon Bedrock
		{prefix: "atlasv1.", rest: `[\w-]{60,}`},                                   // Terraform Cloud
		{prefix: "discord.com/api/webhooks/", rest: `\d+/([\w-]{60,})`},            // Discord webhooks
		{prefix: "api.telegram.org/bot", rest: `(\d+:[\w-]{30,})`},                 // Telegram
	}
}

// formsByFirstByte lets one pass over a text look for every form. A form's pattern
// is compiled only when a text has its prefix.
var formsByFirstByte = sync.OnceValue(func() *[256][]tokenForm {
	var index [256][]tokenForm
	for _, form := range tokenForms() {
		form.pattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("^" + form.rest) })
		index[form.prefix[0]] = append(index[form.prefix[0]], form)
	}
	return &index
})

func findTokens(s string) []span {
	var spans []span
	index := formsByFirstByte()
	for i := 0; i < len(s); i++ {
		if len(index[s[i]]) == 0 || !startsWord(s, i) {
			continue
		}
		for _, form := range index[s[i]] {
			if found := form.tokenAt(s, i); found.end > found.start {
				spans = append(spans, found)
				i = found.end - 1
				break
			}
		}
	}
	return spans
}

func (form tokenForm) tokenAt(s string, start int) span {
	if !strings.HasPrefix(s[start:], form.prefix) {
		return span{}
	}
	rest := start + len(form.prefix)
	match := form.pattern().FindStringSubmatchIndex(s[rest:min(len(s), rest+maxValueLength)])
	if match == nil || isSlug(s[start:rest+match[1]]) {
		return span{}
	}
	if hasGroup := len(match) > 2; hasGroup {
		start = rest + match[2]
	}
	return span{start: start, end: rest + match[1], isCertain: true}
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
		user, password, hasPassword := strings.Cut(authority[:at], ":")
		host := authority[at+1:]
		if !hasPassword && looksGenerated(user) { // A token can stand in the place of the user.
			spans = append(spans, span{start: start, end: start + at})
		}
		if !isPlaceholder(password) && !isStandIn(password) {
			spans = append(spans, span{start: start + len(user) + 1, end: start + at, isCertain: !isLocalHost(host)})
		}
	}
	return spans
}

// findDSNPasswords finds the password in "user:password@tcp(host)", which MySQL drivers take.
func findDSNPasswords(s string) []span {
	var spans []span
	for at := range occurrences(s, "@tcp(") {
		before := lineBefore(s, at)
		_, password, _ := strings.Cut(before[strings.LastIndexAny(before, " \t\"'`=/")+1:], ":")
		if !isPlaceholder(password) && !isStandIn(password) {
			spans = append(spans, span{start: at - len(password), end: at})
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
