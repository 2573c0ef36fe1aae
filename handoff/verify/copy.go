package verify

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/stepseal/stepseal/handoff/check"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/copies"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// Checker runs a command on a tree, in a copy of its own. It chooses the folder
// and the environment.
type Checker func(ctx context.Context, tree string, spec check.Spec) (copies.Result, error)

// TreeChecker runs a command in the user's tree, which is the spec's folder. It chooses the environment.
type TreeChecker func(ctx context.Context, spec check.Spec) check.Result

// InTree returns a verification of a round's work once that is in the user's tree, of which
// snap is a snapshot. It reuses no evidence. The caller must hold the worktree lock.
func InTree(ctl *control.Controller, call *control.Call, c contract.Contract, step contract.StepID, snap workspace.Snapshot, checker TreeChecker) (*Verification, error) {
	v, err := newVerification(ctl, call, c, step, snap)
	if err != nil {
		return nil, err
	}
	v.checks.inTree = checker
	v.checks.rerun = true
	return v, nil
}

// SawEdits reports whether the user's files changed while a check ran on them.
func (v *Verification) SawEdits() bool { return v.checks.sawEdits }

// runInCopy runs a check on any tree, in a copy: the round's if there is one, and
// otherwise a new one. It stores no evidence, and leaves the user's tree alone.
func (r *runner) runInCopy(ctx context.Context, required requiredCheck, treeID string) (copies.Result, error) {
	if r.checker != nil {
		r.call.Progressf("running %s", view.CodeSpan(required.command))
		return r.checker(ctx, treeID, required.checkSpec())
	}

	options, err := newCopyOptions(r.ctl, r.call)
	if err != nil {
		return copies.Result{}, err
	}

	spec, finish := r.startLive(required)
	defer finish()
	result, err := copies.RunOnce(ctx, options, treeID, spec, r.cleaner().Clean)
	if setup, ok := errors.AsType[*copies.SetupError](err); ok {
		return copies.Result{Result: check.Result{Exit: -1, Problem: setup.Reason}}, nil
	}
	return result, err
}

// newCopyOptions makes the folder for a copy of the call's worktree, and describes that copy.
func newCopyOptions(ctl *control.Controller, call *control.Call) (copies.Options, error) {
	parent := statedir.CheckCopies(ctl.StateDir())
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return copies.Options{}, err
	}
	home, err := os.MkdirTemp(parent, "")
	return copies.Options{Settings: call.Copies, Worktree: call.Worktree, Home: home, Env: call.Env, WithEnvFiles: true}, err
}

// runIsolated gets a check's result from a copy. If the copy could not be mounted, a
// pass on the working tree's own content has to be repeated there.
func (r *runner) runIsolated(ctx context.Context, required requiredCheck, res *result) (check.Result, error) {
	res.Isolated = true
	ran, err := r.runInCopy(ctx, required, res.Tree)
	if err != nil {
		return ran.Result, err
	}

	isWorkingTree := r.checker == nil && res.Tree == r.Snapshot.Tree
	mustRepeat := isWorkingTree && !ran.Mounted && ran.Exit == 0 && ran.Problem == "" && !ran.Tests.IsRed()
	switch {
	case mustRepeat && len(ran.Edited) == 0:
		r.call.Progressf("its copy could not be mounted, so it runs in your tree too")
		return r.runInPlace(ctx, required, res)
	case mustRepeat && ran.Doubt != "":
		// A check that changes files is isolated for that reason, and never runs in the user's tree.
		ran.Problem = "it changes files, so it can run only in a copy, and there " + ran.Doubt
	case ran.Doubt != "":
		res.Incomplete = append(slices.Clone(res.Incomplete), "it ran in a copy, and "+ran.Doubt)
	}
	return ran.Result, nil
}
