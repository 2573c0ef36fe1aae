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
	right := dotted(m.driftCount(), m.waiting(""))
	if banner := m.bannerText(); banner != "" {
		right = m.waiting("")
		if width(banner)+width(right)+ruleCols > w {
			right = ""
		}
		return ruleWith(banner, right, w)
	}
	if right == "" {
		right = focused.of(m.leader.String() + " tab")
	}
	return ruleWith(m.stepSummary(w-width(right)-ruleCols), right, w)
}

func (m *model) stepSummary(w int) string {
	b := &m.board
	switch {
	case b.Problem != "":
		return warning.of("! " + redact.Line(b.Problem))
	case b.Run != nil:
		var latest string
		if tail := b.Run.Tail; len(tail) > 0 {
			latest = muted.of(strings.TrimSpace(redact.Line(tail[len(tail)-1])))
		}
		return clip(dotted(accent.of(m.spin.String()+" "+m.elapsed()), clip("$ "+redact.Line(b.Run.Command), w/2), latest), w)
	case roundsLive(m):
		return m.roundsSummary(w)
	case !m.greeted:
		return ""
	case len(b.steps) == 0:
		return muted.of("No steps yet")
	case b.next != nil:
		return b.nextSummary(w)
	case allSealed(m):
		return b.glyphs() + "Every step is sealed"
	}
	return b.glyphs() + muted.of("No step is next")
}

// glyphs is a glyph for each step and a space, unless there are too many steps.
func (b *board) glyphs() string {
	const most = 12
	if len(b.steps) > most {
		return ""
	}
	var strip strings.Builder
	for i := range b.steps {
		strip.WriteString(stepRole(&b.steps[i]).of(b.steps[i].Glyph()))
	}
	return strip.String() + " "
}

// nextSummary says as much of the next step as fits.
func (b *board) nextSummary(w int) string {
	const leastTitle = 12
	s := b.next
	var word, check string
	if s.Status != contract.Pending {
		word = stepWord(s, true)
	}
	if len(s.Checks) > 0 {
		check = muted.of("$ " + redact.Line(s.Checks[0]))
	}
	lead := muted.of(s.ID.String()) + " "
	title := redact.Line(s.Title)
	for _, text := range []string{
		b.glyphs() + dotted(lead+title, word, check), dotted(lead+title, word, check), b.glyphs() + dotted(lead+title, word),
	} {
		if width(text) <= w {
			return text
		}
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
