package control

import (
	"context"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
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

// Restore puts the working tree back to a checkpoint, after taking one of the
// present. Others' commits since then are kept, or else it refuses.
func (ctl *Controller) Restore(ctx context.Context, call *Call, id contract.CheckpointID) (view.Restored, error) {
	return ctl.restore(ctx, call, &contract.Restored{To: id})
}

// Park moves unverified work into a checkpoint and out of the tree. It returns
// that checkpoint, or none if there was no such work.
func (ctl *Controller) Park(ctx context.Context, call *Call) (contract.CheckpointID, error) {
	state, err := ctl.Look(ctx, call)
	if err != nil || len(state.Drift.Unverified) == 0 {
		return 0, err
	}
	restored, err := ctl.restore(ctx, call, &contract.Restored{To: state.Task.Accepted, Park: true})
	return restored.Saved, err
}

func (ctl *Controller) restore(ctx context.Context, call *Call, op *contract.Restored) (view.Restored, error) {
	if err := call.Actor.MustBePerson("restore a checkpoint"); err != nil {
		return view.Restored{}, err
	}
	release, err := ctl.takeTurn(ctx, call)
	if err != nil {
		return view.Restored{}, err
	}
	defer release()
	w := call.Worktree
	present, err := snapshot(ctx, w)
	if err != nil {
		return view.Restored{}, err
	}
	var plan work
	saved, err := ctl.write(ctx, call, func(t *txn) error {
		target, err := ctl.checkpoint(&t.Contract, op.To)
		if err != nil {
			return err
		}
		if plan, err = planRestore(ctx, newComparison(w, &t.Contract, present), target); err != nil {
			return err
		}
		_, err = t.checkpoint(present, "before restoring "+op.To.String())
		return err
	})
	if err != nil {
		return view.Restored{}, err
	}
	ctx, op.Saved = context.WithoutCancel(ctx), saved.Checkpoint.ID
	if err := w.Restore(ctx, present, plan.base.Tree); err != nil {
		return view.Restored{}, err
	}
	c, err := ctl.apply(ctx, call.following(saved.Task), op)
	if err != nil {
		return view.Restored{}, err
	}
	if err := rewindLine(ctx, w, &c, op.To); err != nil {
		return view.Restored{}, err
	}
	ctl.show(ctx, call, c)
	return view.Restored{To: op.To, Saved: op.Saved, Files: files(&c, plan.changes), Upstream: plan.base.Commits}, nil
}

// planRestore returns the tree to restore, and the changes that lead to it.
func planRestore(ctx context.Context, cmp *comparison, target contract.Checkpoint) (work, error) {
	if op := cmp.snap.Operation; op != "" {
		return work{}, fault.New(fault.Conflict, "a %s is in progress; nothing was restored", op).Try("finish or abort it first")
	}
	plan, err := cmp.workSince(ctx, target)
	if err != nil {
		return plan, err
	}
	if len(plan.base.Conflicts) > 0 {
		return plan, fault.New(fault.Conflict, "%s does not merge with the commits that others have made since, in %s; nothing was restored",
			target.ID, redact.Line(strings.Join(plan.base.Conflicts, ", "))).
			Try("see it with `stepseal checkpoint diff %s`, and take what you need by hand", target.ID)
	}
	plan.changes, err = cmp.w.Diff(ctx, cmp.snap.Tree, plan.base.Tree)
	return plan, err
}
