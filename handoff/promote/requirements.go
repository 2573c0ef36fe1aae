package promote

import (
	"context"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/handoff/verify"
	"github.com/stepseal/stepseal/handoff/view"
)

// FinalChecks is the result of trying a task's requirements on the accepted work.
type FinalChecks struct {
	Results []view.RequirementResult
	// Failure describes every check that did not pass. It is nil if they all did.
	Failure *contract.FailedAttempt
	IsRed   bool // false if the only trouble is with checks that could not run
}

// TryRequirements is the body of a round with no step and no agent. It runs the checks of the
// task's end on the accepted work, and ends the round. It never finishes the task: a person does that.
func (r *Round) TryRequirements(ctx context.Context, checker verify.Checker) (FinalChecks, error) {
	snap, err := tree.Snapshot(ctx, r.call.Worktree)
	if err != nil {
		return FinalChecks{}, err
	}
	v, err := verifyInCopy(r, r.state.Task.Contract, 0, snap, r.Ticket.Round.Base, checker)
	if err != nil {
		return FinalChecks{}, err
	}
	results, failures, err := v.RunFinalChecks(ctx)
	if err != nil {
		return FinalChecks{}, err
	}
	final := FinalChecks{Results: results}
	if len(failures) == 0 {
		return final, r.End(ctx, contract.RoundAnswered, "the requirements pass")
	}

	var reasons []string
	for _, failed := range failures {
		reasons = append(reasons, failed.Reason)
		final.IsRed = final.IsRed || failed.IsRed
	}
	first := failures[0]
	final.Failure = &contract.FailedAttempt{Reason: r.ShortLine(strings.Join(reasons, "; ")), Evidence: first.Evidence, Tests: first.Tests}
	// The contract keeps a red result, so that the packet tells the next planner or agent.
	op := &contract.NotSealed{FailedAttempt: *final.Failure, Failed: final.IsRed}
	return final, r.endWith(ctx, contract.RoundAnswered, final.Failure.Reason, op)
}
