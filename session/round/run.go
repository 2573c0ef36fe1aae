// Package round works through a task's steps while nobody is watching.
//
// A [Run] is a series of rounds. In each round it starts a planner, or an executor
// and then an auditor. Each agent runs headless in a sandboxed copy of the project,
// within the run's budgets. One call of an agent is a turn.
//
// This package decides nothing about the work. It passes the agents' answers and
// files to the controller, which judges them and applies what passes.
//
// To follow a round, read schedule.go, executor.go and turn.go, in that order.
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
	"sync/atomic"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/route"
	"github.com/stepseal/stepseal/handoff/sandbox"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/handoff/verify"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/config"
)

// MaxParallel is the most rounds that one run may have in progress at once.
const MaxParallel = 16

// resumeHint is the hint for an error after which the user can simply run again.
const resumeHint = "`stepseal run` carries on"

// errStopped is the cancellation cause when a person stops a run.
var errStopped = fault.New(fault.Failed, "the run was stopped").Try(resumeHint)

// Options holds the caller of a run, and the configuration and services that the run uses.
type Options struct {
	Controller *control.Controller
	Verifier   *verify.Verifier // needed only for an audit
	Call       *control.Call    // the caller must be a person
	Config     config.Config
	Policy     route.Policy // the routes in the run's parameters override it
	// DefaultExecutor is the executor to use if neither the parameters nor the policy name
	// one. If it is empty, the first installed harness is used.
	DefaultExecutor contract.Route

	Self     string // the path of the stepseal binary
	StateDir string
	Socket   string
	Journal  *Journal // optional; keeps the run for its report
	OnChange func()   // optional; called after the view changes, and must not block

	// UnreadablePaths are kept from every sandboxed program, except for the ReadablePaths inside them.
	UnreadablePaths []string
	ReadablePaths   []string
}

// Run is one series of rounds in one worktree.
type Run struct {
	// Setting is the one given to [New], except that Call acts as stepseal itself.
	Options
	params    api.RunParams
	requester contract.Actor // the person who asked for the run
	// requesterProgress, if set, receives the progress lines while the run is being prepared.
	requesterProgress func(line string)
	copiesDir         string // the folder that holds the run's sandbox folders

	isAttended bool        // whether someone waits for the answer, so that an outage is not waited out
	metOutage  atomic.Bool // whether a request has had to wait for its provider

	router *router
	budget *budget

	// These three are set before the first round starts.
	sandbox        sandbox.Sandbox
	isMounted      bool     // whether copies are shown at the project's own path
	sharedWritable []string // the paths that every sandboxed program may write

	// promoting is a lock, held by the round that is applying its work. It keeps
	// parallel rounds from moving the accepted checkpoint under each other. It is a
	// channel so that waiting for it can be cancelled.
	//
	// In the lock order it comes after Relay.mu, and before the worktree lock and the
	// controller's write lock. Its holder runs checks, audits and updates, so never
	// take it while holding either of those two.
	promoting chan struct{}
	done      chan struct{} // closed when the run has ended

	// mu guards the fields below. Take no other lock while holding it.
	mu      sync.Mutex
	cancel  context.CancelCauseFunc
	dirs    map[string]*sandboxDir // by name
	view    view.Rounds
	log     []string
	changed chan struct{} // closed and replaced whenever view or log changes
}

// New validates the parameters and returns a run that has not started.
func New(s Options, params api.RunParams) (*Run, error) {
	if err := s.Call.Actor.MustBePerson("start agents"); err != nil {
		return nil, err
	}
	task, err := s.Controller.ExpectedTask(s.Call)
	if err != nil {
		return nil, err
	}
	if err := task.CheckOpen(); err != nil {
		return nil, err
	}
	command := commandLine(params)
	params = withDefaults(params, s.Config)
	if err := validateParams(params); err != nil {
		return nil, err
	}
	routes, err := newRouter(s, params)
	if err != nil {
		return nil, err
	}

	r := &Run{
		Options:           s,
		params:            params,
		requester:         s.Call.Actor,
		requesterProgress: s.Call.Progress,
		copiesDir:         filepath.Join(statedir.RoundCopies(s.StateDir), s.Call.Worktree.ID),
		router:            routes,
		budget:            newBudget(params.BudgetUSD),
		promoting:         make(chan struct{}, 1),
		done:              make(chan struct{}),
		cancel:            func(error) {},
		dirs:              map[string]*sandboxDir{},
		view:              view.Rounds{Task: task.ID, State: view.RunPreparing, Started: time.Now(), Budget: params.BudgetUSD},
		changed:           make(chan struct{}),
	}
	r.view.Command = command
	// The run outlives the request. It stays on this task, and writes in stepseal's own name.
	r.Call = s.Call.Unconditional()
	r.Call.Task = task.ID
	r.Call.Harness = ""
	r.Call.Progress = nil
	r.Call.Actor = contract.Actor{Role: contract.Controller, Name: "stepseal"}
	return r, nil
}

func withDefaults(params api.RunParams, cfg config.Config) api.RunParams {
	params.Rounds = cmp.Or(params.Rounds, cfg.Run.Rounds)
	params.Attempts = cmp.Or(params.Attempts, cfg.Run.Attempts)
	params.TurnTimeout = cmp.Or(params.TurnTimeout, cfg.Run.TurnTimeout)
	params.Parallel = cmp.Or(params.Parallel, 1)
	params.Sandbox = cmp.Or(params.Sandbox, string(sandbox.Auto))
	params.OnLimit = cmp.Or(params.OnLimit, cfg.Watchdog.OnLimit, config.StopOnLimit)
	return params
}

func validateParams(params api.RunParams) error {
	switch {
	case params.Rounds < 1 || params.Attempts < 1:
		return fault.New(fault.Usage, "a run needs at least one round and one attempt").
			Try("give --rounds and --attempts a number from 1")
	case params.Parallel < 1 || params.Parallel > MaxParallel:
		return fault.New(fault.Usage, "%d steps cannot run at once", params.Parallel).
			Try("give --parallel a number from 1 to %d", MaxParallel)
	case params.BudgetUSD < 0 || math.IsInf(params.BudgetUSD, 0):
		return fault.New(fault.Usage, "%g is not a budget", params.BudgetUSD).Try("give --budget-usd an amount in dollars")
	case params.Timeout < 0 || params.TurnTimeout <= 0:
		return fault.New(fault.Usage, "a timeout must be above zero").Try("write it like 90s or 2h")
	case !slices.Contains(config.OnLimits, params.OnLimit):
		return fault.New(fault.Usage, "%q is not something to do at a usage limit", params.OnLimit).Try("use stop, wait or switch")
	}
	return nil
}

// Start checks what it can while the user is still there, and then returns while
// the rounds continue in the background. Cancelling requestCtx stops the run only
// until Start returns. Cancelling hostCtx stops it at any time.
func (r *Run) Start(requestCtx, hostCtx context.Context) error {
	ctx, cancel := context.WithCancelCause(hostCtx)
	r.update(func() { r.cancel = cancel })

	detachFromRequest := context.AfterFunc(requestCtx, func() { cancel(errStopped) })
	err := catchPanic(func() error { return r.prepare(ctx) })
	detachFromRequest()
	if err != nil {
		err = cmp.Or(context.Cause(ctx), err)
		r.finish(err)
		return err
	}

	r.update(func() { r.view.State = view.RunWorking })
	r.saveProgress()
	go func() {
		if timeout := time.Duration(r.params.Timeout); timeout > 0 {
			timedOut := fault.New(fault.Failed, "the time budget of %s is spent", timeout).Try(resumeHint)
			timer := time.AfterFunc(timeout, func() { cancel(timedOut) })
			defer timer.Stop()
		}
		err := catchPanic(func() error { return newScheduler(r).runRounds(ctx) })
		r.finish(cmp.Or(context.Cause(ctx), err))
	}()
	return nil
}

// catchPanic turns a panic into an error, so that a bug in a run does not kill the host and its other agents.
func catchPanic(work func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			log.Printf("panic in a run: %v\n%s", p, debug.Stack())
			err = fault.New(fault.Failed, "the run failed: %v", p).Try("report it, with host.log from the state folder")
		}
	}()
	return work()
}

// finish cleans up and records how the run ended. err is nil if the task can be finished.
func (r *Run) finish(err error) {
	r.cancel(errStopped)
	if errors.Is(err, context.Canceled) { // Every other way of cancelling a run gives its own cause.
		err = fault.New(fault.Failed, "the host was stopped").Try(resumeHint)
	}
	r.removeCopies()

	final := r.View()
	final.Refused = final.State == view.RunPreparing
	final.Ended = time.Now()
	final.State, final.Summary, final.Hint = describeResult(err, len(final.Requirements) > 0)
	if err == nil {
		final.Summary += r.describeStaleSeals()
	}
	// The report is saved before anyone hears of the end. A run that was refused leaves the last report alone.
	if !final.Refused {
		final.Unread = !errors.Is(err, errStopped) // Whoever stopped it knows.
		r.save(func() view.Rounds { return final })
	}
	r.update(func() { r.view = final })
	close(r.done)
}

func describeResult(err error, triedRequirements bool) (state view.RunState, summary, hint string) {
	if err == nil {
		summary = "every step is sealed"
		if triedRequirements {
			summary += ", and the requirements pass"
		}
		return view.RunDone, summary, "end the task with `stepseal task done`"
	}
	cause := fault.From(err)
	if cause.Code == fault.Waiting {
		return view.RunHeld, cause.Message, cause.Hint
	}
	return view.RunStopped, cause.Message, cause.Hint
}

// Stop ends the run, and returns once its processes and copies are gone.
func (r *Run) Stop() {
	r.mu.Lock()
	cancel := r.cancel
	r.mu.Unlock()
	cancel(errStopped)
	<-r.done
}

// Done returns a channel that is closed when the run has ended.
func (r *Run) Done() <-chan struct{} { return r.done }

// View returns a copy of the run's current state.
func (r *Run) View() view.Rounds {
	r.mu.Lock()
	defer r.mu.Unlock()
	snapshot := r.view
	snapshot.Rounds = slices.Clone(snapshot.Rounds)
	snapshot.SetSpend(snapshot.Spend)
	return snapshot
}

// Follow calls onLine with every line of progress, starting from the first, until the run or ctx ends.
func (r *Run) Follow(ctx context.Context, onLine func(line string)) error {
	seen := 0
	for {
		r.mu.Lock()
		lines := r.log[seen:]
		changed := r.changed
		isLive := r.view.IsRunning()
		r.mu.Unlock()

		for _, line := range lines {
			onLine(line)
		}
		seen += len(lines)
		if !isLive {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// update calls change with r.mu held, and then wakes those who follow the run.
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

// logf reports a line of progress. While the run is being prepared, the line goes
// straight to the person who asked. After that it goes to the log that [Run.Follow] reads.
func (r *Run) logf(format string, args ...any) {
	line := fmt.Sprintf(format, args...)
	if r.requesterProgress != nil && r.View().State == view.RunPreparing {
		r.requesterProgress(line)
		return
	}
	r.update(func() { r.log = append(r.log, line) })
}
