// Package textfile reads text files as people's editors and shells save them.
package textfile

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/stepseal/stepseal/handoff/fault"
)

const (
	byteOrderMark   = "\ufeff"
	replacementChar = "\ufffd"
)

// Read returns the text of a regular file of at most maxMiB, decoded by [Decode].
func Read(path string, maxMiB int64) (string, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", fault.New(fault.NotFound, "there is no file %s", path).Try("check its name")
	case err != nil:
		return "", fault.New(fault.Usage, "%v", err).Try("check its name and its permissions")
	case !info.Mode().IsRegular(): // Opening a pipe would block forever.
		return "", fault.New(fault.Usage, "%s is not a regular file", path).Try("name a file, not a folder or a pipe")
	case info.Size() > maxMiB<<20:
		return "", fault.New(fault.Usage, "%s is over the limit of %d MiB", path, maxMiB).Try("split it")
	}

	file, err := os.Open(path)
	if err != nil {
		return "", fault.New(fault.Usage, "%v", err).Try("check its permissions")
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, info.Size()))
	if err != nil {
		return "", err
	}
	return Decode(path, content)
}

// Decode returns content as UTF-8, with no byte order mark and with "\n" as the only
// line ending. It accepts UTF-8, and UTF-16 that starts with a byte order mark. For
// anything else it returns an error with the name and the line.
func Decode(name string, content []byte) (string, error) {
	// Nop leaves UTF-8 as it is. A UTF-8 decoder would hide invalid bytes by
	// turning them into U+FFFD.
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return "", err
	}
	text := normalizeLines(string(decoded))

	// The UTF-16 decoder does turn damage into U+FFFD, so that character is accepted
	// only if it was already there as UTF-8.
	allowReplacement := bytes.Contains(content, []byte(replacementChar))
	if at := indexInvalid(text, allowReplacement); at >= 0 {
		line := 1 + strings.Count(text[:at], "\n")
		return "", fault.New(fault.Usage, "%s:%d: this is not UTF-8 or UTF-16 text", name, line).Try("save the file as UTF-8")
	}
	return text, nil
}

// normalizeLines turns every line ending into "\n". It also removes byte order marks
// at the start of a line, which are left there when files are concatenated.
func normalizeLines(text string) string {
	text = strings.TrimLeft(text, byteOrderMark)
	if strings.Contains(text, "\r") {
		text = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n").Replace(text)
	}
	return strings.ReplaceAll(text, "\n"+byteOrderMark, "\n")
}

// indexInvalid returns the offset of the first NUL or invalid UTF-8 in text, or -1.
// U+FFFD counts as invalid too, unless allowReplacement is true.
func indexInvalid(text string, allowReplacement bool) int {
	for i, r := range text {
		if r == 0 {
			return i
		}
		if r == utf8.RuneError {
			isInvalidByte := !strings.HasPrefix(text[i:], replacementChar)
			if isInvalidByte || !allowReplacement {
				return i
			}
		}
	}
	return -1
}
