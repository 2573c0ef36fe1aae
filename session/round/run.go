// Package round works through a task with nobody watching.
//
// It starts the planner, the executor and the auditor, each headless in a
// sandboxed copy, and keeps them to their budgets. It decides nothing about the
// work: what they say and what they leave goes to the controller, which judges
// and promotes it.
package round

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/route"
	"github.com/stepseal/stepseal/handoff/sandbox"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/config"
)

// MaxParallel bounds the copies and agents of one run.
const MaxParallel = 16

// Setting is who asks for a run, and what is in force there.
type Setting struct {
	Controller *control.Controller
	Call       *control.Call // of a person
	Config     config.Config
	Policy     route.Policy
	// Usual is the executor when neither the request nor the policy names one.
	// With none, it is the first harness that is installed.
	Usual contract.Route

	Self     string // the stepseal binary
	StateDir string
	Socket   string
	OnChange func() // optional: the view has changed; must not block
	// Withheld is what no program may read, and Shown the exceptions inside it.
	Withheld, Shown []string
}

// Run is one series of rounds in one worktree.
type Run struct {
	Setting
	ask   api.RunParams
	owner contract.Actor
	// preparing is the progress of the request that made the run, if it has any.
	preparing func(line string)
	dir       string // holds its copies

	box       sandbox.Sandbox
	shared    []string // what every program may write
	promoting chan struct{}
	stop      context.CancelCauseFunc
	done      chan struct{}

	mu      sync.Mutex
	workers map[contract.Route]*worker
	out     map[contract.Route]string    // routes that cannot be used, and why
	limited map[contract.Route]time.Time // until when each is at a usage limit
	copies  map[string]*place
	running map[*harnessJob]float64 // what the turns under way have cost so far
	allowed map[*pass]float64       // what is set aside for the turns that cannot say that
	width   int                     // how many rounds may be under way at once
	blind   contract.Route          // whose unknown cost has made the budget unenforceable
	view    view.Rounds
	log     []string
	changed chan struct{} // closed and replaced at every change
}

// New checks a request, and starts nothing.
func New(s Setting, ask api.RunParams) (*Run, error) {
	c, err := s.Controller.Contract(s.Call)
	if err = cmp.Or(s.Call.Actor.MustBePerson("start agents"), err); err != nil {
		return nil, err
	}
	r := &Run{
		Setting: s, ask: withDefaults(ask, s.Config), owner: s.Call.Actor, preparing: s.Call.Progress,
		dir:       filepath.Join(statedir.RoundCopies(s.StateDir), s.Call.Worktree.ID),
		promoting: make(chan struct{}, 1), done: make(chan struct{}), changed: make(chan struct{}), stop: func(error) {},
		workers: map[contract.Route]*worker{}, out: map[contract.Route]string{}, limited: map[contract.Route]time.Time{},
		copies: map[string]*place{}, running: map[*harnessJob]float64{}, allowed: map[*pass]float64{},
		view: view.Rounds{Task: c.ID, State: view.RunPreparing, Started: time.Now(), Budget: ask.BudgetUSD},
	}
	r.Call = s.Call.Unconditional()
	r.Call.Task = c.ID
	r.Call.Harness = ""
	r.Call.Progress = nil
	r.Call.Actor = contract.Actor{Role: contract.Controller, Name: "stepseal"}
	return r, cmp.Or(c.Writable(), validate(r.ask), r.route())
}

func withDefaults(ask api.RunParams, cfg config.Config) api.RunParams {
	ask.Rounds, ask.Attempts = cmp.Or(ask.Rounds, cfg.Run.Rounds), cmp.Or(ask.Attempts, cfg.Run.Attempts)
	ask.TurnTimeout, ask.Parallel = cmp.Or(ask.TurnTimeout, cfg.Run.TurnTimeout), cmp.Or(ask.Parallel, 1)
	ask.Sandbox, ask.OnLimit = cmp.Or(ask.Sandbox, string(sandbox.Auto)), cmp.Or(ask.OnLimit, cfg.Watchdog.OnLimit, config.StopOnLimit)
	return ask
}

func validate(ask api.RunParams) error {
	switch {
	case ask.Rounds < 1 || ask.Attempts < 1:
		return fault.New(fault.Usage, "a run needs at least one round and one attempt").Try("give --rounds and --attempts a number from 1")
	case ask.Parallel < 1 || ask.Parallel > MaxParallel:
		return fault.New(fault.Usage, "%d steps cannot run at once", ask.Parallel).Try("give --parallel a number from 1 to %d", MaxParallel)
	case ask.BudgetUSD < 0 || math.IsInf(ask.BudgetUSD, 0):
		return fault.New(fault.Usage, "%g is not a budget", ask.BudgetUSD).Try("give --budget-usd an amount in dollars")
	case ask.Timeout < 0 || ask.TurnTimeout <= 0:
		return fault.New(fault.Usage, "a timeout must be above zero").Try("write it like 90s or 2h")
	case !slices.Contains(config.OnLimits, ask.OnLimit):
		return fault.New(fault.Usage, "%q is not something to do at a usage limit", ask.OnLimit).Try("use stop, wait or switch")
	}
	return nil
}

// errStopped is the cause when a person ends a run.
var errStopped = fault.New(fault.Failed, "the run was stopped").Try("`stepseal run` carries on")

// Start checks what can be checked before the user walks away, for as long as
// ctx lasts. The rounds then go on in the background for as long as life does.
func (r *Run) Start(ctx, life context.Context) error {
	life, stop := context.WithCancelCause(life)
	r.update(func() { r.stop = stop })
	abandon := context.AfterFunc(ctx, func() { stop(errStopped) })
	err := safely(func() error { return r.prepare(life) })
	abandon()
	if err != nil {
		err = cmp.Or(context.Cause(life), err)
		r.finish(err)
		return err
	}
	r.update(func() { r.view.State = view.RunWorking })
	go func() {
		if limit := time.Duration(r.ask.Timeout); limit > 0 {
			spent := fault.New(fault.Failed, "the time budget of %s is spent", limit).Try("`stepseal run` carries on")
			defer time.AfterFunc(limit, func() { stop(spent) }).Stop()
		}
		err := safely(func() error { return r.work(life) })
		r.finish(cmp.Or(context.Cause(life), err))
	}()
	return nil
}

// safely keeps a fault in a run from taking down the host, and its agents with it.
func safely(work func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			log.Printf("panic in a run: %v\n%s", p, debug.Stack())
			err = fault.New(fault.Failed, "the run failed: %v", p).Try("report it, with host.log from the state folder")
		}
	}()
	return work()
}

func (r *Run) finish(err error) {
	r.stop(errStopped)
	if errors.Is(err, context.Canceled) {
		err = fault.New(fault.Failed, "the host was stopped").Try("`stepseal run` carries on")
	}
	r.removeCopies()
	r.update(func() {
		v := &r.view
		v.Ended = time.Now()
		v.State = view.RunDone
		v.Summary = "every step is sealed"
		v.Hint = "end the task with `stepseal task done`"
		if err != nil {
			e := fault.From(err)
			v.State = view.RunStopped
			v.Summary = e.Message
			v.Hint = e.Hint
			if e.Code == fault.Waiting {
				v.State = view.RunHeld
			}
		}
	})
	close(r.done)
}

// removeCopies takes them all at once, since the time goes in waiting for the disk.
func (r *Run) removeCopies() {
	var each sync.WaitGroup
	r.mu.Lock()
	for _, at := range r.copies {
		each.Go(func() { _ = workspace.RemoveAll(at.home) }) // What stays is reported below.
	}
	r.mu.Unlock()
	each.Wait()
	if err := workspace.RemoveAll(r.dir); err != nil {
		r.say("warning: a copy could not be removed: %v", err)
	}
}

// Stop ends the run, and returns once its processes and copies are gone.
func (r *Run) Stop() {
	r.mu.Lock()
	stop := r.stop
	r.mu.Unlock()
	stop(errStopped)
	<-r.done
}

// Done is closed when the run has ended.
func (r *Run) Done() <-chan struct{} { return r.done }

// View is the run as it stands.
func (r *Run) View() view.Rounds {
	r.mu.Lock()
	defer r.mu.Unlock()
	v := r.view
	v.Rounds = slices.Clone(v.Rounds)
	if v.Spend.Unknown == 0 {
		v.Dollars = &v.Spend.Dollars
	}
	return v
}

// Follow passes on each line of progress, from the first, until the run or ctx ends.
func (r *Run) Follow(ctx context.Context, each func(line string)) error {
	for seen := 0; ; {
		r.mu.Lock()
		lines := r.log[seen:]
		changed := r.changed
		live := r.view.Live()
		r.mu.Unlock()
		for _, line := range lines {
			each(line)
		}
		seen += len(lines)
		if !live {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (r *Run) update(change func()) {
	r.mu.Lock()
	change()
	close(r.changed)
	r.changed = make(chan struct{})
	r.mu.Unlock()
	if r.OnChange != nil {
		r.OnChange()
	}
}

// say reports progress: while the run is being prepared, to the one who asked.
func (r *Run) say(format string, args ...any) {
	line := fmt.Sprintf(format, args...)
	if r.preparing != nil && r.View().State == view.RunPreparing {
		r.preparing(line)
		return
	}
	r.update(func() { r.log = append(r.log, line) })
}
