package host

import (
	"context"
	"maps"
	"os"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/config"
)

func (h *Host) view() api.Host {
	return api.Host{Running: true, PID: os.Getpid(), StateDir: h.Home.StateDir, Version: h.Version, Sessions: h.liveSessions()}
}

func (h *Host) stopHost(_ context.Context, r *request, p api.StopParams) (api.Host, error) {
	v := h.view()
	if h.atWork() { // An idle host starts again on demand, so anyone may stop it.
		if err := r.call.Actor.MustBePerson("stop a host that is at work"); err != nil {
			return v, err
		}
	}
	if v.Sessions > 0 && !p.Force {
		return v, fault.New(fault.Conflict, "stopping the host would end %s", contract.Count(v.Sessions, "running session")).
			Try("run `stepseal session stop` first, or `stepseal host stop --force`")
	}
	if h.liveRuns() > 0 && !p.Force {
		return v, fault.New(fault.Conflict, "stopping the host would end a run").Try("run `stepseal run stop` first, or `stepseal host stop --force`")
	}
	h.stop()
	return v, nil
}

func (h *Host) status(ctx context.Context, r *request, _ api.None) ([]api.Worktree, error) {
	places, err := h.ctl.Places()
	if err != nil {
		return nil, err
	}
	byID := map[string]control.Place{}
	for _, b := range h.allBenches() {
		w := b.callFor().Worktree
		byID[w.ID] = control.Place{Worktree: w.ID, Root: w.Root}
	}
	for _, place := range places {
		byID[place.Worktree] = place
	}
	var list []api.Worktree
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		if w, ok := byID[id].Find(ctx, r.call.Worktree); ok {
			list = append(list, h.worktree(&control.Call{Worktree: w}))
		}
	}
	return list, nil
}

func (h *Host) worktree(call *control.Call) api.Worktree {
	line := api.Worktree{Root: call.Worktree.Root}
	if c, _ := h.ctl.Live(call); c.ID != 0 {
		call.Task = c.ID
		waiting, _ := h.ctl.Inbox(call) // The task has just been read.
		line.Task, line.Waiting = new(view.NewSummary(&c, true)), len(waiting)
	}
	for _, b := range h.allBenches() {
		if b.callFor().Worktree.ID != call.Worktree.ID {
			continue
		}
		line.Rounds = b.runner.view()
		if s := b.current(); s != nil {
			line.Session = new(b.view(s))
		}
	}
	return line
}

func (h *Host) initConfig(_ context.Context, r *request, _ api.None) (api.Trusted, error) {
	if err := r.call.Actor.MustBePerson("write the configuration"); err != nil {
		return api.Trusted{}, err
	}
	repo := h.repository(r)
	created, err := repo.Init()
	return api.Trusted{Path: repo.Path(), Created: created}, err
}

func (h *Host) trust(_ context.Context, r *request, _ api.None) (api.Trusted, error) {
	if err := r.call.Actor.MustBePerson("trust a configuration"); err != nil {
		return api.Trusted{}, err
	}
	repo := h.repository(r)
	policy, err := repo.TrustPolicy()
	if err != nil {
		return api.Trusted{}, err
	}
	var trusted api.Trusted
	if policy != "" {
		trusted.Policy, trusted.PolicyPath = redact.Plain(policy), repo.PolicyPath()
	}
	content, err := repo.Trust()
	if policy != "" && fault.Is(err, fault.NotFound) {
		return trusted, nil
	} else if err != nil {
		return api.Trusted{}, err
	}
	cfg, err := config.Load(nil, repo)
	trusted.Path, trusted.Content, trusted.Unknown = repo.Path(), redact.Plain(content), cfg.Unknown
	return trusted, err
}
