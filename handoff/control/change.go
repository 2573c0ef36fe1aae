package control

import (
	"context"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/shell"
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
		if note.Tree, err = treeFor(ctx, call, note); err != nil {
			return view.Changed{}, err
		}
	}
	var asked *contract.Item
	_, task, err := ctl.writeAndShow(ctx, call, 0, func(t *txn) error {
		before = t.Contract
		if ask, ok := op.(*contract.Ask); ok {
			if asked = before.Asked(ask); asked != nil {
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
		changed.Item, changed.Summary = asked, view.Answer(asked)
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

// worded is an op, or a part of one, that carries text from outside.
type worded interface {
	Texts() []*string
	Commands() []string
}

// vet redacts an op's text in place, and refuses a command that could not be
// run or stored as it stands.
func (call *Call) vet(c *contract.Contract, op worded) error {
	secrets := c.Scope.Secrets
	switch op := op.(type) {
	case *contract.Create:
		secrets = op.Scope.Secrets
	case *contract.AddPlan:
		secrets = slices.Concat(secrets, op.Scope.Secrets)
	case *contract.Edit:
		secrets = slices.Concat(secrets, op.Add.Scope.Secrets)
	}
	cleaner := call.cleaner(secrets...)
	if slices.ContainsFunc(secrets[len(c.Scope.Secrets):], cleaner.Certain) {
		return contract.ErrSecretValue
	}
	for _, text := range op.Texts() {
		if err := contract.Bounded(*text); err != nil {
			return err
		}
		*text = strings.TrimSpace(cleaner.clean(*text))
	}
	for _, command := range op.Commands() {
		if err := cleaner.vetCommand(command); err != nil {
			return err
		}
	}
	return nil
}

func (c cleaner) vetCommand(command string) error {
	if err := contract.Bounded(command); err != nil {
		return err
	}
	if c.Certain(command) {
		return fault.New(fault.Usage, "a check holds a secret, which would be stored with the task").
			Try("export it, and write its variable in the check instead, like '$API_TOKEN'")
	}
	if redact.Plain(command) != command {
		return fault.New(fault.Usage, "the check %q holds control characters, which could hide what it does", command).
			Try("write it as plain text")
	}
	return shell.Valid(command)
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
