package codex

import (
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
)

// historyBase names the rows that a transcript continues. A fork or a rewind begins
// a new file, which copies nothing and refers to the beginning of an older one.
type historyBase struct {
	Rollout string `json:"thread_id"`
	End     int64  `json:"end_ordinal_exclusive"`
}

// basePart is the part of an older file that a conversation inherits: its rows before an ordinal.
type basePart struct {
	path string
	end  int64
}

// inherit reads the history that comes before a transcript's first row. What the
// conversation's older files hold besides that history was taken back.
func (r *reader) inherit(header *row) {
	files := listRollouts(homeOf(header.place.Path))
	parts := r.findBases(header, files)
	add := r.add
	isKept := map[string]bool{}
	r.add = func(e record.Entry) error {
		isKept[e.Key] = true
		return add(e)
	}
	for _, part := range parts {
		r.readPart(part)
	}
	r.add = add
	if r.err != nil {
		return
	}

	own := parseName(header.place.Path)
	for _, file := range files {
		isBase := slices.ContainsFunc(parts, func(part basePart) bool { return part.path == file.path })
		isEarlier := file.thread == own.thread && file.name < own.name
		if isBase || isEarlier {
			keys := keysBetween(file.path, rewindPoint{}, jsonl.End)
			r.rewound = append(r.rewound, slices.DeleteFunc(keys, func(key string) bool { return isKept[key] })...)
		}
	}
}

// findBases follows a transcript's bases back, and returns them oldest first.
func (r *reader) findBases(header *row, files []rollout) []basePart {
	var parts []basePart
	seen := map[string]bool{parseName(header.place.Path).id: true}
	for base := header.Payload.Base; base != nil && !seen[base.Rollout]; {
		seen[base.Rollout] = true
		i := slices.IndexFunc(files, func(file rollout) bool { return file.id == base.Rollout })
		if i < 0 {
			r.warnings = append(r.warnings, "the conversation continues session "+base.Rollout+", whose transcript is missing")
			break
		}
		parts = slices.Insert(parts, 0, basePart{path: files[i].path, end: base.End})
		base = place{Path: files[i].path}.row().Payload.Base
	}
	return parts
}

func (r *reader) readPart(part basePart) {
	read, err := jsonl.Follow(part.path, "", new(struct{}), func(line *jsonl.Line) error {
		row, ok := decodeRow(part.path, line)
		if ok && row.Ordinal != nil && *row.Ordinal >= part.end {
			return fs.SkipAll
		}
		if ok {
			r.readRow(row)
		}
		return r.err
	})
	r.warnings = append(r.warnings, read.Warnings...)
	if err != nil && r.err == nil {
		r.warnings = append(r.warnings, "cannot read "+filepath.Base(part.path)+": "+err.Error())
	}
}

// rewindPoint is a prompt's offset, with what is needed to give the entries after it the same keys again.
type rewindPoint struct {
	Offset int64 `json:"offset"`
	counter
	Plan       *place `json:"plan,omitempty"`
	IsPlanning bool   `json:"planning,omitempty"`
}

// rollBack reads an older version's note that the user took back their latest prompts.
func (r *reader) rollBack(row *row) {
	first := max(0, len(r.Prompts)-row.Payload.TurnCount)
	if first >= len(r.Prompts) || r.isRereading {
		return
	}
	r.rewound = append(r.rewound, keysBetween(row.place.Path, r.Prompts[first], row.place.Offset)...)
	r.Plan = r.Prompts[first].Plan
	r.Prompts = r.Prompts[:first]
}

// keysBetween reads a part of a file once more, so that the cursor need not list every key.
func keysBetween(path string, from rewindPoint, end int64) (keys []string) {
	again := &reader{isRereading: true, add: func(e record.Entry) error {
		keys = append(keys, e.Key)
		return nil
	}}
	again.state = state{counter: from.counter, Plan: from.Plan, IsPlanning: from.IsPlanning}
	_ = jsonl.Between(path, from.Offset, end, func(line *jsonl.Line) error { // The first read has reported any fault.
		if row, ok := decodeRow(path, line); ok {
			again.readRow(row)
		}
		return nil
	})
	if again.Plan != nil {
		again.addProposal()
	}
	return keys
}
