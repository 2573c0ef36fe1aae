package screen

const tabWidth = 8

// point is a place on the screen. After a glyph is written in the last column
// x is one past it: the wrap happens only if another glyph follows.
type point struct{ x, y int }

// cursor is everything that DECSC saves.
type cursor struct {
	point
	pen      style
	link     string  // the open OSC 8 link, as "params;uri"
	origin   bool    // DECOM: rows count from the top of the scroll region
	graphics [2]bool // whether G0 and G1 are the line drawing set
	charset  int     // which of them is in use
}

func (s *Screen) row() *row { return s.buf.rows[s.cur.y] }

// column returns the column that the cursor appears in.
func (s *Screen) column() int { return min(s.cur.x, s.cols-1) }

func clamp(n, low, high int) int { return max(low, min(n, high)) }

func (s *Screen) moveToColumn(x int) { s.cur.x = clamp(x, 0, s.cols-1) }

// moveTo moves to an absolute position, as the program counts them.
func (s *Screen) moveTo(x, y int) {
	s.moveToColumn(x)
	if s.cur.origin {
		s.cur.y = clamp(s.top+y, s.top, s.bottom-1)
	} else {
		s.cur.y = clamp(y, 0, s.rows-1)
	}
}

// line returns the cursor's row as the program counts them.
func (s *Screen) line() int {
	if s.cur.origin {
		return max(s.cur.y-s.top, 0)
	}
	return s.cur.y
}

// moveDown moves n rows down, or up if negative, and stops at a margin in its way.
func (s *Screen) moveDown(n int) {
	top, bottom := 0, s.rows
	if s.cur.y >= s.top {
		top = s.top
	}
	if s.cur.y < s.bottom {
		bottom = s.bottom
	}
	s.cur.point = point{s.column(), clamp(s.cur.y+n, top, bottom-1)}
}

func (s *Screen) saveCursor() { s.buf.saved = s.cur }

func (s *Screen) restoreCursor() {
	s.cur = s.buf.saved
	s.cur.point = point{min(s.cur.x, s.cols), min(s.cur.y, s.rows-1)}
}

// extendTabs gives columns that are new to the screen the default tab stops.
func (s *Screen) extendTabs() {
	for x := len(s.tabs); x < s.cols; x++ {
		s.tabs = append(s.tabs, x%tabWidth == 0)
	}
}

func (s *Screen) tabForward(n int) {
	for n > 0 && s.cur.x < s.cols-1 {
		s.cur.x++
		if s.tabs[s.cur.x] {
			n--
		}
	}
}

func (s *Screen) tabBack(n int) {
	for s.cur.x = s.column(); n > 0 && s.cur.x > 0; {
		s.cur.x--
		if s.tabs[s.cur.x] {
			n--
		}
	}
}

func (s *Screen) clearTabs(which int) {
	switch which {
	case 0:
		s.tabs[s.column()] = false
	case 3:
		clear(s.tabs)
	}
}
