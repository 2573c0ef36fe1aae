package screen

// grid holds what is on the screen: the main and the alternate buffer, the
// history and the cursor. Its methods move the cursor (cursor.go), scroll and
// erase (edit.go), and change the size (resize.go).
type grid struct {
	cols, rows int
	main, alt  buffer
	active     *buffer // the buffer that is showing
	history    history

	cursor      cursor
	mainCursor  point // where the cursor was when the alternate buffer was entered
	top, bottom int   // the scroll region is rows top to bottom-1
	tabs        tabStops
}

// buffer is the main or the alternate screen.
type buffer struct {
	rows        []*row // Scrolling moves these pointers and never copies cells.
	savedCursor cursor
	kitty       kittyStack
}

// reset blanks the grid, but keeps its size and its history.
func (g *grid) reset() {
	g.main = buffer{rows: newRows(g.cols, g.rows)}
	g.alt = buffer{}
	g.active = &g.main
	g.history.endLastLine()
	g.cursor = cursor{}
	g.resetRegion()
	g.tabs = nil
	g.tabs.extend(g.cols)
}

// isAlt reports whether the alternate buffer is showing.
func (g *grid) isAlt() bool { return g.active == &g.alt }

func (g *grid) enterAlt(saveCursor bool) {
	if g.isAlt() {
		return
	}
	if saveCursor {
		g.saveCursor()
	}
	g.mainCursor = g.cursor.point
	g.active = &g.alt
	g.alt.rows = newRows(g.cols, g.rows)
}

// leaveAlt frees the alternate buffer, so it is always blank when next entered.
func (g *grid) leaveAlt(restoreCursor bool) {
	g.active = &g.main
	g.alt.rows = nil
	if restoreCursor {
		g.restoreCursor()
	}
}

// historyLen returns the number of rows above the active buffer.
func (g *grid) historyLen() int {
	if g.isAlt() {
		return 0
	}
	return g.history.len()
}

// rowAt returns a visible row or, for a negative y, a row of history unpacked
// into scratch.
func (g *grid) rowAt(y int, scratch *row) *row {
	if y >= 0 {
		return g.active.rows[y]
	}
	g.history.at(g.history.len()+y).unpack(scratch, g.cols)
	return scratch
}
