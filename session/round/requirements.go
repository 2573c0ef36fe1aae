package round

import (
	"context"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/promote"
	"github.com/stepseal/stepseal/handoff/verify"
)

// tryRequirements runs the checks of the task's end, if it has any, in a round of their own.
func (r *Run) tryRequirements(ctx context.Context) (promote.FinalChecks, error) {
	task, err := r.Controller.ExpectedTask(r.Call)
	if err != nil || !verify.HasFinalChecks(&task) {
		return promote.FinalChecks{}, err
	}
	rs, err := r.openRound(ctx, promote.Assignment{Role: contract.Auditor, Route: "stepseal"}, "requirements")
	if err != nil {
		return promote.FinalChecks{}, err
	}
	rs.showActivity("trying the requirements")
	final, err := rs.TryRequirements(ctx, rs.runCheck)
	r.update(func() { r.view.Requirements = final.Results })
	return final, rs.close(ctx, explainSetupError(err))
}

// describeStaleSeals returns what the summary of a finished run must add if the user's tree
// no longer holds what was sealed. The run has judged only the accepted checkpoint.
func (r *Run) describeStaleSeals() string {
	state, err := r.Controller.ReadState(context.Background(), r.Call)
	if err != nil || len(state.Drift.Stale) == 0 {
		return ""
	}
	return ", but your tree differs from what was sealed for " + contract.Join(state.Drift.Stale)
}

// explainRequirements returns an error that says why a task whose steps are all sealed
// could not be finished, or nil if it could.
func (r *Run) explainRequirements(final promote.FinalChecks) error {
	if failure := final.Failure; failure != nil {
		return fault.New(fault.Failed, "every step is sealed, but %s", failure.Reason).
			Try("`stepseal evidence %s` has the output; add a step that mends it, and run again", failure.Evidence)
	}
	task, err := r.Controller.ExpectedTask(r.Call)
	if err != nil {
		return err
	}
	if err := task.CheckFinishable(); err != nil {
		cause := fault.From(err)
		return &fault.Error{Code: cause.Code, Message: "no step is left to work on, but " + cause.Message, Hint: cause.Hint}
	}
	return nil
}
