package recall

import (
	"hash/maphash"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/handoff/search"
)

// taskIndex is the index of one task's record. The terms of an entry that was removed
// or rewritten stay in texts, but no row refers to them, so they are never found.
type taskIndex struct {
	log     *record.Log
	version record.Version // of the record when it was last read
	rows    []row          // in the order of their ids
	texts   search.Index
}

// row is what ranking needs to know of an entry.
type row struct {
	record.Heading
	isPinned, isStruck bool
	textNumber         int    // where the entry is in the index's texts
	hash               uint64 // equal for entries that say exactly the same
}

// update reads and indexes the entries that are new or have changed.
func (x *taskIndex) update(seed maphash.Seed) error {
	version := x.log.Version()
	if version == x.version {
		return nil
	}
	outline := x.log.Outline()
	rows := make([]row, 0, len(outline))
	add := func(heading record.Heading, e *record.Entry) {
		text := searchText(e)
		rows = append(rows, row{heading, e.Pinned, e.Struck, x.texts.Len(), maphash.String(seed, text)})
		x.texts.Add(text)
	}

	for _, old := range x.rows {
		if len(outline) == 0 || outline[0].ID != old.ID {
			continue // The entry was removed.
		}
		heading := outline[0]
		outline = outline[1:]
		if heading == old.Heading {
			rows = append(rows, old)
			continue
		}
		entry, isThere, err := read(x.log, heading.ID)
		if err != nil {
			return err
		}
		if isThere {
			add(heading, &entry)
		}
	}

	// What is left of the outline is new, and is read in one pass.
	if len(outline) > 0 {
		err := x.log.Scan(outline[0].ID-1, func(e record.Entry) error {
			byID := func(h record.Heading, id record.ID) int { return int(h.ID - id) }
			if i, isListed := slices.BinarySearchFunc(outline, e.ID, byID); isListed {
				add(outline[i], &e)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	x.rows = rows
	x.version = version
	return nil
}

// read returns an entry, or false if it has been removed since it was listed.
func read(log *record.Log, id record.ID) (entry record.Entry, isThere bool, err error) {
	entry, err = log.Entry(id)
	if fault.Is(err, fault.NotFound) {
		return entry, false, nil
	}
	return entry, err == nil, err
}

// searchText returns the text by which an entry is found.
func searchText(e *record.Entry) string {
	if quotesTheRecord(e) {
		return ""
	}
	return e.About + "\n" + bodyOf(e)
}

// quotesTheRecord reports whether an entry is a command that printed other entries.
// It would match whatever they do, and would repeat them after the user has struck them.
func quotesTheRecord(e *record.Entry) bool {
	readers := []string{"stepseal recall", "stepseal prompt", "stepseal task resume"}
	isIn := func(reader string) bool { return strings.Contains(e.About, reader) }
	return e.Kind == record.Command && slices.ContainsFunc(readers, isIn)
}
