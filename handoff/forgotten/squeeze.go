package forgotten

import (
	"bytes"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Texts are compared in a squeezed form, which has none of the characters that wrapping,
// indenting or quoting a text adds. Content with a backslash is read in two ways,
// because `\n` may be an escape or may be the two characters.

// squeeze returns content without its blanks and, if unescape is set, with its escapes decoded.
func squeeze(content []byte, unescape bool) []byte {
	squeezed := make([]byte, 0, len(content))
	for i := 0; i < len(content); {
		var size int
		squeezed, size = appendNext(squeezed, content[i:], unescape)
		i += size
	}
	return squeezed
}

// appendNext adds the first character or escape of rest to squeezed, unless it is a
// blank. It returns how many bytes of rest that took.
func appendNext(squeezed, rest []byte, unescape bool) (longer []byte, size int) {
	c := rest[0]
	if c > '>' && c < utf8.RuneSelf && c != '\\' {
		return append(squeezed, c), 1
	}
	if c == '\\' && unescape {
		r, size := decodeEscape(rest)
		if isBlank(r) {
			return squeezed, size
		}
		return utf8.AppendRune(squeezed, r), size
	}
	r, size := utf8.DecodeRune(rest)
	if isBlank(r) {
		return squeezed, size
	}
	return append(squeezed, rest[:size]...), size
}

// isBlank reports whether a character is white space, or one that starts a quoted or a boxed line.
func isBlank(r rune) bool { return unicode.IsSpace(r) || r == '>' || r == '│' }

// decodeEscape reads a run of backslashes and what they escape. A run that only
// protects the next character gives a blank, and leaves that character to be read.
func decodeEscape(rest []byte) (r rune, size int) {
	after := bytes.TrimLeft(rest, `\`)
	size = len(rest) - len(after)
	if len(after) > 0 && strings.IndexByte("nrt", after[0]) >= 0 {
		return ' ', size + 1
	}
	first, firstSize := decodeCodeUnit(rest)
	if firstSize == 0 {
		return ' ', size
	}
	if utf16.IsSurrogate(first) {
		second, secondSize := decodeCodeUnit(rest[firstSize:])
		return utf16.DecodeRune(first, second), firstSize + secondSize
	}
	return first, firstSize
}

// decodeCodeUnit reads an escape such as \u003c. The size is zero if there is none.
func decodeCodeUnit(rest []byte) (unit rune, size int) {
	const length = len("u003c")
	after := bytes.TrimLeft(rest, `\`)
	if len(after) == len(rest) || len(after) < length || after[0] != 'u' {
		return 0, 0
	}
	number, err := strconv.ParseUint(string(after[1:length]), 16, 16)
	if err != nil {
		return 0, 0
	}
	return rune(number), len(rest) - len(after) + length
}

// unsqueeze turns spans of the squeezed content, which are in order and do not overlap, into spans of the content.
func unsqueeze(content []byte, unescape bool, spans []span) []span {
	var scratch []byte
	offset, squeezedOffset := 0, 0
	// advance reads on until it has passed a squeezed byte, and returns where that byte's character began.
	advance := func(past int) (start int) {
		start = offset
		for squeezedOffset <= past {
			var size int
			scratch, size = appendNext(scratch[:0], content[offset:], unescape)
			start = offset
			offset += size
			squeezedOffset += len(scratch)
		}
		return start
	}
	for i := range spans {
		spans[i].start = advance(spans[i].start)
		advance(spans[i].end - 1)
		spans[i].end = offset
	}
	return spans
}
