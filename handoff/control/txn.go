package control

import (
	"context"
	"crypto/rand"
	"encoding/hex"

	"github.com/stepseal/stepseal/handoff"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// Txn collects the parts of one change. Nothing happens until
// [Controller.Update] saves it. Observations, such as evidence, are
// set directly on the embedded [Write].
type Txn struct {
	Write

	// BeforeSave, if set, receives the state at the new checkpoint before that
	// is stored. An error cancels the change.
	BeforeSave func(handoff.State) error
	// AfterSave, if set, is the change's own effect. It runs without the write
	// lock, before the projections are rewritten and subscribers are told.
	AfterSave func(context.Context)
	// RefreshLater skips rewriting the projections before the reply. Set it in a
	// hook, and where a later write of the same request rewrites them anyway.
	RefreshLater bool

	ctl  *Controller
	call *Call

	makesCurrent bool
	snapshot     *workspace.Snapshot // of the new checkpoint, if there is one
	snapshotAt   tree.Generation     // when that snapshot began, if it is of the working tree

	// These are set as the transaction is saved.
	before          contract.Contract
	affected        []WorktreeRecord
	changedAt       tree.Generation // in the caller's worktree; zero if the task is not current there
	checkpointState handoff.State
	view            *view.Task
}

// Apply lets the contract decide an op, and adds its event to the transaction.
func (txn *Txn) Apply(op contract.Op) error {
	event := contract.Event{
		Version:  txn.Contract.Version + 1,
		At:       Now(),
		Actor:    txn.call.Actor,
		NextItem: txn.ctl.Records.NextItemID(),
		Change:   contract.Change{Op: op},
	}
	next, err := contract.Apply(txn.Contract, event)
	if err != nil {
		return err
	}
	txn.Contract = next
	txn.Events = append(txn.Events, event)
	return nil
}

// CreateTask begins a task whose first checkpoint is snap.
func (txn *Txn) CreateTask(op *contract.Create, snap workspace.Snapshot) error {
	txn.Task = txn.ctl.Records.NextTaskID()
	cp, err := txn.AddCheckpoint(snap, "task created")
	if err != nil {
		return err
	}
	uid := make([]byte, 8)
	_, _ = rand.Read(uid) // It never fails.
	op.ID = txn.Task
	op.UID = hex.EncodeToString(uid)
	op.Checkpoint = cp.ID
	return txn.Apply(op)
}

// AddCheckpoint adds a checkpoint of snap. The caller may set more of its fields.
func (txn *Txn) AddCheckpoint(snap workspace.Snapshot, message string) (*contract.Checkpoint, error) {
	last, err := txn.ctl.store.LastCheckpoint(txn.Task)
	if err != nil {
		return nil, err
	}
	txn.snapshot = &snap
	txn.Checkpoint = &contract.Checkpoint{
		ID:       last.ID + 1,
		Tree:     snap.Tree,
		Head:     snap.Head,
		Branch:   snap.Branch,
		Message:  message,
		Platform: txn.call.Harness,
		By:       txn.call.Actor,
		At:       Now(),
		Skipped:  tree.SkippedFiles(snap),
	}
	return txn.Checkpoint, nil
}

// AddFreshCheckpoint is [Txn.AddCheckpoint] for a snapshot of the working tree
// that began at a known generation. The effects can then reuse the snapshot
// instead of reading the tree again.
func (txn *Txn) AddFreshCheckpoint(snap workspace.Snapshot, began tree.Generation, message string) (*contract.Checkpoint, error) {
	txn.snapshotAt = began
	return txn.AddCheckpoint(snap, message)
}

// MakeCurrent makes the transaction's task the current one in the caller's worktree.
func (txn *Txn) MakeCurrent() error {
	record, err := txn.WorktreeRecord()
	if err != nil {
		return err
	}
	record.Task = txn.Task
	txn.Worktree = &record
	txn.makesCurrent = true
	return nil
}

// WorktreeRecord returns the record of the caller's worktree, ready to be changed and saved.
func (txn *Txn) WorktreeRecord() (WorktreeRecord, error) {
	w := txn.call.Worktree
	record, err := txn.ctl.store.Worktree(w.ID)
	if err != nil {
		return WorktreeRecord{}, err
	}
	record.ID = w.ID
	record.Root = w.Root
	return record, nil
}

// AdvanceHandoff moves the open handoffs to the caller's harness to a new
// status, if they have reached from. An acknowledged handoff can no longer fail.
func (txn *Txn) AdvanceHandoff(from, to contract.TicketStatus, reason string) error {
	tickets, err := txn.ctl.Records.Handoffs(txn.Task)
	if err != nil {
		return err
	}
	for _, ticket := range tickets {
		if ticket.Target != txn.call.Harness || !ticket.HasReached(from) {
			continue
		}
		if to == contract.TicketFailed && ticket.HasReached(contract.Acknowledged) {
			continue
		}
		if ticket.Advance(to, reason, Now()) {
			txn.Tickets = append(txn.Tickets, ticket)
		}
	}
	return nil
}
