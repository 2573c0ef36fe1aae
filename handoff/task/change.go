package task

import (
	"context"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/digest"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/handoff/view"
)

// Change applies a client's request to the contract. Asking again for the same
// approval changes nothing, and tells where the first request stands.
func Change(ctx context.Context, ctl *control.Controller, call *control.Call, op contract.Request) (view.Changed, error) {
	before, err := ctl.ExpectedTask(call)
	if err != nil {
		return view.Changed{}, err
	}
	if err := call.Sanitize(&before, op); err != nil {
		return view.Changed{}, err
	}
	if err := setHostFields(ctx, call, op); err != nil {
		return view.Changed{}, err
	}
	makeTitleFollow(&before, op)
	citedTree, err := bindDecisionToTree(ctx, call, op)
	if err != nil {
		return view.Changed{}, err
	}

	var alreadyAsked *contract.Item
	txn, err := ctl.Update(ctx, call, func(txn *control.Txn) error {
		before = txn.Contract
		if ask, ok := op.(*contract.RequestApproval); ok {
			alreadyAsked = before.FindRequest(ask)
		}
		if alreadyAsked != nil {
			return nil
		}
		if err := txn.Apply(op); err != nil {
			return err
		}
		if citedTree == "" {
			return nil
		}
		return control.PinTree(ctx, call.Worktree, &before, citedTree)
	})
	if err != nil {
		return view.Changed{}, err
	}

	changed := describeChange(&before, txn.View(ctx), op)
	changed.Warnings = view.CheckWarnings(op.Commands())
	if alreadyAsked != nil {
		changed.Item = alreadyAsked
		changed.Summary = view.ItemText(alreadyAsked)
	}
	return changed, nil
}

// setHostFields fills in the parts of a request that a client may not choose.
func setHostFields(ctx context.Context, call *control.Call, op contract.Request) error {
	switch op := op.(type) {
	case *contract.Block:
		op.Ask = !call.Actor.IsPerson()
	case *contract.Reopen:
		snap, err := tree.Snapshot(ctx, call.Worktree)
		op.Tree = snap.Tree
		return err
	}
	return nil
}

// bindDecisionToTree gives a decision about some paths the present tree, so that
// a later change to them can be noticed. It returns that tree, or "" for any other op.
func bindDecisionToTree(ctx context.Context, call *control.Call, op contract.Request) (string, error) {
	note, ok := op.(*contract.AddNote)
	if !ok {
		return "", nil
	}
	note.Tree = "" // A client may not choose the tree.
	if note.Kind != contract.Decision || len(note.Paths) == 0 {
		return "", nil
	}
	snap, err := tree.Snapshot(ctx, call.Worktree)
	if err != nil {
		return "", err
	}
	note.Tree = snap.Tree
	return snap.Tree, nil
}

// describeChange picks out the parts of a task that an op made or changed.
func describeChange(before *contract.Contract, after view.Task, op contract.Op) view.Changed {
	changed := view.Changed{Task: after, Summary: op.Summary()}
	subject := contract.TargetStep(op)
	for _, step := range after.Steps {
		isNew := int(step.ID) > len(before.Steps)
		if step.ID == subject || isNew {
			changed.Steps = append(changed.Steps, step)
		}
	}
	if n := len(after.Notes); n > len(before.Notes) {
		changed.Note = &after.Notes[n-1]
	}
	if n := len(after.Requirements); n > len(before.Requirements) {
		changed.Requirement = &after.Requirements[n-1]
	}
	if n := len(after.Inbox); n > len(before.Inbox) && after.IsOpen() {
		changed.Item = &after.Inbox[n-1]
		changed.Summary = view.ItemText(changed.Item)
	}

	switch op := op.(type) {
	case *contract.Reopen:
		if after.Accepted == before.Accepted {
			changed.Summary += "; its files stay accepted, because a later seal holds them too"
		} else {
			changed.Summary += "; the work since " + after.Accepted.String() + " is unverified again"
		}
	case *contract.ResolveNote:
		changed.Note = &after.Notes[op.Note-1]
	case *contract.ConfirmRequirement:
		changed.Requirement = &after.Requirements[op.ID-1]
	case *contract.DropRequirement:
		changed.Requirement = &after.Requirements[op.ID-1]
	}
	return changed
}

// makeTitleFollow adds a title to an edit that replaces only the objective, if the
// task's title was made from its objective. A title that the user chose stays.
func makeTitleFollow(c *contract.Contract, op contract.Request) {
	edit, isEdit := op.(*contract.Edit)
	if !isEdit || edit.Add.Objective == "" || edit.Add.Title != "" {
		return
	}
	if c.Title == titleFor(c.Objective) {
		edit.Add.Title = titleFor(edit.Add.Objective)
	}
}

// titleFor makes a task's title from its objective.
func titleFor(objective string) string {
	return digest.RequestOf(record.Entry{Kind: record.Prompt, Text: objective}).Title
}
