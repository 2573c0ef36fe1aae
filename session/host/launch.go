package host

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"path/filepath"
	"slices"

	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/session"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/catalog"
)

// vetLaunch checks all that can be known to fail before any session is touched.
func (h *Host) vetLaunch(r *request, p api.StartParams) (session.Spec, error) {
	if err := cmp.Or(r.call.Actor.MustBePerson("start or switch a session"), r.configErr, h.ctl.CheckCurrent(r.call)); err != nil {
		return session.Spec{}, err
	}
	entry, err := r.choose(p)
	if err != nil {
		return session.Spec{}, err
	}
	entry.Command, err = entry.Resolve(r.call.Env, r.dir)
	if err != nil {
		return session.Spec{}, err
	}
	spec := h.spec(r, entry)
	spec.Args = p.Args
	spec.Model = p.Model
	spec.Size = p.Size
	spec.Outer = p.Outer
	return spec, nil
}

// spec is a session of a harness for the caller, with an id of its own.
func (h *Host) spec(r *request, entry catalog.Harness) session.Spec {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.sessions++
	id := fmt.Sprintf("p%d", h.sessions)
	return session.Spec{
		ID: id, Harness: entry, Config: r.config, Dir: r.dir,
		Call:   control.Call{Actor: r.call.Actor, Worktree: r.call.Worktree, Env: r.call.Env, TrackHandoff: r.call.TrackHandoff},
		RunDir: h.runDir(id), Trace: h.tracePath(r), Self: h.Self, Socket: h.socket, Ledger: h.ledger,
		OnChange: r.bench.redraw, OnLimit: func(s *session.Session) { h.limitHit(r.bench, s) },
	}
}

func (h *Host) tracePath(r *request) string {
	return filepath.Join(h.Home.StateDir, "worktrees", r.call.Worktree.ID, "session.json")
}

// revive shows the session that an earlier host had in the caller's worktree.
func (h *Host) revive(ctx context.Context, r *request) {
	trace, ok := session.ReadTrace(h.tracePath(r))
	if !ok {
		return
	}
	entry, err := r.catalog().Find(trace.Harness)
	if err != nil {
		entry = catalog.Custom([]string{trace.Harness})
	}
	spec := h.spec(r, entry)
	spec.Model = trace.Model
	s, err := session.Revive(context.WithoutCancel(ctx), h.ctl, spec, trace)
	if err != nil {
		log.Printf("show the lost session: %v", err)
		return
	}
	r.bench.replace(s)
}

// choose takes the first harness that is installed if none is named.
func (r *request) choose(p api.StartParams) (catalog.Harness, error) {
	all := r.catalog()
	switch {
	case len(p.Command) > 0:
		return catalog.Custom(p.Command), nil
	case p.Harness != "":
		return all.Find(p.Harness)
	}
	i := slices.IndexFunc(all, func(entry catalog.Harness) bool {
		_, err := entry.Resolve(r.call.Env, r.dir)
		return err == nil
	})
	return all[max(i, 0)], nil
}

// launch ends the worktree's session and starts another. The old one is wholly
// gone first, so that two never write to the tree at once.
func (h *Host) launch(ctx context.Context, r *request, spec session.Spec) (api.Session, error) {
	spec.Began = h.ctl.NextGeneration(r.call.Worktree)
	old := r.bench.current()
	if old != nil {
		old.Stop()
		old.Forget()
		spec.Size, spec.Outer = cmp.Or(spec.Size, old.Terminal.Size()), cmp.Or(spec.Outer, old.Terminal.Outer())
	}
	// A harness's first hook can come before Start returns, and must find it.
	h.launching.Lock()
	defer h.launching.Unlock()
	s, err := session.Start(ctx, h.ctl, spec)
	if err != nil {
		if old != nil {
			old.Strand(err)
		}
		return api.Session{}, err
	}
	r.bench.replace(s)
	return r.bench.view(s), nil
}

func (h *Host) startSession(ctx context.Context, r *request, p api.StartParams) (api.Session, error) {
	spec, err := h.vetLaunch(r, p)
	if err != nil {
		return api.Session{}, err
	}
	r.bench.changing.Lock()
	defer r.bench.changing.Unlock()
	if err := r.bench.vacant(); err != nil {
		return api.Session{}, err
	}
	return h.launch(context.WithoutCancel(ctx), r, spec)
}
