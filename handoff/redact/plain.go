package redact

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Plain returns s as valid UTF-8 that a terminal will only display. It removes
// escape sequences, control characters other than newline and tab, and the
// marks that reorder text, and writes every line break as a newline.
func Plain(s string) string {
	if isPrintableASCII(s) {
		return s
	}
	var out strings.Builder
	out.Grow(len(s))
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		s = s[size:]
		switch {
		case r == '\n', r == '\t', ' ' <= r && r <= '~':
			out.WriteByte(byte(r))
		case r == '\x1b':
			s = afterEscape(s)
		case '\u0080' <= r && r <= '\u009f':
			// A C1 control character is short for ESC and the character 0x40 below it.
			s = afterIntroducer(byte(r-0x40), s)
		case r == '\r':
			s = strings.TrimPrefix(strings.TrimLeft(s, "\r"), "\n")
			out.WriteByte('\n')
		case r == '\u2028', r == '\u2029':
			out.WriteByte('\n')
		case !unicode.IsControl(r) && !unicode.Is(unicode.Bidi_Control, r):
			out.WriteRune(r)
		}
	}
	return out.String()
}

func isPrintableASCII(s string) bool {
	for i := range len(s) {
		if s[i] < ' ' || s[i] > '~' {
			return false
		}
	}
	return true
}

// Line is like [Plain], but returns one trimmed line. Each run of white space becomes one space.
func Line(s string) string { return strings.Join(strings.Fields(Plain(s)), " ") }

// afterEscape returns what follows a sequence whose ESC has been read.
func afterEscape(s string) string {
	if s != "" && '@' <= s[0] && s[0] <= '_' {
		return afterIntroducer(s[0], s[1:])
	}
	return afterFinal(s, '/')
}

// afterIntroducer returns what follows a sequence whose ESC and first character
// have been read.
func afterIntroducer(introducer byte, s string) string {
	switch introducer {
	case '[':
		return afterFinal(s, '?')
	case ']', 'P', 'X', '^', '_':
		// These start a control string. If it has no terminator, only the rest of the
		// line is removed. The ESC of a terminator is read later, as a sequence of its own.
		return s[len(upTo(s, "\a\x1b\u009c\n\r")):]
	default:
		return s
	}
}

// afterFinal skips a sequence's parameter bytes, which range from space to lastParameter,
// and then its final byte.
func afterFinal(s string, lastParameter byte) string {
	for s != "" && ' ' <= s[0] && s[0] <= lastParameter {
		s = s[1:]
	}
	if s != "" && lastParameter < s[0] && s[0] <= '~' {
		return s[1:]
	}
	return s
}
