package supervisor

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/route"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/config"
	"github.com/stepseal/stepseal/session/round"
)

// Rounds starts and finds the runs of unattended rounds in one worktree.
type Rounds struct {
	sup     *Supervisor
	latest  atomic.Pointer[round.Run] // nil until this host has had a run
	journal *round.Journal
	// earlier returns the last run of an earlier host, or nil. It reads the journal only once.
	earlier atomic.Pointer[func() *view.Rounds]
	// lastRead is the start of the latest run whose report a workbench has shown.
	lastRead atomic.Pointer[time.Time]
}

func (r *Rounds) init(sup *Supervisor) {
	r.sup = sup
	r.journal = round.NewJournal(sup.ctl, sup.board.Call().Worktree.ID)
	r.Reload()
}

// Reload lets go of the run that has ended, so that it is next read from the journal.
func (r *Rounds) Reload() {
	load := sync.OnceValue(func() *view.Rounds {
		run, err := r.journal.Load()
		if err != nil {
			return nil // `run report` gives the reason.
		}
		return &run
	})
	r.earlier.Store(&load)

	run := r.latest.Load()
	if run != nil && !new(run.View()).IsRunning() {
		r.latest.CompareAndSwap(run, nil)
	}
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

// View describes the worktree's latest run, which may have ended with an earlier host. It returns nil if there is none.
func (r *Rounds) View() *view.Rounds {
	var current view.Rounds
	run := r.latest.Load()
	earlier := *r.earlier.Load()
	switch {
	case run != nil:
		current = run.View()
	case earlier() != nil:
		current = *earlier()
	default:
		return nil
	}
	read := r.lastRead.Load()
	if read != nil && read.Equal(current.Started) {
		current.Unread = false
	}
	return &current
}

// Watch sends the latest run's progress to onLine, and returns the run once it has ended.
func (r *Rounds) Watch(ctx context.Context, onLine func(line string)) (view.Rounds, error) {
	run := r.latest.Load()
	if run == nil {
		return r.journal.Load()
	}
	if err := run.Follow(ctx, onLine); err != nil {
		return view.Rounds{}, err
	}
	return run.View(), nil
}

// Stop ends this host's latest run, if it has not ended, and returns it.
func (r *Rounds) Stop() (view.Rounds, error) {
	run := r.latest.Load()
	if run == nil {
		return view.Rounds{}, fault.New(fault.NotFound, "there is no run under way in this worktree").
			Try("`stepseal run report` describes the last one")
	}
	run.Stop()
	return run.View(), nil
}

// Report describes the run that is under way, or else the last one that began.
func (r *Rounds) Report(ctx context.Context, call *control.Call, p api.ReportParams) (view.RunReport, error) {
	run, err := r.runToReport()
	if err != nil {
		return view.RunReport{}, err
	}
	call = call.ForTask(run.Task)
	state, err := r.sup.ctl.ReadState(ctx, call)
	if err != nil {
		return view.RunReport{}, err
	}
	if p.MarkRead && run.Unread {
		if err := r.journal.MarkRead(); err != nil {
			return view.RunReport{}, err
		}
		r.lastRead.Store(&run.Started)
		r.sup.board.Redraw()
	}
	return view.NewRunReport(run, &state.Task), nil
}

func (r *Rounds) runToReport() (view.Rounds, error) {
	run := r.View()
	if run.IsRunning() {
		return *run, nil
	}
	return r.journal.Load()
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
		Journal:    r.journal,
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
