package remote

import (
	"context"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// fileMerge is the working tree with a pulled task's files merged in.
type fileMerge struct {
	present               workspace.Snapshot
	ownChain, sharedChain string
	chainTree             string // the merge of the two chains
	tree                  string // the same, without the files in huge folders that stay as they are
	conflicts             []string
	changes               []workspace.Change // from present to tree
}

// planFileMerge computes the merge, and changes no file.
func planFileMerge(ctx context.Context, w *workspace.Worktree, c *contract.Contract) (m fileMerge, err error) {
	refs, err := w.Refs(ctx, control.RefPrefix(c))
	if err != nil {
		return m, err
	}
	m.sharedChain = refs[sharedChainRef(c)]
	if m.sharedChain == "" {
		return m, fault.New(fault.Usage, "task %s has not been pulled", c.ID).Try("run `stepseal pull`")
	}
	m.present, err = tree.Snapshot(ctx, w)
	if err != nil {
		return m, err
	}
	m.ownChain, err = extendChain(ctx, w, refs[ownChainRef(c, w)], m.present)
	if err != nil {
		return m, err
	}
	m.chainTree, m.conflicts, err = w.MergeCommits(ctx, m.ownChain, m.sharedChain, m.present.Omit)
	if err != nil {
		return m, err
	}
	m.tree, err = m.withoutLeftOut(ctx, w)
	if err != nil {
		return m, err
	}
	m.changes, err = w.Diff(ctx, m.present.Tree, m.tree)
	return m, err
}

// withoutLeftOut returns the merged tree without the files that only the chain holds, unless the other side changed them.
func (m *fileMerge) withoutLeftOut(ctx context.Context, w *workspace.Worktree) (string, error) {
	leftOut, err := workspace.LeftOutSince(ctx, w, m.chainTree, m.present)
	if err != nil || len(leftOut) == 0 {
		return m.chainTree, err
	}
	incoming, err := workspace.ChangedPaths(ctx, w, m.ownChain, m.chainTree)
	if err != nil {
		return "", err
	}
	return workspace.Graft(ctx, w, m.chainTree, m.present.Tree, slices.DeleteFunc(leftOut, incoming.Has), nil)
}

// previewRestore adds to pulled what a restore would change. If that is nothing,
// the work is here already, and a checkpoint moves the task to this branch.
func previewRestore(ctx context.Context, ctl *control.Controller, call *control.Call, c *contract.Contract, theirs *bundle, pulled *view.Pulled) error {
	m, err := planFileMerge(ctx, call.Worktree, c)
	if err != nil {
		return err
	}
	pulled.Restorable = tree.Files(c, m.changes)
	if head := theirs.latestCheckpoint().Head; head != "" && !call.Worktree.DescendsFrom(ctx, m.present.Head, head) {
		pulled.Ahead = head
	}

	latest, err := ctl.Records.LastCheckpoint(c.ID)
	if err != nil {
		return err
	}
	if len(m.changes) == 0 && tree.BranchChanged(latest, m.present) {
		_, err = ctl.Checkpoint(ctx, call, "taken up on "+view.BranchName(m.present.Branch))
	}
	return err
}

// RestorePulled merges the files of a pulled task into the working tree, after
// taking a checkpoint of the present. Work that was done here stays. Where the
// two sides disagree, a file gets git's conflict markers.
func RestorePulled(ctx context.Context, ctl *control.Controller, call *control.Call) (merged view.Merged, err error) {
	if err := call.Actor.MustBePerson("restore a checkpoint"); err != nil {
		return merged, err
	}
	unlock, err := ctl.LockWorktree(ctx, call)
	if err != nil {
		return merged, err
	}
	defer unlock()

	c, err := ctl.Task(call)
	if err != nil {
		return merged, err
	}
	latest, err := ctl.Records.LastCheckpoint(c.ID)
	if err != nil {
		return merged, err
	}
	call = call.ForTask(c.ID)
	w := call.Worktree
	m, err := planFileMerge(ctx, w, &c)
	if err != nil {
		return merged, err
	}
	if w.DescendsFrom(ctx, m.ownChain, m.sharedChain) {
		return merged, nil
	}
	joinedChain, err := w.CommitWithParents(ctx, m.chainTree, mergeMessage, m.ownChain, m.sharedChain)
	if err != nil {
		return merged, err
	}

	if len(m.changes) > 0 {
		ctl.Trackers.For(call.Worktree).Doubt()
		saved, err := ctl.Checkpoint(ctx, call, "before restoring pulled work")
		if err != nil {
			return merged, err
		}
		// From here on, a caller that leaves must not leave half of the files written.
		ctx = context.WithoutCancel(ctx)
		merged.Saved = saved.ID
		merged.Files = tree.Files(&c, m.changes)
		if err := w.SetRef(ctx, undoRefPrefix(&c, w)+saved.ID.String(), m.ownChain); err != nil {
			return merged, err
		}
		if err := w.Restore(ctx, m.present, m.tree, workspace.Originals{SaveIn: ctl.OriginalsDir(c.ID, saved.ID)}); err != nil {
			return merged, err
		}
	}
	for _, name := range m.conflicts {
		merged.Conflicts = append(merged.Conflicts, contract.Path(name))
	}
	if err := w.SetRef(ctx, ownChainRef(&c, w), joinedChain); err != nil {
		return merged, err
	}

	// A new checkpoint makes drift start afresh, on this branch.
	if len(m.changes) > 0 || latest.Tree != m.tree || tree.BranchChanged(latest, m.present) {
		_, err = ctl.Checkpoint(ctx, call, "pulled work restored")
	}
	return merged, err
}
