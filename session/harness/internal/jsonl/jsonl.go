// Package jsonl reads a transcript: a file of JSON lines that may be very large,
// may hold very long lines, and may be in the middle of a write.
package jsonl

import (
	"bytes"
	"encoding/json"
	"io"
	"io/fs"
	"iter"
	"slices"
)

// These bounds keep the cost of a read the same however long a session runs.
const (
	blockSize = 256 << 10
	maxLine   = 4 << 20  // Latest skips a longer line, and the other reads shorten it
	maxDecode = 8 << 20  // the most bytes of matching lines that Latest decodes
	maxScan   = 64 << 20 // the most bytes of the file that Latest scans
)

// Exists reports whether path is a regular file that is not empty. It may have been compressed.
func Exists(path string) bool {
	_, info, err := locate(path)
	return err == nil && info.Size() > 0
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
		f, err := openFile(path)
		if err != nil {
			return
		}
		defer f.close()
		size, err := f.raw.Seek(0, io.SeekEnd)
		if err != nil || f.decoder != nil { // A compressed file cannot be read backward.
			return
		}
		budget := maxDecode
		for line := range linesBackward(f.raw, size) {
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
		_ = Between(path, 0, End, func(line *Line) error { // A file that cannot be read has no rows.
			var row Row
			if line.Contains(markers...) && line.Decode(&row) && !yield(row) {
				return fs.SkipAll
			}
			return nil
		})
	}
}

func containsAny(line []byte, markers []string) bool {
	return slices.ContainsFunc(markers, func(marker string) bool { return bytes.Contains(line, []byte(marker)) })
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
