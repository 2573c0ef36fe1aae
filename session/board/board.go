// Package board keeps one worktree's board up to date, and sends it to the
// workbenches that watch it. The board is everything that a workbench shows
// beside the pane: the task, its drift, the inbox, the session and any running check.
//
// Two goroutines do the work. The reader compares the working tree with the
// task, which can be slow. The publisher adds the parts that are cheap to get and
// sends the result, so a slow read never delays a change in the session.
package board

import (
	"context"
	"errors"
	"reflect"
	"sync"
	"time"

	"github.com/stepseal/stepseal/handoff"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/offer"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/handoff/task"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/handoff/verify"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

// minInterval is the pause after each read and each redraw. It limits the work
// that a burst of writes causes, or a check that prints without stopping.
const minInterval = 60 * time.Millisecond

// Agents tells a board about the agents that work in its worktree.
type Agents interface {
	// SessionView describes the worktree's session, or returns nil if there is none.
	SessionView() *api.Session
	// Attention sums up what the session's agent is doing. It is zero if there is none.
	Attention() api.Attention
	// RoundsView describes the latest run of rounds, or returns nil if there has been none.
	RoundsView() *view.Rounds
	// LastActive returns the time of the session's latest input or output, or the zero time.
	LastActive() time.Time
}

// Board is the state behind one worktree's workbenches. It is safe for
// concurrent use. Only [Board.Run] and [Board.Watch] block.
type Board struct {
	Notifier *Notifier
	// Roster may be replaced, before the board runs, by one that other boards share.
	Roster *Roster

	ctl        *control.Controller
	verifier   *verify.Verifier
	worktreeID string
	watchers   watchers

	treeStale  flag // the reader must read the tree
	inboxStale flag // the reader must read the inbox
	called     flag // a client has called, so the reader should poll soon
	redrawSoon flag // the publisher must publish after its pause
	redrawNow  flag // the publisher must publish at once

	// mu guards the fields below. No lock is taken while it is held.
	mu       sync.Mutex
	call     control.Call    // the latest client's call, which is used for background reads
	editedAt tree.Generation // when the tree last may have changed
	lastRead api.Board       // the reader's latest result; its Root is empty until the tree has been read
	lastWork taskWork        // the files that the task had changed at that read
}

// flag wakes a goroutine. Raising it never blocks, and raising it twice is the
// same as raising it once.
type flag chan struct{}

func (f flag) raise() {
	select {
	case f <- struct{}{}:
	default:
	}
}

// take lowers the flag, and reports whether it was raised.
func (f flag) take() bool {
	select {
	case <-f:
		return true
	default:
		return false
	}
}

// New returns the board of a call's worktree. All the boards of a host share announced.
func New(ctl *control.Controller, verifier *verify.Verifier, call *control.Call, announced *Announced) *Board {
	b := &Board{
		Notifier:   &Notifier{announced: announced},
		ctl:        ctl,
		verifier:   verifier,
		worktreeID: call.Worktree.ID,
		watchers:   watchers{lastViewedPath: statedir.LastViewed(ctl.StateDir(), call.Worktree.ID)},
		Roster:     new(Roster),
		treeStale:  make(flag, 1),
		inboxStale: make(flag, 1),
		called:     make(flag, 1),
		redrawSoon: make(flag, 1),
		redrawNow:  make(flag, 1),
	}
	b.SetCall(call)
	return b
}

// SetCall has background reads use the worktree and environment of a client's
// call. That is how the board follows a worktree that has moved.
func (b *Board) SetCall(call *control.Call) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.call = control.Call{Settings: call.Settings, Worktree: call.Worktree, Env: call.Env}
	b.called.raise()
}

// Call returns a call for the board's worktree, as its latest client saw it.
func (b *Board) Call() *control.Call {
	b.mu.Lock()
	defer b.mu.Unlock()
	return new(b.call)
}

// OnEvent queues the work that one of the controller's events calls for. It never
// blocks. Only an event in the board's own worktree makes it read the tree.
func (b *Board) OnEvent(event control.Event) {
	if _, ok := event.(control.InboxChanged); ok {
		b.inboxStale.raise() // Every board shows the whole repository's inbox.
		return
	}
	if event.Where().Worktree != b.worktreeID {
		return
	}
	switch event.(type) {
	case control.TaskChanged, control.TreeChanged:
		b.treeStale.raise()
	case control.CheckProgress:
		b.Redraw()
	}
}

// Refresh has the board show the tree as it is now.
func (b *Board) Refresh() { b.RefreshSince(b.ctl.NextGeneration(b.Call().Worktree)) }

// RefreshSince is like [Board.Refresh], but reuses any read of the tree that
// began after both this mark and the latest write.
func (b *Board) RefreshSince(mark tree.Generation) {
	b.mu.Lock()
	b.editedAt = max(b.editedAt, mark)
	b.mu.Unlock()
	b.treeStale.raise()
}

// Redraw publishes a change in the session, the rounds or a running check. It does not read the tree.
func (b *Board) Redraw() { b.redrawSoon.raise() }

// RedrawNow is like [Board.Redraw], but skips the pause between redraws.
func (b *Board) RedrawNow() { b.redrawNow.raise() }

// Run keeps the board and handoff.md up to date until ctx ends.
func (b *Board) Run(ctx context.Context, agents Agents) {
	b.Roster.add(b)
	defer b.Roster.remove(b)
	var running sync.WaitGroup
	running.Go(func() { restartOnPanic("the board's reader", func() { b.runReader(ctx, agents) }) })
	running.Go(func() { restartOnPanic("the board's publisher", func() { b.runPublisher(ctx, agents) }) })
	running.Wait()
}

func restartOnPanic(name string, work func()) {
	for !fault.LogPanics(name, work) {
		time.Sleep(time.Second)
	}
}

// runReader reads the tree whenever it is marked stale. While a workbench is
// watching, it also reads it after each edit that the file watcher reports, and
// polls for everything else. If the files are watched, a poll that finds nothing starts no git.
func (b *Board) runReader(ctx context.Context, agents Agents) {
	var board api.Board
	var sealed sealedFiles
	pace := pacer{idleWait: minPoll}
	for {
		var poll <-chan time.Time
		var edits, called <-chan struct{}
		if b.IsWatched() {
			tracker := b.ctl.Trackers.For(b.Call().Worktree)
			pace.hasWatcher = tracker.IsWatching()
			poll = time.After(pace.nextLook(time.Now(), agents.LastActive()))
			edits = tracker.Edits()
			called = b.called
		}
		if pace.isEdited {
			edits = nil
		}
		select {
		case <-ctx.Done():
			return
		case <-b.treeStale:
			board = b.readTree(ctx, board, &pace, true)
		case <-b.inboxStale:
			// One write often changes both the task and the inbox, and they should appear together.
			if b.treeStale.take() {
				board = b.readTree(ctx, board, &pace, true)
			}
		case <-edits:
			pace.isEdited = true
			pace.expectChanges()
			continue
		case <-called:
			pace.expectChanges()
			continue
		case <-poll:
			// Every poll redraws, because time alone can change the session's offer.
			if pace.untilDue(time.Now(), agents.LastActive()) <= 0 {
				board = b.readTree(ctx, board, &pace, false)
			}
		}

		board.Inbox, _ = task.Inbox(b.ctl, b.Call()) // Inbox fails only for a call that names a task.
		work := b.readWork(ctx, &board, &sealed)
		b.mu.Lock()
		b.lastRead = board
		b.lastWork = work
		b.mu.Unlock()
		b.RedrawNow()
		time.Sleep(minInterval)
	}
}

// readTree returns a board with the task and its drift. If the tree cannot be
// read, it returns the previous task and drift together with the problem.
func (b *Board) readTree(ctx context.Context, previous api.Board, pace *pacer, mayReuse bool) api.Board {
	began := time.Now()
	call := b.Call()
	b.mu.Lock()
	editedAt := b.editedAt
	b.mu.Unlock()

	var state handoff.State
	var err error
	reused := false
	if mayReuse {
		state, reused = b.ctl.CachedState(call.Worktree, editedAt)
	}
	if !reused {
		pace.isEdited = false
		state, err = b.ctl.ReadState(ctx, call)
		pace.readTime = time.Since(began)
	}

	board := api.Board{Root: call.Worktree.Root}
	switch {
	case err == nil:
		board.Task = &state.Task
		board.Drift = &state.Drift
		board.Offers = offer.List(b.ctl, call, &state)
	case !errors.Is(err, control.ErrNoTask):
		board.Task = previous.Task
		board.Drift = previous.Drift
		board.Offers = previous.Offers
		board.Problem = err.Error()
	}
	pace.recordRead(began, !reflect.DeepEqual(previous.Drift, board.Drift))
	return board
}

// runPublisher completes the reader's board, and gives it to the watchers and the notifier.
func (b *Board) runPublisher(ctx context.Context, agents Agents) {
	var previous api.Board
	for b.awaitRedraw(ctx) {
		b.mu.Lock()
		board := b.lastRead
		work := b.lastWork
		b.mu.Unlock()

		board.Run = b.verifier.Running(b.Call().Worktree)
		board.Rounds = agents.RoundsView()
		board.Session = agents.SessionView()

		agent := api.Peer{Root: b.Call().Worktree.Root, Attention: agents.Attention(), Seen: b.IsWatched()}
		b.Roster.post(b, rosterEntry{agent: agent, work: work})
		board.Peers = b.peers()
		board.Overlaps = b.Overlaps()
		b.tellAgentsOfOverlaps(previous.Overlaps, board.Overlaps)

		// Until the tree has been read there is nothing to show, but there may be an inbox item to announce.
		if board.Root != "" {
			b.watchers.send(board)
		}
		b.Notifier.announce(ctx, previous, board, b.IsWatched())
		previous = board
	}
}

// awaitRedraw waits until the board should be published again. It returns false when ctx ends.
func (b *Board) awaitRedraw(ctx context.Context) bool {
	pause := time.After(minInterval)
	var redrawSoon flag // This is nil, and so never ready, until the pause is over.
	for {
		select {
		case <-ctx.Done():
			return false
		case <-pause:
			redrawSoon = b.redrawSoon
		case <-redrawSoon:
			return true
		case <-b.redrawNow:
			return true
		}
	}
}
