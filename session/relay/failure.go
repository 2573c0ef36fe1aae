package relay

import (
	"fmt"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/view"
)

// maxFailureBytes leaves room for a packet in the same reply, under every harness's cap.
const maxFailureBytes = 1800

// failure is a red verdict that the agent did not ask for.
type failure struct {
	task contract.TaskID
	step contract.StepID
	text string
}

// QueueFailure has the agent's next prompt or tool result carry a red verdict on the active task.
func (r *Relay) QueueFailure(verdict *view.Verdict) {
	r.mu.Lock()
	defer r.mu.Unlock()
	current, _ := r.ctl.ActiveTask(r.Call())
	text := fmt.Sprintf("stepseal: %s\nFix the cause, and then claim %s again. If the check is wrong or cannot be met, "+
		"do not work around it, but tell the user with `stepseal step block %[2]s REASON`.\n",
		control.Truncate(verdict.Summary, maxFailureBytes/3), verdict.Step.ID)
	if evidence := verdict.Step.LatestEvidence(); evidence != 0 {
		text += fmt.Sprintf("`stepseal evidence %s` has the whole output.\n", evidence)
	}
	var output strings.Builder
	for line := range strings.Lines(verdict.Output) {
		output.WriteString("> " + line)
	}
	text += control.Truncate(output.String(), maxFailureBytes-len(text))
	r.untold = &failure{task: current.ID, step: verdict.Step.ID, text: text}
}

// UntoldFailure returns the step whose queued failure the agent has yet to be given, or zero.
func (r *Relay) UntoldFailure() contract.StepID {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.dropOutdatedFailure()
	if r.untold == nil {
		return 0
	}
	return r.untold.step
}

// withFailure adds the queued failure, if there is one, to a text for the agent.
func (r *Relay) withFailure(text string) string {
	r.dropOutdatedFailure()
	if r.untold == nil {
		return text
	}
	text = strings.TrimSpace(r.untold.text + "\n\n" + text)
	r.untold = nil
	return text
}

// dropOutdatedFailure forgets the queued failure if its step has since been claimed again, or put aside.
func (r *Relay) dropOutdatedFailure() {
	if r.untold == nil {
		return
	}
	current, isActive := r.ctl.ActiveTask(r.Call())
	step, err := current.Step(r.untold.step)
	if !isActive || current.ID != r.untold.task || err != nil || step.Status != contract.Failed {
		r.untold = nil
	}
}
