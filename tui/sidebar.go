package tui

import (
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/tui/console"
)

// section is one titled list of the sidebar.
type section struct {
	title string
	head  []string // lines that cannot be selected
	count int
	at    int // the item to keep in sight
	item  func(i int, selected bool) []string
	// divider is a line above the item at split, if it is not empty.
	divider string
	split   int
}

// entry is something in the sidebar that can be selected. One pointer is set.
type entry struct {
	id   string // stays the same as the lists change around it
	step *view.Step
	file *view.File
	term *term
}

// entries lists the sections' items in the order that they are drawn.
func (b *board) entries() []entry {
	var all []entry
	for i := range b.steps {
		all = append(all, entry{id: "step " + b.steps[i].ID.String(), step: &b.steps[i]})
	}
	for i, f := range b.files {
		all = append(all, entry{id: "file " + string(f.Path), file: &b.files[i]})
	}
	for i, t := range b.terms {
		all = append(all, entry{id: t.label + " " + t.note.String() + " " + t.text, term: &b.terms[i]})
	}
	return all
}

// sidebar is the sidebar while it has the keyboard.
type sidebar struct {
	id string
	at int // where id last was, for when it is gone
}

func (*sidebar) scope() scope { return inSidebar }

func (m *model) toggleSidebar() {
	if _, ok := m.top().(*sidebar); ok {
		m.back()
		return
	}
	m.focusSidebar(m.board.nextIndex())
}

func (m *model) focusSidebar(at int) {
	s := &sidebar{}
	s.choose(m.board.entries(), at)
	m.open(s)
}

func (b *board) nextIndex() int {
	if b.next == nil {
		return 0
	}
	return b.stepIndex(b.next.ID)
}

func (s *sidebar) choose(entries []entry, at int) {
	s.at = clamp(at, len(entries))
	if len(entries) > 0 {
		s.id = entries[s.at].id
	}
}

func (s *sidebar) index(entries []entry) int {
	if s.at < len(entries) && entries[s.at].id == s.id {
		return s.at
	}
	if i := slices.IndexFunc(entries, func(e entry) bool { return e.id == s.id }); i >= 0 {
		return i
	}
	return clamp(s.at, len(entries))
}

func (s *sidebar) move(m *model, rows int) {
	entries := m.board.entries()
	s.choose(entries, s.index(entries)+rows)
}

// selected is the sidebar's selection, or the zero entry.
func (m *model) selected() entry {
	entries := m.board.entries()
	if s, ok := find[*sidebar](m); ok && len(entries) > 0 {
		return entries[s.index(entries)]
	}
	return entry{}
}

func (*sidebar) open(m *model) {
	switch e := m.selected(); {
	case e.step != nil:
		m.loadStep(e.step, m.push)
	case e.file != nil:
		m.openFile(e.file)
	case e.term != nil:
		m.push(e.term.page())
	}
}

func (*sidebar) resolve(m *model) { m.change(&contract.Resolve{Note: m.selected().term.note}, nil) }

func (m *model) drawSidebar(c *canvas, area console.Rect) {
	w := area.W - 2*padding
	if w <= 0 || area.H <= 2*border {
		return
	}
	selected := -1
	e := edge(muted)
	heading := strong
	if s, ok := find[*sidebar](m); ok {
		selected = s.index(m.board.entries())
	}
	if _, ok := m.top().(*sidebar); ok {
		e = edge(accent)
		heading = focused
	}
	sections := m.sections(w)
	draws := make([]func(height int) []row, len(sections))
	wants := make([]int, len(sections))
	first := 0
	for i, s := range sections {
		draws[i] = s.drawer(first, selected)
		wants[i] = len(draws[i](area.H))
		first += s.count
	}
	y := area.Y
	bottom := area.Y + area.H - border
	for i, height := range sectionHeights(area.H-len(sections)-border, wants) {
		if y >= bottom {
			break
		}
		left, right := "├", "┤"
		if i == 0 {
			left, right = "┌", "┐"
		}
		c.put(area.X, y, e.rule(left, heading.of(sections[i].title), right, area.W))
		c.putRows(e, console.Rect{X: area.X, Y: y + 1, W: area.W, H: height}, draws[i](height))
		y += 1 + height
	}
	c.put(area.X, bottom, e.rule("└", m.waiting(" for you"), "┘", area.W))
	if somethingWaits(m) {
		c.targets = append(c.targets, target{console.Rect{X: area.X, Y: bottom, W: area.W, H: 1}, (*model).openInbox})
	}
}

// sectionHeights fills the rows. If all fits, a blank row ends each section.
func sectionHeights(rows int, wants []int) []int {
	heights := share(rows, wants)
	for _, h := range heights {
		rows -= h
	}
	last := len(heights) - 1
	if rows >= last {
		for i := range last {
			heights[i]++
		}
		rows -= last
	}
	heights[last] += max(rows, 0)
	return heights
}

func (m *model) sections(w int) []section {
	if m.board.Task == nil {
		return []section{m.stepsSection(w)}
	}
	return slices.Concat([]section{m.stepsSection(w)}, m.roundsSections(w), []section{m.driftSection(w), m.termsSection(w)})
}

// drawer returns what draws the section at any height. Its items are the
// sidebar's entries from first on.
func (s section) drawer(first, selected int) func(height int) []row {
	if first <= selected && selected < first+s.count {
		s.at = selected - first
	}
	return func(height int) []row {
		head := rowsOf(s.head[:max(min(len(s.head), height-min(s.count, 1)), 0)]...)
		return append(head, window(s.count, s.at, height-len(head), func(i int) []row {
			chosen := first+i == selected
			click := func(m *model) { m.focusSidebar(first + i) }
			if chosen {
				click = on((*sidebar).open)
			}
			rows := itemRows(chosen, click, s.item(i, chosen)...)
			if s.divider != "" && i == s.split {
				return append(rowsOf(s.divider), rows...)
			}
			return rows
		})...)
	}
}
