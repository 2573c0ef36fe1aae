package verify

import (
	"context"

	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/tree"
)

// refuseRepeatedClaim refuses a claim of the very work whose seal a person undid.
// Its checks are known to pass, and the person has said that this is not enough.
func (vr *Verifier) refuseRepeatedClaim(ctx context.Context, call *control.Call, req Request) error {
	if !req.Claim || req.Confirm {
		return nil
	}
	c, err := vr.ctl.Task(call)
	if err != nil {
		return err
	}
	step, err := c.Step(req.Step)
	if err != nil || step.Reopened == nil {
		return err
	}
	snap, err := tree.Snapshot(ctx, call.Worktree)
	if err != nil || !step.WasReopenedOn(snap.Tree) {
		return err
	}
	sealCommand := "verify"
	if len(step.Checks) == 0 {
		sealCommand = "confirm"
	}
	return fault.New(fault.Waiting, "nothing has changed for %s since %s", step.ID, step.Reopened.Text()).
		Try("change the work and claim it again; only a person can seal it as it is, with `stepseal step %s %s`", sealCommand, step.ID)
}
