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

// roundsView is the dialog that shows an unattended run as it happens. It reads the board at every
// draw, and stays at the end until the user scrolls back.
type roundsView struct {
	scrolledBack int // the number of lines from the end
}

func (*roundsView) scope() keyScope { return inRounds }

func (*roundsView) heading() (string, bool) { return "Rounds", true }

func (r *roundsView) move(_ *model, rows int) { r.scrolledBack = max(r.scrolledBack-rows, 0) }

// visibleRun returns the run to show, or nil. That is a live run, or the latest finished run if it
// worked on the board's task.
func (b *board) visibleRun() *view.Rounds {
	run := b.Rounds
	if run == nil || b.Task == nil {
		return nil
	}
	// A run that was refused before it had a sandbox has nothing to show.
	hasBegun := run.Sandbox.Mechanism != ""
	ranOnThisTask := hasBegun && run.Task == b.Task.ID
	if run.IsRunning() || ranOnThisTask {
		return run
	}
	return nil
}

func isRunLive(m *model) bool { return m.board.Rounds.IsRunning() }

func roundsHint(m *model) string {
	if m.board.visibleRun() == nil {
		return "run"
	}
	return "rounds"
}

func needRun(m *model) string { return unless(isRunLive(m), "No run is under way.") }

func needNoRun(m *model) string {
	return cmp.Or(needOpenTask(m), unless(!isRunLive(m), "A run is under way."))
}

// openRounds shows the run, or its report once it has ended. If there is none to show, it opens the form that starts one.
func (m *model) openRounds() {
	run := m.board.visibleRun()
	switch {
	case run == nil:
		m.closeLayers()
		m.pushRunForm()
	case run.IsRunning(), run.Refused:
		m.openLayer(&roundsView{})
	default:
		m.openReport()
	}
}

func (m *model) stopRun() {
	m.pushLayer(&confirmation{
		title:    "Stop",
		text:     "Stop the run? Sealed steps stay sealed. Work under way is kept under a ref, and is not put in your tree.",
		yesLabel: "stop it",
		onYes: func() {
			sendRequest(m, jobBackground, "Stopping the run", call(api.RunStop, api.None{}), func(view.Rounds) {})
		},
	})
}

func (r *roundsView) draw(m *model, cols, height int) dialogBody {
	run := m.board.Rounds
	if run == nil { // The host was replaced while the view was open.
		return dialogBody{rows: rowsOf(muted.render("There is no run."))}
	}
	lines := sandboxLines(run.Sandbox, cols)
	for _, round := range run.Rounds {
		lines = append(lines, m.roundDetailLines(round, cols)...)
	}
	if !run.IsRunning() {
		summary := wordWrap(asSentence(run.Summary)+" "+m.afterRunHint(), cols)
		lines = slices.Concat(lines, []string{""}, runStyle(run).renderAll(summary))
	}

	r.scrolledBack = clampIndex(r.scrolledBack, len(lines)-height+1)
	end := len(lines) - r.scrolledBack
	return dialogBody{rows: rowsOf(lines[max(end-height, 0):end]...), footer: m.runStatus(run)}
}

// roundDetailLines draws a round's heading, and below it what the round is doing or how it ended.
func (m *model) roundDetailLines(round view.Round, cols int) []string {
	const maxStatusLines = 3
	step := strong.render(redact.Line(strings.TrimSpace(round.Step.String() + " " + round.Title)))
	title := joinDots(step, redact.Line(string(round.Route)))
	cost := muted.render(joinDots(m.roundDuration(round), roundSpend(round)))
	heading := justify(m.roundGlyph(round)+" "+muted.render(round.Ticket.String())+" "+title, cost, cols)

	var status string
	switch round.Outcome {
	case "":
		status = round.Doing
	case contract.RoundAnswered:
		status = round.Reason
	default:
		status = string(round.Outcome) + ": " + round.Reason
	}
	return append([]string{heading}, hangIndent("  ", wrapAtMost(status, cols-2, maxStatusLines))...)
}

// afterRunHint returns a sentence that names the key to press after a run, or "" if there is none.
func (m *model) afterRunHint() string {
	switch {
	case hasInboxItems(m):
		return m.leaderKey("i") + " opens the inbox."
	case isEveryStepSealed(m):
		return m.leaderKey("f") + " finishes the task."
	}
	return ""
}

func sandboxLines(box view.SandboxReport, cols int) []string {
	const labelCols = len("Not enforced: ")
	lines := slices.Concat(
		labeledLines("Sandbox:", labelCols, muted, box.Mechanism, cols),
		labeledLines("Enforced:", labelCols, muted, strings.Join(box.Enforced, "; "), cols),
		labeledLines("Not enforced:", labelCols, muted, strings.Join(box.NotEnforced, "; "), cols),
	)
	if len(lines) == 0 {
		return []string{muted.render("Preparing…")}
	}
	return append(lines, "")
}

func (m *model) roundDuration(round view.Round) string {
	return view.Elapsed(round.Started, round.Ended, m.now()).String()
}

// roundSpend returns a round's cost. It returns "" until a turn has ended, because no cost is known
// before that.
func roundSpend(round view.Round) string {
	if round.Spend.Known+round.Spend.Unknown == 0 {
		return ""
	}
	return round.Spend.String()
}

func (m *model) roundGlyph(round view.Round) string {
	switch round.Outcome {
	case "":
		return accent.render(m.spinner.String())
	case contract.RoundSealed:
		return good.render("✓")
	case contract.RoundRejected:
		return bad.render("✗")
	case contract.RoundAnswered:
		return muted.render("·")
	}
	return warning.render("!")
}

func runStyle(run *view.Rounds) textStyle {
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
	return joinDots(runStyle(run).render(string(run.State)), view.Elapsed(run.Started, run.Ended, m.now()).String(), spend)
}

// roundLine draws a round in one row: who is working on which step, or how the round ended.
func (m *model) roundLine(round view.Round, cols int) string {
	what := cmp.Or(string(round.Outcome), string(round.Role), "checks")
	if round.Outcome == contract.RoundAnswered {
		what = round.Title
	}
	left := strings.Join(strings.Fields(round.Step.String()+" "+what), " ")
	route := muted.render(redact.Line(string(round.Route)))
	return justify(m.roundGlyph(round)+" "+left+" "+route, muted.render(m.roundDuration(round)), cols)
}

// roundsSections returns the sidebar's section for the run, if there is one. It lists the latest
// few rounds, and any earlier ones that are still running.
func (m *model) roundsSections(cols int) []section {
	const recentRounds = 3
	run := m.board.visibleRun()
	if run == nil {
		return nil
	}
	s := section{title: "Rounds", head: []string{truncate(m.runStatus(run), cols)}}
	for i, round := range run.Rounds {
		if round.Outcome == "" || i >= len(run.Rounds)-recentRounds {
			s.head = append(s.head, m.roundLine(round, cols))
		}
	}
	return []section{s}
}

// roundsSummary describes a live run for the progress line.
func (m *model) roundsSummary(cols int) string {
	run := m.board.Rounds
	status := m.runStatus(run)
	for _, round := range slices.Backward(run.Rounds) {
		if round.Outcome == "" {
			doing := strings.TrimSpace(round.Step.String() + " " + redact.Line(round.Doing))
			return truncate(m.board.stepGlyphs()+joinDots(m.roundGlyph(round)+" "+truncate(doing, cols/2), status), cols)
		}
	}
	return truncate(m.board.stepGlyphs()+status, cols)
}
