package tui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
)

// progressLine is the sidebar folded into one row: the steps, the one that is
// next, and what has changed or waits.
func (m *model) progressLine(w int) string {
	right := dotted(m.driftCount(), m.waiting(""), focused.of(m.leader.String()+" tab"))
	right = " " + right + " " + muted.of("─")
	room := w - width(right)
	return clip(edge(muted).rule("─", m.stepSummary(room-4), "", room)+right, w)
}

func (m *model) stepSummary(w int) string {
	const mostGlyphs = 8
	b := &m.board
	var glyphs strings.Builder
	for i := 0; i < len(b.steps) && len(b.steps) <= mostGlyphs; i++ {
		glyphs.WriteString(stepRole(&b.steps[i]).of(b.steps[i].Glyph()))
	}
	var text string
	switch s := b.next; {
	case b.Problem != "":
		text = warning.of("! " + redact.Line(b.Problem))
	case b.Run != nil:
		text = dotted(accent.of(m.spin.String()+" "+m.elapsed()), "$ "+redact.Line(b.Run.Command))
	case !m.greeted:
	case len(b.steps) == 0:
		text = muted.of("No steps yet")
	case s != nil:
		text = nextSummary(s, w-width(glyphs.String())-1)
	case b.Task.Status == contract.TaskDone:
		text = "Done"
	case allSealed(m):
		text = "Every step is sealed"
	}
	return strings.TrimSpace(glyphs.String() + " " + text)
}

// nextSummary names a step, with its state, and its check if that fits too.
func nextSummary(s *view.Step, w int) string {
	const leastTitle = 12
	var word, check string
	if s.Status != contract.Pending {
		word = stepWord(s, true)
	}
	if len(s.Checks) > 0 {
		check = muted.of("$ " + redact.Line(s.Checks[0]))
	}
	lead, title := muted.of(s.ID.String())+" ", redact.Line(s.Title)
	if whole := dotted(lead+title, word, check); width(whole) <= w {
		return whole
	}
	if word != "" {
		title = clip(title, max(w-width(lead)-width(word)-3, leastTitle))
	}
	return dotted(lead+title, word)
}

func (m *model) driftCount() string {
	d := m.board.Drift
	switch {
	case d == nil:
		return ""
	case len(d.Notices()) > 0 || slices.ContainsFunc(d.Files, func(f view.File) bool { return !f.InScope }):
		return warning.of(fmt.Sprintf("! %d changed", len(d.Files)))
	case len(d.Files) > 0:
		return fmt.Sprintf("%d changed", len(d.Files))
	}
	return ""
}

// waiting counts the inbox, or is empty.
func (m *model) waiting(suffix string) string {
	if !somethingWaits(m) {
		return ""
	}
	return warning.of(fmt.Sprintf("%d waiting%s", len(m.board.Inbox), suffix))
}
