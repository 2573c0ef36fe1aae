package screen

// point is a position on the screen. After a glyph is written in the last
// column, x is one past that column. This is a pending wrap: the line wraps only
// if another glyph follows.
type point struct{ x, y int }

func (p point) isBefore(q point) bool {
	if p.y != q.y {
		return p.y < q.y
	}
	return p.x < q.x
}

// cursor is everything that DECSC saves.
type cursor struct {
	point
	pen         style   // the style of the next text
	link        string  // the open OSC 8 link, as "params;uri"
	originMode  bool    // DECOM: rows count from the top of the scroll region
	lineDrawing [2]bool // whether the character sets G0 and G1 draw lines
	charset     int     // the character set in use: 0 for G0, 1 for G1
}

func (c *cursor) isLineDrawing() bool { return c.lineDrawing[c.charset] }

func clamp(n, low, high int) int { return max(low, min(n, high)) }

func (g *grid) cursorRow() *row { return g.active.rows[g.cursor.y] }

// column returns the column that the cursor is drawn in, which is the last one
// while a wrap is pending.
func (g *grid) column() int { return min(g.cursor.x, g.cols-1) }

func (g *grid) cancelPendingWrap() { g.cursor.x = g.column() }

func (g *grid) moveToColumn(x int) { g.cursor.x = clamp(x, 0, g.cols-1) }

// moveTo moves to an absolute position. In origin mode, y counts from the top of
// the scroll region.
func (g *grid) moveTo(x, y int) {
	g.moveToColumn(x)
	if g.cursor.originMode {
		g.cursor.y = clamp(g.top+y, g.top, g.bottom-1)
	} else {
		g.cursor.y = clamp(y, 0, g.rows-1)
	}
}

// relativeY returns the cursor's row, counted as moveTo counts it.
func (g *grid) relativeY() int {
	if g.cursor.originMode {
		return max(g.cursor.y-g.top, 0)
	}
	return g.cursor.y
}

// moveDown moves n rows down, or up if n is negative. It stops at an edge of the
// scroll region if one is in the way.
func (g *grid) moveDown(n int) {
	top, bottom := 0, g.rows
	if g.cursor.y >= g.top {
		top = g.top
	}
	if g.cursor.y < g.bottom {
		bottom = g.bottom
	}
	g.cursor.point = point{g.column(), clamp(g.cursor.y+n, top, bottom-1)}
}

func (g *grid) saveCursor() { g.active.savedCursor = g.cursor }

// restoreCursor clamps the saved position, because the screen may have shrunk.
func (g *grid) restoreCursor() {
	g.cursor = g.active.savedCursor
	g.cursor.point = point{min(g.cursor.x, g.cols), min(g.cursor.y, g.rows-1)}
}
