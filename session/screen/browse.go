package screen

import (
	"bytes"
	"slices"

	"github.com/stepseal/stepseal/session/api/pane"
)

// A view names a row by its number among all the rows that the screen has ever
// had, which stays the same as the row scrolls into the history.

// firstRow and lastRow are the numbers of the oldest and newest rows there are.
func (s *Screen) firstRow() int { return s.history.total - s.History() }
func (s *Screen) lastRow() int  { return s.history.total + s.rows - 1 }

func (s *Screen) rowNumbered(n int, scratch *row) *row { return s.rowAt(n-s.history.total, scratch) }

// selection is whole rows, from where it began to the end that moves.
type selection struct {
	kind        pane.Select
	anchor, end int
}

func (sel selection) bounds() (first, last int) {
	return min(sel.anchor, sel.end), max(sel.anchor, sel.end)
}

func (sel selection) count() int {
	if sel.kind == pane.SelectNothing {
		return 0
	}
	first, last := sel.bounds()
	return last - first + 1
}

// Browse does as the viewer asks. The next frame shows the result.
func (v *View) Browse(req pane.Browse) {
	v.catchUp()
	switch req := req.(type) {
	case pane.Scroll:
		v.scroll(int(req))
	case pane.Search:
		v.find(req)
	case pane.Select:
		v.choose(req)
	case pane.Copy:
		v.copied = v.copy(req.All)
	}
}

// catchUp accounts for output: it keeps a view that is scrolled or marked on
// its text, for as long as that text lasts.
func (v *View) catchUp() {
	s := v.screen
	if v.offset > 0 || v.marked() {
		v.offset = clamp(v.offset+s.history.total-v.total, 0, s.History())
	}
	v.total = s.history.total
	v.selection.anchor = clamp(v.selection.anchor, s.firstRow(), s.lastRow())
	v.selection.end = clamp(v.selection.end, s.firstRow(), s.lastRow())
}

func (v *View) marked() bool { return v.search.text != "" || v.selection.kind != pane.SelectNothing }

// top and bottom are the numbers of the first and last rows in view.
func (v *View) top() int    { return v.total - v.offset }
func (v *View) bottom() int { return v.top() + v.screen.rows - 1 }

func (v *View) setTop(n int) { v.offset = clamp(v.total-n, 0, v.screen.History()) }

func (v *View) scroll(rows int) {
	s := v.screen
	sel := &v.selection
	rows = clamp(rows, s.firstRow()-s.lastRow(), s.lastRow()-s.firstRow())
	if sel.kind == pane.SelectNothing {
		v.setTop(v.top() + rows)
		return
	}
	sel.end = clamp(sel.end+rows, s.firstRow(), s.lastRow())
	if sel.kind == pane.SelectRow {
		sel.anchor = sel.end
	}
	v.setTop(clamp(v.top(), sel.end-s.rows+1, sel.end))
}

// choose starts a selection on the current match, or else on the last row in
// view that has text.
func (v *View) choose(kind pane.Select) {
	at := v.selection.end
	switch match := v.search.current.from.y; {
	case v.selection.kind != pane.SelectNothing:
	case v.search.index > 0 && v.top() <= match && match <= v.bottom():
		at = match
	default:
		for at = v.bottom(); at > v.top() && len(v.screen.rowNumbered(at, &v.scratch).visible()) == 0; {
			at--
		}
	}
	v.selection = selection{kind, at, at}
}

func (v *View) copy(all bool) *pane.Copied {
	s := v.screen
	first, last := v.top(), v.bottom()
	if all {
		first, last = s.firstRow(), s.lastRow()
	} else if v.selection.kind != pane.SelectNothing {
		first, last = v.selection.bounds()
	}
	var rows [][]byte
	n := last
	for size := 0; n >= first; n-- {
		text := s.rowNumbered(n, &v.scratch).copyText()
		size += len(text)
		if size > pane.MaxCopy {
			break
		}
		rows = append(rows, text)
	}
	slices.Reverse(rows)
	return &pane.Copied{Text: string(bytes.TrimRight(slices.Concat(rows...), "\n")), Cut: n >= first}
}

// copyText is the row's part of its line, with the newline if it ends there.
func (r *row) copyText() (text []byte) {
	if !r.wrapped {
		return append(r.appendText(nil, 0), '\n')
	}
	for _, c := range r.cells[:r.used] {
		text = r.appendGlyph(text, c.glyph)
	}
	return text
}

// mark returns a copy of row n that shows the selection and the matches. It
// uses no color, so it suits any theme.
func (v *View) mark(r *row, n int, matches []span) *row {
	m := &v.marking
	*m = row{cells: append(m.cells[:0], r.cells...), used: r.used, notes: r.notes}
	for _, match := range matches {
		cells := match.within(m, n)
		for i := range cells {
			if st := &cells[i].style; match == v.search.current {
				st.attrs = st.attrs&^dim ^ reverse
			} else {
				st.attrs = st.attrs&^dim | bold
				st.setUnderline(1)
			}
		}
	}
	if first, last := v.selection.bounds(); v.selection.count() > 0 && first <= n && n <= last {
		m.used = len(m.cells)
		for i := range m.cells {
			m.cells[i].style.attrs ^= reverse
		}
	}
	return m
}

// holdPlace notes which lines the view is on, and returns a function that puts
// it back on them once they have been wrapped at another width.
func (v *View) holdPlace() (restore func()) {
	v.catchUp()
	s := v.screen
	scrolled := v.offset > 0
	top := s.linesAbove(v.top())
	anchor := s.linesAbove(v.selection.anchor)
	end := s.linesAbove(v.selection.end)
	return func() {
		v.total = s.history.total
		v.offset = 0
		v.selection.anchor = s.lineStart(anchor)
		v.selection.end = s.lineStart(end)
		if scrolled {
			v.setTop(s.lineStart(top))
		}
		v.search.origin = v.bottom()
		v.count(func(current int, _ []span) int { return current })
	}
}

func (s *Screen) continues(n int) bool {
	y := n - s.history.total
	if y < 0 {
		return s.history.at(s.history.len() + y).wrapped
	}
	return s.buf.rows[y].wrapped
}

// linesAbove counts the lines that end between row n and the cursor, which a
// resize does not change. Below the cursor it is 0.
func (s *Screen) linesAbove(n int) (lines int) {
	for ; n < s.history.total+s.cur.y; n++ {
		if !s.continues(n) {
			lines++
		}
	}
	return lines
}

// lineStart returns the first row of the line that is so many above the cursor's.
func (s *Screen) lineStart(lines int) int {
	n := s.history.total + s.cur.y
	for ; n > s.firstRow(); n-- {
		if !s.continues(n - 1) {
			lines--
			if lines < 0 {
				break
			}
		}
	}
	return n
}
