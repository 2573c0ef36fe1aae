package screen

import (
	"bytes"

	"github.com/stepseal/stepseal/session/api/pane"
)

// rowBudget is the most bytes one rendered row may take if a whole frame, with
// its signals and a copy, is to fit in a message. Only hostile output comes near it.
func (s *Screen) rowBudget() int {
	const closing = 64 // to end the link and the style, and frame the row
	return (pane.MaxMessage-2*MaxSignals-pane.MaxCopy)/s.rows - closing
}

// View turns a screen into frames for one viewer, by remembering what that
// viewer has been sent. It shares the screen's lack of locking.
type View struct {
	screen *Screen
	offset int
	total  int // the history's total when offset was last right

	search    search
	selection selection
	copied    *pane.Copied // for the next frame

	sent  summary
	rows  []sentRow
	title string

	scratch row
	marking row
	text    []byte
}

// summary is the comparable part of a frame.
type summary struct {
	size   pane.Size
	cursor pane.Cursor
	modes  pane.Modes
	place  pane.Place
}

type sentRow struct {
	stamp uint64
	text  []byte
}

// NewView returns a view whose first frame will hold every row.
func (s *Screen) NewView() *View { return &View{screen: s} }

// Frame returns what changed since the last frame, and whether anything did.
// Of the signals it holds only the title. Its rows are valid until the next call.
func (v *View) Frame() (frame pane.Frame, changed bool) {
	s := v.screen
	v.catchUp()
	now := summary{s.Size(), s.Cursor(), s.Modes(), pane.Place{
		History: s.History(), Offset: v.offset, Match: v.search.index, Matches: v.search.total, Selected: v.selection.count(),
	}}
	now.cursor.Visible = now.cursor.Visible && v.offset == 0
	frame = pane.Frame{
		Size: now.size, Cursor: now.cursor, Modes: now.modes, Place: now.place, Copied: v.copied,
		Rows: v.changedRows(now.size != v.sent.size),
	}
	if v.title != s.title {
		v.title = s.title
		frame.Signals = []byte("\x1b]0;" + s.title + stringEnd)
	}
	changed = now != v.sent || len(frame.Rows) > 0 || len(frame.Signals) > 0 || frame.Copied != nil
	v.sent = now
	v.copied = nil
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
	matches := v.matchesInView()
	for y := range v.rows {
		r := s.rowAt(y-v.offset, &v.scratch)
		sent := &v.rows[y]
		if v.marked() {
			r = v.mark(r, v.top()+y, matches)
		}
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
