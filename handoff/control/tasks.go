package control

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"slices"

	"github.com/stepseal/stepseal/handoff/check"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// Create begins a task and takes its first checkpoint. An agent's task is a
// proposal. If the current task is only the user's first prompt, the proposal
// is for that task, so that what the user said stays with the work.
func (ctl *Controller) Create(ctx context.Context, call *Call, plan contract.Plan, repo string) (view.Changed, error) {
	current, live := ctl.Live(call)
	if live && current.FromPrompt && !call.Actor.IsPerson() {
		changed, err := ctl.Change(ctx, call, &contract.AddPlan{Plan: plan})
		changed.Task.Suggested = suggest(call, slices.Concat(current.Commands(), plan.Commands()))
		return changed, err
	}
	if call.Expect != nil && *call.Expect != 0 {
		return view.Changed{}, fault.New(fault.Conflict, "a new task has no version %d; nothing was changed", *call.Expect).
			Try("leave out --expect-version")
	}
	op := &contract.Create{Plan: plan, Repo: repo}
	if err := call.vet(&contract.Contract{}, op); err != nil {
		return view.Changed{}, err
	}
	snap, err := snapshot(ctx, call.Worktree)
	if err != nil {
		return view.Changed{}, err
	}
	t, err := ctl.transact(ctx, call, func(t *txn) error {
		if err := t.create(op, snap); err != nil || live && !call.Actor.IsPerson() {
			return err
		}
		return t.makeCurrent()
	})
	if err != nil {
		return view.Changed{}, err
	}
	changed := describe(&contract.Contract{}, ctl.show(ctx, call, t.Contract), op)
	changed.Task.Suggested = suggest(call, op.Commands())
	return changed, nil
}

// suggest returns the project's test command, unless it is among the checks.
func suggest(call *Call, checks []string) string {
	if command := check.Suggest(call.Worktree.Root); !slices.Contains(checks, command) {
		return command
	}
	return ""
}

func (t *txn) create(op *contract.Create, snap workspace.Snapshot) error {
	uid := make([]byte, 8)
	_, _ = rand.Read(uid) // It never fails.
	t.Task = contract.TaskID(len(t.ctl.store.Contracts()) + 1)
	cp, err := t.checkpoint(snap, "task created")
	if err != nil {
		return err
	}
	op.ID = t.Task
	op.UID = hex.EncodeToString(uid)
	op.Checkpoint = cp.ID
	return t.apply(op)
}

// Live returns the call's task if agents are to work on it.
func (ctl *Controller) Live(call *Call) (contract.Contract, bool) {
	c, err := ctl.task(call)
	return c, err == nil && c.Open() && c.Status != contract.TaskPaused
}

// Tasks lists the repository's tasks.
func (ctl *Controller) Tasks(call *Call) ([]view.Summary, error) {
	place, err := ctl.store.Place(call.Worktree.ID)
	var list []view.Summary
	for _, c := range ctl.store.Contracts() {
		list = append(list, view.NewSummary(&c, c.ID == place.Task))
	}
	return list, err
}

// Places lists the worktrees that have had a task.
func (ctl *Controller) Places() ([]Place, error) { return ctl.store.Places() }

// Use makes a task the worktree's current one, reopening it if need be. On
// another branch it takes a checkpoint, which moves the task to that branch.
func (ctl *Controller) Use(ctx context.Context, call *Call) (view.Task, error) {
	if err := call.Actor.MustBePerson("choose the current task"); err != nil {
		return view.Task{}, err
	}
	snap, err := snapshot(ctx, call.Worktree)
	if err != nil {
		return view.Task{}, err
	}
	t, err := ctl.write(ctx, call, func(t *txn) error {
		if status := t.Contract.Status; status != contract.TaskActive && status != contract.TaskProposed {
			if err := t.apply(&contract.Use{}); err != nil {
				return err
			}
		}
		latest, err := ctl.store.LastCheckpoint(t.Task)
		if err == nil && otherBranch(latest, snap) {
			_, err = t.checkpoint(snap, "taken up on "+view.BranchName(snap.Branch))
		}
		return errors.Join(err, t.makeCurrent())
	})
	if err != nil {
		return view.Task{}, err
	}
	return ctl.show(ctx, call, t.Contract), nil
}

// Log lists a task's events, oldest first.
func (ctl *Controller) Log(call *Call) ([]view.Entry, error) {
	c, err := ctl.task(call)
	if err != nil {
		return nil, err
	}
	events, err := ctl.store.Events(c.ID, 0)
	entries := make([]view.Entry, len(events))
	for i, ev := range events {
		entries[i] = view.NewEntry(ev)
	}
	return entries, err
}
