package screen

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/stepseal/stepseal/session/api/pane"
)

// maxMatches bounds a search's memory. Only the newest matches are kept.
const maxMatches = 100_000

// search is a view's search in progress.
type search struct {
	text    string
	origin  int // the last row in view when the search began
	current span
	index   int // counts from 1 for the newest match; 0 means that there is none
	total   int
}

func (s *search) hasMatch() bool { return s.index > 0 }

// setCurrent makes matches[i] the current match. An i past either end wraps around.
func (s *search) setCurrent(matches []span, i int) {
	n := len(matches)
	s.total = n
	if n == 0 {
		s.current = span{}
		s.index = 0
		return
	}
	i = (i%n + n) % n
	s.current = matches[i]
	s.index = n - i
}

// span is a run of cells that includes both ends. Each y is a row number, as in
// numberedRows.
type span struct{ from, to point }

// cellsIn returns the span's cells in r, whose number is n.
func (sp span) cellsIn(r *row, n int) []cell {
	if n < sp.from.y || n > sp.to.y {
		return nil
	}
	from, to := 0, r.used
	if n == sp.from.y {
		from = sp.from.x
	}
	if n == sp.to.y {
		to = sp.to.x + 1
	}
	return r.cells[from:to]
}

// find makes the next match current, and scrolls to it if it is out of view.
func (v *View) find(req pane.Search) {
	if v.search.text == "" {
		v.search.origin = v.bottom()
	}
	start := v.searchStart(req.Step)
	v.search.text = req.Text
	matches := v.allMatches()
	v.search.setCurrent(matches, nextMatch(matches, start, req.Step))

	if !v.search.hasMatch() {
		return
	}
	match := v.search.current
	if match.from.y < v.top() || match.to.y > v.bottom() {
		v.setTop(match.from.y - v.height()/2)
	}
}

// searchStart returns the position that a search moves away from.
func (v *View) searchStart(step int) point {
	current := v.search.current.from
	switch {
	case step == 0:
		return point{0, v.search.origin + 1}
	case v.search.hasMatch() && v.isInView(current.y):
		return current
	case step < 0:
		return point{0, v.bottom() + 1}
	}
	return point{-1, v.top()}
}

// nextMatch returns the index of the first match after start if step is positive,
// and otherwise of the last match before start. The index may be out of range.
func nextMatch(matches []span, start point, step int) int {
	older := 0
	for older < len(matches) && matches[older].from.isBefore(start) {
		older++
	}
	switch {
	case step <= 0:
		return older - 1
	case older < len(matches) && matches[older].from == start:
		return older + 1
	}
	return older
}

// allMatches returns the matches in the history and on the screen, oldest first.
func (v *View) allMatches() []span {
	return findMatches(v.rows, v.search.text, v.rows.first(), v.rows.last())
}

// matchesInView includes the matches that run over the view's top or bottom edge.
func (v *View) matchesInView() []span {
	margin := len(v.search.text)/(v.screen.grid.cols-1) + 1 // the most extra rows that a match can cover
	return findMatches(v.rows, v.search.text, v.rows.clamp(v.top()-margin), v.rows.clamp(v.bottom()+margin))
}

// findMatches finds text in rows first to last. A match may span the rows of a
// wrapped line. Case is ignored unless text has a capital letter.
func findMatches(rows numberedRows, text string, first, last int) (found []span) {
	if text == "" {
		return nil
	}
	line := haystack{ignoreCase: !strings.ContainsFunc(text, unicode.IsUpper)}
	var scratch row
	for n := first; n <= last; n++ {
		r := rows.at(n, &scratch)
		line.addRow(r, n)
		found = line.appendMatches(found, []byte(text), r.wrapped)
		if len(found) > 2*maxMatches {
			found = slices.Delete(found, 0, maxMatches)
		}
	}
	return found[max(len(found)-maxMatches, 0):]
}

// haystack is the part of a line that has not been searched yet.
type haystack struct {
	ignoreCase bool
	text       []byte
	positions  []point // the cell that each byte of text came from
}

func (h *haystack) addRow(r *row, n int) {
	for x, c := range r.cells[:r.used] {
		g := c.glyph
		if h.ignoreCase && g > wideTail && !g.isCluster() {
			g = glyph(unicode.ToLower(g.rune()))
		}
		if g > wideTail && g < utf8.RuneSelf {
			h.text = append(h.text, byte(g))
		} else {
			h.text = r.appendGlyph(h.text, g)
		}
		for len(h.positions) < len(h.text) {
			h.positions = append(h.positions, point{x, n})
		}
	}
}

// appendMatches appends the matches to found, and drops the text that it searched.
// If the line continues, it keeps the last bytes, which could begin another match.
func (h *haystack) appendMatches(found []span, needle []byte, lineContinues bool) []span {
	searched := 0
	for {
		i := bytes.Index(h.text[searched:], needle)
		if i < 0 {
			break
		}
		start := searched + i
		searched = start + len(needle)
		found = append(found, span{h.positions[start], h.positions[searched-1]})
	}

	if lineContinues {
		searched = max(searched, len(h.text)-len(needle)+1)
	} else {
		searched = len(h.text)
	}
	h.text = slices.Delete(h.text, 0, searched)
	h.positions = slices.Delete(h.positions, 0, searched)
	return found
}
