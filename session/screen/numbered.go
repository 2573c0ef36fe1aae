package screen

// numberedRows reads the history and the screen as one list. A row's number is
// its position among all the rows that the screen has ever had. The number stays
// the same as the row scrolls into the history, so views use it to refer to rows.
type numberedRows struct{ grid *grid }

// first returns the number of the oldest row that can be shown.
func (nr numberedRows) first() int { return nr.grid.history.total - nr.grid.historyLen() }

// last returns the number of the screen's bottom row.
func (nr numberedRows) last() int { return nr.grid.history.total + nr.grid.rows - 1 }

// cursor returns the number of the cursor's row.
func (nr numberedRows) cursor() int { return nr.grid.history.total + nr.grid.cursor.y }

// clamp returns the number of the existing row that is nearest to n.
func (nr numberedRows) clamp(n int) int { return clamp(n, nr.first(), nr.last()) }

// at returns row n. A row of history is unpacked into scratch.
func (nr numberedRows) at(n int, scratch *row) *row {
	return nr.grid.rowAt(n-nr.grid.history.total, scratch)
}

// isWrapped reports whether the line in row n continues in the next row.
func (nr numberedRows) isWrapped(n int) bool {
	g := nr.grid
	y := n - g.history.total
	if y < 0 {
		return g.history.at(g.history.len() + y).wrapped
	}
	return g.active.rows[y].wrapped
}

// linesAboveCursor counts the lines that end between row n and the cursor. A
// resize does not change that count. It is 0 for a row below the cursor.
func (nr numberedRows) linesAboveCursor(n int) (lines int) {
	for ; n < nr.cursor(); n++ {
		if !nr.isWrapped(n) {
			lines++
		}
	}
	return lines
}

// lineStart is the inverse of linesAboveCursor. It returns the first row of the
// line that is the given number of lines above the cursor's line.
func (nr numberedRows) lineStart(lines int) int {
	n := nr.cursor()
	for ; n > nr.first(); n-- {
		if !nr.isWrapped(n - 1) {
			lines--
			if lines < 0 {
				break
			}
		}
	}
	return n
}
