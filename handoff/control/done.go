package control

import (
	"context"
	"fmt"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
)

// Done ends a task, if all that is stale and every requirement passes on the
// tree as it is now.
func (ctl *Controller) Done(ctx context.Context, call *Call, rerun bool) (view.Verdict, error) {
	if err := call.Actor.MustBePerson("finish a task"); err != nil {
		return view.Verdict{}, err
	}
	c, err := ctl.expected(call)
	if err != nil {
		return view.Verdict{}, err
	}
	call = call.following(c.ID)
	return ctl.join(ctx, call, runKey{call.Worktree.ID, c.ID, 0, rerun}, 0, func(ctx context.Context, r *run) (view.Verdict, error) {
		return ctl.sit(ctx, call, r, 0, rerun, (*exam).finish)
	})
}

func (x *exam) finish(ctx context.Context) (view.Verdict, error) {
	if err := x.c.Finishable(); err != nil {
		return view.Verdict{}, err
	}
	for _, s := range x.cmp.stale(ctx) {
		if s.Seal.Basis == contract.ByConfirmation || s.Seal.Basis == contract.ByAudit {
			return view.Verdict{}, fault.New(fault.Waiting, "the files that step %s watches have changed since it was confirmed", s.ID).
				Try("run `stepseal step confirm %s`", s.ID)
		}
	}
	return x.conclude(ctx, func(ctx context.Context, _ *review) (view.Verdict, error) {
		op := &contract.Done{}
		t, err := x.accept(ctx, "task done", op, &op.SealEvidence)
		if err != nil {
			return view.Verdict{}, err
		}
		if len(x.c.Commands()) == 0 {
			x.remark("the task has no checks, so this rests on your word alone")
		}
		summary := fmt.Sprintf("task %s is done, at %s", x.c.ID, t.Checkpoint.ID)
		return x.verdict(ctx, t.Contract, view.Verdict{Outcome: view.Sealed, Summary: summary, Checkpoint: t.Checkpoint.ID}), nil
	})
}
