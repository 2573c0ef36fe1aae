package redact

import (
	"slices"
	"strings"
)

const (
	// minCutBytes is the length from which the beginning of a secret is told from ordinary text.
	minCutBytes = 4
	// maxCutBytes is how far before an ellipsis a secret's beginning is looked for.
	maxCutBytes = 4 << 10
)

// ForQuotesOf returns a Redactor for pieces of a text. A piece that was shortened with "…" may end
// in the middle of one of the text's secrets, and what is left of that would not be recognised by itself.
func (r *Redactor) ForQuotesOf(text string) *Redactor {
	extended := *r
	extended.quoted = map[string][]string{}
	for _, found := range slices.Concat(r.findByValue(text), findByName(text), findByWord(text)) {
		secret := text[found.start:found.end]
		if len(secret) > minCutBytes {
			start := secret[:minCutBytes]
			extended.quoted[start] = append(extended.quoted[start], secret)
		}
	}
	return &extended
}

// findCutSecrets finds the beginnings of quoted secrets that an ellipsis follows.
func (r *Redactor) findCutSecrets(s string) []span {
	if len(r.quoted) == 0 {
		return nil
	}
	var spans []span
	for end := range occurrences(s, "…") {
		for start := max(0, end-maxCutBytes); start <= end-minCutBytes; start++ {
			beginsSo := func(secret string) bool { return strings.HasPrefix(secret, s[start:end]) }
			if slices.ContainsFunc(r.quoted[s[start:start+minCutBytes]], beginsSo) {
				spans = append(spans, span{start: start, end: end})
				break
			}
		}
	}
	return spans
}
