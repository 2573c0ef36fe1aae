// Package jsonl reads a transcript: a file of JSON lines that may be very large,
// may hold very long lines, and may be in the middle of a write.
package jsonl

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"os"
	"slices"
)

// These bounds keep the cost of a read the same however long a session runs.
const (
	blockSize = 256 << 10
	maxLine   = 4 << 20  // a longer line is skipped
	maxDecode = 8 << 20  // the most bytes of matching lines that Latest decodes
	maxScan   = 64 << 20 // the most bytes of the file that Latest scans
)

// Exists reports whether path is a regular file that is not empty.
func Exists(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() > 0
}

// Tail returns the rows of [Latest], oldest first.
func Tail[Row any](path string, markers ...string) []Row {
	rows := slices.Collect(Latest[Row](path, markers...))
	slices.Reverse(rows)
	return rows
}

// Latest decodes the latest lines that contain any of the markers, newest first.
// Searching for a marker is far cheaper than decoding, and most of a transcript is
// irrelevant. Lines that cannot be read or decoded are skipped.
func Latest[Row any](path string, markers ...string) iter.Seq[Row] {
	return func(yield func(Row) bool) {
		f, ok := open(path)
		if !ok {
			return
		}
		defer f.Close()
		size, err := f.Seek(0, io.SeekEnd)
		if err != nil {
			return
		}
		budget := maxDecode
		for line := range linesBackward(f, size) {
			if !containsAny(line, markers) {
				continue
			}
			var row Row
			if json.Unmarshal(line, &row) == nil && !yield(row) {
				return
			}
			budget -= len(line)
			if budget <= 0 {
				return
			}
		}
	}
}

// All is like [Latest], but reads the whole file from its start.
func All[Row any](path string, markers ...string) iter.Seq[Row] {
	return func(yield func(Row) bool) {
		f, ok := open(path)
		if !ok {
			return
		}
		defer f.Close()
		for line := range linesForward(f) {
			if !containsAny(line, markers) {
				continue
			}
			var row Row
			if json.Unmarshal(line, &row) == nil && !yield(row) {
				return
			}
		}
	}
}

// DecodeContent decodes a message's content. Transcripts write it either as a list of
// blocks or as a plain string, which textBlock turns into a single block.
func DecodeContent[Block any](data []byte, textBlock func(text string) Block) (blocks []Block, err error) {
	if !bytes.HasPrefix(data, []byte(`"`)) {
		err = json.Unmarshal(data, &blocks)
		return blocks, err
	}
	var text string
	if err := json.Unmarshal(data, &text); err != nil {
		return nil, err
	}
	return []Block{textBlock(text)}, nil
}

func open(path string) (*os.File, bool) {
	if !Exists(path) { // Opening a named pipe would block.
		return nil, false
	}
	f, err := os.Open(path)
	return f, err == nil
}

func containsAny(line []byte, markers []string) bool {
	return slices.ContainsFunc(markers, func(marker string) bool { return bytes.Contains(line, []byte(marker)) })
}

// linesForward yields the lines of r. A line is valid only until the next one is yielded.
func linesForward(r io.Reader) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		var line []byte
		reader := bufio.NewReader(r)
		for {
			part, err := reader.ReadSlice('\n')
			if len(line) <= maxLine {
				line = append(line, part...)
			}
			if errors.Is(err, bufio.ErrBufferFull) {
				continue
			}
			if len(line) <= maxLine && !yield(line) {
				return
			}
			if err != nil {
				return
			}
			line = line[:0]
		}
	}
}

// linesBackward yields the lines of the first size bytes of r, last first. A line is
// valid only until the next one is yielded.
func linesBackward(r io.ReaderAt, size int64) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		block := make([]byte, blockSize)
		lineEnd := size
		for end := size; end > 0 && size-end < maxScan; end -= blockSize {
			start := max(0, end-blockSize)
			if _, err := r.ReadAt(block[:end-start], start); err != nil {
				return
			}
			for lineEnd >= 0 {
				newline := int64(bytes.LastIndexByte(block[:min(lineEnd, end)-start], '\n'))
				if newline < 0 && start > 0 {
					break // The line begins in an earlier block.
				}
				lineStart := start + newline + 1
				var line []byte
				if lineEnd <= end {
					line = block[newline+1 : lineEnd-start]
				} else {
					line = readLine(r, lineStart, lineEnd)
				}
				if len(line) > 0 && !yield(line) {
					return
				}
				lineEnd = lineStart - 1
			}
		}
	}
}

// readLine reads a line that spans blocks. It returns nil if the line is too long.
func readLine(r io.ReaderAt, start, end int64) []byte {
	if end-start > maxLine {
		return nil
	}
	line := make([]byte, end-start)
	if _, err := r.ReadAt(line, start); err != nil {
		return nil
	}
	return line
}
