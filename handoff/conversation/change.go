package conversation

import (
	"cmp"
	"context"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/record"
)

// taskRecord is a task's record, as one call writes to it.
type taskRecord struct {
	call    *control.Call
	task    contract.Contract
	log     *record.Log
	cleaner control.Cleaner
}

// change is the path of every write to the record of the call's task. If write
// changes an entry, even before it fails, the objective and the boards follow.
func change(ctx context.Context, ctl *control.Controller, call *control.Call, write func(taskRecord) error) error {
	task, err := ctl.ExpectedTask(call)
	if err != nil {
		return err
	}
	log, err := ctl.Record(task.ID)
	if err != nil {
		return err
	}
	r := taskRecord{call: call.ForTask(task.ID), task: task, log: log, cleaner: call.Cleaner(&task)}

	before := log.Version()
	writeErr := write(r)
	after := log.Version()
	if after == before {
		return writeErr
	}
	objectiveErr := r.followObjective(ctx, ctl, after.Edition != before.Edition)
	return cmp.Or(writeErr, objectiveErr, ctl.ReportRecordChanged(task.ID))
}

// prepare returns an entry as it is to be stored, or false if it is not to be.
func (r taskRecord) prepare(e record.Entry) (record.Entry, bool) {
	if r.call.PromptsOnly && !isKeptWithoutRecord(e.Kind) {
		return e, false
	}
	e = r.cleaner.CleanEntry(e, r.call.Worktree.Root)
	// An empty list of to-dos says that there are none now.
	return e, e.Text != "" || e.About != "" || len(e.Paths) > 0 || e.Kind == record.Todos
}

// isKeptWithoutRecord reports whether `record = false` lets a kind through. Besides
// prompts, those are the texts that the user has asked to be passed on.
func isKeptWithoutRecord(kind record.Kind) bool {
	return kind == record.Prompt || kind == record.Injected || kind == record.Message || kind == record.Notes
}

// stamped gives an entry that comes from no transcript its time and its harness.
func stamped(e record.Entry, call *control.Call) record.Entry {
	e.At = control.Now()
	e.Harness = cmp.Or(e.Harness, call.Harness)
	return e
}
