package conversation

import (
	"context"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/tree"
)

// NativeSession returns the conversation that a harness last had in the call's
// worktree about the active task. It is the zero value if there was none.
func NativeSession(ctl *control.Controller, call *control.Call, harness string) control.NativeSession {
	record, _ := ctl.Records.Worktree(call.Worktree.ID) // Without the record, the session starts fresh.
	native := record.NativeSessions[harness]
	if c, isActive := ctl.ActiveTask(call); isActive && native.Task == c.ID {
		return native
	}
	return control.NativeSession{}
}

// SetNativeSession records the conversation that the call's harness is having.
func SetNativeSession(ctx context.Context, ctl *control.Controller, call *control.Call, native control.NativeSession) error {
	_, err := ctl.UpdateAny(ctx, call, func(txn *control.Txn) error {
		record, err := txn.WorktreeRecord()
		if err != nil {
			return err
		}
		if record.NativeSessions[call.Harness] == native {
			return nil
		}
		if record.NativeSessions == nil {
			record.NativeSessions = map[string]control.NativeSession{}
		}
		record.NativeSessions[call.Harness] = native
		txn.Worktree = &record
		return nil
	})
	return err
}

// Adopt makes a task of a conversation that the call's harness had without
// stepseal. No snapshot was taken when that began, so the first checkpoint is
// HEAD's tree, and all uncommitted changes count as unverified work.
func Adopt(ctx context.Context, ctl *control.Controller, call *control.Call, native control.NativeSession, prompts []string, report Report) (contract.TaskID, error) {
	if err := call.Actor.MustBePerson("adopt a session"); err != nil {
		return 0, err
	}
	start, err := tree.Snapshot(ctx, call.Worktree)
	if err != nil {
		return 0, err
	}
	start.Tree, err = call.Worktree.TreeOf(ctx, start.Head)
	if err != nil {
		return 0, err
	}

	// From here on, a caller that leaves must not leave half a task.
	ctx = context.WithoutCancel(ctx)
	call = call.ForTask(0)
	for _, text := range prompts {
		task, err := RecordPrompt(ctx, ctl, call, Prompt{Text: text, Start: &start, NewTask: call.Task == 0})
		if err != nil {
			return 0, err
		}
		if task != 0 {
			call.Task = task
		}
	}
	if call.Task == 0 {
		return 0, fault.New(fault.Usage, "that session holds no prompt to make a task of").
			Try("run `stepseal adopt` to see the others")
	}

	if err := RecordActivity(ctx, ctl, call, report); err != nil {
		return 0, err
	}
	native.Task = call.Task
	if err := SetNativeSession(ctx, ctl, call, native); err != nil {
		return 0, err
	}
	return call.Task, ctl.CheckpointIfChanged(ctx, call, "adopted from "+call.Harness)
}
