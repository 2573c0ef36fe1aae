package host

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/workspace"
	"github.com/stepseal/stepseal/session"
	"github.com/stepseal/stepseal/session/board"
	"github.com/stepseal/stepseal/session/relay"
	"github.com/stepseal/stepseal/session/supervisor"
)

// worktree is the set of services that the host runs for one worktree.
type worktree struct {
	board      *board.Board
	supervisor *supervisor.Supervisor
	relays     relay.Pool // for the agents that stepseal did not start
}

// worktrees holds the services of every worktree that has had a client.
type worktrees struct {
	shared    *supervisor.Shared
	announced board.Announced
	roster    board.Roster

	// mu guards byID. No lock is taken while it is held.
	mu   sync.Mutex
	byID map[string]*worktree
}

func newWorktrees(shared *supervisor.Shared) *worktrees {
	return &worktrees{shared: shared, byID: map[string]*worktree{}}
}

// open returns the services of a call's worktree, and starts them on first use.
func (ws *worktrees) open(call *control.Call) *worktree {
	if w := ws.get(call.Worktree.ID); w != nil {
		w.board.SetCall(call)
		return w
	}

	b := board.New(ws.shared.Controller, ws.shared.Verifier, call, &ws.announced)
	b.Roster = &ws.roster
	w := &worktree{board: b, supervisor: supervisor.New(ws.shared, b)}
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if existing := ws.byID[call.Worktree.ID]; existing != nil {
		return existing // Another request has opened the worktree meanwhile.
	}
	ws.byID[call.Worktree.ID] = w
	ws.shared.Workers.Go(func() { b.Run(ws.shared.Lifetime, w.supervisor) })
	return w
}

// get returns a worktree's services, or nil if it has had no client.
func (ws *worktrees) get(id string) *worktree {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	return ws.byID[id]
}

func (ws *worktrees) all() []*worktree {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	return slices.Collect(maps.Values(ws.byID))
}

func (ws *worktrees) count(matches func(*worktree) bool) int {
	n := 0
	for _, w := range ws.all() {
		if matches(w) {
			n++
		}
	}
	return n
}

func (w *worktree) hasRunningSession() bool { return w.supervisor.RunningSession() != nil }

func (w *worktree) hasRunningRounds() bool { return w.supervisor.RoundsView().IsRunning() }

func (w *worktree) isWatched() bool { return w.board.IsWatched() }

// locate returns the git worktree that contains dir. It does not start git for a worktree that is open.
func (ws *worktrees) locate(ctx context.Context, dir string) (*workspace.Worktree, error) {
	if guess, ok := workspace.FindFast(dir); ok {
		if w := ws.get(guess.ID); w != nil && *w.board.Call().Worktree == *guess {
			return guess, nil
		}
	}
	return workspace.Find(ctx, dir)
}

// findSession returns the first session that lookUp finds in any worktree, or nil.
func (ws *worktrees) findSession(lookUp func(*supervisor.Supervisor) *session.Session) *session.Session {
	for _, w := range ws.all() {
		if s := lookUp(w.supervisor); s != nil {
			return s
		}
	}
	return nil
}

// onEvent passes one of the controller's events to every worktree's board and
// session, which pick out the events that concern them. It never blocks.
func (ws *worktrees) onEvent(event control.Event) {
	for _, w := range ws.all() {
		w.board.OnEvent(event)
		w.supervisor.OnEvent(event)
	}
}
