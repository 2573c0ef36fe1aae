package conversation

import (
	"context"

	"github.com/stepseal/stepseal/handoff/control"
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
		record.SetNativeSession(call.Harness, native)
		txn.Worktree = &record
		return nil
	})
	return err
}
