package tui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func (m *model) takeCheckpoint() {
	req := call(api.CheckpointTake, api.CheckpointParams{})
	tryRequest(m, jobMustFinish, "checkpointing", req, showErrorOr(m, needTask, m.onCheckpoint))
}

func (m *model) onCheckpoint(c contract.Checkpoint) {
	text := fmt.Sprintf("Checkpoint %s taken.", c.ID)
	if len(c.Skipped) == 0 {
		m.showToast(good, text)
		return
	}
	text += fmt.Sprintf(" It leaves out %s (%s)", c.Skipped[0].Path, c.Skipped[0].Reason)
	if len(c.Skipped) > 1 {
		text += fmt.Sprintf(" and %d more", len(c.Skipped)-1)
	}
	m.showToast(warning, text+".")
}

func (m *model) compact() {
	sendRequest(m, jobMustFinish, "compacting", call(api.SessionCompact, api.None{}), func(s api.Session) {
		m.showToast(good, "Asked "+sessionName(&s)+" to compact its context.")
	})
}

func (m *model) verifyCurrentStep() {
	req := call(api.StepVerify, api.VerifyParams{})
	tryRequest(m, jobBackground, "verifying", req, showErrorOr(m, needStep, m.onVerdict))
}

func (m *model) verifyStep(s *view.Step) {
	m.requestVerdict(api.StepVerify, api.VerifyParams{Step: s.ID})
}

// finishTask asks before it ends the task, and says what the ending will show.
func (m *model) finishTask() {
	task := m.board.Task
	question := &confirmation{
		title:    "Finish the task",
		text:     fmt.Sprintf("Run every check again, and end “%s” if all pass?", task.Title),
		yesLabel: "finish it",
		onYes:    func() { m.requestVerdict(api.TaskDone, api.VerifyParams{Rerun: true}) },
	}
	if !task.HasAnythingToVerify() {
		question.text = fmt.Sprintf("“%s” has no step or check, so nothing has been verified. End it anyway?", task.Title)
		question.yesLabel = "end it unverified"
	}
	m.pushLayer(question)
}

func (m *model) confirmStep(s *view.Step) {
	m.requestVerdict(api.StepVerify, api.VerifyParams{Step: s.ID, How: api.Confirm})
}

// requestVerdict runs a verification in the background, and shows its verdict.
func (m *model) requestVerdict(method api.Method[api.VerifyParams, view.Verdict], params api.VerifyParams) {
	sendRequest(m, jobBackground, "verifying", call(method, params), m.onVerdict)
}

// onVerdict shows how a verification ended, and which key to press next.
func (m *model) onVerdict(verdict view.Verdict) {
	m.verdict = &verdict

	style := warning
	nextKey := asSentence(verdict.Hint)
	switch {
	case verdict.Task != nil && verdict.Task.EndedUnverified():
		nextKey = m.lessonsHint(verdict.Task)
	case verdict.Outcome == view.Sealed && verdict.Step != nil && verdict.Step.IsTurn() && !m.board.Offers.AutoVerify:
		style = good
		nextKey = m.leaderKey("V") + " does this after every turn."
	case verdict.Outcome == view.Sealed:
		style = good
		nextKey = m.lessonsHint(verdict.Task)
	case verdict.Outcome == view.Waiting:
		nextKey = m.leaderKey("i") + " opens the inbox."
	case verdict.Output != "":
		nextKey = m.leaderKey("o") + " shows the output."
	}
	if verdict.Outcome == view.Failed {
		style = bad
	}

	parts := []string{asSentence(verdict.Summary)}
	for _, remark := range verdict.Remarks {
		parts = append(parts, asSentence(remark))
	}
	m.showToast(style, strings.Join(append(parts, nextKey), " "))
}

// changeContract asks the host for one change to the contract. If the change succeeds, it calls
// onSuccess, which may be nil.
func (m *model) changeContract(op contract.Request, onSuccess func()) {
	sendRequest(m, jobBlocking, "Saving", call(api.Change, contract.Change{Op: op}), func(c view.Changed) {
		m.board.setTask(c.Task)
		m.showChanged(c)
		if onSuccess != nil {
			onSuccess()
		}
	})
}

// showChanged says what a change did, with any warnings about it.
func (m *model) showChanged(c view.Changed) {
	if len(c.Warnings) > 0 {
		m.showToast(warning, asSentence(c.Summary+", but "+strings.Join(c.Warnings, "; ")))
		return
	}
	m.showToast(good, asSentence(c.Summary))
}

func (m *model) startStep(s *view.Step)    { m.changeContract(&contract.Start{Step: s.ID}, nil) }
func (m *model) moveStepUp(s *view.Step)   { m.moveStep(s, -1) }
func (m *model) moveStepDown(s *view.Step) { m.moveStep(s, 1) }

// moveStep moves a step to the position of its neighbour in the sidebar. The contract's positions
// start at 1 and also count the dropped steps, which the sidebar leaves out.
func (m *model) moveStep(s *view.Step, by int) {
	b := &m.board
	neighbour := b.steps[clampIndex(b.stepIndex(s.ID)+by, len(b.steps))].ID
	if neighbour != s.ID {
		position := slices.IndexFunc(b.Task.Steps, func(s view.Step) bool { return s.ID == neighbour }) + 1
		m.changeContract(&contract.Move{Step: s.ID, To: position}, nil)
	}
}

func (m *model) dropStep(s *view.Step) {
	m.pushLayer(&confirmation{
		title:    "Drop the step",
		text:     fmt.Sprintf("Take “%s” out of the task? A dropped step cannot be brought back, only added again.", s.Title),
		yesLabel: "drop it",
		onYes:    func() { m.changeContract(&contract.Drop{Step: s.ID}, nil) },
	})
}
