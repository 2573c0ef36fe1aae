// Package control is the controller: the only writer of contracts.
//
// Every change takes one path. The controller gathers what the contract cannot
// know (the tree, the time, evidence), lets the contract decide, saves the
// result in one transaction, and only then acts on files and subscribers.
// Checks run outside any lock.
package control

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// Controller serves one repository. It is safe for concurrent use.
type Controller struct {
	store  Store
	dir    string // for check logs, frozen packets and disposable copies
	notify func(Signal)
	now    func() time.Time

	writing sync.Mutex   // held for one transaction
	moments atomic.Int64 // the latest [Moment]

	life    context.Context // checks outlive the request that began them, but not this
	end     context.CancelFunc
	running sync.WaitGroup

	mu      sync.Mutex // guards the rest
	written Moment     // of the latest change
	desks   map[string]*desk
	runs    map[runKey]*run
	keys    map[string]chan struct{}
}

// Signal tells subscribers what to read again.
type Signal int

// The signals.
const (
	Changed Signal = iota // something was stored
	Ran                   // a check began, ended or printed
)

// New returns a controller that keeps its files in dir. notify must not block.
func New(store Store, dir string, notify func(Signal)) *Controller {
	life, end := context.WithCancel(context.Background())
	return &Controller{
		store: store, dir: dir, notify: notify, life: life, end: end,
		now:   func() time.Time { return time.Now().UTC().Truncate(time.Millisecond) },
		desks: map[string]*desk{}, runs: map[runKey]*run{}, keys: map[string]chan struct{}{},
	}
}

// Call is who asks, from where, and on what terms.
type Call struct {
	Actor    contract.Actor
	Worktree *workspace.Worktree
	Task     contract.TaskID // none: the worktree's current task
	Expect   *int64          // the version that a write is meant for
	Env      []string        // a person's environment, for checks and for redacting
	Harness  string          // the harness at work in the worktree, if any
	// Unread are the instruction files that the packet's reader would not load.
	Unread []string
	// TrackHandoff leaves handoff.md visible to git.
	TrackHandoff bool
	Progress     func(line string) // optional

	receipt *Receipt // saved with the call's first write; see Once
}

func (call *Call) say(format string, args ...any) {
	if call.Progress != nil {
		call.Progress(fmt.Sprintf(format, args...))
	}
}

// following is the call for the later writes of one request, on one task.
func (call *Call) following(task contract.TaskID) *Call {
	next := *call
	next.Task = task
	next.Expect = nil
	next.receipt = nil
	return &next
}

// Unconditional is the call without its expected version and its key, for a
// request of several writes that has already checked them.
func (call *Call) Unconditional() *Call { return call.following(call.Task) }

// desk is what the controller keeps in memory about one worktree.
type desk struct {
	// turn is held while checks run or files are restored, since either would
	// spoil the other.
	turn chan struct{}

	mu        sync.Mutex
	shown     projection // what handoff.md shows
	projected Moment     // when the look that found it began
}

func (ctl *Controller) desk(w *workspace.Worktree) *desk {
	ctl.mu.Lock()
	defer ctl.mu.Unlock()
	if ctl.desks[w.ID] == nil {
		ctl.desks[w.ID] = &desk{turn: make(chan struct{}, 1)}
	}
	return ctl.desks[w.ID]
}

// takeTurn waits until the worktree is free. The function gives it back.
func (ctl *Controller) takeTurn(ctx context.Context, call *Call) (func(), error) {
	turn := ctl.desk(call.Worktree).turn
	if len(turn) > 0 {
		call.say("waiting for the checks that are running")
	}
	select {
	case turn <- struct{}{}:
		return func() { <-turn }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// ErrNoTask is the answer when a worktree has no current task.
var ErrNoTask = fault.New(fault.NotFound, "there is no task here yet").
	Try("run `stepseal task create --title TITLE --objective TEXT`, or just start an agent with `stepseal`")

// task reads the contract that a call is about.
func (ctl *Controller) task(call *Call) (contract.Contract, error) {
	id := call.Task
	if id == 0 {
		place, err := ctl.store.Place(call.Worktree.ID)
		if err != nil {
			return contract.Contract{}, err
		}
		id = place.Task
		if id == 0 {
			return contract.Contract{}, ErrNoTask
		}
	}
	c, ok := ctl.store.Contract(id)
	if !ok {
		return c, fault.New(fault.NotFound, "there is no task %s", id).Try("run `stepseal task list`")
	}
	return c, nil
}

// expected reads the contract for a write, and refuses a stale one.
func (ctl *Controller) expected(call *Call) (contract.Contract, error) {
	c, err := ctl.task(call)
	if err == nil && call.Expect != nil && *call.Expect != c.Version {
		err = contract.Stale(c.ID, *call.Expect, c.Version)
	}
	return c, err
}

// AtVersion refuses a call that expects any version but the task's present one.
// It is for writes that have no other reason to read the task.
func (ctl *Controller) AtVersion(call *Call) error {
	if call.Expect == nil {
		return nil
	}
	_, err := ctl.expected(call)
	return err
}

// Current refuses a call that names any task but the worktree's current one,
// or expects any version but its present one. Sessions work on that task.
func (ctl *Controller) Current(call *Call) error {
	if call.Task == 0 && call.Expect == nil {
		return nil
	}
	c, err := ctl.expected(call)
	if err != nil {
		return err
	}
	if current, _ := ctl.task(call.following(0)); current.ID != c.ID {
		return fault.New(fault.Usage, "a session works on the current task, and %s is not it", c.ID).Try("run `stepseal task use %s` first", c.ID)
	}
	return nil
}
