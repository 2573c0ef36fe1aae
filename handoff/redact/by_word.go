package redact

import (
	"slices"
	"strings"
)

// maxLineLength limits how far the scan reads along a line from a word that it knows.
const maxLineLength = 1 << 10

// findByWord finds the secrets that a nearby word gives away without a "=" or ":"
// between them, in command lines, sentences, SQL, XML and calls.
func findByWord(s string) []span {
	var spans []span
	for end := 0; end < len(s); end++ {
		start := end
		for end < len(s) && isNameByte(s[end]) {
			end++
		}
		if start > 0 && s[start-1] == '\\' && start < end {
			start++ // The first letter belongs to an escape such as \n.
		}
		word := s[start:end]
		if len(word) < 2 || len(word) > maxNameLength || end == len(s) {
			continue
		}
		if s[end] == ' ' {
			spans = append(spans, secretsInCommand(s, word, end)...)
		}
		if found := secretAfterWord(s, start, end); found.end > found.start {
			spans = append(spans, found)
		}
	}
	return spans
}

// secretAfterWord returns the secret that the word s[start:end] introduces, if there is one.
func secretAfterWord(s string, start, end int) span {
	word := s[start:end]
	switch word {
	case "Bearer", "bearer":
		return secretInSentence(s, end, credential)
	case "requirepass", "masterauth":
		return secretInSentence(s, end, password)
	case "IDENTIFIED", "PASSWORD":
		if found := secretInSQL(s, end); found.end > found.start {
			return found
		}
	}
	kind := kindAt(s, start, word)
	if kind == notSecret || word[0] == '-' {
		return span{}
	}

	rest := s[end:]
	if start > 0 && s[start-1] == '<' && rest[0] == '>' {
		return secretInLiteral(valueAt(s, end+1, "<"))
	}
	// The name and the value can be two strings, as in Setenv("NAME", "value").
	for _, between := range []string{`", `, `', `, `",`, `',`, `" value=`} {
		if strings.HasPrefix(rest, between) {
			v := valueAt(s, end+len(between), ",;)")
			isPassword := kind == password && looksChosen(v.text) && kindOfName(v.text) == notSecret
			if v.isQuoted && !v.isHarmless() && (isPassword || looksGenerated(v.text)) {
				return v.span
			}
			return span{}
		}
	}
	return secretInSentence(s, end, kind)
}

// kindAt is [kindOfName] for the name at s[start]. It also knows names in two words, such as "API key".
func kindAt(s string, start int, name string) secretKind {
	if strings.EqualFold(name, "key") && start > 0 && s[start-1] == ' ' {
		previous, _ := nameBefore(s, start)
		return kindOfName(previous + "_key")
	}
	return kindOfName(name)
}

// linkingWords can stand between the name of a secret and its value.
var linkingWords = []string{"is", "is:", "was", "to", "now", "be", "should", "--body", "--value"}

// secretInSentence returns the secret in "password is VALUE" and the like. The name ends at s[i].
func secretInSentence(s string, i int, kind secretKind) span {
	const maxWords = 5
	isOwner := false
	for range maxWords {
		if i >= len(s) || s[i] != ' ' {
			break
		}
		v := wordAt(s, i+1)
		i = v.end
		switch {
		case isOwner: // This is "staging" in "the password for staging is".
			isOwner = v.text == "the"
		case v.text == "for":
			isOwner = true
		case slices.Contains(linkingWords, v.text):
		default:
			v = v.withoutPunctuation()
			if v.isHarmless() || strings.ContainsAny(v.text, " ([{") {
				return span{}
			}
			if looksGenerated(v.text) || kind == password && looksChosen(v.text) {
				return v.span
			}
			return span{}
		}
	}
	return span{}
}

// wordAt is [valueAt] for a word in a sentence, which may be written as Markdown code.
func wordAt(s string, i int) value {
	if strings.HasPrefix(s[i:], "`") {
		i++
	}
	return valueAt(s, i, `,;)\`)
}

// secretInSQL returns the string after IDENTIFIED BY or PASSWORD. The keyword ends at s[i].
func secretInSQL(s string, i int) span {
	for _, between := range []string{" BY '", " '"} {
		if strings.HasPrefix(s[i:], between) {
			return secretInLiteral(valueAt(s, i+len(between)-1, ""))
		}
	}
	return span{}
}

// lineBefore returns the text between the start of the line and s[i].
func lineBefore(s string, i int) string {
	before := s[max(0, i-maxLineLength):i]
	return before[strings.LastIndexByte(before, '\n')+1:]
}
