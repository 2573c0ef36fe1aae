package screen

import (
	"bytes"
	"unicode/utf8"
)

// row is one row of cells. A wide glyph is always followed by a wideTail cell.
type row struct {
	cells   []cell
	used    int // Every cell from this index on is zero.
	strings stringTable
	wrapped bool // The row's line continues on the next row.
	// version identifies this content among all rows of the screen. Any change
	// sets it to zero, and the next frame assigns a new number.
	version uint64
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

// overwrite returns cells[from:to]. The caller must set every one of them.
func (r *row) overwrite(from, to int) []cell {
	r.eraseSplitGlyph(from)
	r.eraseSplitGlyph(to)
	r.used = max(r.used, to)
	r.version = 0
	return r.cells[from:to]
}

// eraseSplitGlyph blanks a wide glyph that covers columns x-1 and x. An edit that
// starts or ends at x would otherwise leave half of that glyph behind.
func (r *row) eraseSplitGlyph(x int) {
	if x < r.used && r.cells[x].glyph == wideTail {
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
		cells[1] = cell{wideTail, st}
	}
}

// erase blanks cells[from:to] with a background color.
func (r *row) erase(from, to int, bg color) {
	if from >= to {
		return
	}
	if to == len(r.cells) {
		r.wrapped = false
	}
	if bg == 0 && to >= r.used { // Nothing is left after from, so the row gets shorter.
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
	r.eraseSplitGlyph(x)
	r.eraseSplitGlyph(cols - n)
	copy(r.cells[x+n:], r.cells[x:])
	r.used = min(r.used+n, cols)
	clear(r.cells[x : x+n])
	r.version = 0
	r.erase(x, x+n, bg)
}

// remove deletes n cells at x and shifts the rest left, leaving blanks at the end of the row.
func (r *row) remove(x, n int, bg color) {
	cols := len(r.cells)
	n = min(n, cols-x)
	r.eraseSplitGlyph(x)
	r.eraseSplitGlyph(x + n)
	copy(r.cells[x:], r.cells[x+n:])
	clear(r.cells[cols-n:])
	r.used = min(r.used, max(r.used-n, x))
	r.version = 0
	r.erase(cols-n, cols, bg)
}

// crop changes the row's width without rewrapping.
func (r *row) crop(cols int) {
	r.eraseSplitGlyph(cols)
	cells := make([]cell, cols)
	copy(cells, r.cells)
	r.cells = cells
	r.used = min(r.used, cols)
	r.version = 0
}

// visible returns the row's cells up to the last that can be seen.
func (r *row) visible() []cell {
	n := r.used
	for n > 0 && r.cells[n-1].isInvisible() {
		n--
	}
	return r.cells[:n]
}

func (r *row) isBlank() bool { return len(r.visible()) == 0 }

func (r *row) appendGlyph(dst []byte, g glyph) []byte {
	switch {
	case g == wideTail:
		return dst
	case g == noGlyph:
		return append(dst, ' ')
	case g.isCluster():
		return append(dst, r.strings.text(g.stringID())...)
	}
	return utf8.AppendRune(dst, g.rune())
}

// appendText appends the row's text without trailing blanks. A cell that has any
// of the attributes in omit counts as a blank.
func (r *row) appendText(dst []byte, omit attrs) []byte {
	start := len(dst)
	for _, c := range r.cells[:r.used] {
		if c.style.attrs&omit != 0 {
			c.glyph = noGlyph
		}
		dst = r.appendGlyph(dst, c.glyph)
	}
	trimmed := bytes.TrimRight(dst[start:], " ")
	return dst[:start+len(trimmed)]
}
