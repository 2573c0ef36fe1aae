package search

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// maxTermBytes bounds a term. A longer word, such as a hash, is found by its start.
const maxTermBytes = 48

// span is a range of bytes in a text.
type span struct{ start, end int }

// run is an unbroken piece of a text: a word or an identifier, or else a row of
// characters from a script that puts no spaces between its words.
type run struct {
	span
	isUnspaced bool
}

// class says what kind of run a character belongs to.
type class int

const (
	separator class = iota
	spaced
	unspaced
)

func classOf(r rune) class {
	switch {
	case 'a' <= r && r <= 'z', 'A' <= r && r <= 'Z', '0' <= r && r <= '9', r == '_':
		return spaced
	case r < utf8.RuneSelf:
		return separator
	case r == 'ー', unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai):
		return unspaced
	case unicode.In(r, unicode.L, unicode.N, unicode.M):
		return spaced
	}
	return separator
}

// eachRun passes visit each run of a text, in order.
func eachRun(text string, visit func(run)) {
	current := separator
	start := 0
	for i, r := range text {
		next := classOf(r)
		if next == current {
			continue
		}
		if current != separator {
			visit(run{span{start, i}, current == unspaced})
		}
		current = next
		start = i
	}
	if current != separator {
		visit(run{span{start, len(text)}, current == unspaced})
	}
}

// eachPart passes visit the words that an identifier is made of, such as "parse",
// "HTTP" and "Header" in "parseHTTPHeader". It passes nothing for an ordinary word.
func eachPart(text string, word span, visit func(span)) {
	if word.end-word.start > 2*maxTermBytes {
		return // Encoded data would give a great many meaningless parts.
	}
	isLower := func(i int) bool { return i < word.end && 'a' <= text[i] && text[i] <= 'z' }
	isUpper := func(i int) bool { return 'A' <= text[i] && text[i] <= 'Z' }

	start := word.start
	for i := word.start; i < word.end; i++ {
		isUnderscore := text[i] == '_'
		beginsWord := i > start && isUpper(i) && (!isUpper(i-1) || isLower(i+1))
		if !isUnderscore && !beginsWord {
			continue
		}
		if i > start {
			visit(span{start, i})
		}
		start = i
		if isUnderscore {
			start++
		}
	}
	if start > word.start && start < word.end {
		visit(span{start, word.end})
	}
}

// eachCharacter passes visit each character of an unspaced run, together with the
// pair that the character ends. The first character's pair is that character alone.
func eachCharacter(text string, row span, visit func(character, pair span)) {
	previous := row.start
	for start := row.start; start < row.end; {
		_, size := utf8.DecodeRuneInString(text[start:])
		visit(span{start, start + size}, span{previous, start + size})
		previous = start
		start += size
	}
}

// areJoined reports whether two words belong to one name, as in "store.go" or "dry-run".
func areJoined(text string, first, second run) bool {
	isNextDoor := first.end > 0 && second.start == first.end+1
	return isNextDoor && !first.isUnspaced && !second.isUnspaced && strings.IndexByte("./-", text[first.end]) >= 0
}

// eachTerm passes visit every term by which a text can be found, and where it
// stands. The term's bytes are valid only during the call.
func eachTerm(text string, visit func(term []byte, at span)) {
	var term []byte
	emit := func(at span) {
		term = stem(appendPlain(term[:0], text[at.start:at.end]))
		if len(term) > 0 {
			visit(term, at)
		}
	}

	var previous run
	eachRun(text, func(r run) {
		if r.isUnspaced {
			eachCharacter(text, r.span, func(character, pair span) {
				emit(character)
				if pair != character {
					emit(pair)
				}
			})
		} else {
			emit(r.span)
			eachPart(text, r.span, emit)
		}
		if areJoined(text, previous, r) {
			emit(span{previous.start, r.end})
		}
		previous = r
	})
}

// appendPlain appends a word in lower case, without accents or punctuation.
func appendPlain(term []byte, word string) []byte {
	for i, r := range word {
		switch {
		case len(term) >= maxTermBytes:
			return term
		case 'a' <= r && r <= 'z', '0' <= r && r <= '9':
			term = append(term, byte(r))
		case 'A' <= r && r <= 'Z':
			term = append(term, byte(r)+'a'-'A')
		case r >= utf8.RuneSelf:
			term = appendFolded(term, r, norm.NFKD.PropertiesString(word[i:]).Decomposition())
		}
	}
	return term
}

// appendFolded appends a character in lower case and without its accents.
// decomposed holds the characters that it is made of, or nothing if it is simple.
func appendFolded(term []byte, r rune, decomposed []byte) []byte {
	if len(decomposed) > 0 {
		for _, part := range string(decomposed) {
			term = appendFolded(term, part, nil)
		}
		return term
	}

	const (
		firstAccent = '\u0300'
		lastAccent  = '\u036f'
		// Unicode does not take these letters apart, but people type them without their marks.
		strokedLetters = "øłđıς"
		plainLetters   = "oldiσ"
	)
	r = unicode.ToLower(r)
	switch at := strings.IndexRune(strokedLetters, r); {
	case firstAccent <= r && r <= lastAccent:
		return term
	case r == 'ß':
		return append(term, "ss"...)
	case r == 'æ':
		return append(term, "ae"...)
	case r == 'œ':
		return append(term, "oe"...)
	case at >= 0:
		r = []rune(plainLetters)[utf8.RuneCountInString(strokedLetters[:at])]
	}
	return utf8.AppendRune(term, r)
}

// endings are the English endings that a term loses. Only the first that fits is removed.
var endings = [...]string{"ies", "ied", "ing", "ed", "es", "s", "e", "y"}

// stem removes an English ending, so that "retry" and "retries" give the same term.
func stem(word []byte) []byte {
	const minStem = 3
	if bytes.HasSuffix(word, []byte("ss")) {
		return word // "class" is not a plural.
	}
	for _, ending := range endings {
		if rest := len(word) - len(ending); rest >= minStem && string(word[rest:]) == ending {
			return word[:rest]
		}
	}
	return word
}

// stopWords are too common to say what a text is about.
const stopWords = " a an and are as at be but by did do does for from has have if in into is it its " +
	"no not of on or our so that the then this to was we when why will with work you "

func isStopWord(word string) bool { return strings.Contains(stopWords, " "+strings.ToLower(word)+" ") }

// Terms returns the terms that say what a text is about. It leaves out the commonest
// English words, and the single characters of a script without spaces.
func Terms(text string) []string {
	var terms []string
	eachTerm(text, func(term []byte, at span) {
		word := text[at.start:at.end]
		first, size := utf8.DecodeRuneInString(word)
		isLoneCharacter := size == len(word) && classOf(first) == unspaced
		if !isLoneCharacter && !isStopWord(word) {
			terms = append(terms, string(term))
		}
	})
	return terms
}
