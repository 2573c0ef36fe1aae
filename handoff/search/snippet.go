package search

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// match is a place where a text has one of a search's terms.
type match struct {
	span
	term int // an index into the search's terms
}

// matches returns the places where a text has the search's terms, in order. As
// in ranking, the inside of a word counts only if nothing else matches.
func (q Query) matches(text string) []match {
	terms := q.terms()
	var atStart, inside []match
	eachTerm(text, func(found []byte, at span) {
		term := string(found)
		for i, w := range terms {
			switch {
			case term == w.term, w.fragment != "" && strings.HasPrefix(term, w.fragment):
				atStart = append(atStart, match{at, i})
			case w.fragment != "" && len(atStart) == 0 && strings.Contains(term, w.fragment):
				inside = append(inside, match{at, i})
			}
		}
	})
	if len(atStart) == 0 {
		atStart = inside
	}
	slices.SortStableFunc(atStart, func(a, b match) int { return a.start - b.start })
	return atStart
}

// Mark returns a text in which each match has been passed through mark.
func (q Query) Mark(text string, mark func(string) string) string {
	var marked strings.Builder
	done := 0
	for _, m := range q.matches(text) {
		if m.end <= done {
			continue
		}
		start := max(m.start, done)
		marked.WriteString(text[done:start])
		marked.WriteString(mark(text[start:m.end]))
		done = m.end
	}
	return marked.String() + text[done:]
}

// Snippet returns about size bytes of a text, from where it has the most of the
// search's terms, or else from its start. "…" marks each end that was cut.
func (q Query) Snippet(text string, size int) string {
	if len(text) <= size {
		return text
	}
	lead := size / 4 // how much is shown before the first match
	start := 0
	if !q.IsEmpty() {
		start = densest(q.matches(text), size-lead) - lead
		start = max(min(start, len(text)-size), 0)
	}
	end := min(start+size, len(text))

	snippet := text[breakAfter(text, start):breakAfter(text, end)]
	if start > 0 {
		snippet = "…" + strings.TrimLeft(snippet, " \n")
	}
	if breakAfter(text, end) < len(text) {
		snippet += "…"
	}
	return snippet
}

// densest returns the start of the first stretch of size bytes that has the most different terms.
func densest(matches []match, size int) (start int) {
	counts := map[int]int{}
	most := 0
	next := 0
	for i, first := range matches {
		for next < len(matches) && (next <= i || matches[next].end <= first.start+size) {
			counts[matches[next].term]++
			next++
		}
		if len(counts) > most {
			most = len(counts)
			start = first.start
		}
		counts[first.term]--
		if counts[first.term] == 0 {
			delete(counts, first.term)
		}
	}
	return start
}

// breakAfter returns a place to cut a text, at or soon after an offset. That is the
// end of a word if one is near, and otherwise the start of a character.
func breakAfter(text string, at int) int {
	const reach = 12
	if at == 0 {
		return 0
	}
	if space := strings.IndexAny(text[at:min(at+reach, len(text))], " \n"); space >= 0 {
		return at + space
	}
	for at < len(text) && !utf8.RuneStart(text[at]) {
		at++
	}
	return at
}
