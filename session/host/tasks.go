package host

import (
	"cmp"
	"context"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/catalog"
)

func (h *Host) taskMethods(m map[string]handler) {
	ctl := h.ctl
	handle(m, api.TaskShow, func(ctx context.Context, r *request, _ api.None) (view.Task, error) {
		state, err := ctl.Look(ctx, r.call)
		return state.Task, err
	})
	handle(m, api.Drift, func(ctx context.Context, r *request, _ api.None) (view.Drift, error) {
		state, err := ctl.Look(ctx, r.call)
		return state.Drift, err
	})
	handle(m, api.TaskList, func(_ context.Context, r *request, _ api.None) ([]view.Summary, error) { return ctl.Tasks(r.call) })
	handle(m, api.Log, func(_ context.Context, r *request, _ api.None) ([]view.Entry, error) { return ctl.Log(r.call) })
	handle(m, api.Tickets, func(_ context.Context, r *request, _ api.None) ([]contract.Ticket, error) { return ctl.Tickets(r.call) })
	handle(m, api.Inbox, func(_ context.Context, r *request, _ api.None) ([]view.Item, error) { return ctl.Inbox(r.call) })
	handle(m, api.ItemDiff, func(ctx context.Context, r *request, id contract.ItemID) (string, error) {
		return ctl.ItemDiff(ctx, r.call, id)
	})
	handle(m, api.Evidence, func(_ context.Context, r *request, id contract.EvidenceID) (view.Evidence, error) {
		return ctl.Evidence(r.call, id)
	})
	handle(m, api.TaskResume, h.resume)

	handleOnce(h, m, api.TaskCreate, func(ctx context.Context, r *request, p api.CreateParams) (view.Changed, error) {
		return ctl.Create(ctx, r.call, p.Plan, p.Repo)
	})
	handleOnce(h, m, api.TaskUse, func(ctx context.Context, r *request, id contract.TaskID) (view.Task, error) {
		r.call.Task = id
		return ctl.Use(ctx, r.call)
	})
	handleOnce(h, m, api.TaskDone, func(ctx context.Context, r *request, p api.VerifyParams) (view.Verdict, error) {
		return ctl.Done(ctx, r.call, p.Rerun)
	})
	handleOnce(h, m, api.StepVerify, h.verify)
	handleOnce(h, m, api.Decide, func(ctx context.Context, r *request, p api.DecideParams) (view.Decided, error) {
		return ctl.Decide(ctx, r.call, contract.Decide{Items: p.Items, Approve: p.Approve, Why: p.Why}, p.All)
	})
	handleOnce(h, m, api.Change, h.change)
	handleOnce(h, m, api.TaskHandoff, h.handoff)
}

func (h *Host) checkpointMethods(m map[string]handler) {
	ctl := h.ctl
	handle(m, api.CheckpointList, func(_ context.Context, r *request, _ api.None) ([]contract.Checkpoint, error) {
		return ctl.Checkpoints(r.call)
	})
	handle(m, api.CheckpointHandoff, func(_ context.Context, r *request, id contract.CheckpointID) (string, error) {
		return ctl.HandoffAt(r.call, id)
	})
	handle(m, api.CheckpointDiff, func(ctx context.Context, r *request, p api.DiffParams) (view.Diff, error) {
		return ctl.Diff(ctx, r.call, p.From, p.To, p.Paths)
	})
	handleOnce(h, m, api.CheckpointTake, func(ctx context.Context, r *request, p api.CheckpointParams) (contract.Checkpoint, error) {
		r.call.Harness = cmp.Or(r.label(p.Platform), r.call.Harness)
		return ctl.Checkpoint(ctx, r.call, p.Message)
	})
	handleOnce(h, m, api.CheckpointRestore, func(ctx context.Context, r *request, id contract.CheckpointID) (view.Restored, error) {
		return ctl.Restore(ctx, r.call, id)
	})
	handleOnce(h, m, api.CheckpointPrune, func(ctx context.Context, r *request, p api.PruneParams) ([]contract.CheckpointID, error) {
		return ctl.Prune(ctx, r.call, p.Keep)
	})
}

func (h *Host) change(ctx context.Context, r *request, change contract.Change) (view.Changed, error) {
	op, ok := contract.AsRequest(change.Op)
	if !ok {
		return view.Changed{}, fault.New(fault.Forbidden, "only the controller makes a change of kind %q", change.Kind())
	}
	return h.ctl.Change(ctx, r.call, op)
}

func (h *Host) verify(ctx context.Context, r *request, p api.VerifyParams) (view.Verdict, error) {
	verdict, err := h.ctl.Verify(ctx, r.call, control.Verification{
		Step: p.Step, Claim: p.How == api.Claim, Confirm: p.How == api.Confirm,
		Text: p.Text, Rerun: p.Rerun, Patience: time.Duration(p.Patience),
	})
	r.bench.judged(verdict)
	return verdict, err
}

// resume counts as delivery when the one who asks is the target of a handoff.
func (h *Host) resume(ctx context.Context, r *request, p api.ResumeParams) (view.Packet, error) {
	if r.call.Actor.IsPerson() || r.Task != 0 {
		return h.ctl.Resume(ctx, r.call, p.Budget)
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
	return h.ctl.Handoff(ctx, r.call, target, r.label(p.Source))
}
