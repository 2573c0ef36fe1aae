package round

import (
	"cmp"
	"context"
	"errors"

	"github.com/stepseal/stepseal/handoff/check"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/promote"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// Package trial compares working in rounds with working without them. For a fair
// comparison it needs a run's copies, sandbox, variables and budget without its
// scheduler. Preflight, RunNativeSession and WithCheckCopy provide that. Each is
// called instead of [Run.Start].

// Preflight performs only the checks that start a run. A usage limit counts as a failure.
func (r *Run) Preflight(ctx context.Context) error {
	defer r.removeCopies()
	if err := r.prepare(ctx); err != nil {
		return err
	}
	return r.LimitError()
}

// LimitError returns an error if any route has hit a usage limit during this run.
func (r *Run) LimitError() error { return r.router.limitError() }

// MetOutage reports whether some of the run's time went on waiting out an outage.
func (r *Run) MetOutage() bool { return r.metOutage.Load() }

// RunNativeSession gives a prompt to one agent, and returns the tree that the agent
// leaves, without judging it. If the agent was stopped, it returns both the tree and an error.
func (r *Run) RunNativeSession(ctx context.Context, route contract.Route, prompt string) (string, error) {
	route = r.router.canonicalRoute(route)
	var tree string
	err := r.withSteplessRound(ctx, route, func(rs *roundState) error {
		base := rs.Ticket.Round.Base
		dir := rs.dirNamed("alone", rs.copySettings())
		if err := rs.populate(ctx, dir, base); err != nil {
			return err
		}
		_, stopErr := rs.runRequest(ctx, request{role: contract.Executor, route: route, dir: dir, prompt: fixedPrompt(prompt)})

		work, err := rs.collectChanges(context.WithoutCancel(ctx), dir, base)
		tree = work.Tree
		if err != nil { // An agent that ruins its copy is treated as having changed nothing.
			rs.logf("its copy cannot be read: %v", err)
			tree = base
		}
		return stopErr
	})
	return tree, err
}

// WithCheckCopy sets up a copy of tree, and calls use with its path and a function
// that runs a check in it. Files that use adds never enter the repository. If the
// copy cannot be set up, the error is a [copies.SetupError].
func (r *Run) WithCheckCopy(
	ctx context.Context, tree string, use func(dir string, runCheck func(check.Spec) check.Result) error,
) error {
	return r.withSteplessRound(ctx, "", func(rs *roundState) error {
		dir, err := rs.checkCopy(ctx, tree)
		if err != nil {
			return err
		}
		var runErr error
		runCheck := func(spec check.Spec) check.Result {
			result, err := rs.runCheckIn(ctx, dir, spec)
			runErr = cmp.Or(runErr, err)
			result.Output = rs.Clean(result.Output)
			return result.Result
		}
		err = use(dir.Dir, runCheck)
		return cmp.Or(ctx.Err(), err, runErr)
	})
}

// withSteplessRound calls work in a round that belongs to no step, and then removes the copies.
func (r *Run) withSteplessRound(ctx context.Context, route contract.Route, work func(*roundState) error) error {
	task, err := r.Controller.ExpectedTask(r.Call)
	if err != nil {
		return err
	}
	if err := r.setUpSandbox(ctx, task.Scope); err != nil {
		return err
	}
	rs, err := r.openRound(ctx, promote.Assignment{Role: contract.Executor, Route: route}, "")
	if err != nil {
		return err
	}

	err = work(rs)
	if err == nil {
		err = rs.End(ctx, contract.RoundAnswered, "finished")
	}
	err = rs.close(ctx, err)
	return errors.Join(err, workspace.RemoveAll(r.copiesDir))
}
