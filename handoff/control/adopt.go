package control

import (
	"context"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
)

// Adopt makes a task of a conversation that the call's harness had without
// stepseal. No snapshot was taken when that began, so the first checkpoint is
// HEAD's tree, and all that is uncommitted counts as unverified work.
func (ctl *Controller) Adopt(ctx context.Context, call *Call, native Native, prompts []string, report Report) (contract.TaskID, error) {
	if err := call.Actor.MustBePerson("adopt a session"); err != nil {
		return 0, err
	}
	start, err := snapshot(ctx, call.Worktree)
	if err != nil {
		return 0, err
	}
	start.Tree, err = call.Worktree.TreeOf(ctx, start.Head)
	if err != nil {
		return 0, err
	}
	ctx = context.WithoutCancel(ctx)
	call = call.following(0)
	for _, text := range prompts {
		task, err := ctl.Prompt(ctx, call, text, &start, call.Task == 0)
		if err != nil {
			return 0, err
		}
		if task != 0 {
			call.Task = task
		}
	}
	native.Task = call.Task
	if native.Task == 0 {
		return 0, fault.New(fault.Usage, "that session holds no prompt to make a task of").Try("run `stepseal adopt` to see the others")
	}
	if err := ctl.Report(ctx, call, report); err != nil {
		return 0, err
	}
	if err := ctl.SetNative(ctx, call, native); err != nil {
		return 0, err
	}
	return native.Task, ctl.Preserve(ctx, call, "adopted from "+call.Harness)
}
