package workspace

import (
	"context"
	"slices"
)

// Checkpoint identifies a checkpoint. Commit is the commit that holds Tree, and Head is its
// parent, which was HEAD when the checkpoint was taken.
type Checkpoint struct {
	Commit, Tree, Head string
	TaskStart          TaskStart
}

// Baseline is a checkpoint's tree, updated with the work that others have done since.
// Those others' commits are called upstream.
type Baseline struct {
	// Tree differs from the working tree only by the task's own work.
	Tree string
	// Commits and Files count the commits and changed files that came from upstream.
	Commits, Files int
	// Rewritten is set when the checkpoint's HEAD is no longer an ancestor of HEAD.
	Rewritten bool
	// Conflicts are the paths where the checkpoint and upstream did not merge.
	// Tree holds upstream's version of them.
	Conflicts []string
}

// Baseline merges into a checkpoint the commits that others have made since.
//
// A commit that was made in any worktree of this repository since the task began is the
// task's own work, even after it has been pushed. An older commit, or one that was
// fetched, is upstream. The author cannot tell these apart, because one person often
// uses several clones, so Baseline reads the reflogs instead.
//
// If checking out another branch left some commits behind, their changes are removed
// from the baseline too. Discarding commits with a reset counts as the task's own work.
//
// Upstream's changes are exempt from the scope and the gate. Baseline therefore returns
// an error when git cannot tell it where a commit came from.
func (w *Worktree) Baseline(ctx context.Context, from Checkpoint, now Snapshot) (Baseline, error) {
	isUnmoved := now.Head == from.Head && now.Operation != "merge"
	if now.Head == "" || isUnmoved {
		return Baseline{Tree: from.Tree, Rewritten: now.Head != from.Head}, nil
	}

	h, moves, err := w.historySince(ctx, from, currentHeads(w.GitDir, now))
	if err != nil {
		return Baseline{}, err
	}

	b := baselineBuilder{w: w, Baseline: Baseline{
		Tree:      from.Tree,
		Commits:   len(h.upstream),
		Rewritten: from.Head != "" && !h.descendsFrom(from.Head),
	}}
	switchedTo := moves.switchedTo()
	if b.Rewritten && switchedTo != "" {
		if err := b.revertLeftBehind(ctx, from.Head, switchedTo); err != nil {
			return Baseline{}, err
		}
	}
	for _, commits := range h.upstreamRanges() {
		if err := b.apply(ctx, commits); err != nil {
			return Baseline{}, err
		}
	}
	if err := b.finish(ctx, from.Tree, now.Omit); err != nil {
		return Baseline{}, err
	}
	return b.Baseline, nil
}

// historySince reads the commits that the heads have gained since a checkpoint, and marks those that are upstream.
func (w *Worktree) historySince(ctx context.Context, from Checkpoint, heads []string) (*history, reflogRange, error) {
	h, err := readHistory(ctx, w.git(), from.Head, heads)
	if err != nil {
		return nil, reflogRange{}, err
	}
	moves, err := readReflogRange(ctx, w.git(), from, heads[0])
	if err != nil {
		return nil, reflogRange{}, err
	}
	if err := h.markUpstream(ctx, w.git(), moves); err != nil {
		return nil, reflogRange{}, err
	}
	if err := h.unmarkLocalCommits(ctx, w, from, moves); err != nil {
		return nil, reflogRange{}, err
	}
	return h, moves, nil
}

// baselineBuilder updates a [Baseline] one range of commits at a time.
type baselineBuilder struct {
	Baseline
	w *Worktree
}

// apply adds the changes of a range of commits to the baseline.
func (b *baselineBuilder) apply(ctx context.Context, commits commitRange) error {
	tree, conflicts, err := applyRange(ctx, b.w, b.Tree, commits)
	if err != nil {
		return err
	}
	b.Tree = tree
	b.Conflicts = append(b.Conflicts, conflicts...)
	return nil
}

// revertLeftBehind removes from the baseline the changes of the commits that oldHead
// has and newHead does not.
func (b *baselineBuilder) revertLeftBehind(ctx context.Context, oldHead, newHead string) error {
	g := b.w.git()
	fork, err := g.line(ctx, "merge-base", oldHead, newHead)
	if isNegativeAnswer(err) {
		// Unrelated histories share only the empty tree.
		fork, err = b.w.TreeOf(ctx, "")
	}
	if err != nil {
		return err
	}
	if fork == oldHead {
		return nil // No commit was left behind.
	}

	revert, err := commitForMerge(ctx, g, fork+"^{tree}", oldHead)
	if err != nil {
		return err
	}
	return b.apply(ctx, commitRange{tip: revert, bases: []string{oldHead}})
}

// finish counts the files that differ from the checkpoint. It also undoes upstream's
// changes to omitted paths, because the snapshots being compared do not have them.
func (b *baselineBuilder) finish(ctx context.Context, checkpointTree string, omit []string) error {
	slices.Sort(b.Conflicts)
	b.Conflicts = withoutPaths(slices.Compact(b.Conflicts), omit)

	changes, err := rawDiff(ctx, b.w.git(), checkpointTree, b.Tree)
	if err != nil {
		return err
	}
	var omitted []string
	for _, change := range changes {
		if slices.Contains(omit, change.path) {
			omitted = append(omitted, change.path)
		}
	}
	b.Files = len(changes) - len(omitted)
	b.Tree, err = replacePaths(ctx, b.w, b.Tree, checkpointTree, omitted)
	return err
}
