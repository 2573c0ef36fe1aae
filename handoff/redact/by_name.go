package redact

import (
	"encoding/base64"
	"slices"
	"strings"
	"unicode/utf8"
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
			name, _ := nameBefore(s, i)
			if isCookieName(name) {
				spans = append(spans, secretsInCookies(s, i+1)...)
			}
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

func isCookieName(name string) bool {
	const suffix = "cookie"
	return len(name) >= len(suffix) && strings.EqualFold(name[len(name)-len(suffix):], suffix)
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

// isHarmless reports whether the value is a placeholder, a common word, a technical term or a path.
func (v value) isHarmless() bool {
	return isPlaceholder(v.text) || isCommon(v.text) || isPath(v.text) || isStandIn(v.text) || isJargon(v.text)
}

// withoutPunctuation returns a bare value without the marks that end a sentence or a command.
func (v value) withoutPunctuation() value {
	if !v.isQuoted {
		v.text = strings.TrimRight(v.text, ".,;:?&|)")
		v.end = v.start + len(v.text)
	}
	return v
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
func (v value) looksLikeName() bool {
	// A variable such as oauth2Token or password2 has one digit. A password tends to have more.
	hasOneDigitAtMost := strings.IndexAny(v.text, digits) == strings.LastIndexAny(v.text, digits)
	return kindOfName(v.text) != notSecret && (!hasDigit(v.text) || hasOneDigitAtMost && !v.isQuoted && isLower(v.text[0]))
}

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
	kind := kindAt(s, i-len(name), name)
	isAuthHeader := len(name) >= len(authHeader) && strings.EqualFold(name[len(name)-len(authHeader):], authHeader)
	if kind == notSecret && !isAuthHeader {
		return secretAfterWeakName(s, i, name)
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
	v := valueAt(s, start, ",;)}")
	if kind == password && !v.isQuoted && (v.text == "str" || v.text == "string") && strings.HasPrefix(s[v.end:], " = ") {
		v = valueAt(s, v.end+len(" = "), ",;)}") // The name has a type.
	}
	if isLikelySecret(v, name, kind, isUnspaced) || kind == password && isPlainPassword(s, i, v) {
		return v.withoutPunctuation().span
	}
	return span{}
}

// isWeakName knows the names that often stand for something other than a secret.
var isWeakName = wordSet("auth pass pwd pw psk sig x-amz-signature x-goog-signature client-key-data")

// secretAfterWeakName returns the value after a name such as "auth" or API_KEY_PROD,
// if the value itself looks like a secret.
func secretAfterWeakName(s string, i int, name string) span {
	isVariable := s[i] == '=' && strings.Contains(name, "_") && isUpperCase(name) && isSecretVariable(name)
	if !isVariable && !isWeakName(name) {
		return span{}
	}
	start := len(s) - len(strings.TrimLeft(s[i+1:], " "))
	v := valueAt(s, start, `,;)}\`)
	if _, previous := nameBefore(s, i); previous == '&' || previous == '?' {
		v = valueAt(s, start, `&#)\`)
	}
	isPassword := name[0] == 'p' || strings.HasPrefix(name, "Pw") || name == "Pass"
	looksSecret := looksGenerated(v.text) || isPassword && looksChosen(v.text)
	// The slowest test comes last, because test output has a "PASS:" on every other line.
	if !looksSecret || strings.ContainsAny(v.text, " ([{") || v.isHarmless() {
		return span{}
	}
	return v.span
}

// isPlainPassword reports whether a bare word after "password:" at s[i] is a password.
// It is in "password: swordfish", but not in a sentence, in "password: hashed",
// or in "password: SecretString", which declares a type.
func isPlainPassword(s string, i int, v value) bool {
	const minLength = 4
	if v.isQuoted || len(v.text) < minLength || !v.endsLine() || v.isHarmless() || v.looksLikeCode() {
		return false
	}
	isIdentifier := isUpper(v.text[0]) || strings.ContainsAny(v.text, "_.")
	before := strings.ToLower(strings.Trim(lineBefore(s, i), " \t-"))
	isSetting := !strings.Contains(before, " ") || strings.Contains(before, "user:") || strings.Contains(before, "username:")
	isDescription := !slices.ContainsFunc(parts(v.text), func(word string) bool { return !isOrdinaryWord(word) })
	return isSetting && !isIdentifier && !isDescription
}

// secretInLiteral returns the secret in a value that is unlikely to be source code,
// because it belongs to a shell variable, a flag or a query string.
func secretInLiteral(v value) span {
	const minLength = 3
	v = v.withoutPunctuation()
	isCall := !v.isQuoted && strings.HasSuffix(v.text, "(")
	if v.isHarmless() || len(v.text) < minLength || isCall {
		return span{}
	}
	return v.span
}

// isLikelySecret judges a value that could also be source code or prose, and so
// needs stronger signs than [secretInLiteral] does.
func isLikelySecret(v value, name string, kind secretKind, isUnspaced bool) bool {
	const minLength, minConstantLength, minGeneratedLength = 4, 8, 16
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
	case looksGenerated(v.text) && !strings.ContainsAny(v.text, "([{<"):
		return true
	case v.looksLikeCode(), !isUnspaced && kind == credential && isPhrase(v.text):
		return false
	case v.looksRandom():
		// In "token: user42 not found", a name starts a sentence.
		isName := isLetters(strings.TrimRight(v.text, digits)) && len(v.text) < minGeneratedLength
		return isUnspaced || kind == password || !isName || v.next != ' '
	case isUnspaced:
		isKeywordArgument := v.next == ',' || v.next == ')'
		return !isKeywordArgument && !isOrdinaryWord(v.withoutPunctuation().text)
	default:
		return false
	}
}

const authHeader = "authorization"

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

	v = valueAt(s, v.end+1, ",;)")
	isProse := !v.looksRandom() && !looksGenerated(v.text) && !isBasicCredentials(v.text) || strings.ContainsAny(v.text, "([{<")
	// A quote right after the scheme closes a string in source code, as in "Bearer " + token.
	followsQuote := s[v.start-1] != ' '
	if v.isHarmless() || isProse || followsQuote {
		return span{}
	}
	return v.span
}

// isBasicCredentials reports whether text is USER:PASSWORD in base64.
func isBasicCredentials(text string) bool {
	decoded, err := base64.StdEncoding.DecodeString(text)
	return err == nil && utf8.Valid(decoded) && slices.Contains(decoded, ':')
}

// secretAfterFlag returns the secret in "--password VALUE" at s[i], if there is one.
func secretAfterFlag(s string, i int) span {
	end := i
	for end < len(s) && end < i+maxNameLength && isNameByte(s[end]) {
		end++
	}
	kind := kindOfName(s[i:end])
	if kind == notSecret || !strings.HasPrefix(s[end:], " ") || strings.HasPrefix(s[i:], "--no-") {
		return span{}
	}

	v := valueAt(s, end+1, ",;)")
	if strings.HasPrefix(v.text, "-") {
		return span{} // The next word is another flag.
	}
	word := v.withoutPunctuation().text
	isRandom := v.looksRandom() && (kind == password || !isPhrase(word) && !isUpperCase(word)) || looksGenerated(word)
	if v.isQuoted || isRandom || kind == password && isPlainArgument(s, i, v) {
		return secretInLiteral(v)
	}
	return span{}
}

// isPlainArgument reports whether a word after the flag at s[i] is its argument in a
// command line, and not the next word of a sentence.
func isPlainArgument(s string, i int, v value) bool {
	before := strings.Fields(lineBefore(s, i))
	if len(before) == 0 || isProseAt(s, v) {
		return false
	}
	followsFlag := slices.ContainsFunc(before[max(0, len(before)-2):], func(word string) bool { return len(word) > 1 && word[0] == '-' })
	isSentence := isUpper(before[0][0]) && isLetters(before[0]) || slices.ContainsFunc(before, isFunctionWord)
	endsCommand := v.next != ' ' || strings.HasPrefix(s[v.end:], " -")
	if isFunctionWord(before[len(before)-1]) {
		return false
	}
	return followsFlag || !isSentence && endsCommand
}
