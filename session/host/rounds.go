package host

import (
	"cmp"
	"context"
	"sync"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/route"
	"github.com/stepseal/stepseal/handoff/verify"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/config"
	"github.com/stepseal/stepseal/session/round"
)

// runner holds a worktree's latest run of unattended rounds.
type runner struct {
	mu  sync.Mutex
	run *round.Run
}

func (r *runner) latest() *round.Run {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.run
}

// view is nil until there has been a run.
func (r *runner) view() *view.Rounds {
	if run := r.latest(); run != nil {
		return new(run.View())
	}
	return nil
}

// admit makes a run the worktree's one.
func (r *runner) admit(run *round.Run) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.run != nil && new(r.run.View()).Live() {
		return fault.New(fault.Conflict, "a run is already under way in this worktree").
			Try("follow it with `stepseal run watch`, or end it with `stepseal run stop`")
	}
	r.run = run
	return nil
}

func (h *Host) liveRuns() int {
	live := 0
	for _, b := range h.allBenches() {
		if b.runner.view().Live() {
			live++
		}
	}
	return live
}

func (h *Host) roundMethods(m map[string]handler) {
	handleOnce(h, m, api.RunStart, h.startRun)
	handleOnce(h, m, api.RunStop, atVersion(h, stopRun))
	handleOnce(h, m, api.StepAudit, h.audit)
	handle(m, api.RunWatch, watchRun)
	handle(m, api.RouteExplain, h.explainRoute)
}

// setting is what is in force for a caller's rounds, and the agent in its pane if there is one.
func (h *Host) setting(r *request) (s round.Setting, pane *api.Session, err error) {
	s = round.Setting{
		Controller: h.ctl, Verifier: h.verifier, Call: r.call, Config: r.config,
		Self: h.Self, StateDir: h.Home.StateDir, Socket: h.socket, OnChange: r.bench.redraw,
	}
	if current := r.bench.current(); current != nil && current.Live() && !current.Info().Person {
		pane = new(r.bench.view(current))
		s.Usual = contract.RouteOf(pane.Harness, pane.Model)
	}
	s.Policy, err = h.repository(r).Policy()
	return s, pane, cmp.Or(r.configErr, err)
}

func (h *Host) newRun(r *request, p api.RunParams) (*round.Run, error) {
	s, _, err := h.setting(r)
	if err == nil && r.config.Untrusted { // Rounds without its set-up would fail for no visible reason.
		err = config.NotInForce(h.repository(r).Path())
	}
	if err = cmp.Or(r.call.Actor.MustBePerson("start agents"), err); err != nil {
		return nil, err
	}
	return round.New(s, p)
}

func (h *Host) startRun(ctx context.Context, r *request, p api.RunParams) (view.Rounds, error) {
	run, err := h.newRun(r, p)
	if err != nil {
		return view.Rounds{}, err
	}
	if err := r.bench.runner.admit(run); err != nil {
		return view.Rounds{}, err
	}
	h.workers.Go(func() { <-run.Done() }) // The store stays open until its last ticket is written.
	err = run.Start(ctx, h.life)
	return run.View(), err
}

func (r *request) latestRun() (*round.Run, error) {
	if run := r.bench.runner.latest(); run != nil {
		return run, nil
	}
	return nil, fault.New(fault.NotFound, "there is no run in this worktree").Try("`stepseal run` starts one, and `stepseal ticket list` has the rounds of earlier ones")
}

func watchRun(ctx context.Context, r *request, _ api.None) (view.Rounds, error) {
	run, err := r.latestRun()
	if err != nil {
		return view.Rounds{}, err
	}
	err = run.Follow(ctx, r.call.Progress)
	return run.View(), err
}

func stopRun(_ context.Context, r *request, _ api.None) (view.Rounds, error) {
	run, err := r.latestRun()
	if err = cmp.Or(r.call.Actor.MustBePerson("stop a run"), err); err != nil {
		return view.Rounds{}, err
	}
	run.Stop()
	return run.View(), nil
}

func (h *Host) audit(ctx context.Context, r *request, p api.AuditParams) (view.Verdict, error) {
	run, err := h.newRun(r, api.RunParams{Auditor: p.Auditor})
	if err != nil {
		return view.Verdict{}, err
	}
	verdict, err := run.Audit(ctx, r.call, verify.Request{Step: p.Step, Rerun: p.Rerun})
	return verdict, err
}

func (h *Host) explainRoute(_ context.Context, r *request, p api.ExplainParams) ([]route.Advice, error) {
	s, pane, err := h.setting(r)
	if err != nil {
		return nil, err
	}
	return round.Explain(s, p, pane)
}
