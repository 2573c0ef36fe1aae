package changes

import (
	"context"
	"fmt"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// Selection says which changes to show.
type Selection struct {
	// Span is empty for the last turn if there is one, and otherwise the step.
	Span view.Span
	Turn int             // zero means the last turn that is not undone
	Step contract.StepID // zero means the work since the last seal, or the last sealed step if there is none
}

// comparison works out one [view.Changes].
type comparison struct {
	ctl     *control.Controller
	call    *control.Call
	task    contract.Contract
	scratch *workspace.Worktree
}

// Show returns the changes of a turn, a step or the whole task. Others' commits are left out.
func Show(ctx context.Context, ctl *control.Controller, call *control.Call, selected Selection) (view.Changes, error) {
	c, err := ctl.Task(call)
	if err != nil {
		return view.Changes{}, err
	}
	scratch, discard, err := call.Worktree.ScratchView()
	if err != nil {
		return view.Changes{}, err
	}
	defer discard()

	compare := &comparison{ctl: ctl, call: call.ForTask(c.ID), task: c, scratch: scratch}
	switch selected.Span {
	case view.SpanTask:
		return compare.since(ctx, c.FirstCheckpoint, view.Changes{Span: view.SpanTask, Title: c.Title})
	case view.SpanStep:
		return compare.step(ctx, selected.Step)
	case view.SpanTurn:
		return compare.turn(ctx, selected.Turn)
	case "":
		shown, err := compare.turn(ctx, 0)
		if err == nil && shown.Turn != nil {
			return shown, nil
		}
		return compare.step(ctx, 0) // A turn that cannot be read does not hide the step.
	}
	return view.Changes{}, fault.New(fault.Usage, "%q is not a part of the work", selected.Span).Try("give turn, step or task")
}

func (c *comparison) turn(ctx context.Context, number int) (view.Changes, error) {
	shown := view.Changes{Span: view.SpanTurn, Title: "No turn has changed a file yet"}
	turns, err := taskTurns(c.ctl, c.call)
	if err != nil || (number == 0 && len(turns) == 0) {
		return shown, err
	}
	if number == 0 {
		number = turns[max(lastStanding(turns), 0)].Number
	}
	turn, err := findTurn(turns, number)
	if err != nil {
		return shown, err
	}
	if err := turn.checkExists(ctx, c.scratch); err != nil {
		return shown, err
	}

	shown.Turn = &turn.Turn
	shown.Title = fmt.Sprintf("Turn %d, by %s", turn.Number, turn.Harness)
	if turn.Undone {
		shown.Title += " (undone)"
	}
	return c.between(ctx, turn.Before, turn.After, shown)
}

func (c *comparison) step(ctx context.Context, id contract.StepID) (view.Changes, error) {
	step := c.task.CurrentStep()
	if id != 0 {
		named, err := c.task.Step(id)
		if err != nil {
			return view.Changes{}, err
		}
		if named.Seal != nil {
			return c.sealedStep(ctx, named)
		}
		if step == nil || step.ID != id {
			return view.Changes{}, fault.New(fault.Usage, "step %s is neither sealed nor the current one, so it has no changes", id).
				Try("`stepseal diff step` shows the work since the last seal")
		}
	}

	unsealed := view.Changes{Span: view.SpanStep, Title: "Work that is not sealed"}
	if step != nil {
		unsealed.Title = step.Title + " (not sealed)"
	}
	unsealed, err := c.since(ctx, c.task.Accepted, unsealed)
	if err != nil || id != 0 || len(unsealed.Files) > 0 {
		return unsealed, err
	}
	var latest *contract.Step
	for i, step := range c.task.Steps {
		if step.Seal != nil && (latest == nil || step.Seal.Checkpoint > latest.Seal.Checkpoint) {
			latest = &c.task.Steps[i]
		}
	}
	if latest == nil {
		return unsealed, nil
	}
	return c.sealedStep(ctx, latest)
}

// sealedStep compares the checkpoint that sealed a step with the accepted checkpoint before it.
func (c *comparison) sealedStep(ctx context.Context, step *contract.Step) (view.Changes, error) {
	end, err := c.ctl.Records.FindCheckpoint(c.task.ID, step.Seal.Checkpoint)
	if err != nil {
		return view.Changes{}, err
	}
	checkpoints, err := c.ctl.Records.Checkpoints(c.task.ID)
	if err != nil {
		return view.Changes{}, err
	}
	start := checkpoints[0]
	for _, cp := range checkpoints {
		// An earlier seal of the same step is passed over, so that all its work is shown.
		if cp.ID < end.ID && cp.Verified && cp.Step != step.ID {
			start = cp
		}
	}
	base, err := tree.Baseline(ctx, c.scratch, &c.task, start, tree.SnapshotAt(end))
	if err != nil {
		return view.Changes{}, err
	}
	return c.upTo(ctx, base.Tree, tree.SnapshotAt(end), view.Changes{Span: view.SpanStep, Title: step.Title + " (sealed)"})
}

// since completes shown with the task's own changes from a checkpoint to the working tree.
func (c *comparison) since(ctx context.Context, id contract.CheckpointID, shown view.Changes) (view.Changes, error) {
	start, err := c.ctl.Records.FindCheckpoint(c.task.ID, id)
	if err != nil {
		return shown, err
	}
	err = c.ctl.Trackers.View(ctx, c.call.Worktree, func(scratch *workspace.Worktree, present workspace.Snapshot) error {
		inView := &comparison{ctl: c.ctl, call: c.call, task: c.task, scratch: scratch} // Only this view has the present tree.
		base, err := tree.Baseline(ctx, scratch, &c.task, start, present)
		if err != nil {
			return err
		}
		shown, err = inView.upTo(ctx, base.Tree, present, shown)
		return err
	})
	return shown, err
}

// upTo completes shown with the diff from a tree to a snapshot.
func (c *comparison) upTo(ctx context.Context, from string, snap workspace.Snapshot, shown view.Changes) (view.Changes, error) {
	to, err := workspace.TreeWithLeftOut(ctx, c.scratch, from, snap)
	if err != nil {
		return shown, err
	}
	return c.between(ctx, from, to, shown)
}

// between completes shown with the diff of two trees.
func (c *comparison) between(ctx context.Context, from, to string, shown view.Changes) (view.Changes, error) {
	changed, err := c.scratch.Diff(ctx, from, to)
	if err != nil {
		return shown, err
	}
	patch, err := c.scratch.Patch(ctx, from, to, nil)
	if err != nil {
		return shown, err
	}
	shown.Diff = view.Diff{Files: tree.Files(&c.task, changed), Patch: c.call.Cleaner(&c.task).Clean(patch)}
	return shown, nil
}

// SealedPaths lists the files that a task changed up to its accepted checkpoint, in order.
func SealedPaths(ctx context.Context, ctl *control.Controller, w *workspace.Worktree, c *contract.Contract) ([]contract.Path, error) {
	if c.Accepted == c.FirstCheckpoint {
		return nil, nil
	}
	first, err := ctl.Records.FindCheckpoint(c.ID, c.FirstCheckpoint)
	if err != nil {
		return nil, err
	}
	accepted, err := ctl.Records.FindCheckpoint(c.ID, c.Accepted)
	if err != nil {
		return nil, err
	}
	scratch, discard, err := w.ScratchView()
	if err != nil {
		return nil, err
	}
	defer discard()
	work, err := tree.Compare(scratch, c, tree.SnapshotAt(accepted)).WorkSince(ctx, first)
	if err != nil {
		return nil, err
	}

	var paths []contract.Path
	for _, file := range tree.Contents(work.Changes) {
		paths = append(paths, file.Path)
	}
	slices.Sort(paths)
	return paths, nil
}
