// Package verify runs a step's checks and seals the step if the evidence
// allows. It owns the checks that are running. An error at any stage ends the
// verification without a seal.
package verify

import (
	"context"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// Verifier verifies steps for one repository. It is safe for concurrent use.
type Verifier struct {
	ctl  *control.Controller
	runs *runs
}

// New returns a verifier. Call [Verifier.Close] before closing the store.
func New(ctl *control.Controller) *Verifier {
	return &Verifier{ctl: ctl, runs: newRuns(&ctl.Events)}
}

// Request asks for a step's checks to be run.
type Request struct {
	Step    contract.StepID // zero means the current step
	Claim   bool            // the caller says that the step is finished; an agent may only claim
	Confirm bool            // a person says that a step with no check is done
	Text    string          // the words of the claim
	Rerun   bool            // reuse no evidence
	MaxWait time.Duration   // if set, answer "running" after this long, and carry on
}

// CurrentStep returns the step with an id or, if id is zero, the task's current step.
func CurrentStep(c *contract.Contract, id contract.StepID) (*contract.Step, error) {
	if id != 0 {
		return c.Step(id)
	}
	if step := c.CurrentStep(); step != nil {
		return step, nil
	}
	if len(c.Checks) == 0 && c.IsOpen() {
		return nil, fault.New(fault.Usage, "task %s has no step left to verify, and no check of its own", c.ID).
			Try("give it one with `stepseal task edit --check COMMAND`, add a step with `stepseal step add`, " +
				"or end the task with `stepseal task done`")
	}
	return nil, fault.New(fault.Usage, "task %s has no step left to verify", c.ID).
		Try("add one with `stepseal step add`, or end the task with `stepseal task done`")
}

// Verify runs a step's checks and seals it if the evidence allows. A red step
// is a verdict, not an error. A second request for the step joins the same run.
func (vr *Verifier) Verify(ctx context.Context, call *control.Call, req Request) (view.Verdict, error) {
	isPlainClaim := req.Claim && !req.Confirm
	if !call.Actor.IsPerson() && !isPlainClaim {
		return view.Verdict{}, fault.New(fault.Forbidden, "an agent may not verify or confirm a step").
			Try("claim it with `stepseal step claim STEP`, and stepseal runs its checks")
	}
	firstWrite, err := vr.prepare(ctx, call, &req)
	if err != nil {
		return view.Verdict{}, err
	}
	call = firstWrite.Unconditional()

	key := runKey{Source: sourceOf(call), step: req.Step, rerun: req.Rerun, confirm: req.Confirm}
	if verdict, ok := vr.missedVerdict(ctx, call, key); ok {
		return verdict, nil
	}
	// The request is recorded before it joins a run, or its words would be lost.
	version, err := vr.record(ctx, firstWrite, req, vr.runs.isRunning(key))
	if err != nil {
		return view.Verdict{}, err
	}
	return vr.runs.join(ctx, key, version, req.MaxWait, func(ctx context.Context, r *run) (view.Verdict, error) {
		return vr.runLocked(ctx, call, r, req, (*Verification).verifyStep)
	})
}

// Judge decides what becomes of a step whose checks have passed, and whose
// changes need no approval. It ends with [Verification.Seal] or [Verification.RecordFailure].
type Judge func(context.Context, *Verification, *Review) (view.Verdict, error)

// VerifyAndJudge is [Verifier.Verify] with a judge, such as an auditor, who has
// the last word. The judge also stands in for a person on a step with no check.
// The run is the caller's own: no other request joins it, and it ends with ctx.
func (vr *Verifier) VerifyAndJudge(ctx context.Context, call *control.Call, req Request, judge Judge) (view.Verdict, error) {
	firstWrite, err := vr.prepare(ctx, call, &req)
	if err != nil {
		return view.Verdict{}, err
	}
	call = firstWrite.Unconditional()
	if _, err := vr.record(ctx, firstWrite, req, false); err != nil {
		return view.Verdict{}, err
	}
	return vr.runs.runAlone(ctx, sourceOf(call), func(ctx context.Context, r *run) (view.Verdict, error) {
		return vr.runLocked(ctx, call, r, req, func(v *Verification, ctx context.Context) (view.Verdict, error) {
			v.hasJudge = true
			return v.conclude(ctx, judge)
		})
	})
}

// Done ends a task, if every step and every requirement passes on the tree as it is
// now. Unless rerun is set, it trusts evidence that is still fresh.
func (vr *Verifier) Done(ctx context.Context, call *control.Call, rerun bool) (view.Verdict, error) {
	if err := call.Actor.MustBePerson("finish a task"); err != nil {
		return view.Verdict{}, err
	}
	c, err := vr.ctl.ExpectedTask(call)
	if err != nil {
		return view.Verdict{}, err
	}
	call = call.ForTask(c.ID)
	key := runKey{Source: sourceOf(call), rerun: rerun}
	return vr.runs.join(ctx, key, c.Version, 0, func(ctx context.Context, r *run) (view.Verdict, error) {
		return vr.runLocked(ctx, call, r, Request{Rerun: rerun}, (*Verification).finishTask)
	})
}

// Running returns the check that is running in a worktree, or nil.
func (vr *Verifier) Running(w *workspace.Worktree) *view.RunningCheck {
	return vr.runs.runningCheck(w.ID)
}

// Busy reports whether any verification or audit is under way.
func (vr *Verifier) Busy() bool { return vr.runs.isBusy() }

// Proving reports whether a run is under way, or is to come, that can only improve the proof of a seal.
func (vr *Verifier) Proving() bool { return vr.runs.background.Load() > 0 }

// AwaitProofs waits until the seals so far have their final proofs. No verification may be under way.
func (vr *Verifier) AwaitProofs() { vr.runs.backgroundGroup.Wait() }

// Close ends the checks that are running, and waits until that is recorded.
func (vr *Verifier) Close() { vr.runs.close() }

func sourceOf(call *control.Call) control.Source {
	return control.Source{Task: call.Task, Worktree: call.Worktree.ID}
}

// prepare fills in the request's step and cleans its text. It returns the call
// for the request's first write, which names the task.
func (vr *Verifier) prepare(ctx context.Context, call *control.Call, req *Request) (*control.Call, error) {
	c, err := vr.ctl.ExpectedTask(call)
	if err != nil {
		return nil, err
	}
	if req.Step == 0 && !req.Confirm && call.Actor.IsPerson() {
		call, c, err = vr.withTurnStep(ctx, call, c)
		if err != nil {
			return nil, err
		}
	}
	if req.Step == 0 {
		step, err := CurrentStep(&c, 0)
		if err != nil {
			return nil, err
		}
		req.Step = step.ID
	}
	if err := contract.CheckLength(req.Text); err != nil {
		return nil, err
	}
	req.Text = strings.TrimSpace(call.Cleaner(&c).Clean(req.Text))

	firstWrite := call.ForTask(c.ID)
	firstWrite.Expect = call.Expect
	return firstWrite, vr.refuseRepeatedClaim(ctx, firstWrite, *req)
}

// record stores a claim or a confirmation before any check runs, and returns
// the task's version after that.
func (vr *Verifier) record(ctx context.Context, call *control.Call, req Request, isRunning bool) (int64, error) {
	txn, err := vr.ctl.Update(ctx, call, func(txn *control.Txn) error {
		txn.RefreshLater = true
		if err := txn.Contract.CheckOpen(); err != nil {
			return err
		}
		step, err := txn.Contract.WorkableStep(req.Step)
		if err != nil {
			return err
		}
		// An agent repeats its claim to wait for a slow check. That says nothing new.
		isRepeat := isRunning && (req.Text == "" || req.Text == step.Claim)
		switch {
		case req.Confirm:
			return txn.Apply(&contract.Confirm{Step: step.ID})
		case step.Status == contract.Verified:
			return nil // A sealed step keeps its seal until a check says otherwise.
		case step.Status == contract.Claimed && (!req.Claim || isRepeat):
			return nil
		}
		return txn.Apply(&contract.Claim{Step: step.ID, Text: req.Text})
	})
	return txn.Contract.Version, err
}

// missedVerdict returns a verdict that came while its caller was away, if
// nothing has changed since. Otherwise a slow red check would be "running" for ever.
func (vr *Verifier) missedVerdict(ctx context.Context, call *control.Call, key runKey) (view.Verdict, bool) {
	r := vr.runs.takeEnded(key)
	if r == nil || r.err != nil {
		return view.Verdict{}, false
	}
	vr.ctl.Trackers.For(call.Worktree).Doubt()
	state, err := vr.ctl.ReadState(ctx, call)
	if err != nil {
		return view.Verdict{}, false
	}
	return r.verdict, state.Task.Version == r.version && state.Drift.Tree == r.tree
}

// runLocked waits for the worktree lock, snapshots the tree, and verifies that snapshot.
func (vr *Verifier) runLocked(ctx context.Context, call *control.Call, r *run, req Request, verify func(*Verification, context.Context) (view.Verdict, error)) (view.Verdict, error) {
	unlock, err := vr.ctl.LockWorktree(ctx, call)
	if err != nil {
		return view.Verdict{}, err
	}
	defer unlock()

	c, err := vr.ctl.Task(call)
	if err != nil {
		return view.Verdict{}, err
	}
	if err := c.CheckPermissionsAccepted(); err != nil {
		return view.Verdict{}, err
	}
	snap, err := tree.Snapshot(ctx, call.Worktree)
	if err != nil {
		return view.Verdict{}, err
	}
	v, err := newVerification(vr.ctl, call, c, req.Step, snap)
	if err != nil {
		return view.Verdict{}, err
	}
	if err := v.readHugeFolders(ctx); err != nil {
		return view.Verdict{}, err
	}
	if err := v.findGoneOutputs(ctx); err != nil {
		return view.Verdict{}, err
	}
	v.checks.run = r
	v.checks.rerun = req.Rerun
	for _, reason := range snap.Incomplete {
		v.Remark("the evidence does not cover everything: %s", reason)
	}
	v.isAgentsClaim = !call.Actor.IsPerson()
	verdict, err := verify(v, ctx)
	if err == nil && verdict.Outcome == view.Sealed {
		vr.proveLater(v, verdict.Checkpoint)
	}
	return verdict, err
}
