package control

import (
	"context"
	"fmt"

	"github.com/stepseal/stepseal/handoff"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// txn gathers one write. Nothing has happened until it commits.
type txn struct {
	Write
	ctl   *Controller
	call  *Call
	snap  workspace.Snapshot // of Write.Checkpoint
	state handoff.State      // at Write.Checkpoint, once committed
	quiet bool               // the writer will tell subscribers itself
	// freeze, if set, is given the state at the checkpoint before that is saved.
	freeze func(handoff.State) error
}

// write runs fill on the call's task under the lock, and commits what it gathered.
func (ctl *Controller) write(ctx context.Context, call *Call, fill func(*txn) error) (*txn, error) {
	return ctl.transact(ctx, call, func(t *txn) (err error) {
		t.Contract, err = ctl.expected(call)
		if err != nil {
			return err
		}
		t.Task = t.Contract.ID
		return fill(t)
	})
}

// apply is a write of one op.
func (ctl *Controller) apply(ctx context.Context, call *Call, op contract.Op) (contract.Contract, error) {
	t, err := ctl.write(ctx, call, func(t *txn) error { return t.apply(op) })
	return t.Contract, err
}

func (ctl *Controller) transact(ctx context.Context, call *Call, fill func(*txn) error) (*txn, error) {
	ctl.writing.Lock()
	defer ctl.writing.Unlock()
	t := &txn{ctl: ctl, call: call}
	if err := fill(t); err != nil || t.Empty() {
		return t, err
	}
	// A caller that leaves now must not tear the write in two.
	if err := t.commit(context.WithoutCancel(ctx)); err != nil {
		return t, err
	}
	ctl.outdate()
	if !t.quiet {
		ctl.notify(Changed)
	}
	return t, nil
}

// apply lets the contract decide an op.
func (t *txn) apply(op contract.Op) error {
	ev := contract.Event{
		Version: t.Contract.Version + 1, At: t.ctl.now(), Actor: t.call.Actor,
		NextItem: t.ctl.nextItem(), Change: contract.Change{Op: op},
	}
	next, err := contract.Apply(t.Contract, ev)
	if err == nil {
		t.Contract, t.Events = next, append(t.Events, ev)
	}
	return err
}

func (ctl *Controller) nextItem() contract.ItemID {
	var last contract.ItemID
	for _, c := range ctl.store.Contracts() {
		if n := len(c.Inbox); n > 0 {
			last = max(last, c.Inbox[n-1].ID)
		}
	}
	return last + 1
}

// checkpoint adds a checkpoint of snap to the write.
func (t *txn) checkpoint(snap workspace.Snapshot, message string) (*contract.Checkpoint, error) {
	last, err := t.ctl.store.LastCheckpoint(t.Task)
	if err != nil {
		return nil, err
	}
	t.snap, t.Checkpoint = snap, &contract.Checkpoint{
		ID: last.ID + 1, Tree: snap.Tree, Head: snap.Head, Branch: snap.Branch,
		Message: message, Platform: t.call.Harness, By: t.call.Actor, At: t.ctl.now(), Skipped: skipped(snap),
	}
	return t.Checkpoint, nil
}

// makeCurrent adds to the write that its task is the worktree's current one.
func (t *txn) makeCurrent() error {
	place, err := t.ctl.place(t.call)
	place.Task, t.Place = t.Task, &place
	return err
}

func (ctl *Controller) place(call *Call) (Place, error) {
	place, err := ctl.store.Place(call.Worktree.ID)
	place.Worktree = call.Worktree.ID
	place.Root = call.Worktree.Root
	return place, err
}

// commit writes the git ref first and the store second, so that no record
// ever names a checkpoint that cannot be restored.
func (t *txn) commit(ctx context.Context) error {
	t.Receipt = t.call.receipt
	cp := t.Checkpoint
	w := t.call.Worktree
	if cp == nil {
		return t.ctl.store.Commit(t.Write)
	}
	commit, err := w.Commit(ctx, cp.Tree, cp.Head, checkpointMessage(t.Task, cp.ID))
	if err != nil {
		return err
	}
	cp.Commit, cp.Ref, cp.Version = commit, checkpointRef(&t.Contract, cp.ID), t.Contract.Version
	t.state, err = t.ctl.see(ctx, w, t.Contract, t.snap, *cp)
	if err != nil {
		return err
	}
	t.Handoff = handoff.Document(t.state)
	if t.freeze != nil {
		if err := t.freeze(t.state); err != nil {
			return err
		}
	}
	if err := w.SetRef(ctx, cp.Ref, commit); err != nil {
		return err
	}
	if err := t.ctl.store.Commit(t.Write); err != nil {
		_ = w.DeleteRefs(ctx, []string{cp.Ref}) // If it stays, the next checkpoint takes its name.
		return err
	}
	return nil
}

func checkpointMessage(task contract.TaskID, id contract.CheckpointID) string {
	return fmt.Sprintf("stepseal: checkpoint %s of task %s", id, task)
}

// refPrefix uses the task's global id, so that refs of different clones never clash.
func refPrefix(c *contract.Contract) string { return workspace.Namespace + c.UID + "/" }

func checkpointRef(c *contract.Contract, id contract.CheckpointID) string {
	return refPrefix(c) + id.String()
}

func treeRef(c *contract.Contract, tree string) string { return refPrefix(c) + "trees/" + tree }

// pin keeps a tree that is no checkpoint, but that a record cites, from git's pruning.
func pin(ctx context.Context, w *workspace.Worktree, c *contract.Contract, tree string) error {
	commit, err := w.Commit(ctx, tree, "", "stepseal: a tree cited by task "+c.ID.String())
	if err != nil {
		return err
	}
	return w.SetRef(ctx, treeRef(c, tree), commit)
}

func skipped(snap workspace.Snapshot) []contract.Skipped {
	var all []contract.Skipped
	for _, s := range snap.Skipped {
		all = append(all, contract.Skipped{Path: contract.Path(s.Path), Reason: s.Reason})
	}
	return all
}
