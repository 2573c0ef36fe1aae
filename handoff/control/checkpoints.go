package control

import (
	"context"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
)

// Checkpoint snapshots the working tree. It verifies nothing, so it does not
// move the accepted checkpoint or raise the version.
func (ctl *Controller) Checkpoint(ctx context.Context, call *Call, message string) (contract.Checkpoint, error) {
	c, err := ctl.expected(call)
	if err != nil {
		return contract.Checkpoint{}, err
	}
	if err := contract.Bounded(message); err != nil {
		return contract.Checkpoint{}, err
	}
	message = redact.Line(call.cleaner(c.Scope.Secrets...).clean(message))
	read := ctl.Mark()
	snap, err := snapshot(ctx, call.Worktree)
	if err != nil {
		return contract.Checkpoint{}, err
	}
	t, _, err := ctl.writeAndShow(ctx, call, read, func(t *txn) error {
		_, err := t.checkpoint(snap, message)
		return err
	})
	if err != nil {
		return contract.Checkpoint{}, err
	}
	return *t.Checkpoint, nil
}

// Preserve takes a checkpoint if a live task's tree has changed since its last.
func (ctl *Controller) Preserve(ctx context.Context, call *Call, message string) error {
	if _, live := ctl.Live(call); !live {
		return nil
	}
	state, err := ctl.Look(ctx, call)
	if err == nil && len(state.Drift.Files) > 0 {
		_, err = ctl.Checkpoint(ctx, call, message)
	}
	return err
}

// Checkpoints lists a task's checkpoints, oldest first.
func (ctl *Controller) Checkpoints(call *Call) ([]contract.Checkpoint, error) {
	c, err := ctl.task(call)
	if err != nil {
		return nil, err
	}
	return ctl.store.Checkpoints(c.ID)
}

// HandoffAt returns handoff.md as it was at a checkpoint.
func (ctl *Controller) HandoffAt(call *Call, id contract.CheckpointID) (string, error) {
	c, err := ctl.task(call)
	if err != nil {
		return "", err
	}
	if _, err := ctl.checkpoint(&c, id); err != nil {
		return "", err
	}
	return ctl.store.Handoff(c.ID, id)
}

// Diff compares two checkpoints. With no from it starts at the latest, and
// with no to it ends at the working tree.
func (ctl *Controller) Diff(ctx context.Context, call *Call, from, to contract.CheckpointID, only []contract.Path) (view.Diff, error) {
	c, start, err := ctl.taskAndCheckpoint(call)
	if err == nil && from != 0 {
		start, err = ctl.checkpoint(&c, from)
	}
	if err != nil {
		return view.Diff{}, err
	}
	w, discard, err := call.Worktree.Scratch()
	if err != nil {
		return view.Diff{}, err
	}
	defer discard()
	var end string
	if to == 0 {
		snap, err := snapshot(ctx, w)
		if err != nil {
			return view.Diff{}, err
		}
		end = snap.Tree
	} else {
		cp, err := ctl.checkpoint(&c, to)
		if err != nil {
			return view.Diff{}, err
		}
		end = cp.Tree
	}
	changes, err := w.Diff(ctx, start.Tree, end)
	if err != nil {
		return view.Diff{}, err
	}
	var names []string
	for _, p := range only {
		names = append(names, string(p))
	}
	patch, err := w.Patch(ctx, start.Tree, end, names)
	diff := view.Diff{Files: files(&c, changes), Patch: call.cleaner(c.Scope.Secrets...).clean(patch)}
	if len(only) > 0 {
		diff.Files = slices.DeleteFunc(diff.Files, func(f view.File) bool { return !slices.Contains(only, f.Path) })
	}
	return diff, err
}
