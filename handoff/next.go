package handoff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
)

// NextAction returns the one action to take now, as a sentence for the packet.
func NextAction(c *contract.Contract, drift *view.Drift) string {
	switch {
	case !c.IsOpen():
		return fmt.Sprintf("Nothing: the task is %s.", c.Status)
	case c.Status == contract.TaskPaused:
		return fmt.Sprintf("The task is paused. `stepseal task use %s` takes it up again.", c.ID)
	case c.Status == contract.TaskProposed:
		return "Wait for a person to accept the task, with `stepseal inbox`."
	}
	action := nextAction(c)
	if len(drift.Conflicts) > 0 {
		return fmt.Sprintf("First resolve the conflicts in %s. Then: %s", truncateMiddle(contract.Join(drift.Conflicts), maxPhraseBytes), action)
	}
	return action
}

func nextAction(c *contract.Contract) string {
	step := c.CurrentStep()
	if step == nil {
		return noStepAction(c)
	}
	action := actionForStep(c, step)
	if c.CheckAllAccepted(slices.Concat(step.Checks, c.Checks)) != nil {
		action += " Its checks came from elsewhere: run none until a person accepts them in `stepseal inbox`."
	}
	return action + otherProblem(c, step)
}

// otherProblem names a failed or blocked step besides the current one, so that
// starting another step does not hide it.
func otherProblem(c *contract.Contract, current *contract.Step) string {
	if current.Status == contract.Failed || current.Status == contract.Blocked {
		return ""
	}
	for i := range c.Steps {
		switch step := &c.Steps[i]; step.Status {
		case contract.Failed:
			return fmt.Sprintf(" Also, %s is still to be fixed. It failed: %s.", stepName(step), view.FailedAttemptText(step.FailedAttempt))
		case contract.Blocked:
			return fmt.Sprintf(" Also, %s is blocked: %s.", stepName(step), blockers(c, step))
		}
	}
	return ""
}

func blockers(c *contract.Contract, step *contract.Step) string {
	var reasons []string
	for _, note := range c.Blockers(step.ID) {
		reasons = append(reasons, note.Text)
	}
	return truncateMiddle(strings.Join(reasons, "; "), maxSentenceBytes)
}

func actionForStep(c *contract.Contract, s *contract.Step) string {
	if slices.ContainsFunc(c.BlockingItems(s.ID), func(it contract.Item) bool { return it.Kind == contract.ItemRound }) {
		return heldAction(c, s)
	}
	if approval := c.ApprovedWork(s.ID); approval != nil {
		return fmt.Sprintf("A round's work on %s is approved (%s). The user puts it in the tree with `stepseal run`.", stepName(s), approval.ID)
	}
	switch s.Status {
	case contract.Failed:
		return fmt.Sprintf("Fix %s, then claim it again. It failed: %s.", stepName(s), view.FailedAttemptText(s.FailedAttempt))
	case contract.Blocked:
		if c.HasReportedBlocker(s.ID) {
			return fmt.Sprintf("Leave %s to the user, who has been told that it is blocked: %s.", stepName(s), blockers(c, s))
		}
		return fmt.Sprintf("Unblock %s, or ask the user how. It is blocked: %s.", stepName(s), blockers(c, s))
	case contract.Claimed:
		return claimedAction(c, s)
	}
	return startOrFinishAction(s)
}

func startOrFinishAction(s *contract.Step) string {
	verb := "Start"
	if s.Status == contract.Active {
		verb = "Finish"
	}
	action := fmt.Sprintf("%s %s, then claim it: %s.", verb, stepName(s), view.StepSpecText(&s.StepSpec))
	if s.Reopened != nil {
		action += fmt.Sprintf(" The same work will not do, because %s.", truncateMiddle(oneLine(s.Reopened.Text()), maxSentenceBytes))
	}
	return action
}

// claimedAction returns the next action for a step that was claimed but not sealed.
func claimedAction(c *contract.Contract, s *contract.Step) string {
	switch {
	case len(c.BlockingItems(s.ID)) > 0:
		return heldAction(c, s)
	case s.FailedAttempt != nil:
		return fmt.Sprintf("Get the check of %s to run, then claim it again: %s.", stepName(s), view.FailedAttemptText(s.FailedAttempt))
	case s.Origin != nil && s.Origin.Status == contract.Claimed && len(s.Checks) == 0:
		return fmt.Sprintf("See that %s is done, as %s says, then claim it.", stepName(s), truncateMiddle(oneLine(s.Origin.Source), maxNameBytes))
	}
	return fmt.Sprintf("Get the verdict on %s: claim it again.", stepName(s))
}

// heldAction returns the next action for a step whose seal waits for a person. If
// another step is ready, the agent is told to start it instead of waiting.
func heldAction(c *contract.Contract, s *contract.Step) string {
	var held []contract.ItemID
	for _, it := range c.BlockingItems(s.ID) {
		held = append(held, it.ID)
	}
	waits := fmt.Sprintf("%s waits for a person to decide %s in `stepseal inbox`.", stepName(s), contract.Join(held))
	for i := range c.Steps {
		other := &c.Steps[i]
		if other.Status == contract.Pending && len(c.UnmetDependencies(other)) == 0 && len(c.BlockingItems(other.ID)) == 0 {
			return startOrFinishAction(other) + " Meanwhile " + waits
		}
	}
	return "Step " + waits
}

// noStepAction returns the next action when no step can be worked on.
func noStepAction(c *contract.Contract) string {
	has := func(status contract.StepStatus) bool {
		return slices.ContainsFunc(c.Steps, func(s contract.Step) bool { return s.Status == status })
	}
	switch {
	case has(contract.Proposed):
		return "Wait for a person to accept the proposed steps, with `stepseal inbox`."
	case c.FailedAttempt != nil:
		return fmt.Sprintf("Fix what keeps the task from being done: %s.", view.FailedAttemptText(c.FailedAttempt))
	case has(contract.Verified) && c.Steps[len(c.Steps)-1].SharesChecks:
		// Such steps follow the conversation, and were never a plan for the whole task.
		return "The steps so far are sealed. Carry on with whatever the user has asked for since, and read any changed files first."
	case has(contract.Verified):
		return "Every step is sealed. The user ends the task with `stepseal task done`."
	}
	return "Carry on with the objective, as the user last put it. Read any changed files first: none of that work is verified."
}

// stepName formats a step's id and title for use in a sentence.
func stepName(s *contract.Step) string {
	return fmt.Sprintf("%s (%s)", s.ID, truncateMiddle(oneLine(s.Title), maxNameBytes))
}
