// Package screen models a terminal: it takes a program's output and keeps the
// text, styles, cursor, modes and scrollback that a person would see.
//
// It follows xterm, except that lines rewrap on resize and a grapheme cluster
// occupies one cell, or two if wide. No input makes it block or use unbounded
// memory. It does no I/O: the caller collects what a terminal would send or do
// in response from [Screen.Replies], [Screen.Signals] and [Screen.Statuses].
//
// Output flows through these parts:
//   - The parser splits the bytes into text and escape sequences.
//   - The printer writes the text into the grid, which holds the rows, the
//     cursor and the history.
//   - The Screen passes each sequence to the part that carries it out: the grid,
//     the modes, or the responder, which answers queries. See dispatch.go.
//   - A [View] turns the grid into frames for one viewer.
package screen

import (
	"bytes"
	"strings"

	"github.com/stepseal/stepseal/session/api/pane"
)

// Screen is one terminal's state. It is not safe for concurrent use, and must
// not be copied, because its parts point to each other.
type Screen struct {
	grid      grid
	modes     modes
	parser    parser
	printer   printer
	responder responder
	title     windowTitle
	outbox    outbox

	lastRowVersion uint64 // the highest row.version that a view has assigned
}

// New returns a blank screen. The size is clamped as by [Screen.Resize].
func New(size pane.Size) *Screen {
	size = clampSize(size)
	s := &Screen{grid: grid{cols: size.Cols, rows: size.Rows}}
	s.parser = parser{screen: s}
	s.printer = printer{grid: &s.grid, modes: &s.modes}
	s.responder = responder{grid: &s.grid, modes: &s.modes, outbox: &s.outbox}
	s.reset()
	return s
}

// reset returns to the initial state, keeping only the history and the title.
func (s *Screen) reset() {
	s.grid.reset()
	s.modes = modes{}
	s.printer.lastRune = 0
}

// Write interprets output, which may be cut anywhere. It never fails.
func (s *Screen) Write(output []byte) (int, error) {
	s.parser.parse(output)
	return len(output), nil
}

// Resize changes the size, clamped between 2x1 and the largest pane. The main
// screen and the history are rewrapped, and the cursor stays on its character.
// The alternate screen is only cropped, because its program will redraw it. The
// given views stay on the lines that they were showing.
func (s *Screen) Resize(size pane.Size, views ...*View) {
	size = clampSize(size)
	if size == s.Size() {
		return
	}
	if size.Cols == s.grid.cols {
		s.grid.resize(size) // No line rewraps, so the views keep their rows.
		return
	}
	positions := make([]linePosition, len(views))
	for i, v := range views {
		positions[i] = v.savePosition()
	}
	s.grid.resize(size)
	for i, v := range views {
		v.restorePosition(positions[i])
	}
}

// SetOuter describes the real terminal. The screen answers queries from it.
func (s *Screen) SetOuter(outer pane.Outer) { s.responder.outer = outer }

// Outer returns what [Screen.SetOuter] last set.
func (s *Screen) Outer() pane.Outer { return s.responder.outer }

// Size returns the screen's size.
func (s *Screen) Size() pane.Size { return pane.Size{Cols: s.grid.cols, Rows: s.grid.rows} }

// Title returns the window title that the program set.
func (s *Screen) Title() string { return s.title.current }

// Cursor returns the cursor's position and appearance.
func (s *Screen) Cursor() pane.Cursor {
	return pane.Cursor{X: s.grid.column(), Y: s.grid.cursor.y, Visible: !s.modes.cursorHidden, Shape: s.modes.cursorShape}
}

// Modes returns the input modes that the program has asked for.
func (s *Screen) Modes() pane.Modes {
	m := s.modes.Modes
	m.AltScreen = s.grid.isAlt()
	m.KittyFlags = s.grid.active.kitty.flags()
	return m
}

// IsSyncing reports whether the program is partway through a synchronized update
// (mode 2026), which should not be shown yet.
func (s *Screen) IsSyncing() bool { return s.modes.syncing }

// EndSync gives up on a synchronized update that the program has not ended.
func (s *Screen) EndSync() { s.modes.syncing = false }

// HistoryLen returns the number of rows of scrollback. The alternate screen has none.
func (s *Screen) HistoryLen() int { return s.grid.historyLen() }

// Line is one visible row as plain text, without trailing blanks.
type Line struct {
	Text string
	// Typed is Text with dim cells blanked. Agents dim their placeholder
	// hints, so this field tells an empty prompt from a draft.
	Typed string
}

// Lines returns every visible row.
func (s *Screen) Lines() []Line {
	lines := make([]Line, s.grid.rows)
	var scratch []byte
	for y, r := range s.grid.active.rows {
		scratch = r.appendText(scratch[:0], 0)
		lines[y].Text = string(scratch)
		scratch = r.appendText(scratch[:0], dim)
		lines[y].Typed = string(scratch)
	}
	return lines
}

// Text returns every visible row, empty ones included, each without its
// trailing blanks, joined by newlines.
func (s *Screen) Text() string {
	rows := make([][]byte, s.grid.rows)
	for y, r := range s.grid.active.rows {
		rows[y] = r.appendText(nil, 0)
	}
	return string(bytes.Join(rows, []byte("\n")))
}

// ANSI returns row y in the form of [pane.Row.Text]. Row -1 is the newest row
// of history. A row that does not exist is empty.
func (s *Screen) ANSI(y int) string {
	if y < -s.HistoryLen() || y >= s.grid.rows {
		return ""
	}
	r := s.grid.rowAt(y, new(row))
	return string(r.appendANSI(nil, maxRowBytes(s.grid.rows)))
}

// stripControls drops control characters and repairs UTF-8, so that text passed
// between the program and the real terminal cannot carry an escape sequence.
func stripControls(text string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' || (r >= del && r < firstLatin1) {
			return -1
		}
		return r
	}, text)
}
