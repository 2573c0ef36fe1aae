package verify

import (
	"context"
	"log"
	"maps"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
)

// runKey identifies the requests that one run can answer together.
type runKey struct {
	control.Source
	step contract.StepID // zero at the task's end
	// The verdict on a plain claim answers neither a forced re-run nor a confirmation.
	rerun, confirm bool
}

// run is one verification, which several callers may be waiting for. It is
// cancelled when the last of them leaves, unless one was told to come back.
type run struct {
	source control.Source
	cancel context.CancelFunc
	done   chan struct{}
	live   liveOutput

	// These are set before done is closed.
	verdict view.Verdict
	err     error
	tree    string // the working tree when the run ended
	version int64  // the task's version when the run ended

	// These are guarded by runs.mu.
	waiters      int
	expectsAgain bool // a caller was told "running", and will ask again
}

func (r *run) hasEnded() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

// runFunc is the work of a run.
type runFunc func(context.Context, *run) (view.Verdict, error)

// runs keeps track of the verifications of a repository.
type runs struct {
	events *control.Bus
	// A run outlives the request that began it, but not this context.
	ctx    context.Context
	cancel context.CancelFunc
	group  sync.WaitGroup
	// background counts the work that no one waits for.
	background      atomic.Int32
	backgroundGroup sync.WaitGroup

	mu       sync.Mutex // guards the rest; no other lock is taken while it is held
	active   map[*run]bool
	joinable map[runKey]*run // this also holds ended runs whose verdict no one has taken
}

func newRuns(events *control.Bus) *runs {
	ctx, cancel := context.WithCancel(context.Background())
	return &runs{events: events, ctx: ctx, cancel: cancel, active: map[*run]bool{}, joinable: map[runKey]*run{}}
}

// join waits for the verdict of a key's run, and starts one if there is none.
// version is the task's version once the caller's request was recorded.
func (rs *runs) join(ctx context.Context, key runKey, version int64, maxWait time.Duration, work runFunc) (view.Verdict, error) {
	var timeout <-chan time.Time
	if maxWait > 0 {
		timeout = time.After(maxWait)
	}
	for {
		r := rs.enter(key, work)
		select {
		case <-r.done:
			rs.forget(key, r)
			if r.err == nil && r.version < version {
				continue // The run had reached its verdict before this request was recorded.
			}
			return r.verdict, r.err
		case <-timeout:
			rs.leave(key, r, true)
			return view.Verdict{
				Outcome: view.Running,
				Summary: "the checks of " + key.step.String() + " are still running",
				Hint:    "change no files, and claim it again to wait for the verdict",
			}, nil
		case <-ctx.Done():
			rs.leave(key, r, false)
			return view.Verdict{}, ctx.Err()
		}
	}
}

// runAlone does work that no other request can join, and waits until it has ended.
func (rs *runs) runAlone(ctx context.Context, source control.Source, work runFunc) (view.Verdict, error) {
	rs.mu.Lock()
	r := rs.startLocked(source, work)
	rs.mu.Unlock()

	stop := context.AfterFunc(ctx, r.cancel)
	defer stop()
	<-r.done
	return r.verdict, r.err
}

// enter counts the caller as a waiter of a key's run, which it starts if need be.
func (rs *runs) enter(key runKey, work runFunc) *run {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	r := rs.joinable[key]
	if r == nil || r.hasEnded() {
		r = rs.startLocked(key.Source, work)
		rs.joinable[key] = r
	}
	r.waiters++
	return r
}

func (rs *runs) startLocked(source control.Source, work runFunc) *run {
	ctx, cancel := context.WithCancel(rs.ctx)
	r := &run{source: source, cancel: cancel, done: make(chan struct{})}
	rs.active[r] = true
	rs.group.Go(func() {
		defer rs.finish(r)
		defer r.recoverPanic()
		r.verdict, r.err = work(ctx, r)
	})
	return r
}

// startInBackground does work that no one waits for, until it ends or the runs are closed.
func (rs *runs) startInBackground(source control.Source, work func(context.Context)) {
	rs.background.Add(1)
	rs.backgroundGroup.Go(func() {
		defer rs.events.Publish(control.CheckProgress{Source: source})
		defer rs.background.Add(-1)
		defer new(run).recoverPanic()
		work(rs.ctx)
	})
}

func (rs *runs) finish(r *run) {
	r.cancel()
	rs.mu.Lock()
	delete(rs.active, r)
	close(r.done)
	rs.mu.Unlock()
	rs.events.Publish(control.CheckProgress{Source: r.source})
}

// recoverPanic turns a panic into the run's error. Otherwise the host would
// crash, and its agents would die with it.
func (r *run) recoverPanic() {
	if reason := recover(); reason != nil {
		log.Printf("panic in a verification: %v\n%s", reason, debug.Stack())
		r.err = fault.New(fault.Failed, "a bug in stepseal stopped the checks: %v", reason).
			Try("report it, with host.log from the folder that `stepseal host status` names")
	}
}

// leave removes a waiter, and cancels the run if no one wants its verdict any more.
func (rs *runs) leave(key runKey, r *run, willAskAgain bool) {
	rs.mu.Lock()
	r.waiters--
	r.expectsAgain = r.expectsAgain || willAskAgain
	isAbandoned := r.waiters == 0 && !r.expectsAgain
	if isAbandoned && rs.joinable[key] == r {
		delete(rs.joinable, key)
	}
	rs.mu.Unlock()
	if isAbandoned {
		r.cancel()
	}
}

func (rs *runs) forget(key runKey, r *run) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if rs.joinable[key] == r {
		delete(rs.joinable, key)
	}
}

// takeEnded removes and returns a key's run if it has ended, and otherwise returns nil.
func (rs *runs) takeEnded(key runKey) *run {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	r := rs.joinable[key]
	if r == nil || !r.hasEnded() {
		return nil
	}
	delete(rs.joinable, key)
	return r
}

func (rs *runs) isRunning(key runKey) bool {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	return rs.active[rs.joinable[key]]
}

func (rs *runs) isBusy() bool {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	return len(rs.active) > 0
}

func (rs *runs) runningCheck(worktreeID string) *view.RunningCheck {
	rs.mu.Lock()
	active := slices.Collect(maps.Keys(rs.active))
	rs.mu.Unlock()
	for _, r := range active {
		if r.source.Worktree != worktreeID {
			continue
		}
		if check := r.live.view(); check != nil {
			return check
		}
	}
	return nil
}

func (rs *runs) close() {
	rs.cancel()
	rs.group.Wait()
	rs.backgroundGroup.Wait()
}
