package screen

import (
	"bytes"
	"slices"

	"github.com/stepseal/stepseal/session/api/pane"
)

// Rows in this file are identified by their numbers. See numberedRows.

// selection is a range of whole rows. It began at anchor, and scrolling moves end.
type selection struct {
	kind        pane.Select
	anchor, end int
}

func (sel selection) isActive() bool { return sel.kind != pane.SelectNothing }

func (sel selection) bounds() (first, last int) {
	return min(sel.anchor, sel.end), max(sel.anchor, sel.end)
}

func (sel selection) contains(n int) bool {
	first, last := sel.bounds()
	return sel.isActive() && first <= n && n <= last
}

func (sel selection) count() int {
	if !sel.isActive() {
		return 0
	}
	first, last := sel.bounds()
	return last - first + 1
}

// Browse scrolls, searches, selects or copies. The next frame shows the result.
func (v *View) Browse(req pane.Browse) {
	v.followOutput()
	switch req := req.(type) {
	case pane.Scroll:
		v.scroll(int(req))
	case pane.Search:
		v.find(req)
	case pane.Select:
		v.startSelection(req)
	case pane.Copy:
		v.copied = v.copyRows(req.All)
	}
}

// followOutput adjusts the view for output since the last call. A view that is
// scrolled or has highlights stays on the same text, until that text is dropped
// from the history.
func (v *View) followOutput() {
	total := v.screen.grid.history.total
	if v.offset > 0 || v.hasHighlights() {
		v.offset = clamp(v.offset+total-v.historyTotal, 0, v.screen.HistoryLen())
	}
	v.historyTotal = total
	v.selection.anchor = v.rows.clamp(v.selection.anchor)
	v.selection.end = v.rows.clamp(v.selection.end)
}

func (v *View) hasHighlights() bool { return v.search.text != "" || v.selection.isActive() }

func (v *View) height() int { return v.screen.grid.rows }

// top returns the first row in view.
func (v *View) top() int { return v.historyTotal - v.offset }

// bottom returns the last row in view.
func (v *View) bottom() int { return v.top() + v.height() - 1 }

func (v *View) isInView(n int) bool { return v.top() <= n && n <= v.bottom() }

func (v *View) setTop(n int) { v.offset = clamp(v.historyTotal-n, 0, v.screen.HistoryLen()) }

// scroll moves the view. If rows are selected, it moves the selection's end
// instead, and moves the view only to keep that end visible.
func (v *View) scroll(distance int) {
	furthest := v.rows.last() - v.rows.first()
	distance = clamp(distance, -furthest, furthest)
	sel := &v.selection
	if !sel.isActive() {
		v.setTop(v.top() + distance)
		return
	}
	sel.end = v.rows.clamp(sel.end + distance)
	if sel.kind == pane.SelectRow {
		sel.anchor = sel.end
	}
	v.setTop(clamp(v.top(), sel.end-v.height()+1, sel.end))
}

func (v *View) startSelection(kind pane.Select) {
	start := v.selectionStart()
	v.selection = selection{kind: kind, anchor: start, end: start}
}

// selectionStart returns the end of the current selection, or else the row of the
// current match, or else the last row in view that has text.
func (v *View) selectionStart() int {
	if v.selection.isActive() {
		return v.selection.end
	}
	matchRow := v.search.current.from.y
	if v.search.hasMatch() && v.isInView(matchRow) {
		return matchRow
	}
	n := v.bottom()
	for n > v.top() && v.rows.at(n, &v.unpacked).isBlank() {
		n--
	}
	return n
}

// copyRows returns the text of all rows, or of the selected rows, or of those in view.
func (v *View) copyRows(all bool) *pane.Copied {
	first, last := v.top(), v.bottom()
	if all {
		first, last = v.rows.first(), v.rows.last()
	} else if v.selection.isActive() {
		first, last = v.selection.bounds()
	}

	// The loop runs backwards, so that the size limit drops the oldest rows.
	var texts [][]byte
	size := 0
	for n := last; n >= first; n-- {
		text := v.rows.at(n, &v.unpacked).copyText()
		size += len(text)
		if size > pane.MaxCopy {
			break
		}
		texts = append(texts, text)
	}
	slices.Reverse(texts)
	text := bytes.TrimRight(slices.Concat(texts...), "\n")
	return &pane.Copied{Text: string(text), Truncated: size > pane.MaxCopy}
}

// copyText returns the row's text, with a newline if its line ends in this row.
func (r *row) copyText() (text []byte) {
	if !r.wrapped {
		return append(r.appendText(nil, 0), '\n')
	}
	for _, c := range r.cells[:r.used] {
		text = r.appendGlyph(text, c.glyph)
	}
	return text
}

// highlight returns a copy of r, whose number is n, that shows the selection and
// the matches. It uses no color, so it suits any theme.
func (v *View) highlight(r *row, n int, matches []span) *row {
	out := &v.highlighted
	*out = row{cells: append(out.cells[:0], r.cells...), used: r.used, strings: r.strings}
	for _, match := range matches {
		cells := match.cellsIn(out, n)
		for i := range cells {
			st := &cells[i].style
			st.attrs &^= dim
			if match == v.search.current {
				st.attrs ^= reverse
			} else {
				st.attrs |= bold
				st.setUnderline(singleUnderline)
			}
		}
	}
	if v.selection.contains(n) {
		out.used = len(out.cells)
		for i := range out.cells {
			out.cells[i].style.attrs ^= reverse
		}
	}
	return out
}

// linePosition is a view's position, counted in lines above the cursor. Unlike
// row numbers, these counts stay right when the lines are rewrapped.
type linePosition struct {
	isScrolled       bool
	top, anchor, end int
}

// savePosition is called before a change of width, and restorePosition after it.
func (v *View) savePosition() linePosition {
	v.followOutput()
	return linePosition{
		isScrolled: v.offset > 0,
		top:        v.rows.linesAboveCursor(v.top()),
		anchor:     v.rows.linesAboveCursor(v.selection.anchor),
		end:        v.rows.linesAboveCursor(v.selection.end),
	}
}

func (v *View) restorePosition(saved linePosition) {
	v.historyTotal = v.screen.grid.history.total
	v.offset = 0
	v.selection.anchor = v.rows.lineStart(saved.anchor)
	v.selection.end = v.rows.lineStart(saved.end)
	if saved.isScrolled {
		v.setTop(v.rows.lineStart(saved.top))
	}

	// The matches have moved too. The current match keeps its index.
	v.search.origin = v.bottom()
	matches := v.allMatches()
	v.search.setCurrent(matches, len(matches)-v.search.index)
}
