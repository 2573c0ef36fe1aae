package screen

import (
	"encoding/binary"
	"slices"
)

const (
	maxHistoryRows = 10_000
	// maxHistoryBytes is reached first only if the style changes in nearly every column.
	maxHistoryBytes = 24 << 20
)

// history is the scrollback: a queue of packed rows, oldest first.
type history struct {
	slots []packedRow
	head  int // The slots before this index have been dropped.
	bytes int
	total int // the number of rows ever added, by which a scrolled view keeps its position

	scratch []byte
	spare   []byte // the last dropped row's memory, reused so that a flood allocates little
}

func (h *history) len() int { return len(h.slots) - h.head }

func (h *history) at(i int) *packedRow { return &h.slots[h.head+i] }

// push packs r as the newest row. The caller must call trim afterwards.
func (h *history) push(r *row) {
	h.scratch = packCells(h.scratch[:0], r.cells[:r.used])
	data := h.spare
	h.spare = nil
	size := len(h.scratch)
	isWasteful := cap(data) > 2*size+64
	if cap(data) < size || isWasteful {
		data = nil
	}
	data = append(data[:0], h.scratch...)
	h.add(packedRow{data: data, strings: r.strings, used: uint16(r.used), wrapped: r.wrapped})
}

func (h *history) add(p packedRow) {
	// Reuse the dropped slots instead of growing, if there are enough to repay the copy.
	if len(h.slots) == cap(h.slots) && h.head > len(h.slots)/8 {
		h.slots = slices.Delete(h.slots, 0, h.head)
		h.head = 0
	}
	h.slots = append(h.slots, p)
	h.bytes += p.size()
	h.total++
}

// trim drops the oldest rows until at most limit remain, within maxHistoryBytes.
func (h *history) trim(limit int) {
	for h.len() > limit || h.bytes > maxHistoryBytes {
		oldest := h.at(0)
		h.bytes -= oldest.size()
		h.spare = oldest.data
		*oldest = packedRow{}
		h.head++
	}
}

// truncate drops all but the oldest n rows.
func (h *history) truncate(n int) {
	for i := n; i < h.len(); i++ {
		h.bytes -= h.at(i).size()
	}
	h.slots = slices.Delete(h.slots, h.head+n, len(h.slots))
}

// endLastLine marks the newest row as the end of its line. It is called when the
// rest of that line has been erased from the screen.
func (h *history) endLastLine() {
	if n := h.len(); n > 0 {
		h.at(n - 1).wrapped = false
	}
}

// packedRow stores a row in about one byte per column. Its data has a uvarint for
// each glyph, and a marker wherever the style changes.
type packedRow struct {
	data    []byte
	strings stringTable
	used    uint16
	wrapped bool
}

// The markers are control characters, so they cannot be mistaken for glyphs.
const (
	plainMarker = 2 // The default style applies from here.
	styleMarker = 3 // A style follows, as a uvarint for each of its fields.
)

func (p *packedRow) size() int { return cap(p.data) + p.strings.bytes }

func packCells(dst []byte, cells []cell) []byte {
	var current style
	for i := range cells {
		c := &cells[i]
		if c.style != current {
			current = c.style
			dst = packStyle(dst, current)
		}
		dst = binary.AppendUvarint(dst, uint64(c.glyph))
	}
	return dst
}

func packStyle(dst []byte, st style) []byte {
	if st == (style{}) {
		return append(dst, plainMarker)
	}
	dst = append(dst, styleMarker)
	for _, field := range [...]uint64{uint64(st.fg), uint64(st.bg), uint64(st.underline), uint64(st.attrs), uint64(st.link)} {
		dst = binary.AppendUvarint(dst, field)
	}
	return dst
}

func unpackStyle(data []byte) (st style, rest []byte) {
	next := func() uint64 {
		field, n := binary.Uvarint(data)
		data = data[n:]
		return field
	}
	st = style{fg: color(next()), bg: color(next()), underline: color(next()), attrs: attrs(next()), link: stringID(next())}
	return st, data
}

// unpack replaces r with the packed row, cols wide.
func (p *packedRow) unpack(r *row, cols int) {
	if len(r.cells) != cols {
		*r = row{cells: make([]cell, cols)}
	}
	r.reset(0)
	r.wrapped = p.wrapped
	// Clipping keeps a later append to r's table from writing into p's.
	r.strings = stringTable{texts: slices.Clip(p.strings.texts), bytes: p.strings.bytes}

	var current style
	for data := p.data; len(data) > 0; {
		value, n := binary.Uvarint(data)
		data = data[n:]
		switch value {
		case plainMarker:
			current = style{}
		case styleMarker:
			current, data = unpackStyle(data)
		default:
			r.cells[r.used] = cell{glyph(value), current}
			r.used++
		}
	}
}
