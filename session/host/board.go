package host

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"reflect"
	"time"

	"github.com/stepseal/stepseal/handoff"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/task"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/session/api"
)

// Drift is polled, since watching a large tree is unreliable and costly.
const (
	minPoll = time.Second
	maxPoll = 4 * time.Second
	// restFactor keeps looks at a large repository to a tenth of the time.
	restFactor = 10
	// minRedraw paces a check that prints without pause.
	minRedraw = 60 * time.Millisecond
)

// run keeps the board and handoff.md current. It looks at the tree when poked,
// and, only while a workbench is watching, by polling: briskly when the pane is
// busy, and ever more seldom when it is not.
func (b *bench) run(ctx context.Context) {
	var board, shown api.Board
	pace := pacer{quiet: minPoll}
	for ctx.Err() == nil {
		var tick <-chan time.Time
		if b.watched() {
			tick = time.After(minPoll / 2)
		}
		poked := false
		select {
		case <-ctx.Done():
		case <-b.poked:
			poked = true
		case <-b.redrawn:
		case <-tick:
		}
		if poked || tick != nil && pace.due(b.activeSince(pace.last)) {
			was := board.Drift
			began := time.Now()
			call := b.callFor()
			state, seen := b.ctl.CachedState(call.Worktree, b.lastEdit())
			var err error
			if !poked || !seen {
				state, err = b.ctl.ReadState(ctx, call)
				pace.cost = time.Since(began)
			}
			board = b.compose(call, &state, err, board)
			pace.looked(began, !reflect.DeepEqual(was, board.Drift))
		}
		if board.Root != "" { // There is nothing to show before the first read.
			board.Inbox, _ = task.Inbox(b.ctl, b.callFor()) // It fails only for a task that is named.
			was := shown
			shown = b.publish(board)
			b.notifier.announce(ctx, was, shown, b.watched())
		}
		time.Sleep(minRedraw)
	}
}

// pacer decides when the tree is worth another look.
type pacer struct {
	last  time.Time
	cost  time.Duration
	quiet time.Duration // the wait while nothing happens in the pane
}

func (p *pacer) due(active bool) bool {
	wait := p.quiet
	if active {
		wait = minPoll
	}
	return time.Since(p.last) >= max(wait, restFactor*p.cost)
}

func (p *pacer) looked(began time.Time, changed bool) {
	p.last, p.quiet = began, min(2*p.quiet, maxPoll)
	if changed {
		p.quiet = minPoll
	}
}

func (b *bench) watched() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.watchers) > 0
}

func (b *bench) activeSince(t time.Time) bool {
	s := b.current()
	return s != nil && s.Terminal.LastActive().After(t.Add(-minPoll))
}

func (b *bench) lastEdit() tree.Generation {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.edited
}

// compose returns the board for what a look found, or the last one with a problem.
func (b *bench) compose(call *control.Call, state *handoff.State, err error, last api.Board) api.Board {
	board := api.Board{Root: call.Worktree.Root}
	switch {
	case err == nil:
		board.Task = &state.Task
		board.Drift = &state.Drift
	case !errors.Is(err, control.ErrNoTask):
		board.Task = last.Task
		board.Drift = last.Drift
		board.Problem = err.Error()
	}
	return board
}

// publish gives each watcher the newest board, in place of any it has not taken.
func (b *bench) publish(board api.Board) api.Board {
	b.publishing.Lock()
	defer b.publishing.Unlock()
	b.published = board
	return b.send(board)
}

// publishSession shows a new session at once, though a look at a large tree is under way.
func (b *bench) publishSession() {
	b.publishing.Lock()
	defer b.publishing.Unlock()
	if b.published.Root != "" {
		b.send(b.published)
	}
}

func (b *bench) send(board api.Board) api.Board {
	board.Run = b.verifier.Running(b.callFor().Worktree)
	board.Rounds = b.runner.view()
	if s := b.current(); s != nil {
		board.Session = new(b.view(s))
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for watcher := range b.watchers {
		select {
		case <-watcher:
		default:
		}
		watcher <- board
	}
	return board
}

func (h *Host) watch(ctx context.Context, r *request) (json.RawMessage, error) {
	b := r.bench
	boards := make(chan api.Board, 1)
	away := absence(filepath.Join(h.Home.StateDir, "worktrees", r.call.Worktree.ID, "left"))
	b.mu.Lock()
	b.watchers[boards] = true
	left := away.end()
	b.mu.Unlock()
	defer func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.watchers, boards)
		if len(b.watchers) == 0 {
			away.begin()
		}
	}()
	b.poke()
	var sent api.Board
	for {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case board := <-boards:
			board.Left = left
			if reflect.DeepEqual(board, sent) {
				continue
			}
			if err := r.sendResult(board); err != nil {
				return nil, err
			}
			sent = board
		}
	}
}
