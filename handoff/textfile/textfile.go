// Package textfile reads text files as people's editors and shells save them.
package textfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/stepseal/stepseal/handoff/fault"
)

// Read returns the text of a regular file of at most limit MiB.
func Read(path string, limit int64) (string, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", fault.New(fault.NotFound, "there is no file %s", path).Try("check its name")
	case err != nil:
		return "", fault.New(fault.Usage, "%v", err).Try("check its name and its permissions")
	case !info.Mode().IsRegular(): // Opening a pipe would wait for ever.
		return "", fault.New(fault.Usage, "%s is not a regular file", path).Try("name a file, not a folder or a pipe")
	case info.Size() > limit<<20:
		return "", fault.New(fault.Usage, "%s is over the limit of %d MiB", path, limit).Try("split it")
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

// Decode returns content as UTF-8 with no byte order mark, and with every line
// ended by "\n". It takes UTF-8 and UTF-16. Other encodings cannot be told
// apart, so they get an error that gives the name and the line.
func Decode(name string, content []byte) (string, error) {
	text := string(content)
	if order := byteOrder(content); order != nil {
		text = fromUTF16(content, order)
	}
	text = strings.TrimLeft(text, "\ufeff")
	if strings.ContainsAny(text, "\r\ufeff") {
		// A mark begins a later line where files were joined.
		text = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n").Replace(text)
		text = strings.ReplaceAll(text, "\n\ufeff", "\n")
	}
	if at := firstBadByte(text); at >= 0 {
		return "", fault.New(fault.Usage, "%s:%d: this is not UTF-8 or UTF-16 text", name, 1+strings.Count(text[:at], "\n")).
			Try("save the file as UTF-8")
	}
	return text, nil
}

// byteOrder is nil unless content is UTF-16. With no mark, that shows in the
// zero half of each ASCII character, since text holds no other zeros to speak of.
func byteOrder(content []byte) binary.ByteOrder {
	switch {
	case bytes.HasPrefix(content, []byte{0xff, 0xfe}):
		return binary.LittleEndian
	case bytes.HasPrefix(content, []byte{0xfe, 0xff}):
		return binary.BigEndian
	}
	sample := content[:min(len(content), 4096)]
	var zeros [2]int
	for i, b := range sample {
		if b == 0 {
			zeros[i%2]++
		}
	}
	switch {
	case len(content)%2 != 0 || max(zeros[0], zeros[1])*16 <= len(sample):
		return nil
	case zeros[1] > zeros[0]:
		return binary.LittleEndian
	}
	return binary.BigEndian
}

// fromUTF16 ends the text with an invalid byte where content is damaged.
func fromUTF16(content []byte, order binary.ByteOrder) string {
	var text strings.Builder
	text.Grow(len(content) / 2)
	for len(content) >= 2 {
		r := rune(order.Uint16(content))
		size := 2
		if utf16.IsSurrogate(r) {
			if len(content) < 4 {
				break
			}
			r = utf16.DecodeRune(r, rune(order.Uint16(content[2:])))
			size = 4
			if r == utf8.RuneError {
				break
			}
		}
		text.WriteRune(r)
		content = content[size:]
	}
	if len(content) > 0 {
		text.WriteByte(0xff)
	}
	return text.String()
}

func firstBadByte(text string) int {
	for i, r := range text {
		if r == 0 || r == utf8.RuneError && !strings.HasPrefix(text[i:], "\ufffd") {
			return i
		}
	}
	return -1
}
