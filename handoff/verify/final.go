package verify

import (
	"context"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/view"
)

// RunFinalChecks runs every check that has to pass only at the task's end, even after one has
// failed. It returns the result for each requirement, and the checks that did not pass.
func (v *Verification) RunFinalChecks(ctx context.Context) ([]view.RequirementResult, []*FailedCheck, error) {
	if err := control.PinTree(ctx, v.call.Worktree, &v.Contract, v.Snapshot.Tree); err != nil {
		return nil, nil, err
	}
	var results []view.RequirementResult
	var failures []*FailedCheck
	for _, required := range finalChecks(&v.Contract) {
		res, err := v.checks.resultOf(ctx, required)
		if err != nil {
			return nil, nil, err
		}
		if required.requirement != 0 {
			results = append(results, view.RequirementResult{ID: required.requirement, Outcome: res.Outcome, Evidence: res.ID})
		}
		failed := v.evaluate(required, res)
		if failed != nil {
			failures = append(failures, failed)
		}
	}
	return results, failures, ctx.Err()
}

// HasFinalChecks reports whether [Verification.RunFinalChecks] would run anything.
func HasFinalChecks(c *contract.Contract) bool { return len(finalChecks(c)) > 0 }
