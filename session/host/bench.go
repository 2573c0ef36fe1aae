package host

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/handoff/verify"
	"github.com/stepseal/stepseal/session"
	"github.com/stepseal/stepseal/session/api"
)

// bench is the host's side of one worktree: its one session, and the board
// that its workbenches watch.
type bench struct {
	ctl      *control.Controller
	verifier *verify.Verifier
	// changing is held while the session is started, replaced or stopped.
	changing sync.Mutex
	runner   runner
	revival  sync.Once
	notifier notifier
	poked    chan struct{} // the task or the tree may have changed
	redrawn  chan struct{} // only the session or a running check has changed

	publishing sync.Mutex
	published  api.Board

	mu       sync.Mutex
	call     control.Call    // of the latest client, for looks that no one asked for
	edited   tree.Generation // when the tree was last thought to have changed
	session  *session.Session
	outside  map[string]*session.Relay // of agents that stepseal did not start, by name
	watchers map[chan api.Board]bool
	limited  map[string]time.Time // until when each harness is out of quota
}

// bench returns a caller's bench, which follows its worktree if that moves.
func (h *Host) bench(call *control.Call) *bench {
	h.mu.Lock()
	defer h.mu.Unlock()
	b := h.benches[call.Worktree.ID]
	isNew := b == nil
	if isNew {
		b = &bench{
			ctl: h.ctl, verifier: h.verifier, notifier: notifier{told: &h.told}, poked: make(chan struct{}, 1), redrawn: make(chan struct{}, 1),
			outside: map[string]*session.Relay{}, watchers: map[chan api.Board]bool{}, limited: map[string]time.Time{},
		}
		h.benches[call.Worktree.ID] = b
	}
	b.mu.Lock()
	b.call = control.Call{Worktree: call.Worktree, Env: call.Env, TrackHandoff: call.TrackHandoff}
	b.mu.Unlock()
	if isNew {
		h.workers.Go(func() {
			for !fault.Contain("the board", func() { b.run(h.life) }) {
				time.Sleep(time.Second)
			}
		})
	}
	return b
}

func (h *Host) allBenches() []*bench {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Collect(maps.Values(h.benches))
}

func (h *Host) session(id string) *session.Session {
	for _, b := range h.allBenches() {
		if s := b.current(); s != nil && s.ID() == id {
			return s
		}
	}
	return nil
}

func (h *Host) liveSessions() int {
	live := 0
	for _, b := range h.allBenches() {
		if s := b.current(); s != nil && s.Live() {
			live++
		}
	}
	return live
}

func (b *bench) current() *session.Session {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.session
}

func (b *bench) callFor() *control.Call {
	b.mu.Lock()
	defer b.mu.Unlock()
	return new(b.call)
}

// vacant refuses while a session runs: one at a time writes to a worktree.
func (b *bench) vacant() error {
	if s := b.current(); s != nil && s.Live() {
		return fault.New(fault.Conflict, "%s is already running in this worktree", s.Info().Title).
			Try("return to it with `stepseal`, hand over with `stepseal switch HARNESS`, or end it with `stepseal session stop`")
	}
	return nil
}

// replace ends the session, if there is one, and puts next in its place.
func (b *bench) replace(next *session.Session) {
	old := b.current()
	if old != nil {
		old.Stop()
	}
	b.mu.Lock()
	b.session = next
	b.mu.Unlock()
	if old != nil {
		old.Terminal.Close()
	}
	if next == nil {
		b.poke()
		return
	}
	b.publishSession()
	b.pokeSince(next.Spec().Began)
}

// recall saves what the session's transcript holds, before a packet is frozen.
func (b *bench) recall(ctx context.Context) error {
	if s := b.current(); s != nil {
		return s.Relay.Recall(ctx)
	}
	return nil
}

// poke has the board look at the tree as it is now.
func (b *bench) poke() { b.pokeSince(b.ctl.NextGeneration(b.callFor().Worktree)) }

// pokeSince is content with any look that began after a moment and saw the latest write.
func (b *bench) pokeSince(edited tree.Generation) {
	b.mu.Lock()
	b.edited = max(b.edited, edited)
	b.mu.Unlock()
	signal(b.poked)
}

func (b *bench) redraw() { signal(b.redrawn) }

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
