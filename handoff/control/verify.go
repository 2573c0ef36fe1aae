package control

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
)

// Verification asks for a step's checks to be run.
type Verification struct {
	Step     contract.StepID // none: the step in hand, else the next
	Claim    bool            // the caller says that it is finished; only this is open to agents
	Confirm  bool            // a person vouches for a step that has no check
	Text     string          // the words of the claim
	Rerun    bool            // reuse no evidence
	Patience time.Duration   // after this, answer "running" and carry on
}

// Verify runs a step's checks and seals it if the evidence allows. A red step
// is a verdict, not an error. A second call for the step joins the same run.
func (ctl *Controller) Verify(ctx context.Context, call *Call, v Verification) (view.Verdict, error) {
	if !call.Actor.IsPerson() && (!v.Claim || v.Confirm) {
		return view.Verdict{}, fault.New(fault.Forbidden, "an agent may not verify or confirm a step").
			Try("claim it with `stepseal step claim STEP`, and stepseal runs its checks")
	}
	c, err := ctl.expected(call)
	if err != nil {
		return view.Verdict{}, err
	}
	v.Step, err = stepInHand(&c, v.Step)
	if err != nil {
		return view.Verdict{}, err
	}
	if err := contract.Bounded(v.Text); err != nil {
		return view.Verdict{}, err
	}
	v.Text = strings.TrimSpace(call.cleaner(c.Scope.Secrets...).clean(v.Text))
	first := call.following(c.ID)
	first.Expect = call.Expect
	key := runKey{call.Worktree.ID, c.ID, v.Step, v.Confirm || v.Rerun}
	return ctl.join(ctx, call, key, v.Patience, func(ctx context.Context, r *run) (view.Verdict, error) {
		if err := ctl.claim(ctx, first, v); err != nil {
			return view.Verdict{}, err
		}
		return ctl.sit(ctx, first.following(c.ID), r, v.Step, v.Rerun, (*exam).verify)
	})
}

func stepInHand(c *contract.Contract, id contract.StepID) (contract.StepID, error) {
	if id != 0 {
		return id, nil
	}
	for _, s := range []*contract.Step{c.Current(), c.Next()} {
		if s != nil {
			return s.ID, nil
		}
	}
	return 0, fault.New(fault.Usage, "task %s has no step left to verify", c.ID).
		Try("add one with `stepseal step add`, or end the task with `stepseal task done`")
}

// claim records the claim before any check runs. A sealed step keeps its seal
// until a check says otherwise.
func (ctl *Controller) claim(ctx context.Context, call *Call, v Verification) error {
	_, err := ctl.write(ctx, call, func(t *txn) error {
		if err := t.Contract.Writable(); err != nil {
			return err
		}
		s, err := t.Contract.Workable(v.Step)
		switch {
		case err != nil:
			return err
		case v.Confirm:
			return t.apply(&contract.Confirm{Step: s.ID})
		case s.Status == contract.Verified, s.Status == contract.Claimed && !v.Claim:
			return nil
		}
		return t.apply(&contract.Claim{Step: s.ID, Text: v.Text})
	})
	return err
}

// sit holds an exam once the worktree is free.
func (ctl *Controller) sit(ctx context.Context, call *Call, r *run, step contract.StepID, rerun bool, hold func(*exam, context.Context) (view.Verdict, error)) (view.Verdict, error) {
	release, err := ctl.takeTurn(ctx, call)
	if err != nil {
		return view.Verdict{}, err
	}
	defer release()
	x, err := ctl.begin(ctx, call, r, step, rerun)
	if err != nil {
		return view.Verdict{}, err
	}
	return hold(x, ctx)
}

func (x *exam) verify(ctx context.Context) (view.Verdict, error) {
	if s := x.step; s.Status == contract.Verified {
		doubted := s.Seal.Basis == contract.ByEvidence && (x.rerun || len(x.snap.Incomplete) > 0)
		if !doubted && !x.cmp.aged(ctx, s) {
			summary := fmt.Sprintf("%s is already sealed, and nothing that it watches has changed", s.ID)
			return x.verdict(ctx, x.c, view.Verdict{Outcome: view.Sealed, Summary: summary, Checkpoint: s.Seal.Checkpoint}), nil
		}
	}
	return x.conclude(ctx, x.seal)
}
