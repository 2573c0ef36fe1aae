package control

import (
	"context"
	"errors"

	"github.com/stepseal/stepseal/handoff"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// ReadState compares a task with the working tree as it is now. If the task is
// the worktree's current one, it also brings the projections up to date.
func (ctl *Controller) ReadState(ctx context.Context, call *Call) (handoff.State, error) {
	began := ctl.NextGeneration(call.Worktree)
	c, err := ctl.Task(call)
	if err != nil {
		return handoff.State{}, err
	}
	latest, err := ctl.store.LastCheckpoint(c.ID)
	if err != nil {
		return handoff.State{}, err
	}

	var state handoff.State
	var head string
	err = ctl.Trackers.View(ctx, call.Worktree, func(scratch *workspace.Worktree, snap workspace.Snapshot) (err error) {
		head = snap.Head
		state, err = ctl.buildState(ctx, scratch, c, snap, latest)
		return err
	})
	if err != nil {
		return state, err
	}
	state.Commits = ctl.taskCommits(ctx, call, &c, head)
	ctl.saveRead(call, state, began)
	return state, nil
}

// buildState compares a contract with a snapshot. latest need not be stored yet.
func (ctl *Controller) buildState(ctx context.Context, w *workspace.Worktree, c contract.Contract, snap workspace.Snapshot, latest contract.Checkpoint) (state handoff.State, err error) {
	accepted := latest
	if c.Accepted != latest.ID {
		accepted, err = ctl.Records.FindCheckpoint(c.ID, c.Accepted)
		if err != nil {
			return state, err
		}
	}
	state.Drift, err = tree.Compare(w, &c, snap).Drift(ctx, latest, accepted, Now())
	if err != nil {
		return state, err
	}
	state.Task = TaskView(ctl.Records.withLaterProofs(c), &state.Drift)
	state.Record, err = ctl.Digest(c.ID)
	if err != nil {
		return state, err
	}
	state.Lessons, err = relevantLessons(ctx, ctl.Lessons(w), w, &state)
	return state, err
}

// saveRead caches a state and rewrites the projections from it, if its task is current.
func (ctl *Controller) saveRead(call *Call, state handoff.State, began tree.Generation) {
	w := call.Worktree
	err := ctl.trees.For(w.ID).Save(w, tree.Read{
		State:        state,
		Began:        began,
		TrackHandoff: call.TrackHandoff,
		IsCurrent: func() (bool, error) {
			record, err := ctl.store.Worktree(w.ID)
			return record.Task == state.Task.ID, err
		},
	})
	if err != nil {
		call.Progressf("warning: handoff.md is not up to date: %v", err)
	}
}

// View returns a version of a task that has just been saved, compared with the
// working tree. The write stands even if the tree cannot be read, so that is only a warning.
func (ctl *Controller) View(ctx context.Context, call *Call, c contract.Contract) view.Task {
	state, err := ctl.ReadState(context.WithoutCancel(ctx), call.ForTask(c.ID))
	if err != nil {
		call.Progressf("warning: saved, but the working tree cannot be read: %v", err)
		return TaskView(c, nil)
	}
	if state.Task.Version != c.Version {
		// Another write has followed, but the caller is owed the result of its own.
		return TaskView(c, &state.Drift)
	}
	return state.Task
}

// TaskView describes a contract for a client. If drift is nil the tree is
// unknown, and no seal is shown as fresh.
func TaskView(c contract.Contract, drift *view.Drift) view.Task {
	isTreeKnown := drift != nil
	if !isTreeKnown {
		drift = &view.Drift{}
	}
	isStale := map[contract.StepID]bool{}
	for _, id := range drift.Stale {
		isStale[id] = true
	}
	task := view.Task{Contract: c, Steps: make([]view.Step, len(c.Steps)), Next: handoff.NextAction(&c, drift)}
	for i, step := range c.Steps {
		isFresh := isTreeKnown && step.Status == contract.Verified && !isStale[step.ID]
		task.Steps[i] = view.NewStep(step, isFresh)
	}
	return task
}

// NextGeneration returns a generation of a worktree that is later than every other so far.
func (ctl *Controller) NextGeneration(w *workspace.Worktree) tree.Generation {
	return ctl.trees.For(w.ID).NextGeneration()
}

// CachedState returns the latest read of a worktree's current task, and whether
// it began after both since and the latest write. The caller must not modify it.
func (ctl *Controller) CachedState(w *workspace.Worktree, since tree.Generation) (state handoff.State, isFresh bool) {
	return ctl.trees.For(w.ID).State(since)
}

// ReportTreeChanged says that stepseal has changed the files of the call's
// worktree, or has run something that may have.
func (ctl *Controller) ReportTreeChanged(call *Call) {
	ctl.trees.For(call.Worktree.ID).Invalidate()
	ctl.Events.Publish(TreeChanged{Source{Task: call.Task, Worktree: call.Worktree.ID}})
}

// PacketFile brings a worktree's packet up to date and returns its path. Unless
// since is zero, any read that began after it is recent enough.
func (ctl *Controller) PacketFile(ctx context.Context, call *Call, since tree.Generation) (string, error) {
	cache := ctl.trees.For(call.Worktree.ID)
	if _, isFresh := cache.State(since); isFresh && since != 0 {
		return cache.PacketPath(), nil
	}
	_, err := ctl.ReadState(ctx, call)
	if errors.Is(err, ErrNoTask) {
		err = cache.SaveNoTask()
	}
	return cache.PacketPath(), err
}

// Refresh is [Controller.ReadState], and also rewrites the projections in the
// other worktrees that work on the task. It follows a [Txn.RefreshLater].
func (ctl *Controller) Refresh(ctx context.Context, call *Call) (handoff.State, error) {
	records, err := ctl.Records.WorktreesOn(call.Task)
	if err != nil {
		return handoff.State{}, err
	}
	ctl.refreshOthers(ctx, call, records)
	return ctl.ReadState(ctx, call)
}

// refreshOthers rewrites the projections in the given worktrees, except the caller's own.
func (ctl *Controller) refreshOthers(ctx context.Context, call *Call, records []WorktreeRecord) {
	for _, record := range records {
		if record.ID == call.Worktree.ID {
			continue
		}
		if w, ok := record.Open(ctx, call.Worktree); ok {
			_, _ = ctl.ReadState(ctx, call.In(w)) // If this fails, the worktree catches up at its next read.
		}
	}
}
