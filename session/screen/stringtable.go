package screen

import (
	"slices"
	"unicode/utf8"
)

const (
	maxStringTableBytes = 16 << 10
	// stringOverhead is the size of a string header. Counting it also bounds the
	// number of strings in a table.
	stringOverhead = 16
)

// stringTable holds the strings that do not fit in a row's cells: grapheme
// clusters and links. Each row has its own table, which moves and is freed with
// the row. The screen therefore needs no shared table with reference counts.
type stringTable struct {
	texts []string
	bytes int
}

// stringID numbers the strings of a table from 1. Zero means no string.
type stringID uint16

func (t *stringTable) text(id stringID) string {
	if id == 0 {
		return ""
	}
	return t.texts[id-1]
}

// add returns the id of text, or zero if the text is new and the table is full.
func (t *stringTable) add(text string) stringID {
	if i := slices.Index(t.texts, text); i >= 0 {
		return stringID(i + 1)
	}
	size := len(text) + stringOverhead
	if t.bytes+size > maxStringTableBytes {
		return 0
	}
	t.texts = append(t.texts, text)
	t.bytes += size
	return stringID(len(t.texts))
}

// intern stores text in the row's table and returns its id, or zero if the text is
// empty or does not fit. Put the id in a cell before the next call, because a call
// that has to make room renumbers the strings and drops those that no cell uses.
func (r *row) intern(text string) stringID {
	if text == "" {
		return 0
	}
	if id := r.strings.add(text); id != 0 {
		return id
	}
	r.dropUnusedStrings()
	return r.strings.add(text)
}

func (r *row) dropUnusedStrings() {
	old := r.strings
	r.strings = stringTable{}
	newIDs := make([]stringID, len(old.texts)+1)
	keep := func(id stringID) stringID {
		if id != 0 && newIDs[id] == 0 {
			newIDs[id] = r.strings.add(old.text(id))
		}
		return newIDs[id]
	}
	for x := range r.used {
		c := &r.cells[x]
		c.style.link = keep(c.style.link)
		if c.glyph.isCluster() {
			c.glyph = c.glyph.withCluster(keep(c.glyph.stringID()))
		}
	}
}

// setCluster makes the glyph at x show text, or only its first rune if the row's
// table is full. The glyph keeps its width.
func (r *row) setCluster(x int, text string) {
	first, _ := utf8.DecodeRuneInString(text)
	c := &r.cells[x]
	c.glyph = c.glyph.withRune(first) // This frees the old cluster, in case intern needs the room.
	if id := r.intern(text); id != 0 {
		c.glyph = c.glyph.withCluster(id)
	}
	r.used = max(r.used, x+1)
	r.version = 0
}

// copyCell writes a cell of another row at x, along with the strings that it uses.
func (r *row) copyCell(x int, c cell, from *row) {
	c.style.link = r.intern(from.strings.text(c.style.link))
	r.put(x, c.glyph, c.style)
	if c.glyph.isCluster() {
		r.setCluster(x, from.strings.text(c.glyph.stringID()))
	}
}
