package verify

import (
	"cmp"
	"context"
	"fmt"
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
	title := cmp.Or(requestSince(state.Record, since), state.Task.Title)
	spec := contract.StepSpec{Title: unusedTitle(&state.Task.Contract, title), SharesChecks: true}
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

// requestSince returns a title for the first thing that the user asked for after a time, since later requests
// only refine it. A prompt as short as "Break it" counts if there is no fuller one. If the user has said only
// "yes" or "go on" since then, it takes the last request before.
func requestSince(d *digest.Digest, since time.Time) string {
	var earlier, short string
	for _, said := range d.Said {
		if said.Kind != record.Prompt && said.Kind != record.Message && len(said.Plan) == 0 {
			continue
		}
		request := digest.RequestOf(record.Entry{Kind: said.Kind, Text: said.Text})
		isSince := !said.At.Before(since)
		switch {
		case request.IsReal && isSince:
			return request.Title
		case request.IsReal:
			earlier = request.Title
		case isSince && !request.IsSmallTalk:
			short = cmp.Or(short, request.Title)
		}
	}
	return cmp.Or(short, earlier)
}

// unusedTitle numbers a title if a step already has it. Each step's title becomes the subject of a commit.
func unusedTitle(c *contract.Contract, title string) string {
	isUsed := map[string]bool{}
	for _, step := range c.Steps {
		if step.Status != contract.Dropped {
			isUsed[step.Title] = true
		}
	}
	numbered := title
	for part := 2; isUsed[numbered]; part++ {
		numbered = fmt.Sprintf("%s (part %d)", title, part)
	}
	return numbered
}
