// Package conversation writes the record of what was said and done in a task's
// conversations, and decides which task that belongs to. It also keeps a pointer
// to each harness's own session. Of the contract, it changes only the objective.
package conversation

import (
	"context"
	"fmt"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/digest"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// BeginTask makes a task, with no steps or checks, whose objective is a prompt.
// It returns zero if the prompt is empty. The caller adds the prompt to the record.
//
// start, if set, is the tree as it was when the conversation began. It becomes
// the task's first checkpoint.
func BeginTask(ctx context.Context, ctl *control.Controller, call *control.Call, prompt string, start *workspace.Snapshot) (contract.TaskID, error) {
	previous, _ := ctl.Task(call) // The variables that it names are still secret.
	entry := call.Cleaner(&previous).CleanEntry(record.Entry{Kind: record.Prompt, Text: prompt}, "")
	if entry.Text == "" {
		return 0, nil
	}
	snap, err := firstSnapshot(ctx, call.Worktree, start)
	if err != nil {
		return 0, err
	}
	txn, err := ctl.UpdateAny(ctx, call, func(txn *control.Txn) error { return createTask(txn, digest.RequestOf(entry), snap) })
	return txn.Task, err
}

// firstSnapshot returns start if that can serve as a task's first checkpoint, and otherwise the present tree.
func firstSnapshot(ctx context.Context, w *workspace.Worktree, start *workspace.Snapshot) (workspace.Snapshot, error) {
	snap, err := tree.Snapshot(ctx, w)
	// After a commit or a pull, the earlier snapshot would blame those changes on the task.
	if err == nil && start != nil && start.Head == snap.Head && w.HasObject(ctx, start.Tree) {
		earlier := *start
		earlier.Branch = snap.Branch
		return earlier, nil
	}
	return snap, err
}

// createTask makes a task of a request, and makes it current. The projections
// are left for later, when the task has its record.
func createTask(txn *control.Txn, request digest.Request, snap workspace.Snapshot) error {
	op := &contract.Create{Plan: contract.Plan{Title: request.Title, Objective: request.Text}, FromPrompt: true}
	if err := txn.CreateTask(op, snap); err != nil {
		return err
	}
	txn.RefreshLater = true
	return txn.MakeCurrent()
}

// Add stores a message or notes for the next agent, and returns the entry. With
// no active task, a message begins one.
func Add(ctx context.Context, ctl *control.Controller, call *control.Call, entry record.Entry) (record.Entry, error) {
	if entry.Kind.IsUsers() {
		if err := call.Actor.MustBePerson("speak for the user"); err != nil {
			return record.Entry{}, err
		}
	}
	if _, isActive := ctl.ActiveTask(call); !isActive && entry.Kind == record.Message {
		task, err := BeginTask(ctx, ctl, call, entry.Text, nil)
		if err != nil || task == 0 {
			return record.Entry{}, err
		}
		call = call.ForTask(task)
	}

	var stored record.Entry
	err := change(ctx, ctl, call, func(r taskRecord) error {
		entry, ok := r.prepare(stamped(entry, call))
		if !ok {
			return nil
		}
		// A switch that failed is tried again with the same message.
		last, err := r.log.Entry(r.log.Version().Last)
		if err == nil && last.Kind == record.Message && entry.Kind == record.Message && last.Text == entry.Text && !last.Struck {
			stored = last
			return nil
		}
		stored, err = r.log.Append(entry)
		return err
	})
	return stored, err
}

// Hear stores what a hook reported, unless the conversation's transcript covers it.
func Hear(ctx context.Context, ctl *control.Controller, call *control.Call, entry record.Entry) error {
	return change(ctx, ctl, call, func(r taskRecord) error {
		if entry, ok := r.prepare(stamped(entry, call)); ok {
			return r.log.Hear(entry)
		}
		return nil
	})
}

// Mark sets whether an entry goes in every packet or in none.
func Mark(ctx context.Context, ctl *control.Controller, call *control.Call, id record.ID, pinned, struck bool) (record.Entry, error) {
	if err := call.Actor.MustBePerson("pin or strike what was said"); err != nil {
		return record.Entry{}, err
	}
	var marked record.Entry
	err := change(ctx, ctl, call, func(r taskRecord) (err error) {
		call = call.ForTask(r.task.ID)
		marked, err = r.log.Mark(id, pinned, struck)
		return err
	})
	if err != nil {
		return marked, err
	}
	if _, err := ctl.Refresh(ctx, call); err != nil {
		return marked, fmt.Errorf("%s is marked, but handoff.md is not up to date: %w", id, err)
	}
	return marked, nil
}
