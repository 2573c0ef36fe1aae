package host

import (
	"cmp"
	"context"
	"time"

	"github.com/stepseal/stepseal/handoff/cleanup"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/task"
	"github.com/stepseal/stepseal/handoff/verify"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/catalog"
)

func (h *Host) taskMethods(m map[string]handler) {
	ctl := h.ctl
	handle(m, api.TaskShow, func(ctx context.Context, r *request, _ api.None) (view.Task, error) {
		state, err := ctl.ReadState(ctx, r.call)
		return state.Task, err
	})
	handle(m, api.Drift, func(ctx context.Context, r *request, _ api.None) (view.Drift, error) {
		state, err := ctl.ReadState(ctx, r.call)
		return state.Drift, err
	})
	handle(m, api.TaskList, func(_ context.Context, r *request, _ api.None) ([]view.Summary, error) { return task.List(ctl, r.call) })
	handle(m, api.Log, func(_ context.Context, r *request, _ api.None) ([]view.Entry, error) { return task.Log(ctl, r.call) })
	handle(m, api.Tickets, func(_ context.Context, r *request, _ api.None) ([]contract.Ticket, error) {
		return task.Tickets(ctl, r.call)
	})
	handle(m, api.Inbox, func(_ context.Context, r *request, _ api.None) ([]view.Item, error) { return task.Inbox(ctl, r.call) })
	handle(m, api.ItemDiff, func(ctx context.Context, r *request, id contract.ItemID) (string, error) {
		return task.ItemDiff(ctx, ctl, r.call, id)
	})
	handle(m, api.Evidence, func(_ context.Context, r *request, id contract.EvidenceID) (view.Evidence, error) {
		return verify.ReadEvidence(ctl, r.call, id)
	})
	handle(m, api.TaskResume, h.resume)

	handleOnce(h, m, api.TaskCreate, func(ctx context.Context, r *request, p api.CreateParams) (view.Changed, error) {
		return task.Create(ctx, ctl, r.call, p.Plan, p.Repo)
	})
	handleOnce(h, m, api.TaskUse, func(ctx context.Context, r *request, id contract.TaskID) (view.Task, error) {
		r.call.Task = id
		return task.Use(ctx, ctl, r.call)
	})
	handleOnce(h, m, api.TaskDone, func(ctx context.Context, r *request, p api.VerifyParams) (view.Verdict, error) {
		return h.verifier.Done(ctx, r.call, p.Rerun)
	})
	handleOnce(h, m, api.StepVerify, h.verify)
	handleOnce(h, m, api.Decide, func(ctx context.Context, r *request, p api.DecideParams) (view.Decided, error) {
		return task.Decide(ctx, ctl, h.verifier, r.call, task.Decision{Items: p.Items, All: p.All, Approve: p.Approve, Why: p.Why})
	})
	handleOnce(h, m, api.Change, h.change)
	handleOnce(h, m, api.TaskHandoff, h.handoff)
}

func (h *Host) checkpointMethods(m map[string]handler) {
	ctl := h.ctl
	handle(m, api.CheckpointList, func(_ context.Context, r *request, _ api.None) ([]contract.Checkpoint, error) {
		return task.Checkpoints(ctl, r.call)
	})
	handle(m, api.CheckpointHandoff, func(_ context.Context, r *request, id contract.CheckpointID) (string, error) {
		return task.DocumentAt(ctl, r.call, id)
	})
	handle(m, api.CheckpointDiff, func(ctx context.Context, r *request, p api.DiffParams) (view.Diff, error) {
		return task.Diff(ctx, ctl, r.call, task.DiffOptions{From: p.From, To: p.To, Paths: p.Paths})
	})
	handleOnce(h, m, api.CheckpointTake, func(ctx context.Context, r *request, p api.CheckpointParams) (contract.Checkpoint, error) {
		r.call.Harness = cmp.Or(r.label(p.Platform), r.call.Harness)
		return ctl.Checkpoint(ctx, r.call, p.Message)
	})
	handleOnce(h, m, api.CheckpointRestore, func(ctx context.Context, r *request, id contract.CheckpointID) (view.Restored, error) {
		return task.Restore(ctx, ctl, r.call, id)
	})
	handleOnce(h, m, api.CheckpointPrune, func(ctx context.Context, r *request, p api.PruneParams) ([]contract.CheckpointID, error) {
		return cleanup.Prune(ctx, ctl, r.call, p.Keep)
	})
}

func (h *Host) change(ctx context.Context, r *request, change contract.Change) (view.Changed, error) {
	op, ok := contract.AsRequest(change.Op)
	if !ok {
		return view.Changed{}, fault.New(fault.Forbidden, "only the controller makes a change of kind %q", change.Kind())
	}
	return task.Change(ctx, h.ctl, r.call, op)
}

func (h *Host) verify(ctx context.Context, r *request, p api.VerifyParams) (view.Verdict, error) {
	verdict, err := h.verifier.Verify(ctx, r.call, verify.Request{
		Step: p.Step, Claim: p.How == api.Claim, Confirm: p.How == api.Confirm,
		Text: p.Text, Rerun: p.Rerun, MaxWait: time.Duration(p.Patience),
	})
	return verdict, err
}

// resume counts as delivery when the one who asks is the target of a handoff.
func (h *Host) resume(ctx context.Context, r *request, p api.ResumeParams) (view.Packet, error) {
	if r.call.Actor.IsPerson() || r.Task != 0 {
		return task.Resume(ctx, h.ctl, r.call, p.Budget)
	}
	return r.relay(h.ctl).Resume(ctx, p.Budget)
}

func (h *Host) handoff(ctx context.Context, r *request, p api.HandoffParams) (view.Handoff, error) {
	target, err := r.catalog().Target(p.Target)
	if err != nil {
		return view.Handoff{}, err
	}
	if err := r.bench.recall(ctx); err != nil {
		return view.Handoff{}, err
	}
	if entry, err := r.catalog().Find(target); err == nil {
		r.call.Unread = catalog.UnreadInstructions(r.call.Worktree.Root, entry.Info())
	}
	return task.Handoff(ctx, h.ctl, r.call, target, r.label(p.Source))
}
