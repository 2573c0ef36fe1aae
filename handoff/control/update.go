package control

import (
	"context"
	"reflect"
	"slices"

	"github.com/stepseal/stepseal/handoff"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
)

// Update makes one change to the call's task. It is the path of every change.
//
// decide runs under the write lock and fills in the transaction, so it must be
// quick. If it fails or adds nothing, nothing is saved. The transaction comes
// back with what was saved.
func (ctl *Controller) Update(ctx context.Context, call *Call, decide func(*Txn) error) (*Txn, error) {
	return ctl.UpdateAny(ctx, call, func(txn *Txn) error {
		c, err := ctl.ExpectedTask(call)
		if err != nil {
			return err
		}
		txn.Task = c.ID
		txn.Contract = c
		return decide(txn)
	})
}

// UpdateAny is [Controller.Update] for a change that creates or chooses its own
// task, or that needs none.
func (ctl *Controller) UpdateAny(ctx context.Context, call *Call, decide func(*Txn) error) (*Txn, error) {
	// A caller that leaves now must not tear the change in two.
	ctx = context.WithoutCancel(ctx)
	txn := &Txn{ctl: ctl, call: call}
	if err := ctl.decideAndSave(ctx, txn, decide); err != nil {
		return txn, err
	}
	if txn.Empty() {
		return txn, nil
	}
	txn.runEffects(ctx)
	ctl.Events.Publish(txn.events()...)
	return txn, nil
}

// Apply is an [Controller.Update] that applies one op.
func (ctl *Controller) Apply(ctx context.Context, call *Call, op contract.Op) (*Txn, error) {
	return ctl.Update(ctx, call, func(txn *Txn) error { return txn.Apply(op) })
}

func (ctl *Controller) decideAndSave(ctx context.Context, txn *Txn, decide func(*Txn) error) error {
	ctl.writeMu.Lock()
	defer ctl.writeMu.Unlock()
	if err := decide(txn); err != nil {
		return err
	}
	if txn.Empty() {
		return nil
	}
	txn.before, _ = ctl.store.Contract(txn.Task) // A new task has none.
	if err := txn.findAffectedWorktrees(); err != nil {
		return err
	}
	if err := txn.save(ctx); err != nil {
		return err
	}
	for _, record := range txn.affected {
		changedAt := ctl.trees.For(record.ID).Invalidate()
		if record.ID == txn.call.Worktree.ID {
			txn.changedAt = changedAt
		}
	}
	return nil
}

// findAffectedWorktrees lists the worktrees whose projections the transaction
// changes. They are those where its task is, or is about to be, current.
func (txn *Txn) findAffectedWorktrees() error {
	if !txn.changesTask() {
		return nil
	}
	records, err := txn.ctl.Records.WorktreesOn(txn.Task)
	if err != nil {
		return err
	}
	if txn.makesCurrent {
		records = slices.DeleteFunc(records, func(record WorktreeRecord) bool { return record.ID == txn.Worktree.ID })
		records = append(records, *txn.Worktree)
	}
	txn.affected = records
	return nil
}

// changesTask reports whether the transaction holds more than observations,
// such as evidence and tickets.
func (txn *Txn) changesTask() bool {
	return len(txn.Events) > 0 || txn.Checkpoint != nil || txn.makesCurrent
}

// save writes the git ref first and the store second, so that no record ever
// names a checkpoint that cannot be restored.
func (txn *Txn) save(ctx context.Context) error {
	txn.Receipt = txn.call.receipt
	if txn.snapshot == nil {
		return txn.ctl.store.Commit(txn.Write)
	}
	if err := txn.completeCheckpoint(ctx); err != nil {
		return err
	}
	w := txn.call.Worktree
	txn.ctl.Trackers.For(w).Confirm(*txn.snapshot)
	if err := w.SetRef(ctx, txn.Checkpoint.Ref, txn.Checkpoint.Commit); err != nil {
		return err
	}
	if err := txn.ctl.store.Commit(txn.Write); err != nil {
		_ = w.DeleteRefs(ctx, []string{txn.Checkpoint.Ref}) // If the ref stays, the next checkpoint takes its name.
		return err
	}
	return nil
}

// completeCheckpoint commits the new checkpoint's tree, and compiles the
// handoff that is stored with it.
func (txn *Txn) completeCheckpoint(ctx context.Context) error {
	cp := txn.Checkpoint
	w := txn.call.Worktree
	commit, err := w.Commit(ctx, cp.Tree, cp.Head, CheckpointMessage(txn.Task, cp.ID))
	if err != nil {
		return err
	}
	cp.Commit = commit
	cp.Ref = CheckpointRef(&txn.Contract, cp.ID)
	cp.Version = txn.Contract.Version

	txn.checkpointState, err = txn.ctl.buildState(ctx, w, txn.Contract, *txn.snapshot, *cp)
	if err != nil {
		return err
	}
	txn.checkpointState.Commits = txn.ctl.taskCommits(ctx, txn.call, &txn.Contract, cp.Head)
	txn.Handoff = handoff.StoredDocument(txn.checkpointState)
	if txn.BeforeSave == nil {
		return nil
	}
	return txn.BeforeSave(txn.checkpointState)
}

// runEffects brings files up to date with what was saved. The change stands
// even if an effect fails, so a failure is only a warning.
func (txn *Txn) runEffects(ctx context.Context) {
	if txn.AfterSave != nil {
		txn.AfterSave(ctx)
	}
	if !txn.changesTask() || txn.RefreshLater {
		return
	}
	call := txn.call.ForTask(txn.Task)
	txn.ctl.refreshOthers(ctx, call, txn.affected)
	if txn.changedAt == 0 {
		return // The task is not current in the caller's worktree.
	}

	// If this change is the only one since its snapshot, the state at the
	// checkpoint is as new as a fresh read would be.
	if txn.snapshotAt != 0 && txn.changedAt == txn.snapshotAt+1 {
		txn.ctl.saveRead(call, txn.checkpointState, txn.changedAt)
		txn.view = &txn.checkpointState.Task
		return
	}
	txn.View(ctx)
}

// View returns the task as the transaction left it, compared with the caller's
// working tree. It reuses the read that the effects made, if they made one.
func (txn *Txn) View(ctx context.Context) view.Task {
	if txn.view == nil {
		txn.view = new(txn.ctl.View(ctx, txn.call, txn.Contract))
	}
	return *txn.view
}

// events describes the saved transaction to subscribers.
func (txn *Txn) events() []Event {
	var events []Event
	for _, record := range txn.affected {
		events = append(events, TaskChanged{Source{Task: txn.Task, Worktree: record.ID}})
	}
	source := Source{Task: txn.Task, Worktree: txn.call.Worktree.ID}
	if cp := txn.Checkpoint; txn.snapshot != nil {
		events = append(events, CheckpointTaken{Source: source, Checkpoint: cp.ID})
		if cp.Verified && cp.Step != 0 {
			events = append(events, StepSealed{Source: source, Step: cp.Step, By: txn.call.Actor})
		}
	}
	if len(txn.Events) > 0 && !reflect.DeepEqual(OpenItems(&txn.before), OpenItems(&txn.Contract)) {
		events = append(events, InboxChanged{source})
	}
	for _, ticket := range txn.Tickets {
		events = append(events, TicketChanged{Source: source, Ticket: ticket.ID})
	}
	return events
}
