package screen

import "github.com/stepseal/stepseal/session/api/pane"

// minCols is the narrowest screen that a wide glyph fits on.
const minCols = 2

func clampSize(size pane.Size) pane.Size {
	return pane.Size{Cols: clamp(size.Cols, minCols, pane.MaxCols), Rows: clamp(size.Rows, 1, pane.MaxRows)}
}

// resize crops the alternate buffer, and rewraps the main one even while it is hidden.
func (g *grid) resize(size pane.Size) {
	mainCursor := &g.cursor.point
	if g.isAlt() {
		g.cropAlt(size)
		mainCursor = &g.mainCursor
	}
	moved := g.rewrap(size, *mainCursor)
	if g.main.savedCursor.point == *mainCursor {
		g.main.savedCursor.point = moved
	}
	*mainCursor = moved

	g.cols, g.rows = size.Cols, size.Rows
	g.resetRegion()
	g.tabs.extend(g.cols)
}

// cropAlt drops rows from the top only as far as needed to keep the cursor's row.
func (g *grid) cropAlt(size pane.Size) {
	dropped := max(g.cursor.y+1-size.Rows, 0)
	kept := g.alt.rows[dropped:min(dropped+size.Rows, g.rows)]
	g.alt.rows = newRows(size.Cols, size.Rows)
	for y, r := range kept {
		r.crop(size.Cols)
		g.alt.rows[y] = r
	}
	g.cursor.point = point{min(g.cursor.x, size.Cols-1), g.cursor.y - dropped}
}

// rewrap lays out the history and the main buffer as one list of rows of the new
// width. The end of that list becomes the main buffer, and the rest the history.
// It returns the cursor's new position.
func (g *grid) rewrap(size pane.Size, cursor point) point {
	w := rewrapper{size: size, oldCols: g.cols, row: row{cells: make([]cell, size.Cols)}}
	w.addHistory(&g.history)

	// Blank rows below the cursor are left out.
	usedRows := g.rows
	for usedRows > cursor.y+1 && g.main.rows[usedRows-1].isBlank() {
		usedRows--
	}
	top := w.out.total
	moved := w.addScreen(g.main.rows[:usedRows], cursor)

	// A full screen stays full, by taking rows back from the history. A screen
	// with room below keeps its top row, so that a resize does not undo a clear.
	wasFull := usedRows == g.rows
	overflows := w.out.total-top > size.Rows
	if wasFull || overflows {
		top = w.out.total - size.Rows
	}
	oldest := w.out.total - w.out.len()
	top = clamp(top, oldest, moved.y)

	g.main.rows = newRows(size.Cols, size.Rows)
	for y := range min(size.Rows, w.out.total-top) {
		w.out.at(top-oldest+y).unpack(g.main.rows[y], size.Cols)
	}
	w.out.truncate(top - oldest)
	w.out.trim(maxHistoryRows)
	// The change in the history's length counts as output. That keeps a scrolled
	// view in place when only the height changes.
	w.out.total = g.history.total + w.out.len() - g.history.len()
	g.history = w.out
	return point{moved.x, max(moved.y-top, 0)}
}

// rewrapper lays rows out at a new width.
type rewrapper struct {
	size    pane.Size
	oldCols int
	out     history // the finished rows
	row     row     // the row that is being filled
}

// noCursor tells addRow that the cursor is not in the row.
const noCursor = -1

func (w *rewrapper) addHistory(h *history) {
	var scratch row
	for i := range h.len() {
		packed := h.at(i)
		startsRow := w.row.used == 0
		fits := !packed.wrapped && int(packed.used) <= w.size.Cols
		if startsRow && (fits || w.size.Cols == w.oldCols) {
			w.out.add(*packed) // The row stays as it is, so it need not be unpacked.
			continue
		}
		packed.unpack(&scratch, w.oldCols)
		w.addRow(&scratch, noCursor)
	}
}

// addScreen adds the main buffer's rows, and stops a screenful after the cursor.
// It returns the cursor's new position, whose y counts from the first row added to w.
func (w *rewrapper) addScreen(rows []*row, cursor point) point {
	for _, r := range rows[:cursor.y] {
		w.addRow(r, noCursor)
	}
	moved := w.addRow(rows[cursor.y], cursor.x)
	for _, r := range rows[cursor.y+1:] {
		if w.out.total >= moved.y+w.size.Rows {
			break
		}
		w.addRow(r, noCursor)
	}
	if w.row.used > 0 || w.out.total == moved.y {
		w.finishRow(false)
	}
	return moved
}

// addRow appends r to the line that is being laid out, and returns the new
// position of its column cursorX.
func (w *rewrapper) addRow(r *row, cursorX int) (moved point) {
	// The cells before textEnd are rewrapped. Erased cells between textEnd and end
	// keep their color as far as the new row reaches, but never start a row.
	end := r.used
	textEnd := end
	if !r.wrapped {
		end = clamp(cursorX, len(r.visible()), r.used)
		textEnd = end
		for textEnd > 0 && r.cells[textEnd-1].glyph == noGlyph {
			textEnd--
		}
	}

	for x, c := range r.cells[:textEnd] {
		if c.glyph != wideTail {
			if w.row.used+c.glyph.width() > w.size.Cols {
				w.finishRow(true)
			}
			w.row.copyCell(w.row.used, c, r)
		}
		if x == cursorX {
			moved = point{w.row.used - c.glyph.width(), w.out.total}
		}
	}
	if cursorX >= textEnd {
		moved = point{clamp(w.row.used+cursorX-textEnd, w.row.used, w.size.Cols-1), w.out.total}
	}

	w.row.used += copy(w.row.cells[w.row.used:], r.cells[textEnd:end])
	if !r.wrapped {
		w.finishRow(false)
	}
	return moved
}

func (w *rewrapper) finishRow(wrapped bool) {
	w.row.wrapped = wrapped
	w.out.push(&w.row)
	// The limit is higher than the history's, because some rows return to the screen.
	w.out.trim(maxHistoryRows + 2*pane.MaxRows)
	w.row.reset(0)
}
