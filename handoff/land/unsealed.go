package land

import (
	"context"
	"errors"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// unsealedWork is where a branch differs from the task's last seal. It is found by content
// and not by commit, because a commit that was amended still has the seal's trailer.
type unsealedWork struct {
	paths workspace.Paths
	// sealed is the last seal's tree with others' later commits. It has the edits from before
	// the task, and withoutEarlierEdits does not. The branch may agree with either.
	sealed, withoutEarlierEdits string
	head                        string // the commit that the seal was made on
}

// findUnsealed compares content, which is what the branch holds with its seals committed,
// with the last seal. head is the latest commit that the branch really has.
func (p *plan) findUnsealed(ctx context.Context, head, content string) (unsealedWork, error) {
	seals, err := standingSeals(p.ctl.Records, &p.task, 0)
	if err != nil {
		return unsealedWork{}, err
	}
	last := p.first
	if len(seals) > 0 {
		last = seals[len(seals)-1].Checkpoint
	}
	baseline, baselineErr := tree.Baseline(ctx, p.w, &p.task, last, workspace.Snapshot{Head: head, Omit: p.present.Omit})
	firstHead, firstErr := p.w.TreeOf(ctx, p.first.Head)
	if err := errors.Join(baselineErr, firstErr); err != nil {
		return unsealedWork{}, err
	}
	withoutEarlierEdits, _, err := p.w.MergeTrees(ctx, p.first.Tree, baseline.Tree, firstHead)
	if err != nil {
		return unsealedWork{}, err
	}

	changed, changedErr := workspace.ChangedPaths(ctx, p.w, withoutEarlierEdits, content)
	sealedBlobs, blobsErr := p.contents(ctx, content, baseline.Tree)
	leftOut, leftOutErr := workspace.LeftOutSince(ctx, p.w, last.Tree, p.present)
	paths := changed.Filter(func(path string) bool {
		blob, differs := sealedBlobs[path]
		isOutput := p.outputs[contract.FileVersion{Path: contract.Path(path), Blob: blob}]
		return differs && !isOutput && !p.isOmitted(path) && !slices.Contains(leftOut, path)
	})
	work := unsealedWork{paths: paths, sealed: baseline.Tree, withoutEarlierEdits: withoutEarlierEdits, head: last.Head}
	return work, errors.Join(changedErr, blobsErr, leftOutErr)
}

// takeOutOf returns a merged tree as it would be with the sealed work alone.
func (u unsealedWork) takeOutOf(ctx context.Context, w *workspace.Worktree, merged, target string) (string, error) {
	if len(u.paths) == 0 {
		return merged, nil
	}
	with, withErr := u.mergeInto(ctx, w, target, u.sealed)
	without, withoutErr := u.mergeInto(ctx, w, target, u.withoutEarlierEdits)
	if err := errors.Join(withErr, withoutErr); err != nil {
		return "", err
	}
	differing, err := workspace.ChangedPaths(ctx, w, with, merged)
	if err != nil {
		return "", err
	}
	return workspace.Graft(ctx, w, merged, without, u.paths.Filter(differing.Has), nil)
}

// mergeInto merges a sealed tree with the target. Where they conflict it takes the target's
// version, so that the whole resolution is judged.
func (u unsealedWork) mergeInto(ctx context.Context, w *workspace.Worktree, target, sealed string) (string, error) {
	if u.head == "" || !workspace.AreRelated(ctx, w, u.head, target) {
		return sealed, nil
	}
	commit, err := w.CommitWithParents(ctx, sealed, "stepseal: the sealed work", u.head)
	if err != nil {
		return "", err
	}
	merged, conflicts, err := w.MergeCommits(ctx, target, commit, nil)
	if err != nil {
		return "", err
	}
	return workspace.Graft(ctx, w, merged, target, slices.Compact(conflicts), nil)
}

func unsealedRemark(paths []string) string {
	return "The branch has changes that no seal covers, in " + view.PathList(paths) + "."
}
