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

// keepRule says which entries of a section matter most when not all fit.
type keepRule int

const (
	keepFirst keepRule = iota
	keepLast
	keepEnds // the first, and then the last ones
)

// section is a heading and its entries.
type section struct {
	title       string
	entries     []string
	keep        keepRule
	share       int  // the percentage of the budget that is reserved for the section
	indivisible bool // a part is useless, so the section fits whole in its share or is left out
	priority    bool // the section gets room before any other
}

const (
	cutNotice = "\nCut to fit, at each […]. `stepseal task show`, or resume with a larger budget, has it whole.\n"
	ellipsis  = " […] "
	// minEntryBytes is the shortest that an entry is cut to. Below that, it is
	// better to leave other entries out.
	minEntryBytes = 200
	// minSectionBytes holds a heading and the start of an entry.
	minSectionBytes = 110
	// minHeadingBytes is the shortest that a heading is cut to.
	minHeadingBytes = 60
)

// fit lays out the sections in at most budget bytes. If they do not all fit, it
// cuts them and appends cutNotice.
func fit(sections []section, budget int) string {
	sizes := make([]int, len(sections))
	total := 0
	for i := range sections {
		sizes[i] = sections[i].fullSize()
		total += sizes[i]
	}
	notice := ""
	if total > budget {
		notice = cutNotice
		sizes = divideBudget(sections, sizes, budget-len(notice))
	}

	var b strings.Builder
	for i := range sections {
		b.WriteString(sections[i].render(sizes[i]))
	}
	return b.String() + notice
}

// divideBudget returns how many bytes each section gets, in three passes. First
// the priority sections get up to a quarter of the budget, so that a huge
// objective cannot push out the next action. Then every section gets its share.
// The rest is given out from the top, so the last sections are cut the most.
func divideBudget(sections []section, fullSizes []int, budget int) []int {
	granted := make([]int, len(sections))
	left := budget
	grant := func(i, limit int) {
		size := min(fullSizes[i], limit, granted[i]+left)
		isWhole := size == fullSizes[i]
		isUsefulPart := size >= minSectionBytes && !sections[i].indivisible
		if size > granted[i] && (isWhole || isUsefulPart) {
			left -= size - granted[i]
			granted[i] = size
		}
	}

	for i := range sections {
		if sections[i].priority {
			grant(i, max(budget/4, minSectionBytes))
		}
	}
	for i := range sections {
		grant(i, max(budget*sections[i].share/100, minSectionBytes))
	}
	for i := range sections {
		if !sections[i].indivisible {
			grant(i, budget)
		}
	}
	return granted
}

func (s *section) heading() string {
	if s.title == "" {
		return "\n"
	}
	return "\n## " + s.title + "\n"
}

// fullSize returns the size of the section with nothing cut.
func (s *section) fullSize() int {
	if len(s.entries) == 0 {
		return 0
	}
	return len(s.heading()) + entriesSize(s.entries, math.MaxInt)
}

// entriesSize returns the size of the entries and their newlines, with each entry cut to limit.
func entriesSize(entries []string, limit int) int {
	n := 0
	for _, entry := range entries {
		n += min(len(entry), limit) + 1
	}
	return n
}

// render writes the section in at most room bytes. It shortens the longest
// entries first, and then leaves out those that matter least.
func (s *section) render(room int) string {
	heading := truncateMiddle(s.heading(), max(room/2, minHeadingBytes))
	if s.fullSize() <= room {
		heading = s.heading()
	}
	room -= len(heading)
	if len(s.entries) == 0 || room <= 0 {
		return ""
	}

	// Keep as many entries as would fit if each were cut as short as allowed.
	entries := s.entries
	if len(entries) > 1 && entriesSize(entries, minEntryBytes) > room {
		n := sort.Search(len(entries)-1, func(n int) bool { return entriesSize(s.mostImportant(n+1), minEntryBytes) > room })
		entries = s.mostImportant(max(n, 1))
	}
	// Find the greatest length for an entry at which they all fit.
	limit := sort.Search(room, func(limit int) bool { return entriesSize(entries, limit+1) > room })

	var b strings.Builder
	b.WriteString(heading)
	for _, entry := range entries {
		b.WriteString(truncateMiddle(entry, limit) + "\n")
	}
	return b.String()
}

// mostImportant returns the n entries that matter most, with a line that counts the others.
func (s *section) mostImportant(n int) []string {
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

// truncateMiddle shortens text to limit bytes by cutting out its middle, since people
// put the point of a long message at either end.
func truncateMiddle(text string, limit int) string {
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

// oneLine makes text one line. It keeps runs of spaces, which a command may need.
func oneLine(text string) string {
	return strings.ReplaceAll(strings.TrimSpace(redact.Plain(text)), "\n", " ")
}

func bullet(format string, args ...any) string { return "- " + oneLine(fmt.Sprintf(format, args...)) }

// quote marks every line of text as quoted.
func quote(text string) string {
	return "> " + strings.ReplaceAll(strings.TrimSpace(redact.Plain(text)), "\n", "\n> ")
}
