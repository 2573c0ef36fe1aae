package board

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/control/controltest"
	"github.com/stepseal/stepseal/handoff/verify"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func TestMain(m *testing.M) { controltest.Main(m) }

type fakeAgents struct {
	session   atomic.Pointer[api.Session]
	attention atomic.Pointer[api.Attention]
}

func (a *fakeAgents) Attention() api.Attention { return *cmp.Or(a.attention.Load(), &api.Attention{}) }

func (a *fakeAgents) SessionView() *api.Session { return a.session.Load() }
func (*fakeAgents) RoundsView() *view.Rounds    { return nil }
func (*fakeAgents) LastActive() time.Time       { return time.Time{} }

// newBoard returns a board that receives events but is not running.
func newBoard(repo *controltest.Repo, call *control.Call) *Board {
	b := New(repo.Controller, verify.New(repo.Controller), call, new(Announced))
	repo.Events.Subscribe(b.OnEvent)
	return b
}

// runBoard runs the board of the repository's first worktree until the test ends.
func runBoard(t *testing.T, repo *controltest.Repo, agents Agents) *Board {
	b := newBoard(repo, repo.Person)
	var running sync.WaitGroup
	running.Go(func() { b.Run(t.Context(), agents) })
	t.Cleanup(running.Wait)
	return b
}

// watchUntil watches a board, and returns the first version of it that done accepts.
func watchUntil(t *testing.T, b *Board, done func(api.Board) bool) (last api.Board) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	errDone := errors.New("done")
	err := b.Watch(ctx, func(board api.Board) error {
		last = board
		if done(board) {
			return errDone
		}
		return nil
	})
	if !errors.Is(err, errDone) {
		t.Fatalf("%v; the last board was %+v", err, last)
	}
	return last
}

func TestOnlyEventsInItsOwnWorktreeMakeABoardReadTheTree(t *testing.T) {
	repo := controltest.WithSteps(t, "true")
	elsewhere := repo.AddWorktree("second")
	repo.CreateTask(elsewhere, contract.Plan{})
	own := newBoard(repo, repo.Person)
	other := newBoard(repo, elsewhere)

	repo.Change(&contract.AddNote{NoteSpec: contract.NoteSpec{Kind: contract.Risk, Text: "It may be slow"}})
	repo.ReportTreeChanged(repo.Person)
	repo.Events.Publish(control.InboxChanged{Source: control.Source{Worktree: repo.Worktree.ID}})

	if !own.treeStale.take() {
		t.Error("the worktree that changed will not be read")
	}
	if other.treeStale.take() {
		t.Error("the other worktree will be read")
	}
	if !other.inboxStale.take() {
		t.Error("the other worktree will not show the new inbox")
	}
}

func TestAWatcherSeesAnEditThatNothingReports(t *testing.T) {
	repo := controltest.WithSteps(t, "true")
	b := runBoard(t, repo, new(fakeAgents))
	board := watchUntil(t, b, func(board api.Board) bool {
		if len(board.Drift.Files) == 0 {
			repo.Sh("echo half >draft.txt")
		}
		return len(board.Drift.Files) > 0
	})
	if board.Task.Title != "Greet" || board.Root != repo.Worktree.Root {
		t.Errorf("the board shows %q in %s", board.Task.Title, board.Root)
	}
}

func TestASlowReadDoesNotDelayANewSession(t *testing.T) {
	repo := controltest.WithSteps(t, "true")
	agents := new(fakeAgents)
	b := runBoard(t, repo, agents)
	watchUntil(t, b, func(api.Board) bool { return true })

	// From here on, this filter holds up every read of the tree.
	repo.Sh(`git config filter.slow.clean 'touch .git/entered; until test -e .git/release; do sleep 0.05; done; cat'
		echo '*.slow filter=slow' >.gitattributes; echo content >file.slow`)
	defer repo.Sh("touch .git/release")
	b.Refresh()
	repo.Sh("until test -e .git/entered; do sleep 0.05; done")

	agents.session.Store(&api.Session{ID: "p1"})
	go func() {
		for !b.IsWatched() && t.Context().Err() == nil {
			time.Sleep(time.Millisecond)
		}
		b.RedrawNow()
	}()
	board := watchUntil(t, b, func(board api.Board) bool { return board.Session != nil })
	if board.Task == nil {
		t.Error("the session was shown without the task")
	}
}

func TestAWorkbenchLearnsWhenThePreviousOneWasClosed(t *testing.T) {
	repo := controltest.New(t)
	b := runBoard(t, repo, new(fakeAgents))
	first := func(api.Board) bool { return true }
	before := time.Now()
	if left := watchUntil(t, b, first).LastViewed; !left.IsZero() {
		t.Errorf("the first workbench was told of one that closed at %v", left)
	}
	if left := watchUntil(t, b, first).LastViewed; left.Before(before) {
		t.Errorf("the previous workbench closed at %v, want after %v", left, before)
	}
}

func TestPollingSlowsDownWhileNothingHappens(t *testing.T) {
	start := time.Now()
	var never time.Time
	pace := pacer{idleWait: minPoll}
	want := func(what string, lastActive time.Time, due, look time.Duration) {
		t.Helper()
		if gotDue, gotLook := pace.untilDue(start, lastActive), pace.nextLook(start, lastActive); gotDue != due || gotLook != look {
			t.Errorf("%s: a read is due in %v and a look in %v, want %v and %v", what, gotDue, gotLook, due, look)
		}
	}
	rest := func() {
		for range 10 {
			pace.recordRead(start, false)
		}
	}

	rest()
	want("a quiet tree", never, maxPoll, minPoll/2)
	want("a busy session", start, minPoll, minPoll/2)

	pace.hasWatcher = true
	rest()
	want("a quiet tree that is watched", never, maxWatchedPoll, maxWatchedPoll)
	want("typing beside a tree that is watched", start, maxWatchedPoll, maxWatchedPoll)
	pace.expectChanges()
	want("after a client's call", never, minPoll, minPoll)

	pace.readTime = time.Second
	want("a slow tree", start, restFactor*time.Second, restFactor*time.Second)
	pace.isEdited = true
	want("an edit in a slow tree", never, editRestFactor*time.Second, editRestFactor*time.Second)
}
