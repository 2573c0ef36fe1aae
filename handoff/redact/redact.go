// Package redact makes untrusted text safe to store and show: a [Redactor]
// takes out secrets, and [Plain] takes out what a terminal would act on.
//
// Call Plain first, since an escape sequence can split a secret in two.
// Recognising secrets is a matter of likelihood: one with no known form, no
// telling name and no copy in the environment gets through.
package redact

import (
	"cmp"
	"iter"
	"slices"
	"strings"
)

// marker stands in for a secret.
const marker = "[redacted]"

// Redactor finds secrets in text. It is immutable, and safe for concurrent use.
type Redactor struct {
	env    []string
	values []string
}

// New returns a Redactor that also knows the values of the secret-named
// variables in env, which is in the form of [os.Environ]. Paths, and values so
// short or common that they occur in ordinary text, are passed over.
func New(env []string) *Redactor {
	r := &Redactor{env: slices.Clone(env)}
	for name, value := range variables(env) {
		if isSecretVariable(name) && isDistinctive(value) {
			r.values = append(r.values, value)
		}
	}
	return r
}

// With returns a Redactor for which the named variables are secret too. As the
// user has said so, all but the very shortest values count.
func (r *Redactor) With(names []string) *Redactor {
	const minLength = 4
	wider := &Redactor{env: r.env, values: slices.Clone(r.values)}
	for name, value := range variables(r.env) {
		if slices.Contains(names, name) && len(value) >= minLength && !isCommon(value) {
			wider.values = append(wider.values, value)
		}
	}
	return wider
}

func variables(env []string) iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		for _, entry := range env {
			name, value, _ := strings.Cut(entry, "=")
			if !yield(name, strings.TrimSpace(value)) {
				return
			}
		}
	}
}

// String returns s with each secret replaced by "[redacted]". Redacting the
// result again changes nothing.
func (r *Redactor) String(s string) string {
	// Removing one secret can bring the edge of its neighbour into view.
	for {
		next := replace(s, slices.Concat(r.findValues(s), findTokens(s), findKeys(s), findURLPasswords(s), findNamed(s)))
		if next == s {
			return s
		}
		s = next
	}
}

// Certain reports whether s holds something that can hardly be anything but a
// secret: a known token, a private key, a value from the environment, or the
// password in a remote URL. A telling name alone is not enough.
func (r *Redactor) Certain(s string) bool {
	return slices.ContainsFunc(
		slices.Concat(r.findValues(s), findTokens(s), findKeys(s), findURLPasswords(s)),
		func(found span) bool { return found.certain },
	)
}

// span is the place of a secret in a text.
type span struct {
	start, end int
	certain    bool
}

func (r *Redactor) findValues(s string) []span {
	var spans []span
	for _, value := range r.values {
		for i := range occurrences(s, value) {
			spans = append(spans, span{i, i + len(value), true})
		}
	}
	return spans
}

// replace puts one marker for each group of overlapping spans.
func replace(s string, spans []span) string {
	if len(spans) == 0 {
		return s
	}
	// A span that reaches into an earlier marker takes it whole, so that every
	// change leaves less to redact.
	for i := range occurrences(s, marker) {
		spans = append(spans, span{start: i, end: i + len(marker)})
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	done := 0
	for _, found := range spans {
		if found.start >= done {
			out.WriteString(s[done:found.start])
			out.WriteString(marker)
		}
		done = max(done, found.end)
	}
	out.WriteString(s[done:])
	return out.String()
}

// occurrences yields the offsets of a non-empty needle in s, without overlaps.
func occurrences(s, needle string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for from := 0; ; {
			i := strings.Index(s[from:], needle)
			if i < 0 || !yield(from+i) {
				return
			}
			from += i + len(needle)
		}
	}
}

// upTo returns the start of s, before the first of any of the given characters.
func upTo(s, stops string) string {
	if i := strings.IndexAny(s, stops); i >= 0 {
		return s[:i]
	}
	return s
}

func isUpper(c byte) bool    { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool    { return 'a' <= c && c <= 'z' }
func isDigit(c byte) bool    { return '0' <= c && c <= '9' }
func isAlnum(c byte) bool    { return isUpper(c) || isLower(c) || isDigit(c) }
func hasDigit(s string) bool { return strings.ContainsAny(s, "0123456789") }
