package screen

import (
	"bytes"
	"unicode/utf8"
)

// row is one row of cells. A wide glyph is always followed by its tail.
type row struct {
	cells   []cell
	used    int // the cells from here on are zero
	notes   notes
	wrapped bool // its line continues on the next row
	// stamp names this content among all rows of the screen. Any change sets it
	// to zero, and the next frame assigns a new one.
	stamp uint64
}

func newRows(cols, n int) []*row {
	rows := make([]*row, n)
	for y := range rows {
		rows[y] = &row{cells: make([]cell, cols)}
	}
	return rows
}

// reset blanks the row with a background color.
func (r *row) reset(bg color) {
	clear(r.cells[:r.used])
	*r = row{cells: r.cells}
	if bg != 0 {
		r.erase(0, len(r.cells), bg)
	}
}

// overwrite returns cells from to to-1, all of which the caller must set.
func (r *row) overwrite(from, to int) []cell {
	r.split(from)
	r.split(to)
	r.used = max(r.used, to)
	r.stamp = 0
	return r.cells[from:to]
}

// split blanks the wide glyph, if any, that straddles the left edge of column x.
func (r *row) split(x int) {
	if x < r.used && r.cells[x].glyph == tail {
		blank := cell{style: style{bg: r.cells[x].style.bg}}
		r.cells[x-1] = blank
		r.cells[x] = blank
	}
}

// put writes one glyph, which must fit.
func (r *row) put(x int, g glyph, st style) {
	cells := r.overwrite(x, x+g.width())
	cells[0] = cell{g, st}
	if len(cells) > 1 {
		cells[1] = cell{tail, st}
	}
}

// erase blanks cells from to to-1 with a background color.
func (r *row) erase(from, to int, bg color) {
	if from >= to {
		return
	}
	if to == len(r.cells) {
		r.wrapped = false
	}
	if bg == 0 && to >= r.used {
		if from < r.used {
			clear(r.overwrite(from, r.used))
			r.used = from
		}
		return
	}
	cells := r.overwrite(from, to)
	for i := range cells {
		cells[i] = cell{style: style{bg: bg}}
	}
}

// insert opens n blank cells at x, pushing the last n off the row.
func (r *row) insert(x, n int, bg color) {
	cols := len(r.cells)
	n = min(n, cols-x)
	r.split(x)
	r.split(cols - n)
	copy(r.cells[x+n:], r.cells[x:])
	r.used = min(r.used+n, cols)
	clear(r.cells[x : x+n])
	r.stamp = 0
	r.erase(x, x+n, bg)
}

// remove closes up n cells at x, leaving blanks at the end of the row.
func (r *row) remove(x, n int, bg color) {
	cols := len(r.cells)
	n = min(n, cols-x)
	r.split(x)
	r.split(x + n)
	copy(r.cells[x:], r.cells[x+n:])
	clear(r.cells[cols-n:])
	r.used = min(r.used, max(r.used-n, x))
	r.stamp = 0
	r.erase(cols-n, cols, bg)
}

// crop changes the row's width without rewrapping.
func (r *row) crop(cols int) {
	r.split(cols)
	cells := make([]cell, cols)
	copy(cells, r.cells)
	r.cells, r.used, r.stamp = cells, min(r.used, cols), 0
}

// visible returns the row's cells up to the last that can be seen.
func (r *row) visible() []cell {
	n := r.used
	for n > 0 && r.cells[n-1].invisible() {
		n--
	}
	return r.cells[:n]
}

func (r *row) appendGlyph(dst []byte, g glyph) []byte {
	switch {
	case g == tail:
		return dst
	case g == empty:
		return append(dst, ' ')
	case g&clustered != 0:
		return append(dst, r.notes.text(g.note())...)
	}
	return utf8.AppendRune(dst, g.rune())
}

// appendText appends the row's text, without trailing blanks, and with cells
// that have any of the omitted attributes left blank.
func (r *row) appendText(dst []byte, omit attrs) []byte {
	start := len(dst)
	for _, c := range r.cells[:r.used] {
		if c.style.attrs&omit != 0 {
			c.glyph = empty
		}
		dst = r.appendGlyph(dst, c.glyph)
	}
	return dst[:start+len(bytes.TrimRight(dst[start:], " "))]
}
