package conversation

import (
	"context"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/digest"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/handoff/view"
)

// maxOpeningEntries is how far into a record its first real request is looked for.
const maxOpeningEntries = 200

// openingKinds are the kinds that show what the user asked for. An edit shows
// that the prompt before it led to work.
var openingKinds = []record.Kind{record.Prompt, record.Plan, record.Message, record.Edit}

// opening returns the entries after an id from which an objective is chosen.
func opening(log *record.Log, after record.ID) ([]record.Entry, error) {
	var entries []record.Entry
	err := log.Scan(after, func(e record.Entry) error {
		if !e.Struck {
			entries = append(entries, e)
		}
		if len(entries) == maxOpeningEntries {
			return record.ErrStop
		}
		return nil
	}, openingKinds...)
	return entries, err
}

func requestIn(text string) digest.Request {
	return digest.RequestOf(record.Entry{Kind: record.Prompt, Text: text})
}

// followObjective gives a task that was made from a prompt its first real request
// as the objective. That changes when a real request follows a greeting, and when
// the objective's own prompt is rewound, struck, or found not to be the user's.
func (r taskRecord) followObjective(ctx context.Context, ctl *control.Controller, hasOldEntryChanged bool) error {
	c := &r.task
	if !c.FromPrompt || !c.IsOpen() {
		return nil
	}
	isReal := requestIn(c.Objective).IsReal
	if isReal && !hasOldEntryChanged {
		return nil
	}
	entries, err := opening(r.log, 0)
	if err != nil {
		return err
	}
	best, found := digest.Objective(entries)
	if !found || best.Text == c.Objective {
		return nil
	}

	source := slices.IndexFunc(entries, func(e record.Entry) bool {
		return e.Kind.IsUsers() && digest.RequestOf(e).Text == c.Objective
	})
	first, err := ctl.Records.Checkpoint(c.ID, c.FirstCheckpoint)
	if err != nil {
		return err
	}
	// The prompt behind a pulled task's objective may never have left the other machine.
	stillStands := source >= 0 || first.From != ""
	if stillStands && (isReal || !best.IsReal) {
		return nil
	}
	return r.takeObjective(ctx, ctl, best)
}

func (r taskRecord) takeObjective(ctx context.Context, ctl *control.Controller, request digest.Request) error {
	_, err := ctl.Update(ctx, r.call, func(txn *control.Txn) error {
		if c := &txn.Contract; !c.FromPrompt || !c.IsOpen() || c.Objective == request.Text {
			return nil // Another write came first.
		}
		isNamed, err := hasUsersTitle(ctl, txn.Task)
		if err != nil {
			return err
		}
		op := &contract.TakeObjective{Objective: request.Text}
		if !isNamed {
			op.Title = request.Title
		}
		txn.RefreshLater = true
		return txn.Apply(op)
	})
	return err
}

// hasUsersTitle reports whether a task's title is no longer the one that a prompt gave it.
func hasUsersTitle(ctl *control.Controller, task contract.TaskID) (bool, error) {
	events, err := ctl.Records.Events(task, 0)
	var fromPrompt string
	for _, event := range events {
		switch op := event.Change.Op.(type) {
		case *contract.Create:
			fromPrompt = op.Title
		case *contract.TakeObjective:
			if op.Title != "" {
				fromPrompt = op.Title
			}
		}
	}
	c, _ := ctl.Records.Contract(task)
	return c.Title != fromPrompt, err
}

// SetObjective replaces a task's objective for good, and gives it a title to match.
func SetObjective(ctx context.Context, ctl *control.Controller, call *control.Call, text string) (view.Task, error) {
	c, err := ctl.Task(call)
	if err != nil {
		return view.Task{}, err
	}
	op := &contract.Edit{Add: contract.Plan{Objective: text}}
	if err := call.Sanitize(&c, op); err != nil {
		return view.Task{}, err
	}
	if strings.TrimSpace(op.Add.Objective) == "" {
		return view.Task{}, fault.New(fault.Usage, "the objective is empty").Try("say what the task is for")
	}
	op.Add.Title = requestIn(op.Add.Objective).Title
	txn, err := ctl.Apply(ctx, call, op)
	if err != nil {
		return view.Task{}, err
	}
	return txn.View(ctx), nil
}
