// Package land turns a task's seals into the user's own commits, and takes those to
// another branch or to a pull request. Only a person may do any of this.
package land

import (
	"context"
	"errors"
	"strings"

	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/handoff/verify"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// CommitOptions say how to commit.
type CommitOptions struct {
	Squash bool
	DryRun bool
}

// Commit makes one commit for each of a task's seals that is not committed yet, on the
// branch of the call's worktree. It changes no file, and leaves everything else uncommitted.
func Commit(ctx context.Context, ctl *control.Controller, call *control.Call, opts CommitOptions) (view.Committed, error) {
	if err := call.Actor.MustBePerson("commit a task"); err != nil {
		return view.Committed{}, err
	}
	p, unlock, err := lockAndPlan(ctx, ctl, call, opts)
	if err != nil {
		return view.Committed{}, err
	}
	defer unlock()
	if opts.DryRun {
		return p.describe(ctx)
	}
	return p.carryOut(ctx)
}

// lockAndPlan makes a plan under the worktree lock. A dry run takes no lock, so that it never waits.
func lockAndPlan(ctx context.Context, ctl *control.Controller, call *control.Call, opts CommitOptions) (p *plan, unlock func(), err error) {
	unlock = func() {}
	if !opts.DryRun {
		unlock, err = ctl.LockWorktree(ctx, call)
		if err != nil {
			return nil, nil, err
		}
	}
	p, err = makePlan(ctx, ctl, call, opts.Squash)
	if err != nil {
		unlock()
		return nil, nil, err
	}
	return p, unlock, nil
}

// carryOut makes the planned commits. If one fails, those before it stay.
func (p *plan) carryOut(ctx context.Context) (view.Committed, error) {
	result, err := p.describe(ctx)
	result.DryRun = false
	if err != nil || len(p.commits) == 0 {
		return result, err
	}
	call := p.call.ForTask(p.task.ID)
	// A hook may rewrite any file, so work that no checkpoint has yet gets one.
	p.ctl.Tracker(call.Worktree).Doubt()
	if err := p.ctl.CheckpointIfChanged(ctx, call, "before committing"); err != nil {
		return result, err
	}
	defer p.ctl.ReportTreeChanged(call)

	result.Commits = nil
	head := p.present.Head
	plannedSoFar := p.headTree
	for _, commit := range p.commits {
		call.Progressf("committing “%s”", commit.view("").Subject)
		head, err = p.commitOne(ctx, head, plannedSoFar, commit)
		if err != nil {
			return result, p.explainFailure(err, commit, len(result.Commits))
		}
		plannedSoFar = commit.tree
		result.Commits = append(result.Commits, commit.view(head))
	}

	after, err := tree.Snapshot(ctx, p.w)
	if err != nil {
		return result, err
	}
	result.LeftOut, err = p.leftOut(ctx, after, head)
	return result, err
}

// commitOne makes a commit on top of head. planned is the tree that the plan expected head to have.
func (p *plan) commitOne(ctx context.Context, head, planned string, commit plannedCommit) (string, error) {
	actual, err := p.w.TreeOf(ctx, head)
	if err != nil {
		return "", err
	}
	// What a hook changed in the earlier commits, such as their formatting, is kept.
	content, _, err := p.w.MergeTrees(ctx, planned, commit.tree, actual)
	if err != nil {
		return "", err
	}
	user := workspace.AsUser(p.w, p.call.Env)
	made, err := user.Commit(ctx, head, content, commit.message)
	if err != nil {
		return "", err
	}

	ctx = context.WithoutCancel(ctx)
	swept, err := p.sweptIn(ctx, content, made)
	if err != nil || len(swept) == 0 {
		return made, err
	}
	if err := user.TakeBack(ctx, made, head); err != nil {
		return "", err
	}
	return "", fault.New(fault.Failed, "a hook added unsealed changes in %s", view.PathList(swept)).
		Try("seal or stash those changes, and repeat the command")
}

// sweptIn lists the files with unsealed changes that a hook added to a commit whole, as `git add` does.
func (p *plan) sweptIn(ctx context.Context, meant, commit string) (workspace.Paths, error) {
	byHook, err := workspace.ChangedPaths(ctx, p.w, meant, commit)
	if err != nil || len(byHook) == 0 {
		return nil, err
	}
	now, err := tree.Snapshot(ctx, p.w)
	if err != nil {
		return nil, err
	}
	unsealed, unsealedErr := workspace.ChangedPaths(ctx, p.w, p.finalTree(), p.present.Tree)
	stillUncommitted, err := workspace.ChangedPaths(ctx, p.w, commit, now.Tree)
	swept := byHook.Filter(func(path string) bool { return unsealed.Has(path) && !stillUncommitted.Has(path) })
	return swept, errors.Join(unsealedErr, err)
}

// explainFailure says which commit failed, and how many were made before it.
func (p *plan) explainFailure(err error, commit plannedCommit, made int) error {
	if errors.Is(err, context.Canceled) {
		return err
	}
	failure := explainRefusal(p.call.Cleaner(&p.task), err, "put that right and repeat the command, which carries on from here")
	return fault.New(failure.Code, "“%s” was not committed (%d of %d were): %s", commit.view("").Subject, made, len(p.commits), failure.Message).
		Try("%s", failure.Hint)
}

// explainRefusal makes an error fit to show. If git or a hook refused, it gives the end of their output and the hint.
func explainRefusal(cleaner control.Cleaner, err error, hint string) *fault.Error {
	refusal, ok := errors.AsType[*workspace.RefusedError](err)
	if !ok {
		return fault.From(err)
	}
	output := verify.OutputTail(strings.TrimSpace(cleaner.Clean(refusal.Output)))
	if output == "" {
		return fault.New(fault.Failed, "git %s failed, or a hook refused it without a word", refusal.Command).Try("%s", hint)
	}
	return fault.New(fault.Failed, "git %s failed:\n%s", refusal.Command, output).Try("%s", hint)
}
