package tui

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

// rounds shows the run of unattended rounds, live. It is read from the board
// at every draw, and follows the end until the user scrolls back.
type rounds struct{ back int }

func (*rounds) scope() scope { return inRounds }

func (*rounds) heading() (string, bool) { return "Rounds", true }

func (r *rounds) move(_ *model, rows int) { r.back = max(r.back-rows, 0) }

// run is the latest run, if it is of the task on the board. One that was
// refused before it had a sandbox has nothing to show.
func (b *board) run() *view.Rounds {
	run := b.Rounds
	if run == nil || b.Task == nil || !run.Live() && (run.Task != b.Task.ID || run.Sandbox.Mechanism == "") {
		return nil
	}
	return run
}

func roundsLive(m *model) bool { return m.board.Rounds.Live() }

func roundsWord(m *model) string {
	if m.board.run() == nil {
		return "run"
	}
	return "rounds"
}

func needRun(m *model) string { return unless(roundsLive(m), "No run is under way.") }

func needNoRun(m *model) string {
	return cmp.Or(needOpenTask(m), unless(!roundsLive(m), "A run is under way."))
}

func (m *model) openRounds() {
	if m.board.run() != nil {
		m.open(&rounds{})
		return
	}
	m.closeAll()
	m.pushRunForm()
}

func (m *model) stopRun() {
	m.push(&confirmation{
		title: "Stop", text: "Stop the run? Sealed steps stay sealed. Work under way is kept under a ref, and is not put in your tree.",
		verb: "stop it", then: func() { ask(m, aside, "Stopping the run", call(api.RunStop, api.None{}), func(view.Rounds) {}) },
	})
}

func (r *rounds) draw(m *model, w, h int) sheet {
	run := m.board.Rounds
	if run == nil { // The host was replaced.
		return sheet{rows: rowsOf(muted.of("There is no run."))}
	}
	lines := sandboxLines(run.Sandbox, w)
	for _, round := range run.Rounds {
		title := dotted(strong.of(redact.Line(strings.TrimSpace(round.Step.String()+" "+round.Title))), redact.Line(string(round.Route)))
		facts := dotted(m.took(round), roundSpend(round))
		lines = append(lines, spread(m.roundGlyph(round)+" "+muted.of(round.Ticket.String())+" "+title, muted.of(facts), w))
		said := round.Doing
		if round.Ending != "" {
			said = strings.TrimPrefix(string(round.Ending)+": "+round.Reason, string(contract.RoundAnswered)+": ")
		}
		lines = append(lines, hang("  ", brief(said, w-2, 3))...)
	}
	if !run.Live() {
		lines = slices.Concat(lines, []string{""}, runRole(run).each(wrap(sentence(run.Summary)+" "+m.afterRun(), w)))
	}
	r.back = clamp(r.back, len(lines)-h+1)
	end := len(lines) - r.back
	return sheet{rows: rowsOf(lines[max(end-h, 0):end]...), footer: m.runStatus(run)}
}

// afterRun names the key that takes the task on from where a run left it, or is empty.
func (m *model) afterRun() string {
	switch {
	case somethingWaits(m):
		return m.leader.String() + " i opens the inbox."
	case allSealed(m):
		return m.leader.String() + " f finishes the task."
	}
	return ""
}

func sandboxLines(box view.Confinement, w int) []string {
	const column = len("Not enforced: ")
	lines := slices.Concat(
		fact("Sandbox:", column, muted, box.Mechanism, w),
		fact("Enforced:", column, muted, strings.Join(box.Enforced, "; "), w),
		fact("Not enforced:", column, muted, strings.Join(box.NotEnforced, "; "), w),
	)
	if len(lines) == 0 {
		return []string{muted.of("Preparing…")}
	}
	return append(lines, "")
}

func (m *model) took(round view.Round) string {
	return view.Elapsed(round.Started, round.Ended, m.now()).String()
}

// roundSpend is empty until a turn has ended, since nothing is known before.
func roundSpend(round view.Round) string {
	if round.Spend.Known+round.Spend.Unknown == 0 {
		return ""
	}
	return round.Spend.String()
}

func (m *model) roundGlyph(round view.Round) string {
	switch round.Ending {
	case "":
		return accent.of(m.spin.String())
	case contract.RoundSealed:
		return good.of("✓")
	case contract.RoundRejected:
		return bad.of("✗")
	case contract.RoundAnswered:
		return muted.of("·")
	}
	return warning.of("!")
}

func runRole(run *view.Rounds) role {
	switch run.State {
	case view.RunDone:
		return good
	case view.RunHeld, view.RunStopped:
		return warning
	}
	return accent
}

func (m *model) runStatus(run *view.Rounds) string {
	spend := run.SpendText()
	if run.Spend.Known+run.Spend.Unknown == 0 {
		spend = ""
	}
	return dotted(runRole(run).of(string(run.State)), view.Elapsed(run.Started, run.Ended, m.now()).String(), spend)
}

// roundLine is a round in one row: who is at work on what, or how it ended.
func (m *model) roundLine(round view.Round, w int) string {
	what := cmp.Or(string(round.Ending), string(round.Role), "checks")
	if round.Ending == contract.RoundAnswered {
		what = round.Title
	}
	left := strings.Join(strings.Fields(round.Step.String()+" "+what), " ")
	return spread(m.roundGlyph(round)+" "+left+" "+muted.of(redact.Line(string(round.Route))), muted.of(m.took(round)), w)
}

// roundsSections is the sidebar's part for a run, if there is one: the rounds
// under way, after the latest few that have ended.
func (m *model) roundsSections(w int) []section {
	const latest = 3
	run := m.board.run()
	if run == nil {
		return nil
	}
	s := section{title: "Rounds", head: []string{clip(m.runStatus(run), w)}}
	for i, round := range run.Rounds {
		if round.Ending == "" || i >= len(run.Rounds)-latest {
			s.head = append(s.head, m.roundLine(round, w))
		}
	}
	return []section{s}
}

// roundsSummary is a live run in the progress line.
func (m *model) roundsSummary(w int) string {
	run := m.board.Rounds
	status := m.runStatus(run)
	for _, round := range slices.Backward(run.Rounds) {
		if round.Ending == "" {
			doing := strings.TrimSpace(round.Step.String() + " " + redact.Line(round.Doing))
			return clip(m.board.glyphs()+dotted(m.roundGlyph(round)+" "+clip(doing, w/2), status), w)
		}
	}
	return clip(m.board.glyphs()+status, w)
}
