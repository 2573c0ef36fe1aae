package supervisor

import (
	"context"
	"sync/atomic"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/route"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/config"
	"github.com/stepseal/stepseal/session/round"
)

// Rounds starts and finds the runs of unattended rounds in one worktree.
type Rounds struct {
	sup    *Supervisor
	latest atomic.Pointer[round.Run] // nil until there has been a run
}

// Start starts a run. It refuses while another is under way in the worktree.
func (r *Rounds) Start(ctx context.Context, caller *Caller, p api.RunParams) (view.Rounds, error) {
	run, err := r.NewRun(caller, p)
	if err != nil {
		return view.Rounds{}, err
	}
	// The swap fails if another request has started a run since the load.
	previous := r.latest.Load()
	isUnderWay := previous != nil && new(previous.View()).IsRunning()
	if isUnderWay || !r.latest.CompareAndSwap(previous, run) {
		return view.Rounds{}, fault.New(fault.Conflict, "a run is already under way in this worktree").
			Try("follow it with `stepseal run watch`, or end it with `stepseal run stop`")
	}

	shared := r.sup.shared
	shared.Workers.Go(func() { <-run.Done() }) // The store must stay open until the run's last ticket is written.
	if err := run.Start(ctx, shared.Lifetime); err != nil {
		return view.Rounds{}, err
	}
	return run.View(), nil
}

// Latest returns the worktree's latest run, which may have ended.
func (r *Rounds) Latest() (*round.Run, error) {
	if run := r.latest.Load(); run != nil {
		return run, nil
	}
	return nil, fault.New(fault.NotFound, "there is no run in this worktree").
		Try("`stepseal run` starts one, and `stepseal ticket list` has the rounds of earlier ones")
}

// NewRun checks a request for a run, and returns the run without starting it.
func (r *Rounds) NewRun(caller *Caller, p api.RunParams) (*round.Run, error) {
	if err := caller.Call.Actor.MustBePerson("start agents"); err != nil {
		return nil, err
	}
	setting, err := r.setting(caller, r.paneAgent())
	if err != nil {
		return nil, err
	}
	if caller.Config.Untrusted {
		// Without the repository's set-up command, the rounds would fail for no visible reason.
		return nil, config.UntrustedError(r.repository(caller).Path())
	}
	return round.New(setting, p)
}

// Explain says which routes a run would choose, and why.
func (r *Rounds) Explain(caller *Caller, p api.ExplainParams) ([]route.Advice, error) {
	agent := r.paneAgent()
	setting, err := r.setting(caller, agent)
	if err != nil {
		return nil, err
	}
	return round.Explain(setting, p, agent)
}

// paneAgent describes the agent that is running in the worktree's pane, or returns nil.
func (r *Rounds) paneAgent() *api.Session {
	if s := r.sup.RunningSession(); s != nil && !s.Info().IsPerson {
		return new(r.sup.View(s))
	}
	return nil
}

// setting gathers the configuration and the routing policy for a caller's rounds.
// The agent in the pane, if there is one, becomes the default executor.
func (r *Rounds) setting(caller *Caller, agent *api.Session) (round.Options, error) {
	if caller.ConfigErr != nil {
		return round.Options{}, caller.ConfigErr
	}
	policy, err := r.repository(caller).Policy()
	if err != nil {
		return round.Options{}, err
	}

	shared := r.sup.shared
	setting := round.Options{
		Controller: shared.Controller,
		Verifier:   shared.Verifier,
		Call:       caller.Call,
		Config:     caller.Config,
		Policy:     policy,
		Self:       shared.Self,
		StateDir:   shared.StateDir,
		Socket:     shared.Socket,
		OnChange:   r.sup.board.Redraw,
	}
	if agent != nil {
		setting.DefaultExecutor = contract.RouteOf(agent.Harness, agent.Model)
	}
	return setting, nil
}

func (r *Rounds) repository(caller *Caller) config.Repository {
	return config.Repository{Root: caller.Call.Worktree.Root, StateDir: r.sup.shared.StateDir}
}
