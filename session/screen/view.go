package screen

import (
	"bytes"

	"github.com/stepseal/stepseal/session/api/pane"
)

// maxRowBytes returns the most bytes that one rendered row may take, so that a
// full frame with its signals and copied text fits in a message. Only hostile
// output comes near this limit.
func maxRowBytes(rows int) int {
	const overhead = 64 // bytes that end the link and the style, and encode the row's header
	return (pane.MaxMessage-2*MaxSignals-pane.MaxCopy)/rows - overhead
}

// View turns a screen into frames for one viewer, by remembering what that viewer
// has been sent. The lock that guards the screen must guard its views too.
type View struct {
	screen *Screen
	rows   numberedRows

	offset       int // how many rows the view is scrolled back
	historyTotal int // history.total when offset was last updated
	search       search
	selection    selection
	copied       *pane.Copied // waits for the next frame

	sentHeader frameHeader
	sentRows   []sentRow
	sentTitle  string

	// These buffers are reused from frame to frame.
	unpacked    row
	highlighted row
	rendered    []byte
}

// frameHeader holds the fields of a frame that can be compared with ==.
type frameHeader struct {
	size   pane.Size
	cursor pane.Cursor
	modes  pane.Modes
	place  pane.Place
}

type sentRow struct {
	version uint64
	text    []byte
}

// NewView returns a view whose first frame will hold every row.
func (s *Screen) NewView() *View { return &View{screen: s, rows: numberedRows{&s.grid}} }

// Frame returns what changed since the last frame, and whether anything did. The
// only signal that it adds is the title. The rows are valid until the next call.
func (v *View) Frame() (frame pane.Frame, changed bool) {
	v.followOutput()
	header := v.header()
	resized := header.size != v.sentHeader.size
	frame = pane.Frame{
		Size:   header.size,
		Cursor: header.cursor,
		Modes:  header.modes,
		Place:  header.place,
		Copied: v.copied,
		Rows:   v.changedRows(resized),
	}
	if v.sentTitle != v.screen.Title() {
		v.sentTitle = v.screen.Title()
		frame.Signals = []byte("\x1b]0;" + v.sentTitle + stringTerminator)
	}

	changed = header != v.sentHeader || len(frame.Rows) > 0 || len(frame.Signals) > 0 || frame.Copied != nil
	v.sentHeader = header
	v.copied = nil
	return frame, changed
}

func (v *View) header() frameHeader {
	s := v.screen
	cursor := s.Cursor()
	if v.offset > 0 {
		cursor.Visible = false
	}
	return frameHeader{
		size:   s.Size(),
		cursor: cursor,
		modes:  s.Modes(),
		place: pane.Place{
			History:  s.HistoryLen(),
			Offset:   v.offset,
			Match:    v.search.index,
			Matches:  v.search.total,
			Selected: v.selection.count(),
		},
	}
}

// changedRows renders the rows that were written to or moved. Unless all is true,
// it returns only those whose text differs from what was sent, because agents
// often redraw what is already there.
func (v *View) changedRows(all bool) []pane.Row {
	s := v.screen
	if all {
		v.sentRows = make([]sentRow, s.grid.rows)
	}
	var changed []pane.Row
	matches := v.matchesInView()
	for y := range v.sentRows {
		r := s.grid.rowAt(y-v.offset, &v.unpacked)
		if v.hasHighlights() {
			r = v.highlight(r, v.top()+y, matches)
		}
		if r.version == 0 {
			s.lastRowVersion++
			r.version = s.lastRowVersion
		}

		sent := &v.sentRows[y]
		if r.version == sent.version {
			continue
		}
		sent.version = r.version
		v.rendered = r.appendANSI(v.rendered[:0], maxRowBytes(s.grid.rows))
		if all || !bytes.Equal(v.rendered, sent.text) {
			sent.text, v.rendered = v.rendered, sent.text
			changed = append(changed, pane.Row{Y: y, Text: sent.text})
		}
	}
	return changed
}
