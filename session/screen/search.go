package screen

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/stepseal/stepseal/session/api/pane"
)

// maxMatches bounds a search's memory. Only the newest are kept.
const maxMatches = 100_000

// search is a view's search in progress.
type search struct {
	text         string
	origin       int // the last row in view when it began
	current      span
	index, total int // index counts from 1 for the newest match, and is 0 for none
}

// span is a run of cells, both ends included. Its rows are numbered as a view does.
type span struct{ from, to point }

// within returns the span's cells in row n, which is r.
func (sp span) within(r *row, n int) []cell {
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

func (p point) before(q point) bool { return p.y < q.y || p.y == q.y && p.x < q.x }

func (v *View) find(req pane.Search) {
	if v.search.text == "" {
		v.search.origin = v.bottom()
	}
	from := v.search.current.from
	if req.Step == 0 || v.search.index == 0 || from.y < v.top() || from.y > v.bottom() {
		from = v.searchStart(req.Step)
	}
	v.search.text = req.Text
	v.count(func(_ int, matches []span) int {
		older := 0
		for older < len(matches) && matches[older].from.before(from) {
			older++
		}
		switch {
		case req.Step <= 0:
			return older - 1
		case older < len(matches) && matches[older].from == from:
			return older + 1
		}
		return older
	})
	if at := v.search.current; v.search.index > 0 && (at.from.y < v.top() || at.to.y > v.bottom()) {
		v.setTop(at.from.y - v.screen.rows/2)
	}
}

// searchStart is where to look from when no match is in view.
func (v *View) searchStart(step int) point {
	switch {
	case step == 0:
		return point{0, v.search.origin + 1}
	case step < 0:
		return point{0, v.bottom() + 1}
	}
	return point{-1, v.top()}
}

// count finds every match, oldest first, and makes the one that pick chooses
// current. Past either end, the choice wraps around.
func (v *View) count(pick func(current int, matches []span) int) {
	s := v.screen
	matches := s.matches(v.search.text, s.firstRow(), s.lastRow())
	n := len(matches)
	if n == 0 {
		v.search.current = span{}
		v.search.index = 0
		v.search.total = 0
		return
	}
	i := (pick(n-v.search.index, matches)%n + n) % n
	v.search.current = matches[i]
	v.search.index = n - i
	v.search.total = n
}

// matchesInView includes the matches that run over the view's edges.
func (v *View) matchesInView() []span {
	s := v.screen
	reach := len(v.search.text)/(s.cols-1) + 1
	return s.matches(v.search.text, max(v.top()-reach, s.firstRow()), min(v.bottom()+reach, s.lastRow()))
}

// matches finds a text in rows first to last, and across the places where a
// line was wrapped.
func (s *Screen) matches(text string, first, last int) (found []span) {
	if text == "" {
		return nil
	}
	l := haystack{fold: !strings.ContainsFunc(text, unicode.IsUpper)}
	var scratch row
	for n := first; n <= last; n++ {
		r := s.rowNumbered(n, &scratch)
		l.add(r, n)
		found = l.take(found, []byte(text), r.wrapped)
		if len(found) > 2*maxMatches {
			found = slices.Delete(found, 0, maxMatches)
		}
	}
	return found[max(len(found)-maxMatches, 0):]
}

// haystack is the part of a line that has yet to be searched.
type haystack struct {
	fold   bool
	text   []byte
	places []point // of each byte
}

func (h *haystack) add(r *row, n int) {
	for x, c := range r.cells[:r.used] {
		g := c.glyph
		if h.fold && g > tail && g&clustered == 0 {
			g = glyph(unicode.ToLower(g.rune()))
		}
		if g > tail && g < utf8.RuneSelf {
			h.text = append(h.text, byte(g))
		} else {
			h.text = r.appendGlyph(h.text, g)
		}
		for len(h.places) < len(h.text) {
			h.places = append(h.places, point{x, n})
		}
	}
}

// take appends the matches to found. If the line continues, it keeps as much
// of its end as could begin another.
func (h *haystack) take(found []span, needle []byte, continues bool) []span {
	done := 0
	for {
		i := bytes.Index(h.text[done:], needle)
		if i < 0 {
			break
		}
		found = append(found, span{h.places[done+i], h.places[done+i+len(needle)-1]})
		done += i + len(needle)
	}
	done = max(done, len(h.text)-len(needle)+1)
	if !continues {
		done = len(h.text)
	}
	h.text, h.places = slices.Delete(h.text, 0, done), slices.Delete(h.places, 0, done)
	return found
}
