package task

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/plan"
	"github.com/stepseal/stepseal/handoff/projection"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/handoff/view"
)

// ImportOptions says how a plan is to be imported.
type ImportOptions struct {
	Select   string // the part of the file, or the reading
	SkipDone bool
	DryRun   bool
	New      bool // begin a task even if one has already imported this source
}

// Import makes a task of a plan file, and makes it current. If a task has already
// imported the same source, or the call names one, that task is updated instead.
func Import(ctx context.Context, ctl *control.Controller, call *control.Call, path string, opts ImportOptions) (view.Imported, error) {
	if opts.DryRun {
		// Anyone may see what a person's import would do.
		call = call.Unconditional()
		call.Actor.Role = contract.Person
	}
	if err := call.Actor.MustBePerson("import a plan"); err != nil {
		return view.Imported{}, err
	}
	p, err := readPlanFile(ctl, call, path, opts)
	if err != nil {
		return view.Imported{}, err
	}
	snap, err := tree.Snapshot(ctx, call.Worktree)
	if err != nil {
		return view.Imported{}, err
	}

	result := view.Imported{Source: p.Source, Format: p.Format, DryRun: opts.DryRun, Reading: p.Reading, Readings: p.Readings}
	var before contract.Contract
	txn, err := ctl.UpdateAny(ctx, call, func(txn *control.Txn) (err error) {
		before, err = importTarget(ctl, call, &p.Plan, opts.New)
		if err != nil {
			return err
		}
		result.New = before.ID == 0
		if err := p.prepareFor(ctl, call, &before); err != nil {
			return err
		}

		txn.Task = before.ID
		txn.Contract = before
		if result.New {
			op := &contract.Create{Plan: contract.Plan{Title: p.Title, Objective: p.Objective}}
			if err := txn.CreateTask(op, snap); err != nil {
				return err
			}
		}
		if err := txn.Apply(&p.Import); err != nil {
			return err
		}

		result.Unchanged = differOnlyInVersion(before, txn.Contract)
		if result.Unchanged {
			txn.Write = control.Write{Task: before.ID, Contract: before}
		}
		if opts.DryRun {
			txn.Write = control.Write{Contract: txn.Contract} // With no events, nothing is saved.
			return nil
		}
		return txn.MakeCurrent()
	})
	if err != nil {
		return view.Imported{}, err
	}

	if opts.DryRun {
		result.Task = control.TaskView(txn.Contract, nil)
	} else {
		result.Task = txn.View(ctx)
	}
	result.Unread = p.Unread
	result.Warnings = p.Warnings
	result.Skipped = p.Skipped
	result.Reordered = p.Reordered && !result.Unchanged
	classifySteps(&result, &before)
	return result, nil
}

// importTarget returns the task that a plan goes into, or the zero contract if the plan begins a task.
func importTarget(ctl *control.Controller, call *control.Call, p *plan.Plan, wantsNew bool) (contract.Contract, error) {
	if call.Task != 0 && !wantsNew {
		return ctl.ExpectedTask(call)
	}
	current, _ := ctl.Task(call.ForTask(0)) // With no current task, this is the zero contract.

	// The current task is preferred, and then the newest.
	candidates := append(slices.Clone(ctl.Records.Contracts()), current)
	for _, c := range slices.Backward(candidates) {
		if wantsNew || !c.HasImported(p.Source) {
			continue
		}
		if !c.IsOpen() {
			return c, fault.New(fault.Usage, "%s was imported as task %s, which is %s", p.Source, c.ID, c.Status).
				Try("reopen it with `stepseal task use %s`, or begin another with --new", c.ID)
		}
		taskCall := *call
		taskCall.Task = c.ID
		return ctl.ExpectedTask(&taskCall)
	}

	describesCurrent := current.ID != 0 && (p.Source == projection.FeatureFile || p.Title == current.Title)
	if describesCurrent && !current.HasImported(p.Source) && projection.IsGenerated(call.Worktree.Root, p.Source) {
		return contract.Contract{}, fault.New(fault.Usage, "stepseal wrote %s for task %s, which is here already", p.Source, current.ID).
			Try("to make a second task of it, import a copy")
	}
	return contract.Contract{}, checkExpectsNewTask(call)
}

func differOnlyInVersion(a, b contract.Contract) bool {
	b.Version = a.Version
	b.Updated = a.Updated
	return len(a.Steps) == len(b.Steps) && sameJSON(a, b)
}

// sameJSON compares values as they would be stored.
func sameJSON[T any](a, b T) bool {
	first, errA := json.Marshal(a)
	second, errB := json.Marshal(b)
	return errA == nil && errB == nil && bytes.Equal(first, second)
}

// classifySteps lists the steps that an import added, dropped, kept or changed.
func classifySteps(result *view.Imported, before *contract.Contract) {
	oldSteps := map[contract.StepID]*contract.Step{}
	for i := range before.Steps {
		oldSteps[before.Steps[i].ID] = &before.Steps[i]
	}
	for _, step := range result.Steps {
		old := oldSteps[step.ID]
		if old != nil && (result.Unchanged || sameJSON(old, &step.Step)) {
			continue
		}
		switch {
		case old == nil:
			result.Added = append(result.Added, step.ID)
		case step.Status == contract.Dropped && old.Status != contract.Dropped:
			result.Dropped = append(result.Dropped, step.ID)
		case step.Origin != nil && step.Origin.Status == contract.Dropped:
			result.Kept = append(result.Kept, step.ID)
		default:
			result.Changed = append(result.Changed, step.ID)
		}
	}
}
