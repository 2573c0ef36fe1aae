package control

import (
	"context"
	"log"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

type runKey struct {
	worktree string
	task     contract.TaskID
	step     contract.StepID
	// insists marks a confirmation or a forced re-run, which the verdict on a
	// mere claim does not answer.
	insists bool
}

// run is one verification, which several callers may be waiting for. It is
// cancelled when the last of them leaves, unless one was told to come back.
type run struct {
	cancel context.CancelFunc
	done   chan struct{}

	// These are set before done is closed.
	verdict view.Verdict
	err     error
	tree    string // the working tree when it ended
	version int64

	// These are guarded by Controller.mu.
	waiters int
	awaited bool // someone was told "running"

	live liveCheck
}

// join waits for the verification of a step, starting it if none is running.
func (ctl *Controller) join(ctx context.Context, call *Call, key runKey, patience time.Duration, verify func(context.Context, *run) (view.Verdict, error)) (view.Verdict, error) {
	if verdict, ok := ctl.collect(ctx, call, key); ok {
		return verdict, nil
	}
	ctl.mu.Lock()
	r := ctl.runs[key]
	if r == nil {
		r = ctl.start(key, verify)
	}
	r.waiters++
	ctl.mu.Unlock()

	var impatient <-chan time.Time
	if patience > 0 {
		impatient = time.After(patience)
	}
	select {
	case <-r.done:
		ctl.forget(key, r)
		return r.verdict, r.err
	case <-impatient:
		ctl.leave(key, r, true)
		return view.Verdict{
			Outcome: view.Running, Summary: "the checks of " + key.step.String() + " are still running",
			Hint: "change no files, and claim it again to wait for the verdict",
		}, nil
	case <-ctx.Done():
		ctl.leave(key, r, false)
		return view.Verdict{}, ctx.Err()
	}
}

// start needs ctl.mu held.
func (ctl *Controller) start(key runKey, verify func(context.Context, *run) (view.Verdict, error)) *run {
	ctx, cancel := context.WithCancel(ctl.life)
	r := &run{cancel: cancel, done: make(chan struct{})}
	ctl.runs[key] = r
	ctl.running.Go(func() {
		defer ctl.notify(Ran)
		defer close(r.done)
		defer cancel()
		defer r.contain()
		r.verdict, r.err = verify(ctx, r)
	})
	return r
}

// contain turns a panic into the run's error. The host's agents would die with it.
func (r *run) contain() {
	if reason := recover(); reason != nil {
		log.Printf("panic in a verification: %v\n%s", reason, debug.Stack())
		r.err = fault.New(fault.Failed, "a bug in stepseal stopped the checks: %v", reason).
			Try("report it, with host.log from the folder that `stepseal host status` names")
	}
}

func (ctl *Controller) leave(key runKey, r *run, returning bool) {
	ctl.mu.Lock()
	r.waiters--
	r.awaited = r.awaited || returning
	abandoned := r.waiters == 0 && !r.awaited
	ctl.mu.Unlock()
	if abandoned {
		r.cancel()
		ctl.forget(key, r)
	}
}

func (ctl *Controller) forget(key runKey, r *run) {
	ctl.mu.Lock()
	defer ctl.mu.Unlock()
	if ctl.runs[key] == r {
		delete(ctl.runs, key)
	}
}

// collect hands over a verdict that came while its caller was away, if nothing
// has changed since. Otherwise a slow red check would be "running" for ever.
func (ctl *Controller) collect(ctx context.Context, call *Call, key runKey) (view.Verdict, bool) {
	ctl.mu.Lock()
	r := ctl.runs[key]
	ctl.mu.Unlock()
	if r == nil || !r.ended() {
		return view.Verdict{}, false
	}
	ctl.forget(key, r)
	state, err := ctl.Look(ctx, call)
	return r.verdict, err == nil && r.err == nil && state.Task.Version == r.version && state.Drift.Tree == r.tree
}

func (r *run) ended() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

// Running returns the check that is running in a worktree, or nil.
func (ctl *Controller) Running(w *workspace.Worktree) *view.Run {
	ctl.mu.Lock()
	defer ctl.mu.Unlock()
	for key, r := range ctl.runs {
		if key.worktree == w.ID {
			if running := r.live.view(); running != nil {
				return running
			}
		}
	}
	return nil
}

// Busy reports whether any verification is under way.
func (ctl *Controller) Busy() bool {
	ctl.mu.Lock()
	defer ctl.mu.Unlock()
	for _, r := range ctl.runs {
		if !r.ended() {
			return true
		}
	}
	return false
}

// Close ends the checks that are running, and waits until that is recorded.
func (ctl *Controller) Close() {
	ctl.end()
	ctl.running.Wait()
}

// liveCheck is the end of a running check's output.
type liveCheck struct {
	mu      sync.Mutex
	run     *view.Run
	cleaner cleaner
	tail    []byte
}

const (
	liveBytes = 8 << 10
	liveLines = 5
)

func (l *liveCheck) show(run *view.Run, c cleaner) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.run = run
	l.cleaner = c
	l.tail = nil
}

func (l *liveCheck) write(output []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.tail = append(l.tail, output[max(0, len(output)-liveBytes):]...)
	l.tail = l.tail[max(0, len(l.tail)-liveBytes):]
}

// view shows whole lines only, since half a secret is not recognised.
func (l *liveCheck) view() *view.Run {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.run == nil {
		return nil
	}
	run := *l.run
	lines := strings.Split(l.cleaner.clean(string(l.tail)), "\n")
	lines = lines[:len(lines)-1]
	if len(l.tail) == liveBytes && len(lines) > 0 {
		lines = lines[1:]
	}
	run.Tail = lines[max(0, len(lines)-liveLines):]
	return &run
}
