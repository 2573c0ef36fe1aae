package tree_test

import (
	"context"
	"errors"
	"maps"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/control/controltest"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/handoff/view"
)

func TestMain(m *testing.M) { controltest.Main(m) }

func readOf(objective string, began tree.Generation, isCurrent bool) tree.Read {
	c := contract.Contract{ID: 1, Objective: objective, Status: contract.TaskActive}
	return tree.Read{
		State:     handoff.State{Task: view.Task{Contract: c}},
		Began:     began,
		IsCurrent: func() (bool, error) { return isCurrent, nil },
	}
}

func TestOnlyTheNewestReadOfTheCurrentTaskIsProjected(t *testing.T) {
	t.Parallel()
	r := controltest.New(t)
	cache := tree.NewCaches(r.StateDir()).For(r.Worktree.ID)
	slow := cache.NextGeneration()
	fast := cache.NextGeneration()
	controltest.Must(t, cache.Save(r.Worktree, readOf("the newer read", fast, true)))
	controltest.Must(t, cache.Save(r.Worktree, readOf("the older read", slow, true)))
	controltest.Must(t, cache.Save(r.Worktree, readOf("another task", cache.NextGeneration(), false)))
	r.Sh("grep 'the newer read' handoff.md")
}

func TestAReadIsFreshUntilItsOwnWorktreeChanges(t *testing.T) {
	t.Parallel()
	r := controltest.New(t)
	caches := tree.NewCaches(r.StateDir())
	cache := caches.For(r.Worktree.ID)
	wantFresh := func(when string, since tree.Generation, want bool) {
		t.Helper()
		if _, isFresh := cache.State(since); isFresh != want {
			t.Errorf("%s, fresh is %t", when, isFresh)
		}
	}
	wantFresh("before any read", 0, false)
	controltest.Must(t, cache.Save(r.Worktree, readOf("read", cache.NextGeneration(), true)))
	caches.For("another").Invalidate()
	wantFresh("after a change elsewhere", 0, true)
	wantFresh("after a reported edit", cache.NextGeneration(), false)
	cache.Invalidate()
	wantFresh("after a change here", 0, false)
}

func TestWaitingForTheWorktreeIsAnnouncedAndCanBeCancelled(t *testing.T) {
	t.Parallel()
	cache := tree.NewCaches(t.TempDir()).For("main")
	unlock, err := cache.LockWorktree(t.Context(), func() { t.Error("a free worktree was waited for") })
	controltest.Must(t, err)
	defer unlock()

	ctx, cancel := context.WithCancel(t.Context())
	if _, err := cache.LockWorktree(ctx, cancel); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a cancellation", err)
	}
}

func TestDriftLeavesOutOwnFilesAndMarksScope(t *testing.T) {
	t.Parallel()
	r := controltest.WithPlan(t, contract.Plan{Scope: contract.Scope{Files: contract.Globs{"src"}}})
	r.Sh("test -f handoff.md; mkdir src; echo new >src/new; git mv check.sh src/check.sh")
	c := r.Contract()
	first, err := r.Records.FindCheckpoint(c.ID, c.FirstCheckpoint)
	controltest.Must(t, err)
	snap, err := tree.Snapshot(t.Context(), r.Worktree)
	controltest.Must(t, err)

	drift, err := tree.Compare(r.Worktree, &c, snap).Drift(t.Context(), first, first, control.Now())
	controltest.Must(t, err)
	inScope := map[contract.Path]bool{}
	for _, file := range drift.Files {
		inScope[file.Path] = file.InScope
	}
	// A rename is in scope only if both of its ends are.
	if want := (map[contract.Path]bool{"src/new": true, "src/check.sh": false}); !maps.Equal(inScope, want) {
		t.Errorf("got %v, want %v", inScope, want)
	}
}

func TestASealWhoseTreeCannotBeReadIsStale(t *testing.T) {
	t.Parallel()
	r := controltest.New(t)
	snap, err := tree.Snapshot(t.Context(), r.Worktree)
	controltest.Must(t, err)
	comparison := tree.Compare(r.Worktree, &contract.Contract{}, snap)
	for sealedOn, want := range map[string]bool{snap.Tree: false, strings.Repeat("1", len(snap.Tree)): true} {
		step := &contract.Step{Status: contract.Verified, Seal: &contract.Seal{Basis: contract.ByEvidence, Tree: sealedOn}}
		if got := comparison.IsStale(t.Context(), step); got != want {
			t.Errorf("sealed on %s: stale is %t", sealedOn, got)
		}
	}
}
