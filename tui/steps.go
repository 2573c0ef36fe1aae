package tui

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
)

func (m *model) stepsSection(w int) section {
	b := &m.board
	s := section{title: "Steps", count: len(b.steps), at: b.nextIndex()}
	s.item = func(i int, selected bool) []string { return m.stepLines(&b.steps[i], selected, w) }
	if b.Problem != "" {
		s.head = hang(warning.of("! "), warning.each(brief(b.Problem, w-2, 3)))
	}
	switch {
	case b.Run != nil && b.stepIndex(b.Run.Step) >= 0:
		s.at = b.stepIndex(b.Run.Step)
	case b.Run != nil:
		s.head = append(s.head, m.runLines(w)...)
	case len(b.steps) == 0 && m.greeted:
		s.head = append(s.head, m.invitation(w)...)
	}
	return s
}

// invitation offers the next move, and demands none.
func (m *model) invitation(w int) []string {
	agent := m.session == nil || !m.session.Person
	state := "No steps yet."
	switch {
	case m.board.Task != nil:
	case agent:
		state = "No task yet. Just type: your first prompt makes one."
	default:
		state = "No task yet."
	}
	lines := wrap(state, w)
	offer := func(key, text string) {
		key = m.leader.String() + " " + key + " "
		lines = slices.Concat(lines, []string{""}, hang(focused.of(key), wrap(text, w-width(key))))
	}
	if planIsOnOffer(m) {
		offer("m", m.planOffer())
	}
	if m.board.open() {
		offer("a", "adds a step, with a check that proves it done.")
	} else {
		offer("a", "makes a task and its first step, in a short form.")
	}
	if needAgent(m) == "" {
		offer("w", "lets the agent draft the plan, for you to accept.")
	}
	return lines
}

func stepRole(s *view.Step) role {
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

// stepWord is the step's state, short enough to leave room for its title.
func stepWord(s *view.Step, next bool) string {
	tries := fmt.Sprintf("%d tries", s.Attempts)
	if s.Attempts == 1 {
		tries = "1 try"
	}
	switch sealed := s.Status == contract.Verified && s.Seal != nil; {
	case sealed && s.Seal.Elsewhere:
		return muted.of("elsewhere")
	case sealed && !s.Fresh:
		return muted.of("stale")
	case sealed && s.Seal.Flaky:
		return warning.of("flaky")
	case sealed:
		return muted.of(s.Label())
	case s.Status == contract.Failed:
		return bad.of("failed, " + tries)
	case s.Status == contract.Active && s.Attempts > 0:
		return bad.of("✗ " + tries)
	case s.Status == contract.Pending && next:
		return accent.of("next")
	}
	return stepRole(s).of(redact.Line(string(s.Status)))
}

// stepLines draws a step: in a line, or in detail if it is the one to look at.
func (m *model) stepLines(s *view.Step, selected bool, w int) []string {
	next := m.board.next != nil && m.board.next.ID == s.ID
	running := m.board.Run != nil && m.board.Run.Step == s.ID
	glyph := stepRole(s).of(s.Glyph())
	word := stepWord(s, next)
	if running {
		glyph = accent.of(m.spin.String())
		word = accent.of("checking")
	}
	lead := glyph + " " + muted.of(fit(s.ID.String(), m.board.idCols)) + " "
	room := w - width(lead)
	most := 1
	if next || selected {
		most = 3
	} else if 5*len(m.board.steps) <= m.size.Rows {
		most = 2
	}
	if s.Status == contract.Pending && most == 1 && width(s.Title)+1+width(word) > room {
		word = "" // The title says more.
	}
	title := titleLines(s.Title, room-width(word)-min(width(word), 1), room, most)
	if next {
		title = strong.each(title)
	}
	title[0] = spread(title[0], word, room)

	var detail []string
	w -= 2
	switch {
	case running:
		detail = m.runLines(w)
	case next, selected:
		detail = append(checkLines(s, w), m.troubleLines(s, w, 4)...)
	default:
		detail = m.troubleLines(s, w, most)
	}
	return append(hang(lead, title), hang("  ", detail)...)
}

// titleLines wraps a title whose first line is shorter than the others.
func titleLines(title string, first, w, most int) []string {
	title = redact.Line(title)
	head := brief(title, first, 2)
	if len(head) == 1 || most == 1 {
		return []string{clip(title, first)}
	}
	return append(head[:1], brief(strings.TrimPrefix(title, head[0]), w, most-1)...)
}

func checkLines(s *view.Step, w int) []string {
	const most = 3
	if len(s.Checks) == 0 {
		return muted.each(brief("no check: a person confirms it", w, 2))
	}
	var lines []string
	for _, check := range s.Checks[:min(len(s.Checks), most)] {
		lines = append(lines, muted.each(hang("$ ", brief(check, w-2, 2)))...)
	}
	if len(s.Checks) > most {
		lines = append(lines, muted.of(fmt.Sprintf("and %d more", len(s.Checks)-most)))
	}
	return lines
}

// troubleLines say why a step is not sealed, if something stands in its way.
func (m *model) troubleLines(s *view.Step, w, most int) []string {
	held := slices.IndexFunc(m.board.Inbox, func(it view.Item) bool { return it.Task == m.board.Task.ID && it.Step == s.ID })
	switch blockers := m.board.Task.Blockers(s.ID); {
	case len(blockers) > 0:
		return warning.each(brief(blockers[0].Text, w, most))
	case held >= 0:
		return warning.each(brief("waits for you: "+m.board.Inbox[held].Summary, w, most))
	case s.FailedAttempt == nil:
		return nil
	}
	reason := s.FailedAttempt.Reason
	if len(s.Checks) == 1 { // There is no need to name it.
		reason = strings.Replace(reason, "`"+s.Checks[0]+"`", "the check", 1)
	}
	if s.Status == contract.Claimed {
		return warning.each(brief(reason, w, most))
	}
	return bad.each(brief(reason, w, most))
}

// runLines are the running check and the end of its output.
func (m *model) runLines(w int) []string {
	const tail = 4
	run := m.board.Run
	lines := []string{spread("$ "+redact.Line(run.Command), muted.of(m.elapsed()), w)}
	for _, line := range run.Tail[max(len(run.Tail)-tail, 0):] {
		lines = append(lines, muted.of(clip("│ "+redact.Line(line), w)))
	}
	return lines
}

func (m *model) elapsed() string {
	return max(m.now().Sub(m.board.Run.Started), 0).Truncate(time.Second).String()
}
