package fsck

import (
	"context"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// deleteUnrecordedRef deletes a ref, unless it belongs to a checkpoint that was
// being taken during the inspection.
func (in *inspection) deleteUnrecordedRef(ctx context.Context, task contract.TaskID, id contract.CheckpointID, ref string) error {
	resume := in.ctl.PauseWrites()
	defer resume()
	cp, err := in.ctl.Records.Checkpoint(task, id)
	if err != nil {
		return err
	}
	if cp.ID != 0 {
		return nil
	}
	return in.call.Worktree.DeleteRefs(ctx, []string{ref})
}

// recommit gives a new commit to a checkpoint whose tree has survived.
func (in *inspection) recommit(ctx context.Context, task contract.TaskID, cp contract.Checkpoint) error {
	w := in.call.Worktree
	isHeadLost, err := isLostCommit(ctx, w, cp.Head)
	if err != nil {
		return err
	}
	if isHeadLost {
		cp.Head = ""
	}
	commit, err := w.Commit(ctx, cp.Tree, cp.Head, control.CheckpointMessage(task, cp.ID))
	if err != nil {
		return err
	}
	cp.Commit = commit

	_, err = in.ctl.Update(ctx, in.call.ForTask(task), func(txn *control.Txn) error {
		document, err := in.ctl.Records.Handoff(task, cp.ID)
		if err != nil {
			return err
		}
		txn.Checkpoint = &cp
		txn.Handoff = document
		txn.RefreshLater = true // The task may not be readable until the other repairs are made.
		return w.SetRef(ctx, cp.Ref, cp.Commit)
	})
	return err
}

// replaceLostCheckpoints forgets checkpoints that cannot be restored, and takes one in their place.
func (in *inspection) replaceLostCheckpoints(ctx context.Context, task contract.TaskID, lost []contract.CheckpointID) error {
	call := in.call.ForTask(task)
	present, err := tree.Snapshot(ctx, call.Worktree)
	if err != nil {
		return err
	}
	batches := slices.Collect(slices.Chunk(lost, control.PruneBatch))

	txn, err := in.ctl.Update(ctx, call, func(txn *control.Txn) error {
		snap, err := in.replacementSnapshot(ctx, &txn.Contract, lost, present)
		if err != nil {
			return err
		}
		cp, err := txn.AddCheckpoint(snap, "in place of lost checkpoints")
		if err != nil {
			return err
		}
		txn.Prune = batches[0]
		return txn.Apply(&contract.CheckpointsLost{Checkpoints: lost, Replacement: cp.ID})
	})
	if err != nil {
		return err
	}
	for _, batch := range batches[1:] {
		_, err := in.ctl.Update(ctx, call, func(txn *control.Txn) error {
			txn.Prune = batch
			return nil
		})
		if err != nil {
			return err
		}
	}

	var refs []string
	for _, id := range lost {
		refs = append(refs, control.CheckpointRef(&txn.Contract, id))
	}
	return call.Worktree.DeleteRefs(ctx, refs)
}

// replacementSnapshot returns the accepted checkpoint's files or, if those are
// lost, the commit that it was taken on. It never returns the present tree,
// because that would accept work that no one has verified.
func (in *inspection) replacementSnapshot(ctx context.Context, c *contract.Contract, lost []contract.CheckpointID, present workspace.Snapshot) (workspace.Snapshot, error) {
	accepted, err := in.ctl.Records.FindCheckpoint(c.ID, c.Accepted)
	if err != nil {
		return workspace.Snapshot{}, err
	}
	snap := workspace.Snapshot{Tree: accepted.Tree, Head: accepted.Head, Branch: accepted.Branch}
	if !slices.Contains(lost, c.Accepted) {
		return snap, nil
	}
	w := in.call.Worktree
	isHeadLost, err := isLostCommit(ctx, w, snap.Head)
	if err != nil {
		return workspace.Snapshot{}, err
	}
	if isHeadLost {
		snap.Head = present.Head
	}
	snap.Tree, err = w.TreeWithout(ctx, snap.Head, present.Omit)
	return snap, err
}

// isLostCommit reports whether git says that it lacks a commit. A failure of git is not that answer.
func isLostCommit(ctx context.Context, w *workspace.Worktree, commit string) (bool, error) {
	if commit == "" {
		return false, nil
	}
	kinds, err := w.ObjectTypes(ctx, []string{commit})
	if err != nil {
		return false, err
	}
	return kinds[0] == "", nil
}
