package patch

import (
	"slices"
	"strings"
)

// Kind is what a span of code is.
type Kind int

// These are the kinds.
const (
	Plain Kind = iota
	Keyword
	String
	Number
	Comment
)

// enclosure is the syntax of a comment or a string.
type enclosure struct {
	kind  Kind
	open  string
	close string // empty if it ends with its line
	// isLong says that it can run over several lines.
	isLong bool
	// isRaw says that a backslash in it is an ordinary character.
	isRaw bool
	// needsSpace says that it opens only at the start of a line or after a space, as the # of a shell does.
	needsSpace bool
	// holdsOneCharacter tells a character literal from the apostrophe of a Rust lifetime.
	holdsOneCharacter bool
}

// lexer splits the lines of one side of a hunk into words. It knows only comments, strings,
// numbers and keywords. A full grammar would gain little, since a hunk starts anywhere in a file.
type lexer struct {
	language *language  // nil for text that is not coloured
	inside   *enclosure // the comment or string that is open
}

// split returns the words of the next line.
func (l *lexer) split(line string) []Span {
	var words []Span
	for at := 0; at < len(line); {
		var word Span
		if l.inside != nil {
			word = l.enclosedWord(line[at:])
		} else {
			word = l.codeWord(line, at)
		}
		words = append(words, word)
		at += len(word.Text)
	}
	if l.inside != nil && !l.inside.isLong {
		l.inside = nil
	}
	return words
}

// enclosedWord returns the first word of a text that is inside a comment or a string.
func (l *lexer) enclosedWord(text string) Span {
	inside := l.inside
	word := Span{Text: firstWord(text), Kind: inside.kind}
	switch {
	case inside.close != "" && strings.HasPrefix(text, inside.close):
		word.Text = inside.close
		l.inside = nil
	case inside.kind == String && !inside.isRaw && text[0] == '\\' && len(text) > 1:
		word.Text += firstWord(text[1:])
	}
	return word
}

// codeWord returns the word at a place in a line, which may open a comment or a string.
func (l *lexer) codeWord(line string, at int) Span {
	word := Span{Text: firstWord(line[at:])}
	if l.language == nil {
		return word
	}
	for i := range l.language.enclosures {
		e := &l.language.enclosures[i]
		if e.opensAt(line, at) {
			l.inside = e
			return Span{Text: e.open, Kind: e.kind}
		}
	}

	name := word.Text
	if l.language.ignoresCase {
		name = strings.ToLower(name)
	}
	isMember := at > 0 && line[at-1] == '.'
	switch {
	case name[0] >= '0' && name[0] <= '9':
		word.Kind = Number
	case !isMember && slices.Contains(l.language.keywords, name):
		word.Kind = Keyword
	}
	return word
}

func (e *enclosure) opensAt(line string, at int) bool {
	rest, isPrefix := strings.CutPrefix(line[at:], e.open)
	switch {
	case !isPrefix:
		return false
	case e.needsSpace && at > 0 && line[at-1] != ' ':
		return false
	case e.holdsOneCharacter && rest != "":
		return rest[0] == '\\' || strings.HasPrefix(rest[len(firstWord(rest)):], e.close)
	case e.kind == String && !e.isLong:
		return strings.Contains(rest, e.close) // A lone apostrophe is more likely to be prose.
	}
	return true
}
