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
		plan, err = planRestore(ctx, newComparison(w, &t.Contract, present), target)
		if err != nil {
			return err
		}
		_, err = t.checkpoint(present, "before restoring "+op.To.String())
		return err
	})
	if err != nil {
		return view.Restored{}, err
	}
	ctx = context.WithoutCancel(ctx)
	op.Saved = saved.Checkpoint.ID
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

// parked lists the checkpoints of all work that was parked and never brought
// back. The contract names only the latest.
func (ctl *Controller) parked(task contract.TaskID) ([]contract.CheckpointID, error) {
	events, err := ctl.store.Events(task, 0)
	var parked []contract.CheckpointID
	for _, ev := range events {
		switch op, ok := ev.Change.Op.(*contract.Restored); {
		case !ok:
		case op.Park:
			parked = append(parked, op.Saved)
		default:
			parked = slices.DeleteFunc(parked, func(id contract.CheckpointID) bool { return id == op.To })
		}
	}
	return parked, err
}
