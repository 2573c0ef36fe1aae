package control

import (
	"context"
	"fmt"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/statedir"
)

// Checkpoint snapshots the working tree. It verifies nothing, so it does not
// move the accepted checkpoint or raise the version.
func (ctl *Controller) Checkpoint(ctx context.Context, call *Call, message string) (contract.Checkpoint, error) {
	c, err := ctl.ExpectedTask(call)
	if err != nil {
		return contract.Checkpoint{}, err
	}
	if err := contract.CheckLength(message); err != nil {
		return contract.Checkpoint{}, err
	}
	message = redact.Line(call.Cleaner(&c).Clean(message))

	began := ctl.NextGeneration(call.Worktree)
	snap, err := ctl.Trackers.Snapshot(ctx, call.Worktree)
	if err != nil {
		return contract.Checkpoint{}, err
	}
	txn, err := ctl.Update(ctx, call, func(txn *Txn) error {
		_, err := txn.AddFreshCheckpoint(snap, began, message)
		return err
	})
	if err != nil {
		return contract.Checkpoint{}, err
	}
	return *txn.Checkpoint, nil
}

// CheckpointIfChanged takes a checkpoint if there is an active task, and the
// tree has changed since its latest one.
func (ctl *Controller) CheckpointIfChanged(ctx context.Context, call *Call, message string) error {
	if _, isActive := ctl.ActiveTask(call); !isActive {
		return nil
	}
	state, err := ctl.ReadState(ctx, call)
	if err != nil {
		return err
	}
	if len(state.Drift.Files) == 0 {
		return nil
	}
	_, err = ctl.Checkpoint(ctx, call, message)
	return err
}

// OriginalsDir returns the folder for the exact files that a restore or a promotion
// overwrites. id is the checkpoint that was taken just before, or the round's ticket.
func (ctl *Controller) OriginalsDir(task contract.TaskID, id fmt.Stringer) string {
	return statedir.Originals(ctl.stateDir, task.String(), id.String())
}

// CheckpointMessage returns the message of a checkpoint's commit.
func CheckpointMessage(task contract.TaskID, id contract.CheckpointID) string {
	return fmt.Sprintf("stepseal: checkpoint %s of task %s", id, task)
}
