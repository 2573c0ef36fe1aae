package tui

import (
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/tui/console"
)

// section is one titled list of the sidebar.
type section struct {
	title      string
	head       []string // lines above the items, which cannot be selected
	count      int      // the number of items
	focusIndex int      // the item to keep visible
	item       func(i int, selected bool) []string

	divider      string // an optional line between the items
	dividerIndex int    // the item that the divider is drawn above
}

// sidebarEntry is an item of the sidebar that can be selected. Exactly one of its pointers is set.
type sidebarEntry struct {
	id   string // identifies the entry even when its position changes
	step *view.Step
	file *view.File
	row  *contractRow
}

// sidebarEntries lists the items of all sections, in the order that they are drawn.
func (b *board) sidebarEntries() []sidebarEntry {
	var all []sidebarEntry
	for i := range b.steps {
		all = append(all, sidebarEntry{id: "step " + b.steps[i].ID.String(), step: &b.steps[i]})
	}
	for i, f := range b.files {
		all = append(all, sidebarEntry{id: "file " + string(f.Path), file: &b.files[i]})
	}
	for i, t := range b.contractRows {
		all = append(all, sidebarEntry{id: t.label + " " + t.note.String() + " " + t.text, row: &b.contractRows[i]})
	}
	return all
}

// sidebar is the layer that gives the keyboard to the sidebar. It holds the selection.
type sidebar struct {
	selectedID string
	lastIndex  int // where the selected entry last was; it is used if the entry disappears
}

func (*sidebar) scope() keyScope { return inSidebar }

func (m *model) toggleSidebar() {
	if _, ok := m.topLayer().(*sidebar); ok {
		m.popLayer()
		return
	}
	m.focusSidebar(m.board.nextStepIndex())
}

func (m *model) focusSidebar(at int) {
	s := &sidebar{}
	s.selectAt(m.board.sidebarEntries(), at)
	m.openLayer(s)
}

func (b *board) nextStepIndex() int {
	if b.next == nil {
		return 0
	}
	return b.stepIndex(b.next.ID)
}

func (s *sidebar) selectAt(entries []sidebarEntry, at int) {
	s.lastIndex = clampIndex(at, len(entries))
	if len(entries) > 0 {
		s.selectedID = entries[s.lastIndex].id
	}
}

func (s *sidebar) selectedIndex(entries []sidebarEntry) int {
	if s.lastIndex < len(entries) && entries[s.lastIndex].id == s.selectedID {
		return s.lastIndex
	}
	if i := slices.IndexFunc(entries, func(e sidebarEntry) bool { return e.id == s.selectedID }); i >= 0 {
		return i
	}
	return clampIndex(s.lastIndex, len(entries))
}

func (s *sidebar) move(m *model, rows int) {
	entries := m.board.sidebarEntries()
	s.selectAt(entries, s.selectedIndex(entries)+rows)
}

// selectedEntry returns the sidebar's selection, or the zero entry if nothing is selected.
func (m *model) selectedEntry() sidebarEntry {
	entries := m.board.sidebarEntries()
	if s, ok := findLayer[*sidebar](m); ok && len(entries) > 0 {
		return entries[s.selectedIndex(entries)]
	}
	return sidebarEntry{}
}

func (*sidebar) openSelected(m *model) {
	entry := m.selectedEntry()
	switch {
	case entry.step != nil:
		m.loadStepPage(entry.step, m.pushLayer)
	case entry.file != nil:
		m.openFileDiff(entry.file)
	case entry.row != nil:
		m.pushLayer(entry.row.page())
	}
}

func (*sidebar) resolveNote(m *model) {
	m.changeContract(&contract.ResolveNote{Note: m.selectedEntry().row.note}, nil)
}

func (m *model) drawSidebar(c *canvas, area console.Rect) {
	cols := area.W - 2*padding
	if cols <= 0 || area.H <= 2*border {
		return
	}
	selected := -1
	if s, ok := findLayer[*sidebar](m); ok {
		selected = s.selectedIndex(m.board.sidebarEntries())
	}
	frame := frameStyle(muted)
	titleStyle := strong
	if _, hasFocus := m.topLayer().(*sidebar); hasFocus {
		frame = frameStyle(accent)
		titleStyle = focused
	}

	// Measure how many rows each section would use if it had the whole sidebar.
	sections := m.sidebarSections(cols)
	firstEntries := make([]int, len(sections))
	wants := make([]int, len(sections))
	entries := 0
	for i, s := range sections {
		firstEntries[i] = entries
		wants[i] = len(s.draw(entries, selected, area.H))
		entries += s.count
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
		c.put(area.X, y, frame.horizontal(left, titleStyle.render(sections[i].title), right, area.W))
		rows := sections[i].draw(firstEntries[i], selected, height)
		c.putRows(frame, console.Rect{X: area.X, Y: y + 1, W: area.W, H: height}, rows)
		y += 1 + height
	}

	c.put(area.X, bottom, frame.horizontal("└", m.inboxCount(" for you"), "┘", area.W))
	if hasInboxItems(m) {
		c.onClick(console.Rect{X: area.X, Y: bottom, W: area.W, H: 1}, (*model).openInbox)
	}
}

// sectionHeights divides rows among the sections. If there are rows to spare, each section ends
// with a blank row, and the last section takes the rest.
func sectionHeights(rows int, wants []int) []int {
	heights := distributeRows(rows, wants)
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

func (m *model) sidebarSections(cols int) []section {
	sections := []section{m.stepsSection(cols)}
	if m.board.Task == nil {
		return sections
	}
	sections = m.withOfferedSteps(sections[0], cols)
	sections = append(sections, m.roundsSections(cols)...)
	return append(sections, m.driftSection(cols), m.contractSection(cols))
}

// draw draws the section in at most height rows. The other two arguments are indexes into
// [board.sidebarEntries]: the section's first item, and the selected entry or -1.
func (s section) draw(firstEntry, selected, height int) []row {
	if firstEntry <= selected && selected < firstEntry+s.count {
		s.focusIndex = selected - firstEntry
	}
	maxHeadRows := max(height-min(s.count, 1), 0) // If there are items, they get at least one row.
	head := rowsOf(s.head[:min(len(s.head), maxHeadRows)]...)

	items := scrollWindow(s.count, s.focusIndex, height-len(head), func(i int) []row {
		isSelected := firstEntry+i == selected
		onClick := func(m *model) { m.focusSidebar(firstEntry + i) }
		if isSelected {
			onClick = onLayer((*sidebar).openSelected)
		}
		rows := itemRows(isSelected, onClick, s.item(i, isSelected)...)
		if s.divider != "" && i == s.dividerIndex {
			return append(rowsOf(s.divider), rows...)
		}
		return rows
	})
	return append(head, items...)
}
