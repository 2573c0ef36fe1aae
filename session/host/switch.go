package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/harness"
)

// plan checks all that can be known to fail before any session is touched.
func (h *Host) plan(r *request, p api.StartParams) (session.Spec, error) {
	if err := cmp.Or(r.call.Actor.MustBePerson("start or switch a session"), r.configErr, h.ctl.Current(r.call)); err != nil {
		return session.Spec{}, err
	}
	entry, err := r.choose(p)
	if err != nil {
		return session.Spec{}, err
	}
	if entry.Command, err = entry.Resolve(r.call.Env, r.dir); err != nil {
		return session.Spec{}, err
	}
	return session.Spec{
		Harness: entry, Args: p.Args, Model: p.Model, Size: p.Size, Outer: p.Outer,
		Call:   control.Call{Actor: r.call.Actor, Worktree: r.call.Worktree, Env: r.call.Env, TrackHandoff: r.call.TrackHandoff},
		Config: r.config, Dir: r.dir, Self: h.Self, Socket: h.socket, OnChange: r.bench.redraw,
	}, nil
}

// choose takes the first harness that is installed if none is named.
func (r *request) choose(p api.StartParams) (session.Harness, error) {
	catalog := r.catalog()
	switch {
	case len(p.Command) > 0:
		return session.Custom(p.Command), nil
	case p.Harness != "":
		return catalog.Find(p.Harness)
	}
	i := slices.IndexFunc(catalog, func(entry session.Harness) bool {
		_, err := entry.Resolve(r.call.Env, r.dir)
		return err == nil
	})
	return catalog[max(i, 0)], nil
}

// launch ends the worktree's session and starts another. The old one is wholly
// gone first, so that two never write to the tree at once.
func (h *Host) launch(ctx context.Context, r *request, spec session.Spec) (api.Session, error) {
	if old := r.bench.current(); old != nil {
		old.Stop()
		spec.Size, spec.Outer = cmp.Or(spec.Size, old.Terminal.Size()), cmp.Or(spec.Outer, old.Terminal.Outer())
	}
	h.mu.Lock()
	h.sessions++
	spec.ID = fmt.Sprintf("p%d", h.sessions)
	h.mu.Unlock()
	spec.RunDir = h.runDir(spec.ID)

	// A harness's first hook can come before Start returns, and must find it.
	h.launching.Lock()
	defer h.launching.Unlock()
	s, err := session.Start(ctx, h.ctl, spec)
	if err != nil {
		return api.Session{}, err
	}
	r.bench.replace(s)
	return s.View(), nil
}

func (h *Host) startSession(ctx context.Context, r *request, p api.StartParams) (api.Session, error) {
	spec, err := h.plan(r, p)
	if err != nil {
		return api.Session{}, err
	}
	r.bench.changing.Lock()
	defer r.bench.changing.Unlock()
	if s := r.bench.current(); s != nil && s.Live() {
		return api.Session{}, fault.New(fault.Conflict, "%s is already running in this worktree", s.Info().Title).
			Try("return to it with `stepseal`, hand over with `stepseal switch HARNESS`, or end it with `stepseal session stop`")
	}
	return h.launch(context.WithoutCancel(ctx), r, spec)
}

// switchSession hands the worktree to another harness. Whatever can refuse the
// switch comes before the running agent is stopped.
func (h *Host) switchSession(ctx context.Context, r *request, p api.SwitchParams) (switched api.Switched, err error) {
	spec, err := h.plan(r, p.StartParams)
	if err != nil {
		return switched, err
	}
	if !slices.Contains([]string{"", api.Carry, api.VerifyFirst, api.Park}, p.Work) {
		return switched, fault.New(fault.Usage, "%q is not a way to treat unverified work", p.Work).Try("use carry, verify or park")
	}
	r.bench.changing.Lock()
	defer r.bench.changing.Unlock()

	call, target := r.call.Unconditional(), spec.Harness.Info().Name
	if _, live := h.ctl.Live(call); live {
		if switched.Parked, err = h.settleWork(ctx, call, p.Work); err != nil {
			return switched, err
		}
		if err := r.bench.recall(ctx); err != nil {
			return switched, err
		}
		ticket, err := h.ctl.Handoff(ctx, call, target, "")
		if err != nil {
			return switched, err
		}
		switched.Ticket, spec.TakeOver = &ticket, "an earlier session"
		if old := r.bench.current(); old != nil {
			spec.TakeOver = old.Info().Title
		}
		if !p.Fresh {
			spec.Resume = h.resumable(r, spec.Harness)
		}
	}
	// The caller may be running inside the session that is about to end.
	ctx, call.Harness = context.WithoutCancel(ctx), target
	if switched.Session, err = h.launch(ctx, r, spec); err != nil {
		return switched, errors.Join(err, h.ctl.Climb(ctx, call, contract.TicketFailed, err.Error()))
	}
	switched.Resumed = spec.Resume.ID != ""
	if switched.Ticket != nil {
		tickets, err := h.ctl.Tickets(call)
		if err == nil {
			switched.Ticket.Ticket = tickets[switched.Ticket.ID-1]
		}
	}
	return switched, nil
}

// settleWork deals with unverified work, and returns where it parked any.
func (h *Host) settleWork(ctx context.Context, call *control.Call, work string) (contract.CheckpointID, error) {
	switch work {
	case api.Park:
		return h.ctl.Park(ctx, call)
	case api.VerifyFirst:
		state, err := h.ctl.Look(ctx, call)
		if err != nil || len(state.Drift.Unverified) == 0 {
			return 0, err
		}
		verdict, err := h.ctl.Verify(ctx, call, control.Verification{})
		if err = cmp.Or(err, verdict.Err()); err != nil {
			return 0, fmt.Errorf("the switch is cancelled: %w", err)
		}
	}
	return 0, nil
}

// resumable returns a harness's earlier conversation on this task, if it still exists.
func (h *Host) resumable(r *request, entry session.Harness) harness.Native {
	kept := h.ctl.Native(r.call, entry.Info().Name)
	if native := (harness.Native{ID: kept.ID, Transcript: kept.Transcript}); native.ID != "" && entry.Resumable(native) {
		return native
	}
	return harness.Native{}
}
