// Package screen models a terminal: it takes a program's output and keeps the
// text, styles, cursor, modes and scrollback that a person would see.
//
// It follows xterm, except that lines rewrap on resize and a grapheme cluster
// occupies one cell, or two if wide. No input makes it block or use unbounded
// memory. What a terminal would send or do in response waits to be collected
// with [Screen.Replies], [Screen.Signals] and [Screen.Statuses].
package screen

import (
	"bytes"
	"strings"

	"github.com/stepseal/stepseal/session/api/pane"
)

// Screen is one terminal's state. It is not safe for concurrent use.
type Screen struct {
	cols, rows int
	main, alt  buffer
	buf        *buffer // the one showing
	history    history

	cur         cursor
	parked      point // where the cursor left the main screen
	top, bottom int   // the scroll region is rows top to bottom-1
	tabs        []bool
	last        rune // what REP repeats
	modes       modes

	parser parser
	outer  pane.Outer
	title  string
	titles []string
	outbox outbox
	stamps uint64 // the latest row stamp given out
}

// buffer is the main or the alternate screen.
type buffer struct {
	rows  []*row // scrolling moves these pointers, never cells
	saved cursor
	kitty []int // the stack of keyboard flags
}

// New returns a blank screen. The size is clamped as by [Screen.Resize].
func New(size pane.Size) *Screen {
	size = clampSize(size)
	s := &Screen{cols: size.Cols, rows: size.Rows}
	s.reset()
	return s
}

// reset returns to the initial state, keeping only the history and the title.
func (s *Screen) reset() {
	s.main = buffer{rows: newRows(s.cols, s.rows)}
	s.alt = buffer{}
	s.buf = &s.main
	s.history.unwrap()
	s.cur = cursor{}
	s.modes = modes{}
	s.last = 0
	s.top, s.bottom = 0, s.rows
	s.tabs = nil
	s.extendTabs()
}

// SetOuter sets the facts about the real terminal that queries are answered from.
func (s *Screen) SetOuter(outer pane.Outer) { s.outer = outer }

// Outer returns what [Screen.SetOuter] last set.
func (s *Screen) Outer() pane.Outer { return s.outer }

// Size returns the screen's size.
func (s *Screen) Size() pane.Size { return pane.Size{Cols: s.cols, Rows: s.rows} }

// Title returns the window title that the program set.
func (s *Screen) Title() string { return s.title }

// Cursor returns the cursor's place and look.
func (s *Screen) Cursor() pane.Cursor {
	return pane.Cursor{X: s.column(), Y: s.cur.y, Visible: !s.modes.hidden, Shape: s.modes.shape}
}

// History returns the number of rows of scrollback. The alternate screen has none.
func (s *Screen) History() int {
	if s.onAlt() {
		return 0
	}
	return s.history.len()
}

func (s *Screen) onAlt() bool { return s.buf == &s.alt }

// Line is one visible row as plain text, without trailing blanks.
type Line struct {
	Text string
	// Typed is Text with dim cells blanked. Agents dim their placeholder
	// hints, so this tells an empty prompt from a draft.
	Typed string
}

// Lines returns every visible row.
func (s *Screen) Lines() []Line {
	lines := make([]Line, s.rows)
	var scratch []byte
	for y, r := range s.buf.rows {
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
	rows := make([][]byte, s.rows)
	for y, r := range s.buf.rows {
		rows[y] = r.appendText(nil, 0)
	}
	return string(bytes.Join(rows, []byte("\n")))
}

// ANSI returns row y in the form of [pane.Row.Text]. Row -1 is the newest row
// of history; a row that does not exist is empty.
func (s *Screen) ANSI(y int) string {
	if y < -s.History() || y >= s.rows {
		return ""
	}
	return string(s.rowAt(y, new(row)).appendANSI(nil, s.rowBudget()))
}

// rowAt returns a visible row or, for a negative y, a row of history unpacked
// into scratch.
func (s *Screen) rowAt(y int, scratch *row) *row {
	if y >= 0 {
		return s.buf.rows[y]
	}
	s.history.at(s.history.len()+y).unpack(scratch, s.cols)
	return scratch
}

// printable drops control characters and repairs UTF-8, so that text from one
// side cannot carry an escape sequence to the other.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' || (r >= del && r < firstLatin1) {
			return -1
		}
		return r
	}, text)
}
