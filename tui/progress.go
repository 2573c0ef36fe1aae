package tui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
)

// progressLine draws the row that replaces the sidebar in a small terminal. It shows the steps, the
// next step, and how many files have changed and inbox items wait. A banner takes its place.
func (m *model) progressLine(cols int) string {
	right := joinDots(m.driftCount(), m.inboxCount(""))
	if banner := m.bannerText(); banner != "" {
		right = m.inboxCount("")
		if width(banner)+width(right)+ruleCols > cols {
			right = ""
		}
		return ruleWithTexts(banner, right, cols)
	}
	if right == "" {
		right = focused.render(m.leaderKey("tab"))
	}
	return ruleWithTexts(m.stepSummary(cols-width(right)-ruleCols), right, cols)
}

func (m *model) stepSummary(cols int) string {
	b := &m.board
	switch {
	case b.Problem != "":
		return warning.render("! " + redact.Line(b.Problem))
	case b.Run != nil:
		return m.runningCheckSummary(cols)
	case isRunLive(m):
		return m.roundsSummary(cols)
	case !m.isConnected:
		return ""
	case b.next == nil && m.stepsOffer() != nil:
		return offeredStepsSummary(m.stepsOffer(), cols)
	case b.hasTurnToVerify():
		return b.stepGlyphs() + "Unverified work: " + focused.render(m.leaderKey("v")) + " checks it"
	case len(b.steps) == 0:
		return muted.render("No steps yet")
	case b.next != nil:
		return b.nextStepSummary(cols)
	case b.Task.Status == contract.TaskDone:
		return b.stepGlyphs() + "The task is done"
	case isEveryStepSealed(m):
		return b.stepGlyphs() + "Every step is sealed"
	}
	return b.stepGlyphs() + muted.render("No step is next")
}

func (m *model) runningCheckSummary(cols int) string {
	run := m.board.Run
	var lastOutput string
	if len(run.Tail) > 0 {
		lastOutput = muted.render(strings.TrimSpace(redact.Line(run.Tail[len(run.Tail)-1])))
	}
	elapsed := accent.render(m.spinner.String() + " " + m.checkElapsed())
	command := truncate("$ "+redact.Line(run.Command), cols/2)
	return truncate(joinDots(elapsed, command, lastOutput), cols)
}

// stepGlyphs returns one glyph for each step, followed by a space. It returns "" if there are none, or too
// many steps.
func (b *board) stepGlyphs() string {
	const maxGlyphs = 12
	if len(b.steps) == 0 || len(b.steps) > maxGlyphs {
		return ""
	}
	var strip strings.Builder
	for i := range b.steps {
		strip.WriteString(stepStyle(&b.steps[i]).render(b.steps[i].Glyph()))
	}
	return strip.String() + " "
}

// nextStepSummary describes the next step in as much detail as fits.
func (b *board) nextStepSummary(cols int) string {
	step := b.next
	var state, check string
	if step.Status != contract.Pending {
		state = stepStateLabel(step, true)
	}
	if len(step.Checks) > 0 {
		check = muted.render("$ " + redact.Line(step.Checks[0]))
	}
	id := " " + muted.render("("+step.ID.String()+")")
	title := redact.Line(step.Title)

	// Use the first of these versions that fits.
	versions := []string{
		b.stepGlyphs() + joinDots(title+id, state, check),
		joinDots(title+id, state, check),
		b.stepGlyphs() + joinDots(title+id, state),
	}
	for _, text := range versions {
		if width(text) <= cols {
			return text
		}
	}

	if state != "" {
		title = truncate(title, max(cols-width(id)-width(state)-dotCols, minTitleCols))
	}
	return joinDots(title+id, state)
}

func (m *model) driftCount() string {
	drift := m.board.Drift
	if drift == nil {
		return ""
	}
	hasOutOfScopeFile := slices.ContainsFunc(drift.Files, func(f view.File) bool { return !f.InScope })
	switch {
	case len(drift.Notices()) > 0 || hasOutOfScopeFile:
		return warning.render(fmt.Sprintf("! %d changed", len(drift.Files)))
	case len(drift.Files) > 0:
		return fmt.Sprintf("%d changed", len(drift.Files))
	}
	return ""
}

// inboxCount says how many items wait in the inbox. It returns "" if none do.
func (m *model) inboxCount(suffix string) string {
	if !hasInboxItems(m) {
		return ""
	}
	return warning.render(fmt.Sprintf("%d waiting%s", len(m.board.Inbox), suffix))
}
