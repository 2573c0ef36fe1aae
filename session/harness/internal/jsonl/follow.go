package jsonl

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"

	"github.com/stepseal/stepseal/session/harness"
)

// End is an offset that lies beyond every file.
const End = math.MaxInt64

// position is the content of a cursor.
type position[State any] struct {
	Offset int64 `json:"offset"`
	// Checksum covers the bytes just before Offset. It shows whether the file was rewritten.
	Checksum uint32 `json:"checksum"`
	State    State  `json:"state"`
}

// Follow passes visit each line after a cursor. A half-written last line is left for
// the next call, and a file that does not exist yet has no lines. To end the read
// early and without an error, visit returns [fs.SkipAll].
//
// The state is the visitor's own. It is restored from the cursor before the first line,
// and saved in the next cursor. Cursors are stored without being redacted, so a state
// holds the offset of a row and never its text. If the file was rewritten, the read
// begins again at the start, with the state that the caller passed.
func Follow[State any](path string, from harness.Cursor, state *State, visit func(*Line) error) (harness.TranscriptRead, error) {
	f, err := openFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return harness.TranscriptRead{Next: from}, nil
	}
	if err != nil {
		return harness.TranscriptRead{}, err
	}
	defer f.close()

	var at position[State]
	if json.Unmarshal([]byte(from), &at) == nil && at.Offset > 0 && f.checksum(at.Offset) == at.Checksum {
		*state = at.State
	} else {
		at.Offset = 0
	}
	found, err := f.scan(at.Offset, End, visit)
	if err != nil {
		return harness.TranscriptRead{}, err
	}
	next, err := json.Marshal(position[State]{Offset: found.end, Checksum: f.checksum(found.end), State: *state})
	return harness.TranscriptRead{Next: harness.Cursor(next), Warnings: found.warnings(path)}, err
}

// Between passes visit each line that begins at or after start, and before end.
func Between(path string, start, end int64, visit func(*Line) error) error {
	f, err := openFile(path)
	if err != nil {
		return err
	}
	defer f.close()
	_, err = f.scan(start, end, visit)
	return err
}

// RowAt decodes the line at an offset. The row is empty if it cannot be read.
func RowAt[Row any](path string, offset int64) (row Row) {
	_ = Between(path, offset, offset+1, func(line *Line) error {
		if line.Decode(&row) {
			return fs.SkipAll
		}
		return nil
	})
	return row
}

// Line is one line of a transcript. It is valid only while it is being visited.
type Line struct {
	Bytes  []byte
	Offset int64

	isDamaged bool
}

// Contains reports whether the line holds any of the markers. It is far cheaper than decoding.
func (l *Line) Contains(markers ...string) bool { return containsAny(l.Bytes, markers) }

// Decode reads the line as [Unmarshal] does. If the line is damaged, it returns false. Any
// whole rows in it are then visited as lines of their own, and the rest becomes a warning.
func (l *Line) Decode(into any) bool {
	l.isDamaged = !Unmarshal(l.Bytes, into)
	return !l.isDamaged
}

// salvage finds the whole rows in a damaged line. A harness that was killed before
// it ended a row writes its next row on the same line.
func (l *Line) salvage() (rows []Line, isComplete bool) {
	keep := func(start, end int) {
		rows = append(rows, Line{Bytes: l.Bytes[start:end], Offset: l.Offset + int64(start)})
	}
	start := 0
	for decoder := json.NewDecoder(bytes.NewReader(l.Bytes)); start < len(l.Bytes) && l.Bytes[start] == '{'; {
		if decoder.Decode(&struct{}{}) != nil {
			break
		}
		keep(start, int(decoder.InputOffset()))
		start = int(decoder.InputOffset())
	}
	// The rows of a transcript mostly begin alike, which shows where a row starts after a torn one.
	opening, _, _ := bytes.Cut(l.Bytes, []byte(":"))
	if last := bytes.LastIndex(l.Bytes, opening); last > start && json.Valid(l.Bytes[last:]) {
		keep(last, len(l.Bytes))
	}
	return rows, start == len(l.Bytes)
}

// scanResult says how far a scan got, and what it could not read.
type scanResult struct {
	end     int64
	damaged int
	isCut   bool
}

func (r scanResult) warnings(path string) []string {
	var warnings []string
	name := filepath.Base(path)
	switch {
	case r.damaged == 1:
		warnings = append(warnings, name+" has a damaged row, which was skipped")
	case r.damaged > 1:
		warnings = append(warnings, fmt.Sprintf("%s has %d damaged rows, which were skipped", name, r.damaged))
	}
	if r.isCut {
		warnings = append(warnings, name+" is cut short, so its last row was skipped")
	}
	return warnings
}
