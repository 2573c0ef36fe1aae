package control

import (
	"context"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
)

// Change applies a client's request. Asking again for the same approval
// changes nothing, and tells where the first request stands.
func (ctl *Controller) Change(ctx context.Context, call *Call, op contract.Request) (view.Changed, error) {
	before, err := ctl.expected(call)
	if err != nil {
		return view.Changed{}, err
	}
	if err := call.vet(&before, op); err != nil {
		return view.Changed{}, err
	}
	note, _ := op.(*contract.AddNote)
	if note != nil {
		note.Tree, err = treeFor(ctx, call, note)
		if err != nil {
			return view.Changed{}, err
		}
	}
	var asked *contract.Item
	_, task, err := ctl.writeAndShow(ctx, call, 0, func(t *txn) error {
		before = t.Contract
		if ask, ok := op.(*contract.Ask); ok {
			asked = before.Asked(ask)
			if asked != nil {
				return nil
			}
		}
		if err := t.apply(op); err != nil || note == nil || note.Tree == "" {
			return err
		}
		return pin(ctx, call.Worktree, &before, note.Tree)
	})
	if err != nil {
		return view.Changed{}, err
	}
	changed := describe(&before, task, op)
	if asked != nil {
		changed.Item = asked
		changed.Summary = view.Answer(asked)
	}
	return changed, nil
}

// treeFor is the tree that a decision's paths are later compared with.
func treeFor(ctx context.Context, call *Call, note *contract.AddNote) (string, error) {
	if note.Kind != contract.Decision || len(note.Paths) == 0 {
		return "", nil
	}
	snap, err := snapshot(ctx, call.Worktree)
	return snap.Tree, err
}

// describe says what a write made.
func describe(before *contract.Contract, task view.Task, op contract.Op) view.Changed {
	changed := view.Changed{Task: task, Summary: op.Summary()}
	subject := contract.Subject(op)
	for _, s := range task.Steps {
		if s.ID == subject || int(s.ID) > len(before.Steps) {
			changed.Steps = append(changed.Steps, s)
		}
	}
	if n := len(task.Notes); n > len(before.Notes) {
		changed.Note = &task.Notes[n-1]
	}
	if n := len(task.Requirements); n > len(before.Requirements) {
		changed.Requirement = &task.Requirements[n-1]
	}
	if n := len(task.Inbox); n > len(before.Inbox) && task.Open() {
		changed.Item = &task.Inbox[n-1]
		changed.Summary = view.Answer(changed.Item)
	}
	switch op := op.(type) {
	case *contract.Resolve:
		changed.Note = &task.Notes[op.Note-1]
	case *contract.ConfirmRequirement:
		changed.Requirement = &task.Requirements[op.ID-1]
	case *contract.DropRequirement:
		changed.Requirement = &task.Requirements[op.ID-1]
	}
	return changed
}
