// Package redact makes untrusted text safe to store and show. A [Redactor] removes
// secrets, and [Plain] removes the control sequences that a terminal would act on.
//
// Call Plain first, because an escape sequence can split a secret in two.
//
// Secrets are recognised by heuristics. A secret is missed if it has no known format,
// does not follow a name such as "password", and is not in the environment or a .env file.
package redact

import (
	"cmp"
	"iter"
	"slices"
	"strings"
)

// Marker replaces a secret.
const Marker = "[redacted]"

// Redactor finds secrets in text. It is immutable, and safe for concurrent use.
type Redactor struct {
	env []string
	// secrets are the values from env that are redacted wherever they occur.
	secrets []knownSecret
	// quoted holds the secrets of a text that is being quoted, by their first [minCutBytes] bytes.
	quoted map[string][]string
}

// knownSecret is the value of a variable.
type knownSecret struct {
	text      string
	isCertain bool
}

// New returns a Redactor that also removes the values of the variables in env whose
// names suggest a secret. env has the form of [os.Environ]. New ignores paths, and
// values that are so short or common that they occur in ordinary text.
func New(env []string) *Redactor {
	r := &Redactor{env: slices.Clone(env)}
	for name, value := range variables(env) {
		if isSecretVariable(name) && isDistinctive(value) {
			r.secrets = append(r.secrets, knownSecret{text: value, isCertain: true})
		}
	}
	return r
}

// WithSecretVars returns a Redactor that also treats the named variables as secret. The user
// has declared them secret, so only very short and very common values are ignored.
func (r *Redactor) WithSecretVars(names []string) *Redactor {
	const minLength = 4
	extended := &Redactor{env: r.env, secrets: slices.Clone(r.secrets)}
	for name, value := range variables(r.env) {
		if slices.Contains(names, name) && len(value) >= minLength && !isCommon(value) {
			extended.secrets = append(extended.secrets, knownSecret{text: value, isCertain: true})
		}
	}
	return extended
}

// variables yields the name and the trimmed value of each entry of env.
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

// Redact returns s with each secret replaced by "[redacted]". Redacting the
// result again changes nothing.
func (r *Redactor) Redact(s string) string {
	// Removing one secret can make the secret next to it recognisable, so repeat
	// until nothing changes.
	for {
		next := replaceSpans(s, slices.Concat(r.findByValue(s), findByName(s), findByWord(s), r.findCutSecrets(s)))
		if next == s {
			return s
		}
		s = next
	}
}

// HasCertainSecret reports whether s contains something that is almost certainly a secret: a
// token of a known format, a private key, a secret from the environment, or the
// password in the URL of a remote host. A name such as "password" is not enough.
func (r *Redactor) HasCertainSecret(s string) bool {
	return slices.ContainsFunc(r.findByValue(s), func(found span) bool { return found.isCertain })
}

// span is the position of a secret in a text. The zero value means that none was found.
type span struct {
	start, end int
	isCertain  bool
}

// findByValue finds the secrets that can be recognised without a name before them.
func (r *Redactor) findByValue(s string) []span {
	return slices.Concat(r.findEnvSecrets(s), findTokens(s), findPrivateKeys(s), findURLPasswords(s), findDSNPasswords(s))
}

func (r *Redactor) findEnvSecrets(s string) []span {
	var spans []span
	for _, secret := range r.secrets {
		for i := range occurrences(s, secret.text) {
			spans = append(spans, span{start: i, end: i + len(secret.text), isCertain: secret.isCertain})
		}
	}
	return spans
}

// replaceSpans replaces each group of overlapping spans with one marker.
func replaceSpans(s string, spans []span) string {
	if len(spans) == 0 {
		return s
	}
	// Existing markers count as spans, so a span that overlaps a marker absorbs all of
	// it. Every pass then leaves less to redact, and the caller's loop ends.
	for i := range occurrences(s, Marker) {
		spans = append(spans, span{start: i, end: i + len(Marker)})
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })

	var out strings.Builder
	consumed := 0
	for _, found := range spans {
		if found.start >= consumed {
			out.WriteString(s[consumed:found.start])
			out.WriteString(Marker)
		}
		consumed = max(consumed, found.end)
	}
	out.WriteString(s[consumed:])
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

// upTo returns the part of s before the first character that is in stops.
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
func hasDigit(s string) bool { return strings.ContainsAny(s, digits) }
