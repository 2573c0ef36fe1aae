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
	maxDecode = 8 << 20  // of the lines that are wanted
	maxScan   = 64 << 20 // of the file
)

// Exists reports whether path is a regular file with something in it.
func Exists(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() > 0
}

// Tail returns the rows of [Latest], oldest first.
func Tail[Row any](path string, marks ...string) []Row {
	rows := slices.Collect(Latest[Row](path, marks...))
	slices.Reverse(rows)
	return rows
}

// Latest decodes the latest lines that contain any of the marks, newest first.
// Looking for a mark is far cheaper than decoding, and most of a transcript is
// of no interest. Whatever cannot be read or decoded is left out.
func Latest[Row any](path string, marks ...string) iter.Seq[Row] {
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
		for line := range backward(f, size) {
			if !marked(line, marks) {
				continue
			}
			var row Row
			budget -= len(line)
			if json.Unmarshal(line, &row) == nil && !yield(row) || budget <= 0 {
				return
			}
		}
	}
}

// All is like [Latest], but reads the whole file from its start.
func All[Row any](path string, marks ...string) iter.Seq[Row] {
	return func(yield func(Row) bool) {
		f, ok := open(path)
		if !ok {
			return
		}
		defer f.Close()
		for line := range forward(f) {
			var row Row
			if marked(line, marks) && json.Unmarshal(line, &row) == nil && !yield(row) {
				return
			}
		}
	}
}

func open(path string) (*os.File, bool) {
	if !Exists(path) { // Opening a named pipe would block.
		return nil, false
	}
	f, err := os.Open(path)
	return f, err == nil
}

func marked(line []byte, marks []string) bool {
	return slices.ContainsFunc(marks, func(mark string) bool { return bytes.Contains(line, []byte(mark)) })
}

// forward yields the lines of r. A line is valid only until the next one is yielded.
func forward(r io.Reader) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		var line []byte
		for lines := bufio.NewReader(r); ; {
			part, err := lines.ReadSlice('\n')
			if len(line) <= maxLine {
				line = append(line, part...)
			}
			if errors.Is(err, bufio.ErrBufferFull) {
				continue
			}
			if len(line) <= maxLine && !yield(line) || err != nil {
				return
			}
			line = line[:0]
		}
	}
}

// backward yields the lines of the first size bytes of r, last first. A line is
// valid only until the next one is yielded.
func backward(r io.ReaderAt, size int64) iter.Seq[[]byte] {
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

// readLine reads a line that spans blocks. It is nil if the line is too long.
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
