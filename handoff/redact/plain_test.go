package redact

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestPlain(t *testing.T) {
	for text, want := range map[string]string{
		"a\tb\n日本 👩\u200d💻":                     "a\tb\n日本 👩\u200d💻",
		"\x1b[1;31mred\x1b[0m\x1b[?25l":         "red",
		"\x1b]0;title\aa\x1b]8;;url\x1b\\b":     "ab",
		"\x1bPpayload\x1b\\a\x1b(Bb\x1bcc\x1b7": "abc",
		"\x1b]never ended\nnext":                "\nnext",
		"\u009b31ma\u009dtitle\u009cb\u0085":    "ab",
		"a\x00\b\x7f\x1b":                       "a",
		"\x1b\x1b[m[31m":                        "[31m",
		"\x1b[é":                                "é",
		"a\r\nb\rc\u2028d\u2029e\r\r\nf":        "a\nb\nc\nd\ne\nf",
		"\u202eevil\u202c\u2066x\u2069\u200f":   "evilx",
		"caf\xe9 \x9b":                          "caf\ufffd \ufffd",
	} {
		if got := Plain(text); got != want {
			t.Errorf("Plain(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestLine(t *testing.T) {
	if got, want := Line(" a\r\n\n## b\t\x1b[m c\u2028d "), "a ## b c d"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPlainLeavesNoControlCharacters(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		raw := rapid.SliceOf(rapid.OneOf(rapid.Byte(), rapid.SampledFrom([]byte("\x1b[]\xc2\x9b\r")))).Draw(t, "bytes")
		got := Plain(string(raw))
		isControl := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
		if !utf8.ValidString(got) || strings.ContainsFunc(got, isControl) || Plain(got) != got {
			t.Fatalf("got %q", got)
		}
	})
}
