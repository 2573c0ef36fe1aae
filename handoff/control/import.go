package control

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/plan"
	"github.com/stepseal/stepseal/handoff/view"
)

// Importing says how a plan is to be imported.
type Importing struct {
	DryRun bool
	New    bool // begin a task even if one has imported this source
}

// Import makes a task of a plan, and makes it current. The task that has
// imported the same source, or that the call names, is updated instead.
func (ctl *Controller) Import(ctx context.Context, call *Call, p plan.Plan, how Importing) (view.Imported, error) {
	if how.DryRun { // Anyone may see what a person's import would do.
		call = call.Unconditional()
		call.Actor.Role = contract.Person
	}
	if err := call.Actor.MustBePerson("import a plan"); err != nil {
		return view.Imported{}, err
	}
	snap, err := snapshot(ctx, call.Worktree)
	if err != nil {
		return view.Imported{}, err
	}
	im := view.Imported{Source: p.Source, Format: p.Format, DryRun: how.DryRun}
	var before, after contract.Contract
	_, err = ctl.transact(ctx, call, func(t *txn) (err error) {
		before, err = ctl.importer(call, &p, how.New)
		if err != nil {
			return err
		}
		im.Skipped = slices.Concat(p.Skipped, call.cleaner(before.Scope.Secrets...).vetImport(&p.Import))
		t.Task = before.ID
		t.Contract = before
		im.New = before.ID == 0
		if im.New {
			if err := t.create(&contract.Create{Plan: contract.Plan{Title: p.Title, Objective: p.Objective}}, snap); err != nil {
				return err
			}
		}
		if err := t.apply(&p.Import); err != nil {
			return err
		}
		after = t.Contract
		im.Unchanged = alike(before, after)
		if im.Unchanged {
			after = before
			t.Write = Write{Task: t.Task}
		}
		if how.DryRun {
			t.Write = Write{}
			return nil
		}
		return t.makeCurrent()
	})
	if err != nil {
		return view.Imported{}, err
	}
	if how.DryRun {
		im.Task = taskView(after, &view.Drift{}, func(*contract.Step) bool { return false })
	} else {
		im.Task = ctl.show(ctx, call, after)
	}
	cleaner := call.cleaner(after.Scope.Secrets...)
	for i := range im.Skipped {
		im.Skipped[i].What = cleaner.clean(im.Skipped[i].What)
	}
	tally(&im, &before)
	return im, nil
}

// importer is the task that a plan goes into; the zero one, if it begins a task.
func (ctl *Controller) importer(call *Call, p *plan.Plan, fresh bool) (contract.Contract, error) {
	current, _ := ctl.task(call.following(0)) // With none, nothing is current.
	if call.Task != 0 && !fresh {
		return ctl.expected(call)
	}
	for _, c := range slices.Backward(append(slices.Clone(ctl.store.Contracts()), current)) {
		if !c.Imported(p.Source) || fresh {
			continue
		}
		if !c.Open() {
			return c, fault.New(fault.Usage, "%s was imported as task %s, which is %s", p.Source, c.ID, c.Status).
				Try("reopen it with `stepseal task use %s`, or begin another with --new", c.ID)
		}
		into := *call
		into.Task = c.ID
		return ctl.expected(&into)
	}
	if projected(call.Worktree.Root, p.Source) && current.ID != 0 && !current.Imported(p.Source) && (p.Source == featureFile || current.Title == p.Title) {
		return contract.Contract{}, fault.New(fault.Usage, "stepseal wrote %s for task %s, which is here already", p.Source, current.ID).
			Try("to make a second task of it, import a copy")
	}
	if call.Expect != nil && *call.Expect != 0 {
		return contract.Contract{}, fault.New(fault.Conflict, "a new task has no version %d; nothing was changed", *call.Expect).Try("leave out --expect-version")
	}
	return contract.Contract{}, nil
}

// projected reports whether a file is one that stepseal wrote, and would rewrite.
func projected(root, name string) bool {
	path := filepath.Join(root, name)
	return (name == handoffFile || name == handoffFallback) && marked(path) || name == featureFile && ownFeatures(path)
}

// vetImport redacts a plan's text, and takes out the commands that cannot be stored.
func (c cleaner) vetImport(op *contract.Import) []view.Omission {
	for _, text := range op.Prose() {
		if *text != "" {
			*text = strings.TrimSpace(c.clean(*text))
		}
	}
	var refused []view.Omission
	for i := range op.Steps {
		s := &op.Steps[i]
		s.Checks = slices.DeleteFunc(s.Checks, func(command string) bool {
			err := c.vetCommand(command)
			if err != nil {
				refused = append(refused, view.Omission{Line: s.Line, What: fmt.Sprintf("%s: %v", s.Title, err)})
			}
			return err != nil
		})
	}
	return refused
}

// alike reports whether two contracts differ in nothing but their version.
func alike(a, b contract.Contract) bool {
	b.Version = a.Version
	b.Updated = a.Updated
	return len(a.Steps) == len(b.Steps) && sameJSON(a, b)
}

// sameJSON compares values as they would be stored.
func sameJSON(a, b any) bool {
	first, errA := json.Marshal(a)
	second, errB := json.Marshal(b)
	return errA == nil && errB == nil && bytes.Equal(first, second)
}

func tally(im *view.Imported, before *contract.Contract) {
	was := map[contract.StepID]*contract.Step{}
	for i := range before.Steps {
		was[before.Steps[i].ID] = &before.Steps[i]
	}
	for _, s := range im.Steps {
		switch old := was[s.ID]; {
		case old == nil:
			im.Added = append(im.Added, s.ID)
		case im.Unchanged || sameJSON(old, &s.Step):
		case s.Status == contract.Dropped && old.Status != contract.Dropped:
			im.Dropped = append(im.Dropped, s.ID)
		case s.Origin != nil && s.Origin.Status == contract.Dropped:
			im.Kept = append(im.Kept, s.ID)
		default:
			im.Changed = append(im.Changed, s.ID)
		}
	}
}

// PlanFiles lists the plans in the worktree that no task has imported.
func (ctl *Controller) PlanFiles(call *Call) []view.PlanFile {
	return slices.DeleteFunc(plan.Find(call.Worktree.Root), func(f view.PlanFile) bool {
		return slices.ContainsFunc(ctl.store.Contracts(), func(c contract.Contract) bool { return c.Imported(f.Path.String()) })
	})
}
