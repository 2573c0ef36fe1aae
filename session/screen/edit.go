package screen

import "slices"

// setRegion sets the scroll region from rows counted from 1. The bottom is
// clamped because output meant for a taller screen can follow a resize.
func (s *Screen) setRegion(first, last int) {
	if last == 0 || last > s.rows {
		last = s.rows
	}
	if first < last {
		s.top, s.bottom = first-1, last
		s.moveTo(0, 0)
	}
}

// index moves down a row, scrolling at the bottom of the region.
func (s *Screen) index() {
	s.cur.x = s.column()
	switch {
	case s.cur.y == s.bottom-1:
		s.scrollUp(1)
	case s.cur.y < s.rows-1:
		s.cur.y++
	}
}

func (s *Screen) reverseIndex() {
	if s.cur.y == s.top {
		s.cur.x = s.column()
		s.insertRows(s.top, 1)
	} else {
		s.moveDown(-1)
	}
}

// scrollUp scrolls the region. Rows that leave the top of the main screen enter
// the history even if the region ends early: that is how an inline agent prints
// above its prompt.
func (s *Screen) scrollUp(n int) {
	if s.top > 0 || s.onAlt() {
		s.deleteRows(s.top, n)
		return
	}
	n = min(n, s.bottom)
	for _, r := range s.main.rows[:n] {
		s.history.push(r)
		s.history.trim(historyRows)
	}
	s.shiftUp(0, n)
}

// deleteRows removes n rows at y and opens blank ones at the region's bottom.
func (s *Screen) deleteRows(y, n int) {
	s.endLineAbove(y)
	s.shiftUp(y, min(n, s.bottom-y))
}

func (s *Screen) shiftUp(y, n int) {
	rows := s.buf.rows[y:s.bottom]
	s.blank(rows[:n])
	rotate(rows, n)
}

// insertRows opens n blank rows at y and drops as many at the region's bottom.
func (s *Screen) insertRows(y, n int) {
	rows := s.buf.rows[y:s.bottom]
	kept := max(len(rows)-n, 0)
	s.blank(rows[kept:])
	rotate(rows, kept)
	s.endLineAbove(y)
	s.endLineAbove(s.bottom)
}

// rotate moves the first n rows to the end.
func rotate(rows []*row, n int) {
	if n == 1 {
		first := rows[0]
		copy(rows, rows[1:])
		rows[len(rows)-1] = first
		return
	}
	slices.Reverse(rows[:n])
	slices.Reverse(rows[n:])
	slices.Reverse(rows)
}

func (s *Screen) blank(rows []*row) {
	for _, r := range rows {
		r.reset(s.cur.pen.bg)
	}
}

// endLineAbove records that row y no longer continues the row above it, so that
// a resize does not join unrelated text.
func (s *Screen) endLineAbove(y int) {
	if y > 0 {
		s.buf.rows[y-1].wrapped = false
	} else if !s.onAlt() {
		s.history.unwrap()
	}
}

// editRows applies insertRows or deleteRows at the cursor, if it is in the region.
func (s *Screen) editRows(edit func(y, n int), n int) {
	if s.cur.y >= s.top && s.cur.y < s.bottom {
		edit(s.cur.y, n)
		s.cur.x = 0
	}
}

// The parameter of ED and EL.
const (
	eraseAfter = iota
	eraseBefore
	eraseAll
	eraseHistory
)

// eraseInLine spares the last column while a wrap is pending, so that erasing
// after a full row of text, as painters do, removes none of it.
func (s *Screen) eraseInLine(which int) {
	switch bg := s.cur.pen.bg; which {
	case eraseAfter:
		s.row().erase(s.cur.x, s.cols, bg)
	case eraseBefore:
		s.row().erase(0, s.column()+1, bg)
	case eraseAll:
		s.row().reset(bg)
	}
}

func (s *Screen) eraseInDisplay(which int) {
	switch rows := s.buf.rows; which {
	case eraseAfter:
		s.eraseInLine(eraseAfter)
		s.blank(rows[s.cur.y+1:])
		if s.cur.x == 0 {
			s.endLineAbove(s.cur.y)
		}
	case eraseBefore:
		s.eraseInLine(eraseBefore)
		s.blank(rows[:s.cur.y])
		s.endLineAbove(0)
	case eraseAll:
		s.blank(rows)
		s.endLineAbove(0)
	case eraseHistory:
		s.history = history{total: s.history.total}
	}
}

// alignmentPattern fills the screen with E, for DECALN.
func (s *Screen) alignmentPattern() {
	for _, r := range s.buf.rows {
		r.reset(0)
		for x := range s.cols {
			r.put(x, 'E', style{})
		}
	}
	s.top = 0
	s.bottom = s.rows
	s.cur.point = point{}
}
