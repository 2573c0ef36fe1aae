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

// painter turns scenes and frames into the bytes that bring the terminal up to
// date. What a method returns is valid until the next call.
type painter struct {
	facts func() facts

	scene  Scene
	chrome []chromeRow // by row of the terminal
	frame  pane.Frame  // the latest, without its rows
	rows   [][]byte    // by row of the pane

	modes  modes
	cursor cursor
	out    []byte
}

// chromeRow is the workbench's part of one row.
type chromeRow struct {
	text     string // with the movements that place it
	overPane bool
}

// show paints the rows in which a scene, as composed, differs from the last.
func (p *painter) show(scene Scene, chrome []chromeRow) []byte {
	was := p.chrome
	all := was == nil || scene.Size != p.scene.Size || scene.Pane != p.scene.Pane || scene.Veiled != p.scene.Veiled
	p.scene = scene
	p.chrome = chrome
	p.begin()
	for y, row := range p.chrome {
		if all || row != was[y] {
			p.out = append(appendMove(p.out, Point{0, y}), eraseRow...)
			if at := (Point{scene.Pane.X, y}); scene.Pane.Contains(at) {
				p.out = append(appendMove(p.out, at), p.paneRow(y-scene.Pane.Y)...)
			}
			p.out = append(p.out, row.text...)
		}
	}
	return p.end(nil)
}

// forget makes the next scene paint every row.
func (p *painter) forget() { p.scene.Size = pane.Size{} }

// apply paints a frame of the pane.
func (p *painter) apply(frame pane.Frame) []byte {
	resized := frame.Size != p.frame.Size
	if resized {
		p.rows = make([][]byte, frame.Size.Rows)
	}
	p.frame = pane.Frame{Size: frame.Size, Cursor: frame.Cursor, Modes: frame.Modes}
	p.begin()
	for _, row := range frame.Rows {
		kept := sharedStart(p.rows[row.Y], row.Text)
		// A copy, or each row would keep its whole frame alive.
		p.rows[row.Y] = append(p.rows[row.Y][:0], row.Text...)
		if !resized {
			p.repaint(row.Y, kept)
		}
	}
	for y := 0; resized && y < p.scene.Pane.H; y++ {
		p.repaint(y, prefix{})
	}
	return p.end(frame.Signals)
}

// repaint paints a row of the pane, but for a start that is there already.
func (p *painter) repaint(y int, kept prefix) {
	area := p.scene.Pane
	if y >= area.H || area.Y+y >= len(p.chrome) {
		return
	}
	if p.scene.Veiled || p.frame.Size.Cols > area.W || kept.cols >= area.W {
		kept = prefix{}
	}
	row := p.paneRow(y)
	text := row[kept.bytes:]
	p.out = append(appendMove(p.out, Point{area.X + kept.cols, area.Y + y}), "\x1b["...)
	p.out = append(strconv.AppendInt(p.out, int64(area.W-kept.cols), 10), 'X')
	p.out = append(appendStyle(p.out, row[:kept.bytes]), text...)
	// Terminals disagree about the width of emoji, so such a row may have run over the border.
	chrome := p.chrome[area.Y+y]
	if chrome.overPane || bytes.ContainsFunc(text, func(r rune) bool { return r != esc && !surelyNarrow(r) }) {
		p.out = append(p.out, chrome.text...)
	}
}

// paneRow is a row of the agent's screen, which is wider than the pane while a
// resize is under way or a larger workbench is in use.
func (p *painter) paneRow(y int) []byte {
	switch {
	case y >= len(p.rows):
		return nil
	case p.scene.Veiled:
		return []byte(faint + ansi.Truncate(ansi.Strip(string(p.rows[y])), p.scene.Pane.W, "") + ansi.ResetStyle)
	case p.frame.Size.Cols > p.scene.Pane.W:
		return []byte(ansi.Truncate(string(p.rows[y]), p.scene.Pane.W, ""))
	}
	return p.rows[y]
}

func (p *painter) begin() { p.out = append(p.out[:0], beginUpdate...) }

// end finishes an update, or returns nothing if it would change nothing.
func (p *painter) end(signals []byte) []byte {
	terminal := p.facts()
	next := modesFor(p.scene.Focus, p.frame.Modes, p.frame.Cursor.Shape, terminal)
	p.out = append(p.modes.appendChange(p.out, next, terminal), signals...)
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

// cursor is the real cursor. Even a hidden one has a place, where an input
// method opens its window.
type cursor struct {
	Point
	visible bool
}

func (p *painter) wantedCursor() cursor {
	switch area := p.scene.Pane; {
	case p.scene.Focus == FocusPane:
		at := Point{area.X + p.frame.Cursor.X, area.Y + p.frame.Cursor.Y}
		return cursor{at, p.frame.Cursor.Visible && area.Contains(at)}
	case p.scene.Cursor != nil:
		return cursor{*p.scene.Cursor, true}
	}
	return cursor{}
}

// compose sorts a scene's boxes into rows, cut to the terminal.
func compose(scene Scene) []chromeRow {
	rows := make([]chromeRow, scene.Size.Rows)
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
			row.overPane = row.overPane || at.X < scene.Pane.X+scene.Pane.W && at.X+width > scene.Pane.X
		}
	}
	return rows
}

func appendMove(out []byte, to Point) []byte {
	out = append(strconv.AppendInt(append(out, "\x1b["...), int64(to.Y+1), 10), ';')
	return append(strconv.AppendInt(out, int64(to.X+1), 10), 'H')
}
