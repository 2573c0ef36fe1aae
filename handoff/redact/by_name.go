package redact

import (
	"slices"
	"strings"
)

// These limit how far the scan looks before and after each separator.
const (
	maxNameLength  = 80
	maxValueLength = 16 << 10
)

// findByName finds the secrets that can be recognised only by the name before them,
// in assignments, configuration, headers and command lines.
func findByName(s string) []span {
	var spans []span
	for i := 0; i < len(s); i++ {
		var found span
		switch {
		case s[i] == '=' || s[i] == ':':
			found = secretAfterSeparator(s, i)
		case s[i] == '-' && startsLongFlag(s, i):
			found = secretAfterFlag(s, i)
		}
		if found.end > found.start {
			spans = append(spans, found)
			i = found.end - 1
		}
	}
	return spans
}

func startsLongFlag(s string, i int) bool {
	return strings.HasPrefix(s[i:], "--") && (i == 0 || s[i-1] != '-')
}

// value is the text that follows a name, without its quotes.
type value struct {
	span
	text     string
	isQuoted bool
	// next is the byte after the value, or a newline at the end of the text.
	next byte
}

// valueAt reads the quoted string or bare word at s[i]. A bare word ends at white
// space, a quote or any character in stops. The quotes of a string may themselves
// be escaped, as in JSON within JSON.
func valueAt(s string, i int, stops string) value {
	rest := s[i:min(len(s), i+maxValueLength)]
	v := value{text: upTo(rest, stops+" \t\r\n\"'`"), next: '\n'}
	v.text = strings.TrimSuffix(v.text, `\`)
	for _, quote := range []string{`"`, `'`, `\"`} {
		if body, ok := strings.CutPrefix(rest, quote); ok {
			i += len(quote)
			v.text, v.isQuoted = untilQuote(body, quote)
		}
	}

	v.start, v.end = i, i+len(v.text)
	if v.end < len(s) {
		v.next = s[v.end]
	}
	return v
}

// untilQuote returns body up to the closing quote. If the line has no closing
// quote, it returns only the first word.
func untilQuote(body, quote string) (text string, isClosed bool) {
	for i := 0; i < len(body) && body[i] != '\n'; i++ {
		if strings.HasPrefix(body[i:], quote) {
			return body[:i], true
		}
		if body[i] == '\\' {
			i++
		}
	}
	return upTo(body, " \t\r\n,;)"), false
}

// isHarmless reports whether the value is a placeholder, a common word or a path.
func (v value) isHarmless() bool {
	return isPlaceholder(v.text) || isCommon(v.text) || isPath(v.text)
}

// looksRandom reports whether the value looks generated, not written by a person.
func (v value) looksRandom() bool {
	const minMixedLength, minUnbrokenLength = 6, 24
	if len(v.text) >= minMixedLength && hasDigitsAndLetters(v.text) {
		return true
	}
	return len(v.text) >= minUnbrokenLength && !strings.ContainsAny(v.text, "_-./:")
}

// looksLikeName reports whether the value is itself the name of a secret, as in
// token=auth_token.
func (v value) looksLikeName() bool { return kindOfName(v.text) != notSecret && !hasDigit(v.text) }

// looksLikeCode reports whether a bare value reads as an expression in source code.
func (v value) looksLikeCode() bool {
	if strings.ContainsAny(v.text, "([{<") || strings.ContainsAny(v.text[:1], "&*!-=:") {
		return true
	}
	receiver, _, hasDot := strings.Cut(strings.TrimRight(v.text, "."), ".")
	isFieldAccess := hasDot && !hasDigit(receiver) // An example is token=self.token.
	return isFieldAccess || v.looksLikeName()
}

func (v value) endsLine() bool { return v.next == '\n' || v.next == '\r' }

func isNameByte(c byte) bool { return isAlnum(c) || c == '_' || c == '-' }

// nameBefore returns the name that ends at s[separator], without any quotes, and
// the byte before that name.
func nameBefore(s string, separator int) (name string, previous byte) {
	before := strings.TrimRight(s[max(0, separator-maxNameLength):separator], " \t")
	before = strings.TrimRight(before, `"'\]`)
	start := len(before)
	for start > 0 && isNameByte(before[start-1]) {
		start--
	}
	if start > 0 {
		previous = before[start-1]
	}
	return before[start:], previous
}

// secretAfterSeparator returns the secret after the "=" or ":" at s[i], if there is one.
func secretAfterSeparator(s string, i int) span {
	name, previous := nameBefore(s, i)
	kind := kindOfName(name)
	isAuthHeader := strings.HasSuffix(strings.ToLower(name), "authorization")
	if kind == notSecret && !isAuthHeader {
		return span{}
	}
	// $TOKEN and ${TOKEN:-x} refer to a variable, and "/etc/passwd:" names a file.
	isReference := previous == '$' || (s[i] == ':' && strings.HasSuffix(s[:i], "${"+name))
	isFileName := s[i] == ':' && previous == '/'
	if isReference || isFileName {
		return span{}
	}

	rest := s[i+1:]
	switch {
	case strings.HasPrefix(s[i:], "=="), strings.HasPrefix(s[i:], "::"):
		return span{}
	case strings.HasPrefix(s[i:], ":="), strings.HasPrefix(s[i:], "=>"):
		rest = rest[1:]
	}
	// In the unspaced form, NAME=VALUE, a space after the "=" ends the value.
	isUnspaced := s[i] == '=' && isNameByte(s[i-1]) && !strings.HasPrefix(s[i:], "=>")
	if !isUnspaced {
		rest = strings.TrimLeft(rest, " \t")
	}
	start := len(s) - len(rest)

	switch {
	case isAuthHeader:
		return secretInAuthHeader(s, start)
	case isUnspaced && (previous == '?' || previous == '&'): // This is a URL's query string.
		return secretInLiteral(valueAt(s, start, "&#)"))
	case isUnspaced && (isUpperCase(name) || name[0] == '-'): // This is a shell variable or a flag.
		return secretInLiteral(valueAt(s, start, ""))
	}
	if v := valueAt(s, start, ",;)}"); isLikelySecret(v, name, kind, isUnspaced) {
		return v.span
	}
	return span{}
}

// secretInLiteral returns the secret in a value that is unlikely to be source code,
// because it belongs to a shell variable, a flag or a query string.
func secretInLiteral(v value) span {
	const minLength = 3
	if !v.isQuoted {
		v.text = strings.TrimRight(v.text, ".,;&|)")
		v.end = v.start + len(v.text)
	}
	isCall := !v.isQuoted && strings.HasSuffix(v.text, "(")
	if v.isHarmless() || len(v.text) < minLength || isCall {
		return span{}
	}
	return v.span
}

// isLikelySecret judges a value that could also be source code or prose, and so
// needs stronger signs than [secretInLiteral] does.
func isLikelySecret(v value, name string, kind secretKind, isUnspaced bool) bool {
	const minLength, minConstantLength = 4, 8
	switch {
	case len(v.text) < minLength || v.isHarmless():
		return false
	case v.isQuoted:
		isMessage := strings.ContainsAny(v.text, " \t")
		if isMessage || v.looksLikeName() {
			return false
		}
		isLongConstant := isUpperCase(name) && len(v.text) >= minConstantLength
		return kind == password || v.looksRandom() || isLongConstant
	case v.looksLikeCode():
		return false
	case v.looksRandom():
		return true
	case isUnspaced:
		isKeywordArgument := v.next == ',' || v.next == ')'
		return !isKeywordArgument
	default:
		// "password: swordfish" is configuration, but "password: SecretString" declares a type.
		isIdentifier := isUpper(v.text[0]) || strings.ContainsAny(v.text, "_.")
		return kind == password && v.endsLine() && !isIdentifier
	}
}

var authSchemes = []string{"basic", "bearer", "token", "digest", "negotiate", "apikey", "bot"}

// secretInAuthHeader returns the credentials in the value of an Authorization header,
// without the scheme.
func secretInAuthHeader(s string, start int) span {
	start = len(s) - len(strings.TrimLeft(s[start:], `"'\`))
	v := valueAt(s, start, ",;)")
	hasScheme := v.next == ' ' && slices.Contains(authSchemes, strings.ToLower(v.text))
	if !hasScheme {
		if v.isHarmless() || v.looksLikeCode() || !v.looksRandom() {
			return span{}
		}
		return v.span
	}

	const maxProseLength = 11
	v = valueAt(s, v.end+1, ",;)")
	isProse := len(v.text) <= maxProseLength && isSlug(strings.TrimRight(v.text, "."))
	// A quote right after the scheme closes a string in source code, as in "Bearer " + token.
	followsQuote := s[v.start-1] != ' '
	if v.isHarmless() || isProse || followsQuote {
		return span{}
	}
	return v.span
}

// proseAfterFlag are the longer words that follow a flag in a sentence about that flag.
var proseAfterFlag = []string{"option", "options", "argument", "parameter", "instead", "should", "cannot", "requires", "accepts"}

// secretAfterFlag returns the secret in "--password VALUE" at s[i], if there is one.
func secretAfterFlag(s string, i int) span {
	end := i
	for end < len(s) && end < i+maxNameLength && isNameByte(s[end]) {
		end++
	}
	if kindOfName(s[i:end]) == notSecret || !strings.HasPrefix(s[end:], " ") || strings.HasPrefix(s[i:], "--no-") {
		return span{}
	}

	v := valueAt(s, end+1, ",;)")
	if strings.HasPrefix(v.text, "-") {
		return span{} // The next word is another flag.
	}
	const minWordLength = 6
	word := strings.TrimRight(v.text, ".:")
	isProse := len(word) < minWordLength || isUpperCase(word) || slices.Contains(proseAfterFlag, word)
	if isProse && !v.isQuoted && !v.looksRandom() {
		return span{}
	}
	return secretInLiteral(v)
}
