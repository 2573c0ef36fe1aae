package verify

import (
	"cmp"
	"context"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/digest"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/record"
)

// AddTurnStep returns the step by which a task's unverified work is verified, when the task
// has checks and no step to do. It adds that step, so that every rule of a seal applies
// to the work. If the task already has a step to do, it returns that one.
func AddTurnStep(ctx context.Context, ctl *control.Controller, call *control.Call) (contract.StepID, error) {
	state, err := ctl.ReadState(ctx, call)
	if err != nil {
		return 0, err
	}
	if len(state.Drift.Unverified) == 0 {
		return 0, fault.New(fault.Usage, "task %s has no step left to verify, and no file has changed since %s", state.Task.ID, state.Drift.Accepted).
			Try("add a step with `stepseal step add`, or end the task with `stepseal task done`")
	}
	accepted, err := ctl.Records.FindCheckpoint(state.Task.ID, state.Task.Accepted)
	if err != nil {
		return 0, err
	}
	since := accepted.At
	if !accepted.Verified {
		since = time.Time{} // The prompt that made the task may be older than its first checkpoint.
	}
	spec := contract.StepSpec{Title: cmp.Or(requestSince(state.Record, since), state.Task.Title), SharesChecks: true}
	txn, err := ctl.Update(ctx, call, func(txn *control.Txn) error {
		txn.RefreshLater = true
		if txn.Contract.CurrentStep() != nil {
			return nil
		}
		return txn.Apply(&contract.AddPlan{Plan: contract.Plan{Steps: []contract.StepSpec{spec}}})
	})
	if err != nil {
		return 0, err
	}
	return txn.Contract.CurrentStep().ID, nil
}

// withTurnStep adds the step of [AddTurnStep] if the task needs one. It returns the call
// for the request's next write, and the task as it then is.
func (vr *Verifier) withTurnStep(ctx context.Context, call *control.Call, c contract.Contract) (*control.Call, contract.Contract, error) {
	if len(c.Checks) == 0 || c.CurrentStep() != nil || !c.IsOpen() {
		return call, c, nil
	}
	if _, err := AddTurnStep(ctx, vr.ctl, call); err != nil {
		return call, c, err
	}
	call = call.ForTask(c.ID)
	c, err := vr.ctl.Task(call)
	return call, c, err
}

// requestSince returns a title for the first thing that the user asked for after a time, since
// later requests only refine it. With none, it takes the last one before. It passes over "yes" and "go on".
func requestSince(d *digest.Digest, since time.Time) string {
	var title string
	for _, said := range d.Said {
		isRequest := said.Kind == record.Prompt || said.Kind == record.Message || len(said.Plan) > 0
		request := digest.RequestOf(record.Entry{Kind: said.Kind, Text: said.Text})
		if !isRequest || !request.IsReal {
			continue
		}
		title = request.Title
		if !said.At.Before(since) {
			break
		}
	}
	return title
}
