package screen

import (
	"slices"
	"unicode/utf8"
)

const (
	maxNoteBytes = 16 << 10 // per row
	noteOverhead = 16       // a string header, which also bounds the count
)

// notes holds the strings that do not fit in a row's cells: grapheme clusters
// and links. They belong to the row, so they travel and die with it, and the
// screen needs no shared table to count references into.
type notes struct {
	texts []string
	bytes int
}

// noteID numbers a row's notes from 1. Zero is no note.
type noteID uint16

func (n *notes) text(id noteID) string {
	if id == 0 {
		return ""
	}
	return n.texts[id-1]
}

// add returns the id of text, or zero if it is new and there is no room.
func (n *notes) add(text string) noteID {
	if i := slices.Index(n.texts, text); i >= 0 {
		return noteID(i + 1)
	}
	size := len(text) + noteOverhead
	if n.bytes+size > maxNoteBytes {
		return 0
	}
	n.texts = append(n.texts, text)
	n.bytes = n.bytes + size
	return noteID(len(n.texts))
}

// note returns the id of text, or zero if it is empty or cannot be kept. Store
// the id in a cell before asking for another, as making room renumbers notes.
func (r *row) note(text string) noteID {
	if text == "" {
		return 0
	}
	if id := r.notes.add(text); id != 0 {
		return id
	}
	r.dropUnusedNotes()
	return r.notes.add(text)
}

func (r *row) dropUnusedNotes() {
	old := r.notes
	r.notes = notes{}
	renumbered := make([]noteID, len(old.texts)+1)
	keep := func(id noteID) noteID {
		if id != 0 && renumbered[id] == 0 {
			renumbered[id] = r.notes.add(old.text(id))
		}
		return renumbered[id]
	}
	for x := range r.used {
		c := &r.cells[x]
		c.style.link = keep(c.style.link)
		if c.glyph&clustered != 0 {
			c.glyph = c.glyph&wide | clustered | glyph(keep(c.glyph.note()))
		}
	}
}

// setCluster makes the glyph at x show text, or only its first rune if the row
// has no room for the rest. The glyph keeps its width.
func (r *row) setCluster(x int, text string) {
	first, _ := utf8.DecodeRuneInString(text)
	c := &r.cells[x]
	c.glyph = c.glyph&wide | glyph(first)
	if id := r.note(text); id != 0 {
		c.glyph = c.glyph&wide | clustered | glyph(id)
	}
	r.used = max(r.used, x+1)
	r.stamp = 0
}

// adopt writes a cell of another row at x, along with its notes.
func (r *row) adopt(x int, c cell, from *row) {
	c.style.link = r.note(from.notes.text(c.style.link))
	r.put(x, c.glyph, c.style)
	if c.glyph&clustered != 0 {
		r.setCluster(x, from.notes.text(c.glyph.note()))
	}
}
