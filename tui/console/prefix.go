package console

import (
	"bytes"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"github.com/clipperhouse/displaywidth"
)

const sgrStart = "\x1b["

// prefix is the start of a row of the pane.
type prefix struct{ bytes, cols int }

// sharedStart measures how much of a row need not be painted again, so that a
// typed character costs a slow link little more than itself. It stops at a link,
// and at any character whose width a terminal might dispute.
func sharedStart(old, row []byte) (kept prefix) {
	for at := kept; ; {
		// What follows a cut must not be a mark that joins the character before it.
		n := pieceLen(row[at.bytes:])
		if n < 0 || pieceLen(old[at.bytes:]) < 0 {
			return kept
		}
		kept = at
		piece := row[at.bytes : at.bytes+n]
		if n == 0 || !bytes.HasPrefix(old[at.bytes:], piece) {
			return kept
		}
		at.bytes += n
		if piece[0] != esc {
			at.cols++
		}
	}
}

// pieceLen returns the length of the style or the surely narrow character that
// p starts with: 0 if p is empty, and less if it starts with anything else.
func pieceLen(p []byte) int {
	switch r, n := utf8.DecodeRune(p); {
	case n == 0, surelyNarrow(r):
		return n
	case bytes.HasPrefix(p, []byte(sgrStart)):
		return bytes.IndexByte(p, 'm') + 1
	}
	return -1
}

// surelyNarrow reports whether every terminal gives r one column of its own.
func surelyNarrow(r rune) bool {
	switch {
	case r < utf8.RuneSelf:
		return r >= ' '
	case r < 0x0300, 0x0370 <= r && r <= 0x0482, 0x2010 <= r && r <= 0x2bff: // Latin, Greek, Cyrillic, symbols
		return displaywidth.Rune(r) == 1
	}
	return false
}

// appendStyle appends the sequences that set the style in which a prefix ends.
func appendStyle(out, text []byte) []byte {
	if i := bytes.LastIndex(text, []byte(ansi.ResetStyle)); i >= 0 {
		text = text[i+len(ansi.ResetStyle):]
	}
	for {
		i := bytes.IndexByte(text, esc)
		if i < 0 {
			return out
		}
		n := pieceLen(text[i:])
		out = append(out, text[i:i+n]...)
		text = text[i+n:]
	}
}
