package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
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
// fetched or landed for another task, is upstream. The author cannot tell these apart,
// because one person often uses several clones, so Baseline reads the reflogs instead.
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

	heads := currentHeads(w.GitDir, now)
	question := fmt.Sprint(w.GitDir, from, heads, now.Omit, w.historyStamp())
	// A seal rests on the answer, so only a read that stores nothing takes a remembered one.
	known, isKnown := knownBaselines.get(question)
	if isKnown && w.scratch != "" && w.HasObject(ctx, known.Tree) {
		return known, nil
	}

	// The merged trees go to the repository even from a scratch view, or they would have to be made for every read.
	stored := *w
	stored.scratch = ""
	stored.answers = nil
	baseline, err := stored.buildBaseline(ctx, from, heads, now.Omit)
	if err == nil {
		knownBaselines.put(question, baseline)
	}
	return baseline, err
}

// No ref reaches the trees in these memos, so git may have pruned them.
var (
	knownBaselines memo[Baseline]
	knownMerges    memo[mergeResult] // by [baselineBuilder.mergeKey]
)

// historyStamp returns a text that changes when HEAD moves or commits are fetched.
func (w *Worktree) historyStamp() string {
	var stamp []int64
	for _, name := range []string{"logs/HEAD", "reftable/tables.list", "FETCH_HEAD"} {
		if info, err := os.Stat(filepath.Join(w.GitDir, name)); err == nil {
			stamp = append(stamp, info.Size(), info.ModTime().UnixNano())
		}
	}
	return fmt.Sprint(stamp)
}

func (w *Worktree) buildBaseline(ctx context.Context, from Checkpoint, heads, omit []string) (Baseline, error) {
	h, moves, err := w.historySince(ctx, from, heads)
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
	if err := b.applyAll(ctx, h.upstreamRanges()); err != nil {
		return Baseline{}, err
	}
	if err := b.finish(ctx, from.Tree, omit); err != nil {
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

// mergeResult is the result of applying one range of commits to a tree.
type mergeResult struct {
	tree      string
	conflicts []string
}

func (b *baselineBuilder) mergeKey(commits commitRange) string {
	return fmt.Sprint([]string{b.w.GitDir, b.Tree, commits.tip}, commits.bases)
}

func (b *baselineBuilder) advance(merge mergeResult) {
	b.Tree = merge.tree
	b.Conflicts = slices.Concat(b.Conflicts, merge.conflicts)
}

// applyAll applies ranges in order. It begins after those that an earlier baseline
// applied, so that each pull costs one merge however many came before it.
func (b *baselineBuilder) applyAll(ctx context.Context, ranges []commitRange) error {
	ahead := *b
	done := 0
	for _, commits := range ranges {
		merge, isKnown := knownMerges.get(ahead.mergeKey(commits))
		if !isKnown {
			break
		}
		ahead.advance(merge)
		done++
	}
	if done > 0 && b.w.HasObject(ctx, ahead.Tree) {
		*b = ahead
		ranges = ranges[done:]
	}

	for _, commits := range ranges {
		if err := b.apply(ctx, commits); err != nil {
			return err
		}
	}
	return nil
}

// apply adds the changes of a range of commits to the baseline.
func (b *baselineBuilder) apply(ctx context.Context, commits commitRange) error {
	tree, conflicts, err := applyRange(ctx, b.w, b.Tree, commits)
	if err != nil {
		return err
	}
	merge := mergeResult{tree: tree, conflicts: conflicts}
	knownMerges.put(b.mergeKey(commits), merge)
	b.advance(merge)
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
