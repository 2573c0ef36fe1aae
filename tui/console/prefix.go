package console

import (
	"bytes"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"github.com/clipperhouse/displaywidth"
)

const sgrStart = "\x1b["

// prefix is the length of the start of a pane row, in bytes and in columns.
type prefix struct{ bytes, cols int }

// commonPrefix measures the start of a row that need not be painted again. With it, a typed
// character sends little more than itself over a slow connection. The prefix stops at a hyperlink,
// and at any character whose width terminals may disagree about.
func commonPrefix(old, row []byte) prefix {
	var kept, matched prefix
	for {
		// The matched part is kept only if the next token is safe in both rows. Any other
		// character could be a combining mark that changes the character before it.
		n := tokenLen(row[matched.bytes:])
		if n < 0 || tokenLen(old[matched.bytes:]) < 0 {
			return kept
		}
		kept = matched

		token := row[matched.bytes : matched.bytes+n]
		if n == 0 || !bytes.HasPrefix(old[matched.bytes:], token) {
			return kept
		}
		matched.bytes += n
		if token[0] != esc {
			matched.cols++
		}
	}
}

// tokenLen returns the length of the style sequence or always-narrow character that p starts with.
// It returns 0 if p is empty, and -1 if p starts with anything else.
func tokenLen(p []byte) int {
	r, n := utf8.DecodeRune(p)
	switch {
	case n == 0, isAlwaysNarrow(r):
		return n
	case bytes.HasPrefix(p, []byte(sgrStart)):
		return bytes.IndexByte(p, 'm') + 1
	}
	return -1
}

// isAlwaysNarrow reports whether every terminal gives r one column of its own.
func isAlwaysNarrow(r rune) bool {
	switch {
	case r < utf8.RuneSelf:
		return r >= ' '
	case r < 0x0300, 0x0370 <= r && r <= 0x0482, 0x2010 <= r && r <= 0x2bff: // Latin, Greek, Cyrillic, symbols
		return displaywidth.Rune(r) == 1
	}
	return false
}

// appendStyle appends the sequences that set the style that is in effect at the end of text.
func appendStyle(out, text []byte) []byte {
	if i := bytes.LastIndex(text, []byte(ansi.ResetStyle)); i >= 0 {
		text = text[i+len(ansi.ResetStyle):]
	}
	for {
		i := bytes.IndexByte(text, esc)
		if i < 0 {
			return out
		}
		n := tokenLen(text[i:])
		out = append(out, text[i:i+n]...)
		text = text[i+n:]
	}
}
