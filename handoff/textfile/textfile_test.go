package textfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/stepseal/stepseal/handoff/fault"
)

func encodeUTF16(text string, order unicode.Endianness, mark unicode.BOMPolicy) string {
	encoded, _ := unicode.UTF16(order, mark).NewEncoder().String(text)
	return encoded
}

func TestEveryWayOfSavingGivesTheSameText(t *testing.T) {
	const text = "# 計画 🚀\n\n- [ ] Проверить café\n"
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	for name, saved := range map[string]string{
		"plain":                text,
		"mark":                 "\ufeff" + text,
		"two marks":            "\ufeff\ufeff" + text,
		"joined files":         strings.Replace(text, "\n", "\n\ufeff", 1),
		"CRLF":                 crlf,
		"CR":                   strings.ReplaceAll(text, "\n", "\r"),
		"CRLF converted twice": strings.ReplaceAll(text, "\n", "\r\r\n"),
		"UTF-16LE":             encodeUTF16(crlf, unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE":             encodeUTF16(text, unicode.BigEndian, unicode.UseBOM),
	} {
		if got, err := Decode("f", []byte(saved)); got != text || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestReplacementCharacterInUTF8IsKept(t *testing.T) {
	const text = "caf\ufffd\n"
	for _, saved := range []string{text, "\ufeff" + text} {
		if got, err := Decode("f", []byte(saved)); got != text || err != nil {
			t.Errorf("%q: got %q, %v", saved, got, err)
		}
	}
}

func TestUTF16WithoutAByteOrderMarkIsRefused(t *testing.T) {
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		_, err := Decode("f", []byte(encodeUTF16("one\ntwo\n", order, unicode.IgnoreBOM)))
		if !fault.Is(err, fault.Usage) || !strings.HasPrefix(err.Error(), "f:1: this is not UTF-8 or UTF-16 text") {
			t.Errorf("got %v", err)
		}
	}
}

func TestInvalidTextIsRefusedWithItsLine(t *testing.T) {
	utf16Text := encodeUTF16("one\ntwo 🚀", unicode.LittleEndian, unicode.UseBOM)
	for name, saved := range map[string]string{
		"Windows-1252":                   "one\r\ncaf\xe9\r\n",
		"a bad byte after a UTF-8 mark":  "\ufeffone\ncaf\xe9\n",
		"a bad byte after a real U+FFFD": "one \ufffd\ncaf\xe9\n",
		"a zero":                         "a longer first line\ntwo\x00\n",
		"half a unit":                    utf16Text[:len(utf16Text)-1],
		"half a surrogate":               utf16Text[:len(utf16Text)-2],
	} {
		if _, err := Decode("f", []byte(saved)); !fault.Is(err, fault.Usage) || !strings.HasPrefix(err.Error(), "f:2: ") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestReadRefusesAnythingButASmallRegularFile(t *testing.T) {
	dir := t.TempDir()
	large := filepath.Join(dir, "large")
	if err := os.WriteFile(large, make([]byte, 1<<20+1), 0o600); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		dir:                           "not a regular file",
		large:                         "limit of 1 MiB",
		filepath.Join(dir, "missing"): "there is no file",
	} {
		if _, err := Read(path, 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte("\xff\xfea\x00\r\x00\n\x00"))
	f.Add([]byte("\xef\xbb\xbfa\r\n"))
	f.Fuzz(func(t *testing.T, content []byte) {
		text, err := Decode("f", content)
		if err == nil && (!utf8.ValidString(text) || strings.ContainsAny(text, "\r\x00")) {
			t.Errorf("got %q", text)
		}
	})
}
