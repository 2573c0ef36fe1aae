// Package task holds the commands that create, change and read a task: its
// contract, inbox, checkpoints, handoffs and lessons. It also holds the guard
// that hooks consult. It keeps no state of its own.
package task

import (
	"context"
	"slices"

	"github.com/stepseal/stepseal/handoff"
	"github.com/stepseal/stepseal/handoff/check"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/handoff/view"
)

// Create begins a task and takes its first checkpoint. An agent's task is a
// proposal. If the current task is only the user's first prompt, the proposal
// is for that task, so that what the user said stays with the work.
func Create(ctx context.Context, ctl *control.Controller, call *control.Call, plan contract.Plan, repo string) (view.Changed, error) {
	current, hasActiveTask := ctl.ActiveTask(call)
	isProposal := !call.Actor.IsPerson()
	if isProposal && hasActiveTask && current.FromPrompt {
		changed, err := Change(ctx, ctl, call, &contract.AddPlan{Plan: plan})
		if err != nil {
			return view.Changed{}, err
		}
		changed.Task.Suggested = suggestCheck(call, slices.Concat(current.Commands(), plan.Commands()))
		return changed, nil
	}

	if err := checkExpectsNewTask(call); err != nil {
		return view.Changed{}, err
	}
	op := &contract.Create{Plan: plan, Repo: repo}
	if err := call.Sanitize(&contract.Contract{}, op); err != nil {
		return view.Changed{}, err
	}
	snap, err := tree.Snapshot(ctx, call.Worktree)
	if err != nil {
		return view.Changed{}, err
	}
	txn, err := ctl.UpdateAny(ctx, call, func(txn *control.Txn) error {
		if err := txn.CreateTask(op, snap); err != nil {
			return err
		}
		if isProposal && hasActiveTask {
			return nil // A proposal does not displace the task that is being worked on.
		}
		return txn.MakeCurrent()
	})
	if err != nil {
		return view.Changed{}, err
	}
	changed := describeChange(&contract.Contract{}, txn.View(ctx), op)
	changed.Task.Suggested = suggestCheck(call, op.Commands())
	return changed, nil
}

// checkExpectsNewTask refuses a call that expects a version of a task that does not exist yet.
func checkExpectsNewTask(call *control.Call) error {
	if call.Expect == nil || *call.Expect == 0 {
		return nil
	}
	return fault.New(fault.Conflict, "a new task has no version %d; nothing was changed", *call.Expect).
		Try("leave out --expect-version")
}

// suggestCheck returns the project's test command, unless it is already among the checks.
func suggestCheck(call *control.Call, checks []string) string {
	if command := check.Suggest(call.Worktree.Root); !slices.Contains(checks, command) {
		return command
	}
	return ""
}

// List returns a summary of each of the repository's tasks.
func List(ctl *control.Controller, call *control.Call) ([]view.Summary, error) {
	record, err := ctl.Records.Worktree(call.Worktree.ID)
	if err != nil {
		return nil, err
	}
	var summaries []view.Summary
	for _, c := range ctl.Records.Contracts() {
		summaries = append(summaries, ctl.Records.Summary(c, c.ID == record.Task))
	}
	return summaries, nil
}

// Use makes a task the worktree's current one, and reopens it if need be. On
// another branch it takes a checkpoint, which moves the task to that branch.
func Use(ctx context.Context, ctl *control.Controller, call *control.Call) (view.Task, error) {
	if err := call.Actor.MustBePerson("choose the current task"); err != nil {
		return view.Task{}, err
	}
	snap, err := tree.Snapshot(ctx, call.Worktree)
	if err != nil {
		return view.Task{}, err
	}
	txn, err := ctl.Update(ctx, call, func(txn *control.Txn) error {
		if status := txn.Contract.Status; status != contract.TaskActive && status != contract.TaskProposed {
			if err := txn.Apply(&contract.UseTask{}); err != nil {
				return err
			}
		}
		latest, err := ctl.Records.LastCheckpoint(txn.Task)
		if err != nil {
			return err
		}
		if tree.BranchChanged(latest, snap) {
			if _, err := txn.AddCheckpoint(snap, "taken up on "+view.BranchName(snap.Branch)); err != nil {
				return err
			}
		}
		return txn.MakeCurrent()
	})
	if err != nil {
		return view.Task{}, err
	}
	return txn.View(ctx), nil
}

// Log lists a task's events, oldest first.
func Log(ctl *control.Controller, call *control.Call) ([]view.LogEntry, error) {
	c, err := ctl.Task(call)
	if err != nil {
		return nil, err
	}
	events, err := ctl.Records.Events(c.ID, 0)
	if err != nil {
		return nil, err
	}
	entries := make([]view.LogEntry, len(events))
	for i, event := range events {
		entries[i] = view.NewLogEntry(event)
	}
	return entries, nil
}

// Document returns handoff.md as it would be now, whether or not the task is current.
func Document(ctx context.Context, ctl *control.Controller, call *control.Call) (string, error) {
	state, err := ctl.ReadState(ctx, call)
	if err != nil {
		return "", err
	}
	return handoff.Document(state), nil
}
