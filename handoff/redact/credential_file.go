package redact

import (
	"slices"
	"strings"
)

// These say how dense a file's secrets must be for the file to count as made of them.
const (
	// maxLinesPerKey applies to a private key or a generated token.
	maxLinesPerKey = 30
	// maxLinesPerPassword applies to a password that a person may have chosen.
	maxLinesPerPassword = 6
	// maxCredentialLines applies however many secrets there are.
	maxCredentialLines = 120
)

// IsCredentialFile reports whether a file's content is a credential, and does not just
// mention one. It must be data and not code or prose, be short for the number of its
// secrets, and have a secret that does not look like a dummy.
func IsCredentialFile(content string) bool {
	if strings.HasPrefix(content, "#!") || strings.Contains(content, "\x00") {
		return false
	}
	// The lines of a key say nothing about the kind of file, so each key becomes one word.
	keys := findPrivateKeys(content)
	rest := strings.TrimPrefix(replaceSpans(content, keys), "\ufeff")

	lines := 0
	for line := range strings.Lines(rest) {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' || line[0] == ';' {
			continue
		}
		lines++
		if lines > maxCredentialLines || !isDataLine(line) {
			return false
		}
	}

	allowedLines := 0
	for _, key := range keys {
		const minKeyLength = 100
		if key.end-key.start >= minKeyLength {
			allowedLines += maxLinesPerKey
		}
	}
	for _, secret := range secretsIn(rest) {
		allowedLines += linesAllowedBy(secret)
	}
	return allowedLines > 0 && lines <= allowedLines
}

// secretsIn lists the distinct secrets of a text that has no private key.
func secretsIn(s string) []string {
	var secrets []string
	for _, found := range slices.Concat(findTokens(s), findByName(s)) {
		secrets = append(secrets, s[found.start:found.end])
	}
	for _, found := range findURLPasswords(s) {
		if found.isCertain {
			secrets = append(secrets, s[found.start:found.end])
		}
	}
	// This is how "-----BEGIN " starts in base64, as a kubeconfig holds its key.
	if _, key, ok := strings.Cut(s, "key-data: LS0tLS1CRUdJTi"); ok {
		secrets = append(secrets, upTo(key, "\r\n"))
	}
	slices.Sort(secrets)
	return slices.Compact(secrets)
}

// linesAllowedBy returns how many lines of a credential file one secret accounts for.
func linesAllowedBy(secret string) int {
	const minPasswordLength = 8
	switch {
	case looksLikeDummy(secret):
		return 0
	case looksGenerated(secret):
		return maxLinesPerKey
	case len(secret) >= minPasswordLength && looksChosen(secret):
		return maxLinesPerPassword
	default:
		return 0
	}
}

func looksLikeDummy(secret string) bool {
	// A long secret is random enough to spell a short word by chance, so only its start is read.
	const maxLength = 64
	start := strings.ToLower(secret[:min(len(secret), maxLength)])
	signs := []string{"example", "fake", "dummy", "test", "sample", "placeholder", "change", "secret1", "password", "xxxx", "0000", "1234", "abcd"}
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(start, sign) })
}

// isDataLine reports whether a trimmed line could come from a file of settings: a name
// with a value, a heading, a bracket, or one word.
func isDataLine(line string) bool {
	line = strings.TrimPrefix(strings.TrimPrefix(line, "export "), "- ")
	isStatement := strings.HasSuffix(line, ";") || strings.HasSuffix(line, ")") || strings.HasSuffix(line, "(")
	if isStatement {
		return false
	}
	if strings.ContainsAny(line[:1], `{}[]"<`) || !strings.ContainsAny(line, " \t") {
		return true
	}
	// A label such as "Stripe live key:" has a few words. A declaration such as "const key =" is code.
	const maxLabelWords = 4
	name := upTo(line, "=:")
	if name == line {
		return false
	}
	words := len(strings.Fields(name))
	isLabel := line[len(name)] == ':' && !strings.HasPrefix(line[len(name):], ":=")
	return words == 1 || isLabel && words <= maxLabelWords
}
