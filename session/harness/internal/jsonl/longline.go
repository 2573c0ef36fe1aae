package jsonl

import (
	"bufio"
	"errors"
	"unicode/utf8"
)

const (
	// keptEnd is how much is kept of each end of a long string, in a line that is longer than maxLine.
	keptEnd = 32 << 10
	// gap stands for the middle of such a string.
	gap = `\n[…]\n`
)

// lineReader reads lines of any length in bounded memory. A line is usually long
// because it holds an image, and the words beside the image must not be lost.
type lineReader struct {
	source *bufio.Reader
	line   []byte
}

// next returns a line, and the number of bytes that it takes in the file. The line is
// valid until the next call. If it has no newline, the error says why.
func (r *lineReader) next() (line []byte, size int64, err error) {
	r.line = r.line[:0]
	isSkipped := false
	for {
		part, err := r.source.ReadSlice('\n')
		size += int64(len(part))
		if !isSkipped {
			r.line = append(r.line, part...)
		}
		if len(r.line) > maxLine {
			r.line = shortenStrings(r.line)
			isSkipped = len(r.line) > maxLine/2
			if isSkipped {
				r.line = r.line[:1] // What is left counts as a damaged row.
			}
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return r.line, size, err
		}
	}
}

// shortenStrings cuts the middle out of each long string in the beginning of a JSON text, in place.
func shortenStrings(data []byte) []byte {
	out := data[:0]
	for i := 0; i < len(data); {
		out = append(out, data[i])
		i++
		if data[i-1] != '"' {
			continue
		}
		end := advanceInString(data, i, len(data))
		if end-i > 3*keptEnd {
			headEnd := advanceInString(data, i, i+keptEnd)
			tailStart := advanceInString(data, headEnd, end-keptEnd)
			out = append(out, data[i:headEnd]...)
			out = append(out, gap...)
			i = tailStart
		}
		end = min(end+1, len(data)) // The closing quote is kept, if it has been read.
		out = append(out, data[i:end]...)
		i = end
	}
	return out
}

// advanceInString moves from i to the string's closing quote, or else to the first
// place from goal on that is inside neither an escape nor a character.
func advanceInString(data []byte, i, goal int) int {
	for i < len(data) && data[i] != '"' && (i < goal || !utf8.RuneStart(data[i])) {
		switch {
		case data[i] != '\\':
			i++
		case i+1 < len(data) && data[i+1] == 'u':
			i += len(`\u0000`)
		default:
			i += len(`\n`)
		}
	}
	return min(i, len(data))
}
