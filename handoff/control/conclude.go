package control

import (
	"context"
	"fmt"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
)

// conclude runs the checks, reviews the changes, and calls accept if nothing
// stands in the way.
func (x *exam) conclude(ctx context.Context, accept func(context.Context, *review) (view.Verdict, error)) (view.Verdict, error) {
	o, err := x.examine(ctx)
	if err != nil {
		return view.Verdict{}, err
	}
	if o != nil {
		return x.setBack(ctx, o)
	}
	r, err := x.review(ctx)
	switch {
	case err != nil:
		return view.Verdict{}, err
	case r.refused != nil:
		return x.refuse(ctx, r.refused)
	case r.waits():
		return x.hold(ctx, r)
	}
	return accept(ctx, r)
}

func (x *exam) subject() string {
	if x.step == nil {
		return "task " + x.c.ID.String()
	}
	return x.step.ID.String()
}

func (x *exam) setBack(ctx context.Context, o *obstacle) (view.Verdict, error) {
	v := view.Verdict{
		Outcome: view.Red, Summary: fmt.Sprintf("%s failed: %s", x.subject(), o.reason),
		Hint: o.hint, Output: lastOutput(o.output),
	}
	if v.Hint == "" {
		v.Hint = fmt.Sprintf("`stepseal evidence %s` has the whole output", o.ID)
	}
	if !o.red() {
		v.Outcome = view.Inconclusive
		v.Summary = fmt.Sprintf("%s is neither sealed nor failed: %s", x.subject(), o.reason)
	}
	blamed := x.stepID()
	if o.sealed != nil && o.red() {
		v.Broke = o.sealed.ID
		if blamed == 0 {
			blamed = o.sealed.ID
		}
	}
	return x.unsealed(ctx, v, &contract.Unsealed{
		Step: blamed, FailedAttempt: contract.FailedAttempt{Reason: o.reason, Evidence: o.ID}, Red: o.red(),
	})
}

func (x *exam) refuse(ctx context.Context, it *contract.Item) (view.Verdict, error) {
	v := view.Verdict{
		Outcome: view.Red, Summary: fmt.Sprintf("%s failed: %s", x.subject(), it.Refusal()),
		Hint: fmt.Sprintf("undo that change, or a person can still run `stepseal approve %s`", it.ID),
	}
	return x.unsealed(ctx, v, &contract.Unsealed{Step: x.stepID(), FailedAttempt: contract.FailedAttempt{Reason: it.Refusal()}, Red: true})
}

// unsealed records a setback. One that neither fails the task's end nor falls
// on a step is not worth a version.
func (x *exam) unsealed(ctx context.Context, v view.Verdict, op *contract.Unsealed) (view.Verdict, error) {
	op.Outputs = x.outputs
	t, err := x.ctl.write(ctx, x.call, func(t *txn) error {
		if op.Step == 0 && !op.Red && len(op.Outputs) == 0 {
			return nil
		}
		return t.apply(op)
	})
	if err != nil {
		return view.Verdict{}, err
	}
	return x.verdict(ctx, t.Contract, v), nil
}

func (x *exam) hold(ctx context.Context, r *review) (view.Verdict, error) {
	c, err := x.ctl.apply(ctx, x.call, &r.Held)
	if err != nil {
		return view.Verdict{}, err
	}
	var ids, asks []string
	for _, it := range c.Holding(x.stepID()) {
		ids = append(ids, it.ID.String())
		asks = append(asks, it.Summary)
	}
	v := view.Verdict{
		Outcome: view.Waiting, Summary: fmt.Sprintf("%s waits for a person: %s", x.subject(), strings.Join(asks, "; ")),
		Hint: fmt.Sprintf("a person sees it with `stepseal inbox --diff`, and accepts it with `stepseal approve %s`", strings.Join(ids, " ")),
	}
	if x.step == nil {
		v.Hint += "; then run `stepseal task done` again"
	}
	return x.verdict(ctx, c, v), nil
}

func (x *exam) seal(ctx context.Context, r *review) (view.Verdict, error) {
	op := &contract.Sealed{Step: x.step.ID, Unchanged: r.unchanged}
	if x.step.ExpectFail != "" && len(r.tests) > 0 {
		op.Tests = r.tests
		x.remark("protected from now on: %s", contract.Join(r.tests))
	}
	t, err := x.accept(ctx, "sealed "+x.step.ID.String(), op, &op.SealEvidence)
	if err != nil {
		return view.Verdict{}, err
	}
	if r.unchanged {
		x.remark("no file has changed since %s, so this seal adds no work", x.c.Accepted)
	}
	v := x.verdict(ctx, t.Contract, view.Verdict{Outcome: view.Sealed, Checkpoint: t.Checkpoint.ID})
	v.Summary = fmt.Sprintf("%s is sealed at %s (%s): %s", x.step.ID, v.Checkpoint, v.Step.Label(), x.step.Title)
	return v, nil
}

// accept takes the verified checkpoint and applies op, whose grounds it fills
// in, as one write.
func (x *exam) accept(ctx context.Context, message string, op contract.Op, grounds *contract.SealEvidence) (*txn, error) {
	t, err := x.ctl.write(ctx, x.call, func(t *txn) error {
		if !t.Contract.SameTerms(&x.c, x.stepID()) {
			return fault.New(fault.Conflict, "the terms of task %s changed while its checks ran", t.Task).Try("repeat the command")
		}
		cp, err := t.checkpoint(x.snap, message)
		if err != nil {
			return err
		}
		cp.Verified, cp.Step, *grounds = true, x.stepID(), x.grounds(cp.ID)
		if err := t.apply(op); err != nil {
			return err
		}
		return t.climb(contract.Launched, contract.TicketClosed, "")
	})
	if err == nil { // The checkpoint keeps the tree now, and prune spares it.
		_ = x.call.Worktree.DeleteRefs(context.WithoutCancel(ctx), []string{treeRef(&x.c, x.snap.Tree)})
	}
	return t, err
}
