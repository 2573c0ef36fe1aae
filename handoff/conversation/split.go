package conversation

import (
	"context"
	"slices"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/digest"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// Split makes a new current task of a prompt and all that follows it in the record.
// If from is zero, that is the first prompt after the latest break, or else the
// latest prompt. If no prompt has followed the break yet, Split pauses the task and
// returns no other, so that the next prompt begins one.
func Split(ctx context.Context, ctl *control.Controller, call *control.Call, from record.ID) (view.Task, error) {
	if err := call.Actor.MustBePerson("split a task"); err != nil {
		return view.Task{}, err
	}
	old, err := ctl.ExpectedTask(call)
	if err != nil {
		return view.Task{}, err
	}
	log, err := ctl.Record(old.ID)
	if err != nil {
		return view.Task{}, err
	}
	if latest, ok := log.Break(control.Now()); ok && from == 0 {
		if latest.First == 0 {
			return view.Task{}, setAside(ctx, ctl, call)
		}
		from = latest.First
	}
	first, err := splitPoint(log, &old, from)
	if err != nil {
		return view.Task{}, err
	}

	txn, err := beginSplitTask(ctx, ctl, call, old.ID, first)
	if err != nil {
		return view.Task{}, err
	}
	// From here on, a caller that leaves must not leave half a task.
	ctx = context.WithoutCancel(ctx)
	if err := moveRecord(ctx, ctl, call.ForTask(old.ID), first.ID, txn.Task); err != nil {
		return view.Task{}, err
	}
	return txn.View(ctx), ctl.ReportRecordChanged(txn.Task)
}

func setAside(ctx context.Context, ctl *control.Controller, call *control.Call) error {
	txn, err := ctl.Apply(ctx, call, &contract.Pause{})
	if err != nil {
		return err
	}
	return DismissBreak(ctx, ctl, call.ForTask(txn.Task))
}

// splitPoint returns the prompt with an id, or the latest one if that is zero.
func splitPoint(log *record.Log, c *contract.Contract, id record.ID) (record.Entry, error) {
	prompts, err := log.Entries(0, record.Prompt, record.Plan, record.Message)
	if err != nil {
		return record.Entry{}, err
	}
	i := len(prompts) - 1
	if id != 0 {
		i = slices.IndexFunc(prompts, func(e record.Entry) bool { return e.ID == id })
	}
	switch {
	case len(prompts) == 0:
		return record.Entry{}, fault.New(fault.Usage, "task %s has no prompt to begin a new task with", c.ID).
			Try("run `stepseal task create`")
	case i < 0:
		return record.Entry{}, fault.New(fault.NotFound, "task %s has no prompt %s", c.ID, id).Try("run `stepseal prompt list`")
	case i == 0 && c.FromPrompt:
		return record.Entry{}, fault.New(fault.Usage, "%s is the first prompt of task %s, so nothing would be left of it", prompts[i].ID, c.ID).
			Try("name a later one with --from; `stepseal prompt list` shows them")
	}
	return prompts[i], nil
}

// beginSplitTask makes the task that begins with a prompt of an old one. The
// worktree's native sessions go on in the new task, if they spoke after that prompt.
func beginSplitTask(ctx context.Context, ctl *control.Controller, call *control.Call, old contract.TaskID, first record.Entry) (*control.Txn, error) {
	log, err := ctl.Record(old)
	if err != nil {
		return nil, err
	}
	entries, err := opening(log, first.ID-1)
	if err != nil {
		return nil, err
	}
	request, found := digest.Objective(entries)
	if !found {
		request = digest.RequestOf(first)
	}
	start, err := treeBefore(ctl, old, first.At)
	if err != nil {
		return nil, err
	}
	snap, err := firstSnapshot(ctx, call.Worktree, start)
	if err != nil {
		return nil, err
	}

	return ctl.UpdateAny(ctx, call, func(txn *control.Txn) error {
		if err := createTask(txn, request, snap); err != nil {
			return err
		}
		for harness, native := range txn.Worktree.NativeSessions {
			if native.Task == old && log.HasSpokenSince(record.Conversation{Harness: harness, ID: native.ID}, first.ID) {
				native.Task = txn.Task
				txn.Worktree.SetNativeSession(harness, native)
			}
		}
		return nil
	})
}

// treeBefore returns the tree of a task's last checkpoint before a time, or nil if it has none.
func treeBefore(ctl *control.Controller, task contract.TaskID, at time.Time) (*workspace.Snapshot, error) {
	checkpoints, err := ctl.Records.Checkpoints(task)
	for _, cp := range slices.Backward(checkpoints) {
		if !cp.At.After(at) {
			return &workspace.Snapshot{Tree: cp.Tree, Head: cp.Head, Branch: cp.Branch}, nil
		}
	}
	return nil, err
}

// moveRecord gives another task the entries of the call's task from an id onwards,
// and the conversations that they came from.
func moveRecord(ctx context.Context, ctl *control.Controller, call *control.Call, from record.ID, to contract.TaskID) error {
	target, err := ctl.Record(to)
	if err != nil {
		return err
	}
	err = change(ctx, ctl, call, func(r taskRecord) error {
		var moving []record.Conversation
		for _, p := range r.log.Positions() {
			if p.MovedTo == 0 && r.log.HasSpokenSince(p.Conversation, from) {
				moving = append(moving, p.Conversation)
			}
		}
		if err := r.log.MoveTo(target, from); err != nil {
			return err
		}
		for _, c := range moving {
			if err := Move(ctl, c, r.task.ID, to); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return DismissBreak(ctx, ctl, call)
}

// MarkCleared notes that the user cleared a conversation about the call's task.
func MarkCleared(ctx context.Context, ctl *control.Controller, call *control.Call) error {
	return markBreak(ctx, ctl, call, record.Cleared)
}

// DismissBreak notes that the user carries on with the call's task, after
// clearing its conversation or leaving it idle.
func DismissBreak(ctx context.Context, ctl *control.Controller, call *control.Call) error {
	return markBreak(ctx, ctl, call, "")
}

func markBreak(ctx context.Context, ctl *control.Controller, call *control.Call, reason record.BreakReason) error {
	return change(ctx, ctl, call, func(r taskRecord) error {
		if err := r.log.MarkBreak(reason, control.Now()); err != nil {
			return err
		}
		return ctl.ReportRecordChanged(r.task.ID)
	})
}
