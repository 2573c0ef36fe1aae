package sqlite

import (
	"cmp"
	"errors"
	"iter"
	"slices"
	"strings"
)

// The kinds of b-tree page.
const (
	indexInterior = 2
	tableInterior = 5
	indexLeaf     = 10
	tableLeaf     = 13
)

// errEnough ends a walk early.
var errEnough = errors.New("no more rows are wanted")

// cell is one entry of a b-tree page.
type cell struct {
	kind  byte   // of its page
	left  uint32 // the child that holds what comes before it, if any
	rowid int64
	size  int64  // of its record
	rest  []byte // the page from its record on
}

// walk visits a range of a b-tree, last first.
type walk struct {
	*pager
	// compare says whether a cell lies before the range, in it or after it.
	compare func(cell) (int, error)
	visit   func([]Value) error
	seen    map[uint32]bool // A damaged tree may hold a loop.
}

// scan yields every record of a table, last first.
func (p *pager) scan(table uint32) iter.Seq2[[]Value, error] {
	return yielding(func(visit func([]Value) error) error {
		return p.walk(table, func(cell) (int, error) { return 0, nil }, visit)
	})
}

// search yields the records of a table that an index lists under key, last first.
func (p *pager) search(table, index uint32, key string) iter.Seq2[[]Value, error] {
	byKey := func(c cell) (int, error) {
		entry, err := p.record(c)
		if err != nil {
			return 0, err
		}
		return strings.Compare(entry[0].Text, key), nil
	}
	return yielding(func(visit func([]Value) error) error {
		return p.walk(index, byKey, func(entry []Value) error {
			rowid := entry[len(entry)-1].Int
			return p.walk(table, func(c cell) (int, error) { return cmp.Compare(c.rowid, rowid), nil }, visit)
		})
	})
}

func yielding(run func(visit func([]Value) error) error) iter.Seq2[[]Value, error] {
	return func(yield func([]Value, error) bool) {
		err := run(func(fields []Value) error {
			if !yield(fields, nil) {
				return errEnough
			}
			return nil
		})
		if err != nil && !errors.Is(err, errEnough) {
			yield(nil, err)
		}
	}
}

func (p *pager) walk(root uint32, compare func(cell) (int, error), visit func([]Value) error) error {
	return walk{p, compare, visit, map[uint32]bool{}}.descend(root)
}

func (w walk) descend(page uint32) error {
	if page == 0 { // A leaf's child.
		return nil
	}
	if w.seen[page] {
		return errDamaged
	}
	w.seen[page] = true
	cells, after, err := w.cells(page)
	if err != nil {
		return err
	}
	for _, c := range slices.Backward(cells) {
		order, err := w.compare(c)
		if err == nil && order <= 0 {
			err = w.descend(after)
		}
		if err == nil && order == 0 && c.kind != tableInterior {
			var fields []Value
			fields, err = w.record(c)
			if err == nil {
				err = w.visit(fields)
			}
		}
		if err != nil || order < 0 {
			return err
		}
		after = c.left
	}
	return w.descend(after)
}

// cells reads a page. last is the child that comes after all of them.
func (p *pager) cells(page uint32) (cells []cell, last uint32, err error) {
	data, err := p.page(page)
	if err != nil {
		return nil, 0, err
	}
	header := data
	if page == 1 {
		header = data[headerSize:]
	}
	kind := header[0]
	count := int(be.Uint16(header[3:]))
	pointers := header[8:]
	interior := kind == indexInterior || kind == tableInterior
	if interior {
		last = be.Uint32(pointers)
		pointers = pointers[4:]
	}
	if !interior && kind != indexLeaf && kind != tableLeaf || 2*count > len(pointers) {
		return nil, 0, errDamaged
	}
	cells = make([]cell, count)
	for i := range cells {
		offset := int(be.Uint16(pointers[2*i:]))
		if offset+4 > len(data) {
			return nil, 0, errDamaged
		}
		c := cell{kind: kind, rest: data[offset:]}
		if interior {
			c.left = be.Uint32(c.rest)
			c.rest = c.rest[4:]
		}
		if kind != tableInterior {
			c.size, c.rest = varint(c.rest)
		}
		if kind == tableInterior || kind == tableLeaf {
			c.rowid, c.rest = varint(c.rest)
		}
		cells[i] = c
	}
	return cells, last, nil
}
