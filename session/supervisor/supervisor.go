// Package supervisor starts, switches and stops the agents of one worktree.
//
// A worktree has at most one session, so that two harnesses never write to it at
// once. It also has at most one run of unattended rounds.
package supervisor

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/verify"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/board"
	"github.com/stepseal/stepseal/session/doctor"
)

// Shared is what the supervisors of one host have in common.
type Shared struct {
	Controller *control.Controller
	Verifier   *verify.Verifier
	History    *doctor.History
	StateDir   string
	Self       string // the path of the stepseal binary
	Socket     string

	// Lifetime ends when the host stops. Work that outlives its request uses it.
	Lifetime context.Context
	// Workers counts background work. The host waits for it before closing the store.
	Workers *sync.WaitGroup

	sessionCount atomic.Int64 // numbers the sessions
}

// Supervisor owns the agents of one worktree. It is safe for concurrent use.
type Supervisor struct {
	Rounds Rounds

	shared *Shared
	ctl    *control.Controller
	board  *board.Board

	loadCrashed sync.Once

	// changing is held while the session is started, replaced or stopped.
	// Lock order: after the request key, and before the session's typing lock.
	// A session that moves takes two, in the order of their worktrees' ids.
	changing sync.Mutex

	// mu guards the fields below. No lock is taken while it is held.
	mu           sync.Mutex
	session      *session.Session
	starting     *startingSession
	cameFrom     []string             // the ids of the worktrees that the session was moved from
	limitedUntil map[string]time.Time // when each harness's usage limit ends, by name
}

// New returns a supervisor that shows its agents on a worktree's board.
func New(shared *Shared, b *board.Board) *Supervisor {
	sup := &Supervisor{shared: shared, ctl: shared.Controller, board: b, limitedUntil: map[string]time.Time{}}
	sup.Rounds.init(sup)
	return sup
}

// Session returns the worktree's session, or nil if there is none. A session
// that has exited stays until it is stopped or replaced.
func (sup *Supervisor) Session() *session.Session {
	sup.mu.Lock()
	defer sup.mu.Unlock()
	return sup.session
}

// RunningSession returns the worktree's session if its harness is running, and otherwise nil.
func (sup *Supervisor) RunningSession() *session.Session {
	if s := sup.Session(); s != nil && s.IsRunning() {
		return s
	}
	return nil
}

// SettledSession is like [Supervisor.Session], and also reports whether the session is being started, replaced or stopped.
func (sup *Supervisor) SettledSession() (s *session.Session, isChanging bool) {
	if !sup.changing.TryLock() {
		return sup.Session(), true
	}
	defer sup.changing.Unlock()
	return sup.Session(), false
}

// ErrNoSession is the error for a request that needs a session when the worktree has none.
var ErrNoSession = fault.New(fault.NotFound, "there is no session in this worktree").
	Try("start one with `stepseal` or `stepseal session start HARNESS`")

// View describes a session, including the offer of its notice.
func (sup *Supervisor) View(s *session.Session) api.Session {
	v := s.View()
	if v.Notice != nil {
		v.Notice.Offer = sup.offerFor(s, v.Notice.Kind).label
	}
	return v
}

// SessionView implements [board.Agents].
func (sup *Supervisor) SessionView() *api.Session {
	if s := sup.Session(); s != nil {
		return new(sup.View(s))
	}
	return nil
}

// Attention implements [board.Agents].
func (sup *Supervisor) Attention() api.Attention {
	if s := sup.Session(); s != nil {
		return s.Attention()
	}
	return api.Attention{}
}

// RoundsView implements [board.Agents].
func (sup *Supervisor) RoundsView() *view.Rounds { return sup.Rounds.View() }

// LastActive implements [board.Agents].
func (sup *Supervisor) LastActive() time.Time {
	if s := sup.Session(); s != nil {
		return s.Terminal.LastActive()
	}
	return time.Time{}
}

// OnEvent passes one of the controller's events to the session. It never blocks.
func (sup *Supervisor) OnEvent(event control.Event) {
	if s := sup.Session(); s != nil {
		s.OnEvent(event)
	}
}

// SaveTranscript adds to the record what the session's transcript has gained, if
// there is a session. Call it before compiling a packet for another agent.
func (sup *Supervisor) SaveTranscript(ctx context.Context) {
	if s := sup.Session(); s != nil {
		s.Relay.SaveTranscript(ctx)
	}
}

// Stop ends the worktree's session at a person's request, and returns its last view.
func (sup *Supervisor) Stop(caller *Caller) (api.Session, error) {
	if err := caller.Call.Actor.MustBePerson("stop a session"); err != nil {
		return api.Session{}, err
	}
	sup.changing.Lock()
	defer sup.changing.Unlock()
	s := sup.Session()
	if s == nil {
		return api.Session{}, ErrNoSession
	}
	sup.replaceSession(nil)
	s.RemoveCrashRecord()
	return s.View(), nil
}

// CloseIfEnded lets go of a session's screen, unless the session is running. It reports whether the screen is gone.
func (sup *Supervisor) CloseIfEnded(s *session.Session) bool {
	sup.changing.Lock()
	defer sup.changing.Unlock()
	if s.IsRunning() {
		return false
	}
	if sup.Session() == s {
		sup.replaceSession(nil)
	}
	return true
}

// Close ends the session because the host is stopping. The crash record stays,
// so that the next host offers to resume the session.
func (sup *Supervisor) Close() {
	sup.changing.Lock()
	defer sup.changing.Unlock()
	sup.replaceSession(nil)
}

// checkNoneRunning returns an error while a session is running.
func (sup *Supervisor) checkNoneRunning() error {
	if s := sup.RunningSession(); s != nil {
		return fault.New(fault.Conflict, "%s is already running in this worktree", s.Info().Title).
			Try("return to it with `stepseal`, hand over with `stepseal switch HARNESS`, end it with `stepseal session stop`, " +
				"or start another beside it with `stepseal worktree add NAME --harness HARNESS`")
	}
	return nil
}

// replaceSession stops the session, if there is one, and puts next in its place.
// next may be nil. The caller holds sup.changing.
func (sup *Supervisor) replaceSession(next *session.Session) {
	old := sup.Session()
	if old != nil {
		old.Stop()
	}
	sup.mu.Lock()
	sup.session = next
	if next == nil {
		sup.cameFrom = nil
	}
	sup.mu.Unlock()
	if old != nil {
		old.Terminal.Close()
	}

	sup.board.RedrawNow()
	if next == nil {
		sup.board.Refresh()
	} else {
		sup.board.RefreshSince(next.Spec().Generation)
	}
}
