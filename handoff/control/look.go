package control

import (
	"context"
	"slices"

	"github.com/stepseal/stepseal/handoff"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// latestPrompts is how many of the user's latest prompts a state holds.
const latestPrompts = 30

// Look reads a task against the working tree as it is now, and brings
// handoff.md up to date if the task is the worktree's current one.
func (ctl *Controller) Look(ctx context.Context, call *Call) (handoff.State, error) {
	began := ctl.Mark()
	c, latest, err := ctl.taskAndCheckpoint(call)
	if err != nil {
		return handoff.State{}, err
	}
	w, discard, err := call.Worktree.Scratch()
	if err != nil {
		return handoff.State{}, err
	}
	defer discard()
	snap, err := snapshot(ctx, w)
	if err != nil {
		return handoff.State{}, err
	}
	state, err := ctl.see(ctx, w, c, snap, latest)
	if err == nil {
		ctl.publish(call, state, began)
	}
	return state, err
}

func (ctl *Controller) publish(call *Call, state handoff.State, began Moment) {
	if err := ctl.project(call, state, began); err != nil {
		call.say("warning: handoff.md is not up to date: %v", err)
	}
}

func (ctl *Controller) taskAndCheckpoint(call *Call) (contract.Contract, contract.Checkpoint, error) {
	c, err := ctl.task(call)
	if err != nil {
		return c, contract.Checkpoint{}, err
	}
	latest, err := ctl.store.LastCheckpoint(c.ID)
	return c, latest, err
}

// show follows a write: it rewrites handoff.md wherever the task is current,
// and returns the task. The write stands even if the tree cannot be read.
func (ctl *Controller) show(ctx context.Context, call *Call, c contract.Contract) view.Task {
	ctx = context.WithoutCancel(ctx)
	ctl.projectElsewhere(ctx, call, c.ID)
	state, err := ctl.Look(ctx, call.following(c.ID))
	if err != nil {
		call.say("warning: saved, but the working tree cannot be read: %v", err)
	}
	if state.Task.Version == c.Version {
		return state.Task
	}
	// Another write came first. The caller is owed the result of its own.
	return taskView(c, &state.Drift, func(s *contract.Step) bool {
		return err == nil && !slices.Contains(state.Drift.Stale, s.ID)
	})
}

func taskView(c contract.Contract, drift *view.Drift, fresh func(*contract.Step) bool) view.Task {
	task := view.Task{Contract: c, Steps: make([]view.Step, len(c.Steps)), Next: handoff.Next(&c, drift)}
	for i := range c.Steps {
		s := &c.Steps[i]
		task.Steps[i] = view.Step{Step: *s, Fresh: s.Status == contract.Verified && fresh(s)}
	}
	return task
}

// see compares a contract with a snapshot. latest need not be stored yet.
func (ctl *Controller) see(ctx context.Context, w *workspace.Worktree, c contract.Contract, snap workspace.Snapshot, latest contract.Checkpoint) (state handoff.State, err error) {
	accepted := latest
	if c.Accepted != latest.ID {
		accepted, err = ctl.checkpoint(&c, c.Accepted)
		if err != nil {
			return state, err
		}
	}
	cmp := newComparison(w, &c, snap)
	state.Drift, err = cmp.drift(ctx, latest, accepted, ctl.now())
	if err != nil {
		return state, err
	}
	stale := map[contract.StepID]bool{}
	for _, id := range state.Drift.Stale {
		stale[id] = true
	}
	state.Task = taskView(c, &state.Drift, func(s *contract.Step) bool { return !stale[s.ID] })
	state.Prompts, err = ctl.store.Prompts(c.ID, latestPrompts)
	if err != nil {
		return state, err
	}
	state.Lessons, err = ctl.relevant(ctx, w, &state)
	if err != nil {
		return state, err
	}
	state.Activity, err = ctl.store.Activity(c.ID)
	return state, err
}

func (ctl *Controller) checkpoint(c *contract.Contract, id contract.CheckpointID) (contract.Checkpoint, error) {
	cp, err := ctl.store.Checkpoint(c.ID, id)
	if err == nil && cp.ID == 0 {
		err = fault.New(fault.NotFound, "task %s has no checkpoint %s", c.ID, id).Try("run `stepseal checkpoint list`")
	}
	return cp, err
}
