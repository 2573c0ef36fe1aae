package screen

import "slices"

// setRegion sets the scroll region from rows counted from 1. The bottom is
// clamped because output meant for a taller screen can follow a resize.
func (g *grid) setRegion(first, last int) {
	if last == 0 || last > g.rows {
		last = g.rows
	}
	if first < last {
		g.top, g.bottom = first-1, last
		g.moveTo(0, 0)
	}
}

func (g *grid) resetRegion() { g.top, g.bottom = 0, g.rows }

func (g *grid) isCursorInRegion() bool { return g.top <= g.cursor.y && g.cursor.y < g.bottom }

// lineFeed moves down a row, or scrolls if the cursor is at the region's bottom.
func (g *grid) lineFeed() {
	g.cancelPendingWrap()
	switch {
	case g.cursor.y == g.bottom-1:
		g.scrollUp(1)
	case g.cursor.y < g.rows-1:
		g.cursor.y++
	}
}

// reverseLineFeed moves up a row, or scrolls if the cursor is at the region's top.
func (g *grid) reverseLineFeed() {
	if g.cursor.y == g.top {
		g.cancelPendingWrap()
		g.insertRows(g.top, 1)
	} else {
		g.moveDown(-1)
	}
}

// scrollUp scrolls the region. Rows that leave the top of the main screen enter
// the history even if the region ends above the bottom of the screen, because an
// inline agent uses such a region to print above its prompt.
func (g *grid) scrollUp(n int) {
	if g.top > 0 || g.isAlt() {
		g.deleteRows(g.top, n)
		return
	}
	n = min(n, g.bottom)
	for _, r := range g.main.rows[:n] {
		g.history.push(r)
		g.history.trim(maxHistoryRows)
	}
	g.shiftUp(0, n)
}

// deleteRows removes n rows at y and opens blank ones at the region's bottom.
func (g *grid) deleteRows(y, n int) {
	g.endLineAbove(y)
	g.shiftUp(y, min(n, g.bottom-y))
}

// shiftUp blanks n rows at y and reuses them at the region's bottom.
func (g *grid) shiftUp(y, n int) {
	rows := g.active.rows[y:g.bottom]
	blankRows(rows[:n], g.cursor.pen.bg)
	rotate(rows, n)
}

// insertRows opens n blank rows at y and drops as many at the region's bottom.
func (g *grid) insertRows(y, n int) {
	rows := g.active.rows[y:g.bottom]
	kept := max(len(rows)-n, 0)
	blankRows(rows[kept:], g.cursor.pen.bg)
	rotate(rows, kept)
	g.endLineAbove(y)
	g.endLineAbove(g.bottom)
}

// rotate moves the first n rows to the end.
func rotate(rows []*row, n int) {
	if n == 1 { // Every line of scrolling output takes this faster path.
		first := rows[0]
		copy(rows, rows[1:])
		rows[len(rows)-1] = first
		return
	}
	slices.Reverse(rows[:n])
	slices.Reverse(rows[n:])
	slices.Reverse(rows)
}

func blankRows(rows []*row, bg color) {
	for _, r := range rows {
		r.reset(bg)
	}
}

// endLineAbove records that row y no longer continues the row above it, so that
// a resize does not join unrelated text.
func (g *grid) endLineAbove(y int) {
	if y > 0 {
		g.active.rows[y-1].wrapped = false
	} else if !g.isAlt() {
		g.history.endLastLine()
	}
}

// The parameter of ED and EL says what to erase, relative to the cursor.
const (
	eraseAfter = iota
	eraseBefore
	eraseAll
	eraseHistory
)

// eraseInLine keeps the last column while a wrap is pending. Programs often
// erase to the end of the line after a full row of text, and must lose none of it.
func (g *grid) eraseInLine(which int) {
	bg := g.cursor.pen.bg
	switch which {
	case eraseAfter:
		g.cursorRow().erase(g.cursor.x, g.cols, bg)
	case eraseBefore:
		g.cursorRow().erase(0, g.column()+1, bg)
	case eraseAll:
		g.cursorRow().reset(bg)
	}
}

func (g *grid) eraseInDisplay(which int) {
	rows := g.active.rows
	bg := g.cursor.pen.bg
	switch which {
	case eraseAfter:
		g.eraseInLine(eraseAfter)
		blankRows(rows[g.cursor.y+1:], bg)
		if g.cursor.x == 0 {
			g.endLineAbove(g.cursor.y)
		}
	case eraseBefore:
		g.eraseInLine(eraseBefore)
		blankRows(rows[:g.cursor.y], bg)
		g.endLineAbove(0)
	case eraseAll:
		blankRows(rows, bg)
		g.endLineAbove(0)
	case eraseHistory:
		g.history = history{total: g.history.total}
	}
}

// fillAlignmentPattern fills the screen with the letter E, for DECALN.
func (g *grid) fillAlignmentPattern() {
	for _, r := range g.active.rows {
		r.reset(0)
		for x := range g.cols {
			r.put(x, 'E', style{})
		}
	}
	g.resetRegion()
	g.cursor.point = point{}
}
