package conversation

import (
	"context"
	"errors"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/digest"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/handoff/tree"
)

// Adopt makes a task of a conversation that the call's harness had without
// stepseal. If the conversation is already the current task's, it only reads
// what is new, which also finishes an adoption that was cut short.
func Adopt(ctx context.Context, ctl *control.Controller, call *control.Call, t Transcript) (contract.TaskID, error) {
	if err := call.Actor.MustBePerson("adopt a session"); err != nil {
		return 0, err
	}
	call = call.ForTask(0)
	saved := NativeSession(ctl, call, t.Harness)
	call.Task = saved.Task
	if saved.ID != t.ID {
		task, err := beginAdoptedTask(ctx, ctl, call.ForTask(0), t)
		if err != nil {
			return 0, err
		}
		call.Task = task
	}

	// From here on, a caller that leaves must not leave half a task.
	ctx = context.WithoutCancel(ctx)
	if err := change(ctx, ctl, call, func(r taskRecord) error { return r.read(t, nil) }); err != nil {
		return 0, err
	}
	// However long ago the conversation ended, the user has chosen to carry on with it.
	if err := DismissBreak(ctx, ctl, call); err != nil {
		return 0, err
	}
	return call.Task, ctl.CheckpointIfChanged(ctx, call, "adopted from "+t.Harness)
}

// beginAdoptedTask makes a task of a transcript's first real request. No snapshot
// was taken when the conversation began, so the first checkpoint is HEAD's tree,
// and all uncommitted changes count as unverified work.
func beginAdoptedTask(ctx context.Context, ctl *control.Controller, call *control.Call, t Transcript) (contract.TaskID, error) {
	previous, _ := ctl.Task(call) // The variables that it names are still secret.
	request, err := firstRequest(t, call.Cleaner(&previous))
	if err != nil {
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

	txn, err := ctl.UpdateAny(ctx, call, func(txn *control.Txn) error {
		if err := createTask(txn, request, start); err != nil {
			return err
		}
		txn.Worktree.SetNativeSession(t.Harness, control.NativeSession{Task: txn.Task, ID: t.ID, Transcript: t.Transcript})
		return nil
	})
	return txn.Task, err
}

// Opening returns what a conversation is about, given its first prompt. The transcript is
// read only if that prompt is a greeting or the like. The result may hold secrets.
func Opening(call *control.Call, t Transcript, firstPrompt string) string {
	if requestIn(firstPrompt).IsReal {
		return firstPrompt
	}
	request, err := firstRequest(t, call.Cleaner(&contract.Contract{}))
	if err != nil || !request.IsReal {
		return firstPrompt
	}
	return request.Text
}

// firstRequest reads a transcript only as far as its first real request.
func firstRequest(t Transcript, cleaner control.Cleaner) (digest.Request, error) {
	var entries []record.Entry
	_, _, err := t.Read("", func(e record.Entry) error {
		// What the agent did in a turn shows whether its prompt was a request, so a turn is judged when the next begins.
		const maxEntries = 10 * maxOpeningEntries
		if e.Kind == record.Prompt {
			if request, _ := digest.Objective(entries); request.IsReal {
				return record.ErrStop
			}
		}
		if e.Kind == record.Command {
			e.Text = ""
		}
		if e.Kind == record.Command || slices.Contains(openingKinds, e.Kind) {
			entries = append(entries, cleaner.CleanEntry(e, ""))
		}
		if len(entries) == maxEntries {
			return record.ErrStop
		}
		return nil
	})
	if err != nil && !errors.Is(err, record.ErrStop) {
		return digest.Request{}, err
	}
	request, found := digest.Objective(entries)
	if !found {
		return request, fault.New(fault.Usage, "that session holds no prompt to make a task of").
			Try("run `stepseal adopt` to see the others")
	}
	return request, nil
}
