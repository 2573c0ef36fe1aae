package tui

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
)

func (m *model) stepsSection(cols int) section {
	b := &m.board
	s := section{title: "Steps", count: len(b.steps), focusIndex: b.nextStepIndex()}
	s.item = func(i int, selected bool) []string { return m.stepLines(&b.steps[i], selected, cols) }
	if b.Problem != "" {
		s.head = hangIndent(warning.render("! "), warning.renderAll(wrapAtMost(b.Problem, cols-2, 3)))
	}
	switch {
	case b.Run != nil && b.stepIndex(b.Run.Step) >= 0:
		s.focusIndex = b.stepIndex(b.Run.Step)
	case b.Run != nil:
		s.head = append(s.head, m.runningCheckLines(cols)...)
	case len(b.steps) == 0 && m.isConnected && m.stepsOffer() == nil:
		s.head = append(s.head, m.noStepsLines(cols)...)
	}
	return s
}

// noStepsLines fills the section while there are no steps. It suggests keys for making a plan,
// which is optional.
func (m *model) noStepsLines(cols int) []string {
	isShell := m.session != nil && m.session.Person
	var state string
	switch {
	case m.board.Task != nil:
		state = "No steps yet."
	case isShell:
		state = "No task yet."
	default:
		state = "No task yet. Just type: your first prompt makes one."
	}
	lines := wordWrap(state, cols)

	suggest := func(key, text string) {
		key = m.leaderKey(key) + " "
		lines = append(lines, "")
		lines = append(lines, hangIndent(focused.render(key), wordWrap(text, cols-width(key)))...)
	}
	if offer := m.board.Offers.Find(view.OfferCheck); offer != nil && offer.State != view.OfferDeclined {
		suggest("A", "makes "+view.CodeSpans(offer.Commands)+" the task's check.")
	}
	if m.board.hasTurnToVerify() {
		suggest("v", "verifies the work so far, and seals it as a step.")
	}
	if canOfferImport(m) {
		suggest("m", m.importOfferText())
	}
	if m.board.hasOpenTask() {
		suggest("a", "adds a step, with a check that proves it done.")
	} else {
		suggest("a", "makes a task and its first step, in a short form.")
	}
	if needAgent(m) == "" {
		suggest("w", "lets the agent draft the plan, for you to accept.")
	}
	return lines
}

func stepStyle(s *view.Step) textStyle {
	switch s.Status {
	case contract.Verified:
		return good
	case contract.Failed:
		return bad
	case contract.Blocked, contract.Proposed, contract.Claimed:
		return warning
	case contract.Active:
		return accent
	}
	return muted
}

// stepStateLabel returns a step's state in a word or two, to leave room for its title.
func stepStateLabel(step *view.Step, isNext bool) string {
	tries := fmt.Sprintf("%d tries", step.Attempts)
	if step.Attempts == 1 {
		tries = "1 try"
	}
	isSealed := step.Status == contract.Verified && step.Seal != nil
	switch {
	case isSealed:
		return sealLabel(step)
	case step.Status == contract.Failed:
		return bad.render("failed, " + tries)
	case step.Status == contract.Active && step.Attempts > 0:
		return bad.render("✗ " + tries)
	case step.Status == contract.Pending && isNext:
		return accent.render("next")
	}
	return stepStyle(step).render(redact.Line(string(step.Status)))
}

// sealLabel says what a seal shows, and then the first reason to doubt that it still holds.
func sealLabel(step *view.Step) string {
	proof := redact.Line(string(step.Proof))
	if step.Seal.Basis == contract.ByExpectedFail {
		proof = "" // Its label says more.
	}
	withProof := func(doubt string) string { return strings.TrimPrefix(proof+", "+doubt, ", ") }
	switch {
	case step.Seal.Elsewhere:
		return muted.render("elsewhere")
	case !step.Fresh:
		return muted.render(withProof("stale"))
	case step.Seal.Flaky:
		return warning.render(withProof("flaky"))
	}
	return muted.render(cmp.Or(proof, step.Label()))
}

// stepLines draws a step. The next step and the selected step also show their checks, and a running
// check shows its output.
func (m *model) stepLines(step *view.Step, isSelected bool, cols int) []string {
	const (
		roomyRowsPerStep        = 5 // With this many terminal rows for each step, titles get two lines.
		maxExpandedProblemLines = 4
	)
	isNext := m.board.next != nil && m.board.next.ID == step.ID
	isRunning := m.board.Run != nil && m.board.Run.Step == step.ID
	isExpanded := isNext || isSelected
	maxLines := 1
	if isExpanded {
		maxLines = 3
	} else if roomyRowsPerStep*len(m.board.steps) <= m.size.Rows {
		maxLines = 2
	}

	glyph := stepStyle(step).render(step.Glyph())
	state := stepStateLabel(step, isNext)
	if isRunning {
		glyph = accent.render(m.spinner.String())
		state = accent.render("checking")
	}
	prefix := glyph + " "
	// The id comes last. It is only there because agents and commands name steps by it.
	id := " " + muted.render(fmt.Sprintf("%*s", m.board.idCols, step.ID.String()))
	titleCols := cols - width(prefix) - width(id)
	if step.Status == contract.Pending && maxLines == 1 && width(step.Title)+1+width(state) > titleCols {
		state = "" // The rest of the title is more useful than the word "pending".
	}

	firstLineCols := titleCols
	if state != "" {
		firstLineCols -= width(state) + 1
	}
	title := titleLines(step.Title, firstLineCols, cols-width(prefix), maxLines)
	if isNext {
		title = strong.renderAll(title)
	}
	title[0] = fitWidth(justify(title[0], state, titleCols), titleCols) + id

	const indent = "  "
	detailCols := cols - len(indent)
	var details []string
	switch {
	case isRunning:
		details = m.runningCheckLines(detailCols)
	case isExpanded:
		details = append(checkLines(step, detailCols), m.problemLines(step, detailCols, maxExpandedProblemLines)...)
	default:
		details = m.problemLines(step, detailCols, maxLines)
	}
	return append(hangIndent(prefix, title), hangIndent(indent, details)...)
}

// titleLines wraps a title whose first line is narrower than the others.
func titleLines(title string, firstLineCols, cols, maxLines int) []string {
	title = redact.Line(title)
	head := wrapAtMost(title, firstLineCols, 2)
	if len(head) == 1 || maxLines == 1 {
		return []string{truncate(title, firstLineCols)}
	}
	rest := strings.TrimPrefix(title, head[0])
	return append(head[:1], wrapAtMost(rest, cols, maxLines-1)...)
}

func checkLines(step *view.Step, cols int) []string {
	const maxChecks = 3
	if len(step.Checks) == 0 {
		return muted.renderAll(wrapAtMost("no check: a person confirms it", cols, 2))
	}
	var lines []string
	for _, check := range step.Checks[:min(len(step.Checks), maxChecks)] {
		lines = append(lines, muted.renderAll(hangIndent("$ ", wrapAtMost(check, cols-2, 2)))...)
	}
	if len(step.Checks) > maxChecks {
		lines = append(lines, muted.render(fmt.Sprintf("and %d more", len(step.Checks)-maxChecks)))
	}
	return lines
}

// problemLines says why a step is not sealed: a blocker, an inbox item, a failed attempt or a
// person's doubt. For a sealed step it gives the caveats. It returns nil if there is nothing to say.
func (m *model) problemLines(step *view.Step, cols, maxLines int) []string {
	if blockers := m.board.Task.Blockers(step.ID); len(blockers) > 0 {
		return warning.renderAll(wrapAtMost(blockers[0].Text, cols, maxLines))
	}
	for _, item := range m.board.Inbox {
		if item.Task == m.board.Task.ID && item.Step == step.ID {
			return warning.renderAll(wrapAtMost("waits for you: "+item.Summary, cols, maxLines))
		}
	}
	switch {
	case len(step.Caveats) > 0:
		return warning.renderAll(wrapAtMost("caveat: "+strings.Join(step.Caveats, "; "), cols, maxLines))
	case step.FailedAttempt != nil:
		return failureLines(step, cols, maxLines)
	case step.Reopened != nil:
		return warning.renderAll(wrapAtMost("reopened: "+cmp.Or(step.Reopened.Why, "no reason given"), cols, maxLines))
	}
	return nil
}

// failureLines says why the step's latest attempt did not seal it.
func failureLines(step *view.Step, cols, maxLines int) []string {
	reason := step.FailedAttempt.Reason
	if step.Tests != nil && len(step.Tests.Failing) > 0 {
		// The reason matters only if it is about another check than the step's own.
		heading, _, _ := strings.Cut(reason, "`")
		return bad.renderAll(failingTestLines(heading+step.Tests.String(), step.Tests, cols, maxLines))
	}
	if len(step.Checks) == 1 { // With only one check, the reason need not quote it.
		reason = strings.Replace(reason, "`"+step.Checks[0]+"`", "the check", 1)
	}
	if step.Status == contract.Claimed {
		return warning.renderAll(wrapAtMost(reason, cols, maxLines))
	}
	return bad.renderAll(wrapAtMost(reason, cols, maxLines))
}

// failingTestLines gives each failing test a line, under a heading if there is room for one.
func failingTestLines(heading string, tests *contract.TestCounts, cols, maxLines int) []string {
	var lines []string
	if maxLines > 1 {
		lines = wrapAtMost(heading, cols, maxLines/2)
	}
	for _, name := range tests.Failing[:min(len(tests.Failing), maxLines-len(lines))] {
		// The end of a long name tells more than the file that it starts with.
		name = redact.Line(name)
		if excess := width(name) - (cols - 2); excess > 0 {
			name = ansi.TruncateLeft(name, excess+1, "…")
		}
		lines = append(lines, truncate("✗ "+name, cols))
	}
	return lines
}

// runningCheckLines draws the running check and the end of its output.
func (m *model) runningCheckLines(cols int) []string {
	const maxOutputLines = 4
	run := m.board.Run
	lines := []string{justify("$ "+redact.Line(run.Command), muted.render(m.checkElapsed()), cols)}
	for _, line := range run.Tail[max(len(run.Tail)-maxOutputLines, 0):] {
		lines = append(lines, muted.render(truncate("│ "+redact.Line(line), cols)))
	}
	return lines
}

func (m *model) checkElapsed() string {
	return max(m.now().Sub(m.board.Run.Started), 0).Truncate(time.Second).String()
}
