package tui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func (m *model) checkpoint() {
	attempt(m, finishing, "checkpointing", call(api.CheckpointTake, api.CheckpointParams{}), orExplain(m, needTask, m.onCheckpoint))
}

func (m *model) onCheckpoint(c contract.Checkpoint) {
	text := fmt.Sprintf("Checkpoint %s taken.", c.ID)
	if len(c.Skipped) == 0 {
		m.tell(good, text)
		return
	}
	text += fmt.Sprintf(" It leaves out %s (%s)", c.Skipped[0].Path, c.Skipped[0].Reason)
	if len(c.Skipped) > 1 {
		text += fmt.Sprintf(" and %d more", len(c.Skipped)-1)
	}
	m.tell(warning, text+".")
}

func (m *model) compact() {
	ask(m, finishing, "compacting", call(api.SessionCompact, api.None{}), func(s api.Session) {
		m.tell(good, "Asked "+sessionName(&s)+" to compact its context.")
	})
}

func (m *model) verify() {
	attempt(m, aside, "verifying", call(api.StepVerify, api.VerifyParams{}), orExplain(m, needStep, m.onVerdict))
}

func (m *model) verifyStep(s *view.Step) { m.judge(api.StepVerify, api.VerifyParams{Step: s.ID}) }
func (m *model) finish()                 { m.judge(api.TaskDone, api.VerifyParams{}) }

func (m *model) confirmStep(s *view.Step) {
	m.judge(api.StepVerify, api.VerifyParams{Step: s.ID, How: api.Confirm})
}

// judge asks for a verdict, and tells it.
func (m *model) judge(method api.Method[api.VerifyParams, view.Verdict], params api.VerifyParams) {
	ask(m, aside, "verifying", call(method, params), m.onVerdict)
}

// onVerdict tells how a verification ended, and which key takes it further.
func (m *model) onVerdict(v view.Verdict) {
	m.verdict = &v
	r := warning
	then := sentence(v.Hint)
	switch {
	case v.Outcome == view.Sealed:
		r, then = good, m.lessonsOnOffer(v.Task)
	case v.Outcome == view.Waiting:
		then = m.leader.String() + " i opens the inbox."
	case v.Output != "":
		then = m.leader.String() + " o shows the output."
	}
	if v.Outcome == view.Red {
		r = bad
	}
	parts := []string{sentence(v.Summary)}
	for _, remark := range v.Remarks {
		parts = append(parts, sentence(remark))
	}
	m.tell(r, strings.Join(append(parts, then), " "))
}

// change asks for one change to the contract. Once it is made, then runs.
func (m *model) change(op contract.Request, then func()) {
	ask(m, holding, "Saving", call(api.Change, contract.Change{Op: op}), func(c view.Changed) {
		m.board.showTask(c.Task)
		m.tell(good, sentence(c.Summary))
		if then != nil {
			then()
		}
	})
}

func (m *model) startStep(s *view.Step) { m.change(&contract.Start{Step: s.ID}, nil) }
func (m *model) raiseStep(s *view.Step) { m.moveStep(s, -1) }
func (m *model) lowerStep(s *view.Step) { m.moveStep(s, 1) }

// moveStep gives a step its neighbour's place, which counts dropped steps too.
func (m *model) moveStep(s *view.Step, by int) {
	b := &m.board
	neighbour := b.steps[clamp(b.stepIndex(s.ID)+by, len(b.steps))].ID
	if neighbour != s.ID {
		place := slices.IndexFunc(b.Task.Steps, func(s view.Step) bool { return s.ID == neighbour }) + 1
		m.change(&contract.Move{Step: s.ID, To: place}, nil)
	}
}

func (m *model) dropStep(s *view.Step) {
	m.push(&confirmation{
		title: "Drop " + s.ID.String(),
		text:  fmt.Sprintf("Take “%s” out of the task? A dropped step cannot be brought back, only added again.", s.Title),
		verb:  "drop it",
		then:  func() { m.change(&contract.Drop{Step: s.ID}, nil) },
	})
}
