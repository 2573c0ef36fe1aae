package screen

import (
	"encoding/binary"
	"slices"
)

const (
	historyRows = 10_000
	// historyBytes binds only when rows average a style change in every column.
	historyBytes = 24 << 20
)

// history is the scrollback: a queue of packed rows, oldest first.
type history struct {
	slots []packed
	head  int // slots before this have been dropped
	bytes int
	total int // rows ever added, which lets a scrolled view hold its place

	scratch []byte
	spare   []byte // the last dropped row's memory, so a flood allocates little
}

func (h *history) len() int { return len(h.slots) - h.head }

func (h *history) at(i int) *packed { return &h.slots[h.head+i] }

// push packs r as the newest row. The caller trims.
func (h *history) push(r *row) {
	h.scratch = packCells(h.scratch[:0], r.cells[:r.used])
	data := h.spare
	if need := len(h.scratch); cap(data) < need || cap(data) > 2*need+64 {
		data = nil
	}
	h.spare = nil
	h.add(packed{data: append(data[:0], h.scratch...), notes: r.notes, used: uint16(r.used), wrapped: r.wrapped})
}

func (h *history) add(p packed) {
	if len(h.slots) == cap(h.slots) && h.head > len(h.slots)/8 {
		h.slots = slices.Delete(h.slots, 0, h.head)
		h.head = 0
	}
	h.slots = append(h.slots, p)
	h.bytes += p.size()
	h.total++
}

// trim drops the oldest rows until at most limit remain, within historyBytes.
func (h *history) trim(limit int) {
	for h.len() > limit || h.bytes > historyBytes {
		oldest := h.at(0)
		h.bytes -= oldest.size()
		h.spare = oldest.data
		*oldest = packed{}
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

// unwrap ends the newest row's line, whose continuation has been erased.
func (h *history) unwrap() {
	if n := h.len(); n > 0 {
		h.at(n - 1).wrapped = false
	}
}

// packed is a row at about a byte per column. Its data is a uvarint per glyph,
// with a mark wherever the style changes.
type packed struct {
	data    []byte
	notes   notes
	used    uint16
	wrapped bool
}

// The marks are control characters, which no glyph can be.
const (
	markPlain = 2 // back to the default style
	markStyle = 3 // a style of styleSize bytes follows

	styleSize = 16
)

func (p *packed) size() int { return cap(p.data) + p.notes.bytes }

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
		return append(dst, markPlain)
	}
	dst = append(dst, markStyle)
	dst = binary.LittleEndian.AppendUint64(dst, uint64(st.fg)|uint64(st.bg)<<32)
	return binary.LittleEndian.AppendUint64(dst, uint64(st.underline)|uint64(st.attrs)<<32|uint64(st.link)<<48)
}

func unpackStyle(data []byte) style {
	a, b := binary.LittleEndian.Uint64(data), binary.LittleEndian.Uint64(data[8:])
	return style{fg: color(a), bg: color(a >> 32), underline: color(b), attrs: attrs(b >> 32), link: noteID(b >> 48)}
}

// unpack replaces r with the packed row, cols wide.
func (p *packed) unpack(r *row, cols int) {
	if len(r.cells) != cols {
		*r = row{cells: make([]cell, cols)}
	}
	r.reset(0)
	r.wrapped = p.wrapped
	r.notes = notes{texts: slices.Clip(p.notes.texts), bytes: p.notes.bytes}
	var current style
	for data := p.data; len(data) > 0; {
		value, n := binary.Uvarint(data)
		data = data[n:]
		switch value {
		case markPlain:
			current = style{}
		case markStyle:
			current = unpackStyle(data)
			data = data[styleSize:]
		default:
			r.cells[r.used] = cell{glyph(value), current}
			r.used++
		}
	}
}
