package console

import (
	"bytes"
	"strconv"

	"github.com/charmbracelet/x/ansi"

	"github.com/stepseal/stepseal/session/api/pane"
)

const (
	beginUpdate = "\x1b[?2026h\x1b[?25l"
	endUpdate   = "\x1b[?2026l"
	showCursor  = "\x1b[?25h"
	faint       = "\x1b[2m"
	eraseRow    = "\x1b[2K"
)

// painter turns the workbench's scenes and the agent's frames into the bytes that update the
// terminal. The bytes that a method returns are valid until the next call.
type painter struct {
	terminalInfo func() terminalInfo

	scene         Scene
	workbenchRows []workbenchRow // one for each row of the terminal
	frame         pane.Frame     // the latest frame, without its rows
	paneRows      [][]byte       // one for each row of the agent's screen

	modes  modes  // what the terminal has now
	cursor cursor // what the terminal has now
	out    []byte // a buffer that every update reuses
}

// workbenchRow is what the workbench draws on one row of the terminal.
type workbenchRow struct {
	text     string // includes the cursor movements that position each piece
	overPane bool   // some of the text is in the pane's columns
}

// paintScene paints the rows that differ from the previous scene. The rows come from [composeRows].
func (p *painter) paintScene(scene Scene, rows []workbenchRow) []byte {
	previous := p.workbenchRows
	paintAll := previous == nil || scene.Size != p.scene.Size || scene.Pane != p.scene.Pane || scene.Dimmed != p.scene.Dimmed
	p.scene = scene
	p.workbenchRows = rows

	p.begin()
	for y, row := range rows {
		if !paintAll && row == previous[y] {
			continue
		}
		p.out = appendMove(p.out, Point{0, y})
		p.out = append(p.out, eraseRow...)
		paneStart := Point{scene.Pane.X, y}
		if scene.Pane.Contains(paneStart) {
			p.out = appendMove(p.out, paneStart)
			p.out = append(p.out, p.paneRow(y-scene.Pane.Y)...)
		}
		p.out = append(p.out, row.text...)
	}
	return p.end(nil)
}

// invalidate makes the next scene paint every row.
func (p *painter) invalidate() { p.scene.Size = pane.Size{} }

// paintFrame paints the rows that changed in a frame of the agent's screen.
func (p *painter) paintFrame(frame pane.Frame) []byte {
	resized := frame.Size != p.frame.Size
	if resized {
		p.paneRows = make([][]byte, frame.Size.Rows)
	}
	p.frame = pane.Frame{Size: frame.Size, Cursor: frame.Cursor, Modes: frame.Modes}
	p.begin()
	for _, row := range frame.Rows {
		kept := commonPrefix(p.paneRows[row.Y], row.Text)
		// The text is copied. Otherwise each row would keep its whole frame in memory.
		p.paneRows[row.Y] = append(p.paneRows[row.Y][:0], row.Text...)
		if !resized {
			p.repaintRow(row.Y, kept)
		}
	}
	if resized {
		for y := range p.scene.Pane.H {
			p.repaintRow(y, prefix{})
		}
	}
	return p.end(frame.Signals)
}

// repaintRow paints a row of the pane. It skips the kept prefix, which is already on the terminal.
func (p *painter) repaintRow(y int, kept prefix) {
	area := p.scene.Pane
	if y >= area.H || area.Y+y >= len(p.workbenchRows) {
		return
	}
	// The prefix was measured on the agent's own row, so it does not apply to a dimmed or truncated one.
	if p.scene.Dimmed || p.frame.Size.Cols > area.W || kept.cols >= area.W {
		kept = prefix{}
	}

	row := p.paneRow(y)
	text := row[kept.bytes:]
	p.out = appendMove(p.out, Point{area.X + kept.cols, area.Y + y})
	p.out = appendErase(p.out, area.W-kept.cols)
	p.out = appendStyle(p.out, row[:kept.bytes])
	p.out = append(p.out, text...)

	// Terminals disagree about the width of emoji, so such a row may have run over the border.
	mayOverflow := func(r rune) bool { return r != esc && !isAlwaysNarrow(r) }
	workbench := p.workbenchRows[area.Y+y]
	if workbench.overPane || bytes.ContainsFunc(text, mayOverflow) {
		p.out = append(p.out, workbench.text...)
	}
}

// paneRow returns a row of the agent's screen, cut to the pane's width. The agent's screen is wider
// than the pane during a resize, or while a larger workbench is also in use.
func (p *painter) paneRow(y int) []byte {
	switch {
	case y >= len(p.paneRows):
		return nil
	case p.scene.Dimmed:
		return []byte(faint + ansi.Truncate(ansi.Strip(string(p.paneRows[y])), p.scene.Pane.W, "") + ansi.ResetStyle)
	case p.frame.Size.Cols > p.scene.Pane.W:
		return []byte(ansi.Truncate(string(p.paneRows[y]), p.scene.Pane.W, ""))
	}
	return p.paneRows[y]
}

func (p *painter) begin() { p.out = append(p.out[:0], beginUpdate...) }

// end finishes an update with the modes and the cursor. It returns nil if the update would change
// nothing.
func (p *painter) end(signals []byte) []byte {
	terminal := p.terminalInfo()
	next := modesFor(p.scene.Focus, p.frame.Modes, p.frame.Cursor.Shape, terminal)
	p.out = p.modes.appendChange(p.out, next, terminal)
	p.out = append(p.out, signals...)
	p.modes = next

	cursor := p.wantedCursor()
	if len(p.out) == len(beginUpdate) && cursor == p.cursor {
		return nil
	}
	p.out = appendMove(p.out, cursor.Point)
	p.cursor = cursor
	if cursor.visible {
		p.out = append(p.out, showCursor...)
	}
	p.out = append(p.out, endUpdate...)
	return p.out
}

// cursor is the terminal's cursor. Its position matters even when it is hidden, because an input
// method opens its window there.
type cursor struct {
	Point
	visible bool
}

func (p *painter) wantedCursor() cursor {
	area := p.scene.Pane
	switch {
	case p.scene.Focus == FocusPane:
		at := Point{area.X + p.frame.Cursor.X, area.Y + p.frame.Cursor.Y}
		return cursor{at, p.frame.Cursor.Visible && area.Contains(at)}
	case p.scene.Cursor != nil:
		return cursor{*p.scene.Cursor, true}
	}
	return cursor{}
}

// composeRows groups the lines of a scene's boxes by terminal row, and cuts them to the terminal's
// size.
func composeRows(scene Scene) []workbenchRow {
	rows := make([]workbenchRow, scene.Size.Rows)
	screen := Rect{W: scene.Size.Cols, H: scene.Size.Rows}
	for _, box := range scene.Boxes {
		for i, line := range box.Lines {
			at := Point{box.X, box.Y + i}
			if !screen.Contains(at) {
				continue
			}
			width := ansi.StringWidth(line)
			if at.X+width > screen.W {
				line = ansi.Truncate(line, screen.W-at.X, "")
			}
			row := &rows[at.Y]
			row.text += string(appendMove(nil, at)) + line
			if at.X < scene.Pane.X+scene.Pane.W && at.X+width > scene.Pane.X {
				row.overPane = true
			}
		}
	}
	return rows
}

// appendMove appends the sequence that moves the cursor to a cell.
func appendMove(out []byte, to Point) []byte {
	out = append(out, "\x1b["...)
	out = strconv.AppendInt(out, int64(to.Y+1), 10)
	out = append(out, ';')
	out = strconv.AppendInt(out, int64(to.X+1), 10)
	return append(out, 'H')
}

// appendErase appends the sequence that erases cells from the cursor onwards.
func appendErase(out []byte, cells int) []byte {
	out = append(out, "\x1b["...)
	out = strconv.AppendInt(out, int64(cells), 10)
	return append(out, 'X')
}
