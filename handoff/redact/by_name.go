package redact

import (
	"slices"
	"strings"
)

// maxName and maxValue bound how far the scan looks from each separator.
const (
	maxName  = 80
	maxValue = 16 << 10
)

// findNamed finds the secrets that only a name gives away: in assignments,
// configuration, headers and command lines.
func findNamed(s string) []span {
	var spans []span
	for i := 0; i < len(s); i++ {
		var found span
		switch {
		case s[i] == '=' || s[i] == ':':
			found = assigned(s, i)
		case s[i] == '-' && strings.HasPrefix(s[i:], "--") && (i == 0 || s[i-1] != '-'):
			found = flagged(s, i)
		}
		if found.end > found.start {
			spans = append(spans, found)
			i = found.end - 1
		}
	}
	return spans
}

// value is what follows a name.
type value struct {
	span
	text   string
	quoted bool
	// next is the byte after it, or a newline at the end of the text.
	next byte
}

// valueAt reads a quoted string or a bare word. A quote may itself be escaped,
// as in JSON within JSON.
func valueAt(s string, i int, stops string) value {
	rest := s[i:min(len(s), i+maxValue)]
	v := value{text: upTo(rest, stops+" \t\r\n\"'`"), next: '\n'}
	v.text = strings.TrimSuffix(v.text, `\`)
	for _, quote := range []string{`"`, `'`, `\"`} {
		if body, ok := strings.CutPrefix(rest, quote); ok {
			i += len(quote)
			v.text, v.quoted = untilQuote(body, quote)
		}
	}
	v.start, v.end = i, i+len(v.text)
	if v.end < len(s) {
		v.next = s[v.end]
	}
	return v
}

// untilQuote returns a string's content, or its first word if it is not closed
// on that line.
func untilQuote(body, quote string) (text string, closed bool) {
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

// standsIn reports whether the value is plainly not the secret itself.
func (v value) standsIn() bool { return isPlaceholder(v.text) || isCommon(v.text) || isPath(v.text) }

// isRandom reports whether the value looks generated rather than written.
func (v value) isRandom() bool {
	return len(v.text) >= 6 && isMixed(v.text) || len(v.text) >= 24 && !strings.ContainsAny(v.text, "_-./:")
}

// isCode reports whether a bare value reads as an expression.
func (v value) isCode() bool {
	if strings.ContainsAny(v.text, "([{<") || strings.ContainsAny(v.text[:1], "&*!-=:") {
		return true
	}
	// Passing a variable along, as in token=self.token, or naming a field.
	first, _, dotted := strings.Cut(strings.TrimRight(v.text, "."), ".")
	return kindOf(v.text) != ordinary && !hasDigit(v.text) || dotted && !hasDigit(first)
}

func (v value) endsLine() bool { return v.next == '\n' || v.next == '\r' }

func isNameByte(c byte) bool { return isAlnum(c) || c == '_' || c == '-' }

// nameBefore returns the name, perhaps quoted, that ends at a separator, and
// the byte before it.
func nameBefore(s string, separator int) (name string, lead byte) {
	before := strings.TrimRight(s[max(0, separator-maxName):separator], " \t")
	before = strings.TrimRight(before, `"'\]`)
	start := len(before)
	for start > 0 && isNameByte(before[start-1]) {
		start--
	}
	if start > 0 {
		lead = before[start-1]
	}
	return before[start:], lead
}

// assigned returns the secret after the "=" or ":" at s[i], if there is one.
func assigned(s string, i int) span {
	name, lead := nameBefore(s, i)
	k := kindOf(name)
	header := strings.HasSuffix(strings.ToLower(name), "authorization")
	// ${TOKEN:-x} is a reference, and /etc/passwd: a file.
	if k == ordinary && !header || lead == '$' || s[i] == ':' && (lead == '/' || strings.HasSuffix(s[:i], "${"+name)) {
		return span{}
	}
	rest := s[i+1:]
	switch {
	case strings.HasPrefix(s[i:], "=="), strings.HasPrefix(s[i:], "::"):
		return span{}
	case strings.HasPrefix(s[i:], ":="), strings.HasPrefix(s[i:], "=>"):
		rest = rest[1:]
	}
	tight := s[i] == '=' && isNameByte(s[i-1]) && len(rest) == len(s[i+1:])
	if !tight {
		rest = strings.TrimLeft(rest, " \t")
	}
	start := len(s) - len(rest)
	switch {
	case header:
		return authorization(s, start)
	case tight && (lead == '?' || lead == '&'):
		return given(valueAt(s, start, "&#)"))
	case tight && (isShouted(name) || name[0] == '-'):
		return given(valueAt(s, start, ""))
	default:
		return guessed(valueAt(s, start, ",;)}"), k, tight, isShouted(name))
	}
}

// given judges a value in a place where source code is unlikely: a variable of
// the shell, a flag or a query string.
func given(v value) span {
	if !v.quoted {
		v.text = strings.TrimRight(v.text, ".,;&|)")
		v.end = v.start + len(v.text)
	}
	if v.standsIn() || len(v.text) < 3 || !v.quoted && strings.HasSuffix(v.text, "(") {
		return span{}
	}
	return v.span
}

// guessed judges a value that may as well be source code or prose.
func guessed(v value, k kind, tight, shouted bool) span {
	if len(v.text) < 4 || v.standsIn() {
		return span{}
	}
	var secret bool
	switch {
	case v.quoted:
		// Neither a message, nor the name of a field or header.
		label := strings.ContainsAny(v.text, " \t") || kindOf(v.text) != ordinary && !hasDigit(v.text)
		secret = !label && (k == password || v.isRandom() || shouted && len(v.text) >= 8)
	case v.isCode():
	case v.isRandom():
		secret = true
	case tight:
		secret = v.next != ',' && v.next != ')'
	default:
		// A whole line of configuration, where a type would be capitalised.
		secret = k == password && v.endsLine() && !isUpper(v.text[0]) && !strings.ContainsAny(v.text, "_.")
	}
	if !secret {
		return span{}
	}
	return v.span
}

var schemes = []string{"basic", "bearer", "token", "digest", "negotiate", "apikey", "bot"}

// authorization returns the credentials in a header's value, after the scheme.
func authorization(s string, start int) span {
	start = len(s) - len(strings.TrimLeft(s[start:], `"'\`))
	v := valueAt(s, start, ",;)")
	if v.next == ' ' && slices.Contains(schemes, strings.ToLower(v.text)) {
		v = valueAt(s, v.end+1, ",;)")
		prose := len(v.text) < 12 && isSlug(strings.TrimRight(v.text, "."))
		// A quote here closes the string, as in "Bearer " + token.
		if v.standsIn() || prose || s[v.start-1] != ' ' {
			return span{}
		}
		return v.span
	}
	if v.standsIn() || v.isCode() || !v.isRandom() {
		return span{}
	}
	return v.span
}

// proseAfterFlag are the longer words that follow a flag in a sentence about it.
var proseAfterFlag = []string{"option", "options", "argument", "parameter", "instead", "should", "cannot", "requires", "accepts"}

// flagged returns the secret in "--password VALUE" at s[i], if there is one.
func flagged(s string, i int) span {
	end := i
	for end < len(s) && end < i+maxName && isNameByte(s[end]) {
		end++
	}
	k := kindOf(s[i:end])
	if k == ordinary || !strings.HasPrefix(s[end:], " ") || strings.HasPrefix(s[i:], "--no-") {
		return span{}
	}
	v := valueAt(s, end+1, ",;)")
	word := strings.TrimRight(v.text, ".:")
	plausible := len(word) >= 6 && !isShouted(word) && !slices.Contains(proseAfterFlag, word)
	if strings.HasPrefix(v.text, "-") || !v.quoted && !v.isRandom() && !plausible {
		return span{}
	}
	return given(v)
}
