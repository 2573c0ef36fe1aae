package screen

import (
	"bytes"

	"github.com/stepseal/stepseal/session/api/pane"
)

// rowBudget is the most bytes one rendered row may take if a whole frame, with
// its signals, is to fit in a message. Only hostile output comes near it.
func (s *Screen) rowBudget() int {
	const closing = 64 // to end the link and the style, and frame the row
	return (pane.MaxMessage-2*MaxSignals)/s.rows - closing
}

// View turns a screen into frames for one viewer, by remembering what that
// viewer has been sent. It shares the screen's lack of locking.
type View struct {
	screen *Screen
	offset int
	total  int // the history's total when offset was last right

	sent  summary
	rows  []sentRow
	title string

	scratch row
	text    []byte
}

// summary is the comparable part of a frame.
type summary struct {
	size            pane.Size
	cursor          pane.Cursor
	modes           pane.Modes
	history, offset int
}

type sentRow struct {
	stamp uint64
	text  []byte
}

// NewView returns a view whose first frame will hold every row.
func (s *Screen) NewView() *View { return &View{screen: s} }

// Scroll moves the view to offset rows back in history; 0 is live.
func (v *View) Scroll(offset int) {
	v.offset, v.total = clamp(offset, 0, v.screen.History()), v.screen.history.total
}

// Frame returns what changed since the last frame, and whether anything did.
// Of the signals it holds only the title. Its rows are valid until the next call.
func (v *View) Frame() (frame pane.Frame, changed bool) {
	s := v.screen
	if v.offset > 0 {
		v.Scroll(v.offset + s.history.total - v.total)
	}
	now := summary{s.Size(), s.Cursor(), s.Modes(), s.History(), v.offset}
	now.cursor.Visible = now.cursor.Visible && v.offset == 0
	frame = pane.Frame{
		Size: now.size, Cursor: now.cursor, Modes: now.modes, History: now.history, Offset: now.offset,
		Rows: v.changedRows(now.size != v.sent.size),
	}
	if v.title != s.title {
		v.title = s.title
		frame.Signals = []byte("\x1b]0;" + s.title + stringEnd)
	}
	changed = now != v.sent || len(frame.Rows) > 0 || len(frame.Signals) > 0
	v.sent = now
	return frame, changed
}

// changedRows renders only rows that were touched or moved, and returns only
// those that came out different: agents often redraw what is already there.
func (v *View) changedRows(all bool) []pane.Row {
	s := v.screen
	if all {
		v.rows = make([]sentRow, s.rows)
	}
	var changed []pane.Row
	for y := range v.rows {
		r, sent := s.rowAt(y-v.offset, &v.scratch), &v.rows[y]
		if r.stamp == 0 {
			s.stamps++
			r.stamp = s.stamps
		}
		if r.stamp == sent.stamp {
			continue
		}
		sent.stamp = r.stamp
		v.text = r.appendANSI(v.text[:0], s.rowBudget())
		if all || !bytes.Equal(v.text, sent.text) {
			sent.text, v.text = v.text, sent.text
			changed = append(changed, pane.Row{Y: y, Text: sent.text})
		}
	}
	return changed
}
