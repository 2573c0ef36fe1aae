package screen

import "github.com/stepseal/stepseal/session/api/pane"

// minCols lets a wide glyph fit.
const minCols = 2

func clampSize(size pane.Size) pane.Size {
	return pane.Size{Cols: clamp(size.Cols, minCols, pane.MaxCols), Rows: clamp(size.Rows, 1, pane.MaxRows)}
}

// Resize changes the size, clamped between 2x1 and the largest pane. The main
// screen and the history are rewrapped, and the cursor stays on its character.
// The alternate screen is only cropped, as its program will redraw it. The
// views that are given stay on the lines they were showing.
func (s *Screen) Resize(size pane.Size, views ...*View) {
	size = clampSize(size)
	if size == s.Size() {
		return
	}
	if size.Cols != s.cols {
		for _, v := range views {
			defer v.holdPlace()()
		}
	}
	at := &s.cur.point
	if s.onAlt() {
		s.cropAlt(size)
		at = &s.parked
	}
	moved := s.rewrap(size, *at)
	if s.main.saved.point == *at {
		s.main.saved.point = moved
	}
	*at = moved
	s.cols, s.rows = size.Cols, size.Rows
	s.top, s.bottom = 0, s.rows
	s.extendTabs()
}

func (s *Screen) cropAlt(size pane.Size) {
	dropped := max(s.cur.y+1-size.Rows, 0)
	kept := s.alt.rows[dropped:min(dropped+size.Rows, s.rows)]
	s.alt.rows = newRows(size.Cols, size.Rows)
	for y, r := range kept {
		r.crop(size.Cols)
		s.alt.rows[y] = r
	}
	s.cur.point = point{min(s.cur.x, size.Cols-1), s.cur.y - dropped}
}

// rewrap pours the history and the main screen into one list of rows of the new
// width, then takes the screen back from its end. It returns where at moved to.
func (s *Screen) rewrap(size pane.Size, at point) point {
	w := wrapper{size: size, oldCols: s.cols, row: row{cells: make([]cell, size.Cols)}}
	w.addHistory(&s.history)

	end := s.rows
	for end > at.y+1 && len(s.main.rows[end-1].visible()) == 0 {
		end--
	}
	top := w.out.total
	moved := w.addScreen(s.main.rows[:end], at)

	// A full screen stays full, drawing on the history. One with room below
	// keeps its top row, so that a resize does not undo a clear.
	if end == s.rows || w.out.total-top > size.Rows {
		top = w.out.total - size.Rows
	}
	oldest := w.out.total - w.out.len()
	top = max(min(top, moved.y), oldest)

	s.main.rows = newRows(size.Cols, size.Rows)
	for y := range min(size.Rows, w.out.total-top) {
		w.out.at(top-oldest+y).unpack(s.main.rows[y], size.Cols)
	}
	w.out.truncate(top - oldest)
	w.out.trim(historyRows)
	// Counting the change in length as output keeps a scrolled view in place
	// when only the height changes.
	w.out.total = s.history.total + w.out.len() - s.history.len()
	s.history = w.out
	return point{moved.x, max(moved.y-top, 0)}
}

// wrapper lays rows out at a new width.
type wrapper struct {
	size    pane.Size
	oldCols int
	out     history
	row     row // the row being filled
}

func (w *wrapper) addHistory(h *history) {
	var scratch row
	for i := range h.len() {
		p := h.at(i)
		fits := !p.wrapped && int(p.used) <= w.size.Cols
		if w.row.used == 0 && (fits || w.size.Cols == w.oldCols) {
			w.out.add(*p)
			continue
		}
		p.unpack(&scratch, w.oldCols)
		w.add(&scratch, -1)
	}
}

// addScreen adds the main screen's rows, stopping a screenful after the cursor,
// and returns the cursor's new place. Its y counts from the first row ever added.
func (w *wrapper) addScreen(rows []*row, at point) point {
	for _, r := range rows[:at.y] {
		w.add(r, -1)
	}
	moved := w.add(rows[at.y], at.x)
	for _, r := range rows[at.y+1:] {
		if w.out.total >= moved.y+w.size.Rows {
			break
		}
		w.add(r, -1)
	}
	if w.row.used > 0 || w.out.total == moved.y {
		w.flush(false)
	}
	return moved
}

// add appends a row to the line being laid out, and returns where its column x
// went. A negative x asks for no column.
func (w *wrapper) add(r *row, x int) (moved point) {
	n := r.used
	if !r.wrapped {
		n = clamp(x, len(r.visible()), r.used)
	}
	// Erased cells that end a line keep their color, but get no row of their own.
	written := n
	for !r.wrapped && written > 0 && r.cells[written-1].glyph == empty {
		written--
	}
	for i, c := range r.cells[:written] {
		if c.glyph != tail {
			if w.row.used+c.glyph.width() > w.size.Cols {
				w.flush(true)
			}
			w.row.adopt(w.row.used, c, r)
		}
		if i == x {
			moved = point{w.row.used - c.glyph.width(), w.out.total}
		}
	}
	if x >= written {
		moved = point{clamp(w.row.used+x-written, w.row.used, w.size.Cols-1), w.out.total}
	}
	w.row.used += copy(w.row.cells[w.row.used:], r.cells[written:n])
	if !r.wrapped {
		w.flush(false)
	}
	return moved
}

func (w *wrapper) flush(wrapped bool) {
	w.row.wrapped = wrapped
	w.out.push(&w.row)
	// The surplus leaves room for the rows that return to the screen.
	w.out.trim(historyRows + 2*pane.MaxRows)
	w.row.reset(0)
}
