package handoff

import (
	"fmt"
	"math"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/stepseal/stepseal/handoff/redact"
)

// keep says which entries of a section matter most when not all fit.
type keep int

const (
	keepFirst keep = iota
	keepLast
	keepEnds // the first, and then the last ones
)

// section is a heading and its entries.
type section struct {
	title   string
	entries []string
	keep    keep
	share   int  // the percentage of a tight budget that no other section can take
	whole   bool // it is worthless in part, so it gets no more than its share
	first   bool // it is served before any other
}

const (
	cutNotice = "\nCut to fit, at each […]. `stepseal task show`, or resume with a larger budget, has it whole.\n"
	ellipsis  = " […] "
	// An entry is not clipped below minEntry: dropping others serves better.
	minEntry = 200
	// minRoom holds a heading and the start of an entry.
	minRoom = 110
)

// fit lays out the sections in at most budget bytes. When they do not fit,
// each is first given its share, so that a huge objective cannot push out the
// next action. What is left goes to them from the top, so the bottom is cut.
func fit(sections []section, budget int) string {
	needs := make([]int, len(sections))
	rooms := make([]int, len(sections))
	total := 0
	for i := range sections {
		needs[i] = sections[i].need()
		total += needs[i]
	}
	notice := ""
	if total <= budget {
		rooms = needs
	} else {
		notice = cutNotice
		allot(sections, needs, rooms, budget-len(notice))
	}
	var b strings.Builder
	for i := range sections {
		b.WriteString(sections[i].render(rooms[i]))
	}
	return b.String() + notice
}

func allot(sections []section, needs, rooms []int, budget int) {
	left := budget
	grant := func(i, upTo int) {
		room := min(needs[i], upTo, rooms[i]+left)
		usable := room == needs[i] || room >= minRoom && !sections[i].whole
		if room > rooms[i] && usable {
			left = left - (room - rooms[i])
			rooms[i] = room
		}
	}
	for i := range sections {
		if sections[i].first {
			grant(i, max(budget/4, minRoom))
		}
	}
	for i := range sections {
		grant(i, max(budget*sections[i].share/100, minRoom))
	}
	for i := range sections {
		if !sections[i].whole {
			grant(i, budget)
		}
	}
}

func (s *section) heading() string {
	if s.title == "" {
		return "\n"
	}
	return "\n## " + s.title + "\n"
}

// need is the size of the whole section.
func (s *section) need() int {
	if len(s.entries) == 0 {
		return 0
	}
	return len(s.heading()) + size(s.entries, math.MaxInt)
}

// size is what entries take, a line each, when clipped to limit.
func size(entries []string, limit int) int {
	n := 0
	for _, entry := range entries {
		n += min(len(entry), limit) + 1
	}
	return n
}

// render writes the section in at most room bytes. It shortens the longest
// entries first, and then leaves out those that matter least.
func (s *section) render(room int) string {
	heading := clip(s.heading(), max(room/2, 60))
	if s.need() <= room {
		heading = s.heading()
	}
	room -= len(heading)
	if len(s.entries) == 0 || room <= 0 {
		return ""
	}
	entries := s.entries
	if len(entries) > 1 && size(entries, minEntry) > room {
		n := sort.Search(len(entries)-1, func(n int) bool { return size(s.kept(n+1), minEntry) > room })
		entries = s.kept(max(n, 1))
	}
	limit := sort.Search(room, func(limit int) bool { return size(entries, limit+1) > room })
	var b strings.Builder
	b.WriteString(heading)
	for _, entry := range entries {
		b.WriteString(clip(entry, limit) + "\n")
	}
	return b.String()
}

// kept is the n entries that matter most, with a line in place of the others.
func (s *section) kept(n int) []string {
	all := s.entries
	gap := []string{fmt.Sprintf("[…] %d more", len(all)-n)}
	switch {
	case s.keep == keepFirst:
		return slices.Concat(all[:n], gap)
	case s.keep == keepEnds && n > 1:
		return slices.Concat(all[:1], gap, all[len(all)-n+1:])
	}
	return slices.Concat(gap, all[len(all)-n:])
}

// clip shortens text to limit bytes by cutting out its middle, since people
// put the point of a long message at either end.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	spare := limit - len(ellipsis)
	if spare < 0 {
		return ""
	}
	head := spare * 2 / 3
	tail := len(text) - spare/3
	for head > 0 && !utf8.RuneStart(text[head]) {
		head--
	}
	for tail < len(text) && !utf8.RuneStart(text[tail]) {
		tail++
	}
	return text[:head] + ellipsis + text[tail:]
}

// line makes text one line. It keeps runs of spaces, which a command may need.
func line(text string) string {
	return strings.ReplaceAll(strings.TrimSpace(redact.Plain(text)), "\n", " ")
}

func bullet(format string, args ...any) string { return "- " + line(fmt.Sprintf(format, args...)) }

// quote marks every line of text as quoted.
func quote(text string) string {
	return "> " + strings.ReplaceAll(strings.TrimSpace(redact.Plain(text)), "\n", "\n> ")
}
