// Package land turns a task's seals into the user's own commits, and takes those to
// another branch or to a pull request. Only a person may do any of this.
package land

import (
	"context"
	"errors"
	"fmt"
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
	p.ctl.Trackers.For(call.Worktree).Doubt()
	if err := p.ctl.CheckpointIfChanged(ctx, call, "before committing"); err != nil {
		return result, err
	}
	defer p.ctl.ReportTreeChanged(call)

	result.Commits = nil
	head := p.present.Head
	for i := range p.commits {
		call.Progressf("committing “%s”", p.commits[i].view("").Subject)
		head, err = p.commitOne(ctx, head, i)
		if err != nil {
			return result, p.explainFailure(ctx, err, i)
		}
		result.Commits = append(result.Commits, p.commits[i].view(head))
	}

	after, err := tree.Snapshot(ctx, p.w)
	if err != nil {
		return result, err
	}
	result.LeftOut, err = p.leftOut(ctx, after, head)
	return result, err
}

// commitOne makes the planned commit with an index, on top of head.
func (p *plan) commitOne(ctx context.Context, head string, index int) (string, error) {
	commit := p.commits[index]
	planned := p.headTree // what the plan expected head to hold
	if index > 0 {
		planned = p.commits[index-1].tree
	}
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
	unsealed, sealedLater, err := p.sweptIn(ctx, commit.tree, content, made)
	switch {
	case err != nil:
		return "", err
	case len(unsealed) > 0:
		if err := user.TakeBack(ctx, made, head); err != nil {
			return "", err
		}
		return "", fault.New(fault.Failed, "a hook added unsealed changes in %s", view.PathList(unsealed)).
			Try("seal or stash those changes, and repeat the command")
	case len(sealedLater) > 0:
		return p.keepForLater(ctx, index, made, content, sealedLater)
	}
	return made, nil
}

// sweptIn lists the files that a hook added to a commit whole, as `git add` does, although
// they have unsealed changes or those of a later seal. meant is what the commit was to hold.
func (p *plan) sweptIn(ctx context.Context, planned, meant, commit string) (unsealed, sealedLater workspace.Paths, err error) {
	byHook, err := workspace.ChangedPaths(ctx, p.w, meant, commit)
	if err != nil || len(byHook) == 0 {
		return nil, nil, err
	}
	now, err := tree.Snapshot(ctx, p.w)
	if err != nil {
		return nil, nil, err
	}
	unsealed, unsealedErr := workspace.ChangedPaths(ctx, p.w, p.finalTree(), p.present.Tree)
	sealedLater, laterErr := workspace.ChangedPaths(ctx, p.w, planned, p.finalTree())
	stillUncommitted, err := workspace.ChangedPaths(ctx, p.w, commit, now.Tree)
	whole := byHook.Filter(func(path string) bool { return !stillUncommitted.Has(path) })
	return whole.Filter(unsealed.Has), whole.Filter(sealedLater.Has), errors.Join(unsealedErr, laterErr, err)
}

// keepForLater takes a later seal's work back out of the commit that was just made. Each file
// then gets the hook's version in the last commit that changes it.
func (p *plan) keepForLater(ctx context.Context, index int, made, meant string, paths workspace.Paths) (string, error) {
	withHooks, err := p.w.TreeOf(ctx, made)
	if err != nil {
		return "", err
	}
	final := p.finalTree()
	for i := index + 1; i < len(p.commits); i++ {
		later := &p.commits[i]
		notFinal, err := workspace.ChangedPaths(ctx, p.w, later.tree, final)
		if err != nil {
			return "", err
		}
		later.tree, err = workspace.Graft(ctx, p.w, later.tree, withHooks, paths.Filter(func(path string) bool { return !notFinal.Has(path) }), nil)
		if err != nil {
			return "", err
		}
	}
	// The later commits are compared with the files as the hook has left them.
	p.present.Tree, err = workspace.Graft(ctx, p.w, p.present.Tree, withHooks, paths, nil)
	if err != nil {
		return "", err
	}

	own, err := workspace.Graft(ctx, p.w, withHooks, meant, paths, nil)
	if err != nil {
		return "", err
	}
	return workspace.AsUser(p.w, p.call.Env).Amend(ctx, made, own)
}

// explainFailure says that the commit with an index failed, and how many were made before it.
func (p *plan) explainFailure(ctx context.Context, err error, index int) error {
	if errors.Is(err, context.Canceled) {
		return err
	}
	failure := explainRefusal(p.call.Cleaner(&p.task), err, p.hintAfterRefusal(ctx, p.commits[index]))
	return fault.New(failure.Code, "“%s” was not committed (%d of %d were): %s", p.commits[index].view("").Subject, index, len(p.commits), failure.Message).
		Try("%s", failure.Hint)
}

// hintAfterRefusal says what to do about a commit that git refused. Editing a file is not
// enough, because what is committed is the seal.
func (p *plan) hintAfterRefusal(ctx context.Context, commit plannedCommit) string {
	reseal, retitle := "stepseal task done", "stepseal task edit --title TEXT"
	if commit.step != 0 {
		reseal = "stepseal step verify " + commit.step.String()
		retitle = "stepseal step edit " + commit.step.String() + " --title TEXT"
	}
	var rewritten workspace.Paths
	if now, err := tree.Snapshot(ctx, p.w); err == nil {
		rewritten, _ = workspace.ChangedPaths(ctx, p.w, p.present.Tree, now.Tree) // Without them, the hint is the general one.
	}
	if len(rewritten) > 0 {
		return fmt.Sprintf("a hook rewrote %s; seal that with `%s`, and repeat the command with --squash", view.PathList(rewritten), reseal)
	}
	return fmt.Sprintf("put that right and repeat the command; `%s` changes the subject, and a fix to the files needs `%s` and then --squash", retitle, reseal)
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
