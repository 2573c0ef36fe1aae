package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/conversation"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/task"
	"github.com/stepseal/stepseal/handoff/verify"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/catalog"
	"github.com/stepseal/stepseal/session/harness"
)

// switchSession hands the worktree to another harness. Whatever can refuse the
// switch comes before the running agent is stopped.
func (h *Host) switchSession(ctx context.Context, r *request, p api.SwitchParams) (switched api.Switched, err error) {
	spec, err := h.vetLaunch(r, p.StartParams)
	if err != nil {
		return switched, err
	}
	if !slices.Contains([]string{"", api.Carry, api.VerifyFirst, api.Park}, p.Work) {
		return switched, fault.New(fault.Usage, "%q is not a way to treat unverified work", p.Work).Try("use carry, verify or park")
	}
	r.bench.changing.Lock()
	defer r.bench.changing.Unlock()
	old := r.bench.current()
	from := harness.Info{Title: "an earlier session"}
	if r.replacing != nil && r.replacing != old {
		return switched, fault.New(fault.Conflict, "session %s has already been replaced", r.replacing.ID())
	}
	if old != nil {
		from = old.Info()
	}
	return h.handOver(ctx, r, spec, p, from)
}

// handOver needs the bench's changing lock held.
func (h *Host) handOver(ctx context.Context, r *request, spec session.Spec, p api.SwitchParams, from harness.Info) (switched api.Switched, err error) {
	call := r.call.Unconditional()
	target := spec.Harness.Info().Name
	call.Unread = catalog.UnreadInstructions(call.Worktree.Root, spec.Harness.Info())
	if from.Name != target {
		spec.Previous = from.Name
	}
	if _, live := h.ctl.ActiveTask(call); live {
		if old := r.bench.current(); p.Work == api.Park && old != nil && old.View().State != api.Idle {
			ctx = context.WithoutCancel(ctx)
			old.Stop() // What it wrote after the parking would be left in the tree.
			defer func() {
				if err != nil {
					old.Strand(fmt.Errorf("switch: %w", err))
				}
			}()
		}
		switched.Parked, err = h.settleWork(ctx, call, p.Work)
		if err != nil {
			return switched, err
		}
		if err := r.bench.recall(ctx); err != nil {
			return switched, err
		}
		ticket, err := task.Handoff(ctx, h.ctl, call, target, "")
		if err != nil {
			return switched, err
		}
		switched.Ticket = &ticket
		spec.TakeOver = from.Title
		if !p.Fresh {
			spec.Resume = r.resumable(spec.Harness)
		}
	}
	// The caller may be running inside the session that is about to end.
	ctx = context.WithoutCancel(ctx)
	call.Harness = target
	switched.Session, err = h.launch(ctx, r, spec)
	if err != nil {
		return switched, errors.Join(err, task.AdvanceHandoff(ctx, h.ctl, call, contract.TicketFailed, err.Error()))
	}
	switched.Resumed = spec.Resume.ID != ""
	if switched.Ticket != nil {
		tickets, err := task.Tickets(h.ctl, call)
		if err == nil {
			switched.Ticket.Ticket = tickets[switched.Ticket.ID-1]
		}
	}
	return switched, nil
}

// preview compiles the packet as a switch that carries the work would.
func (h *Host) preview(ctx context.Context, r *request, target string) (view.Packet, error) {
	entry, err := r.catalog().Find(target)
	if err = cmp.Or(err, r.bench.recall(ctx)); err != nil {
		return view.Packet{}, err
	}
	r.call.Unread = catalog.UnreadInstructions(r.call.Worktree.Root, entry.Info())
	return task.Resume(ctx, h.ctl, r.call, 0)
}

// settleWork deals with unverified work, and returns where it parked any.
func (h *Host) settleWork(ctx context.Context, call *control.Call, work string) (contract.CheckpointID, error) {
	switch work {
	case api.Park:
		return task.Park(ctx, h.ctl, call)
	case api.VerifyFirst:
		state, err := h.ctl.ReadState(ctx, call)
		if err != nil || len(state.Drift.Unverified) == 0 {
			return 0, err
		}
		verdict, err := h.verifier.Verify(ctx, call, verify.Request{})
		if err = cmp.Or(err, verdict.Err()); err != nil {
			return 0, fmt.Errorf("the switch is cancelled: %w", err)
		}
	}
	return 0, nil
}

// resumable returns a harness's earlier conversation on this task, if it still exists.
func (r *request) resumable(entry catalog.Harness) harness.Native {
	kept := conversation.NativeSession(r.bench.ctl, r.call, entry.Info().Name)
	if native := (harness.Native{ID: kept.ID, Transcript: kept.Transcript}); native.ID != "" && entry.Resumable(native) {
		return native
	}
	return harness.Native{}
}
