package land

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/stepseal/stepseal/handoff/checkout"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/shell"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// merge is the task's branch merged with the target, as a tree that no branch has yet.
type merge struct {
	target string // the target's commit when the merge was made
	tree   string
	// sealedOnly is tree without the work that no seal covers.
	sealedOnly string
	// message is that of the commit that the target needs. It is empty for a fast-forward.
	message string
}

// merge merges the task's branch with the target, and lists the commits that the target
// would gain. If the two conflict, it stops the landing.
func (l *landing) merge(ctx context.Context) (m merge, err error) {
	into := l.result.Into
	m.target, err = l.w.Resolve(ctx, workspace.BranchRef(into))
	if err != nil {
		return m, err
	}
	if !workspace.AreRelated(ctx, l.w, l.tip, m.target) {
		return m, fault.New(fault.Usage, "%s and %s have no history in common", l.result.Branch, into).Try("name another branch with --into")
	}
	known, err := l.knownToTarget(ctx, m.target)
	if err != nil {
		return m, err
	}
	if err := l.listCommits(ctx, known); err != nil || len(l.result.Commits) == 0 {
		return m, err
	}

	// An earlier landing that was squashed is no ancestor of the target. A stand-in for the
	// target gets it as a parent, so that git merges only what is new.
	standIn, err := l.w.CommitWithParents(ctx, m.target+"^{tree}", "stepseal: a merge", known...)
	if err != nil {
		return m, err
	}
	var conflicts []string
	m.tree, conflicts, err = l.w.MergeCommits(ctx, standIn, l.tip, nil)
	if err != nil {
		return m, err
	}
	if len(conflicts) > 0 {
		l.stopForConflicts(conflicts)
		return m, nil
	}

	m.sealedOnly, err = l.unsealed.takeOutOf(ctx, l.w, m.tree, standIn)
	if err != nil {
		return m, err
	}

	m.message, err = l.mergeMessage(ctx, m.target)
	if m.message != "" && l.opts.Squash {
		l.result.Commits = nil
	}
	if m.message != "" {
		l.result.Commits = append(l.result.Commits, plannedCommit{message: m.message}.view(""))
	}
	return m, err
}

// knownToTarget returns the target, and the commits of this branch that it has taken in by squashing them.
func (l *landing) knownToTarget(ctx context.Context, target string) ([]string, error) {
	landings, err := checkout.Landings(ctx, l.w)
	known := []string{target}
	for _, landing := range landings {
		isSquashedHere := landing.Commit != landing.Tip && l.w.DescendsFrom(ctx, l.tip, landing.Tip) && !l.w.DescendsFrom(ctx, target, landing.Tip)
		if isSquashedHere && l.w.DescendsFrom(ctx, target, landing.Commit) && !slices.Contains(known, landing.Tip) {
			known = append(known, landing.Tip)
		}
	}
	return known, err
}

// listCommits lists the branch's commits that the target lacks.
func (l *landing) listCommits(ctx context.Context, known []string) error {
	commits, commitsErr := workspace.CommitsOnlyIn(ctx, l.w, l.head, known...)
	_, seals, sealsErr := sealsIn(ctx, l.ctl.Records, l.w, l.head)
	if err := errors.Join(commitsErr, sealsErr); err != nil {
		return err
	}
	l.result.Commits = nil
	for _, commit := range commits {
		described := view.Commit{ID: commit.ID, Subject: redact.Line(commit.Subject)}
		if name := seals[commit.ID]; name.task == l.task.UID {
			cp, _ := l.ctl.Records.Checkpoint(l.task.ID, name.checkpoint) // Without it, the commit names no step.
			described.Step = plannedCommit{step: cp.Step}.view("").Step
		}
		l.result.Commits = append(l.result.Commits, described)
	}
	l.result.Commits = append(l.result.Commits, l.planned...)
	return nil
}

func (l *landing) stopForConflicts(conflicts []string) {
	for _, path := range slices.Compact(conflicts) {
		l.result.Conflicts = append(l.result.Conflicts, contract.Path(path))
	}
	hint := fmt.Sprintf("run `git merge %s` in the task's worktree and land again, or hand it to the agent with --tell-agent", shell.Quote(l.result.Into))
	l.stop(fault.Conflict, "the task conflicts with it in "+view.PathList(l.result.Conflicts), hint,
		"resolve the conflicts so that the work of both sides is kept, and commit the merge")
}

// mergeMessage returns the message of the commit that the target needs, or "" if it can be fast-forwarded.
func (l *landing) mergeMessage(ctx context.Context, target string) (string, error) {
	canFastForward := l.w.DescendsFrom(ctx, l.tip, target)
	switch {
	case canFastForward && (!l.opts.Squash || len(l.result.Commits) == 1):
		return "", nil
	case !l.opts.Squash:
		// Hooks that check messages know git's own subject for a merge, and let it pass.
		return fmt.Sprintf("Merge branch '%s'\n\n%s\n", l.result.Branch, redact.Line(l.task.Title)), nil
	}
	landed, _, err := sealsIn(ctx, l.ctl.Records, l.w, target)
	if err != nil {
		return "", err
	}
	seals, err := standingSeals(l.ctl.Records, &l.task, landed[l.task.UID])
	return commitMessage(&l.task, seals, true), err
}

// commitMerge returns the commit that the target is to be moved to, and makes it if need be.
func (l *landing) commitMerge(ctx context.Context, m merge) (string, error) {
	if m.message == "" {
		return l.tip, nil
	}
	parents := []string{m.target, l.tip}
	if l.opts.Squash {
		parents = parents[:1]
	}
	commit, err := workspace.AsUser(l.w, l.call.Env).CommitApart(ctx, m.tree, m.message, parents...)
	if err != nil {
		return "", explainRefusal(l.call.Cleaner(&l.task), err, l.result.Into+" was not moved; put that right, and land again")
	}
	made, err := workspace.CommitsOnlyIn(ctx, l.w, commit, parents...)
	if err != nil {
		return "", err
	}
	l.result.Commits[len(l.result.Commits)-1] = view.Commit{ID: commit, Subject: redact.Line(made[0].Subject)}
	return commit, nil
}
