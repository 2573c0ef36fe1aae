package tree

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// Trackers follow the files of a repository's worktrees, each with a file watcher where that is reliable.
type Trackers struct {
	viewsDir string

	mu   sync.Mutex // guards byID; no other lock is taken while it is held
	byID map[string]*workspace.Tracker
}

// NewTrackers returns the trackers of the repository whose state is in stateDir.
func NewTrackers(stateDir string) *Trackers {
	return &Trackers{viewsDir: statedir.Views(stateDir), byID: map[string]*workspace.Tracker{}}
}

// For returns a worktree's tracker.
func (t *Trackers) For(w *workspace.Worktree) *workspace.Tracker {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byID[w.ID] == nil {
		t.byID[w.ID] = workspace.NewTracker(t.viewsDir)
	}
	return t.byID[w.ID]
}

// Snapshot is like the function [Snapshot], but reads only what has changed if the files are watched.
func (t *Trackers) Snapshot(ctx context.Context, w *workspace.Worktree) (workspace.Snapshot, error) {
	return t.For(w).Snapshot(ctx, w, ownFiles(w))
}

// View is like [Trackers.Snapshot], but leaves no objects behind in the user's repository. The
// snapshot's tree can be read only through scratch, and only until release is called.
func (t *Trackers) View(ctx context.Context, w *workspace.Worktree) (scratch *workspace.Worktree, snap workspace.Snapshot, release func(), err error) {
	return t.For(w).View(ctx, w, ownFiles(w))
}

// Reset stops watching files until they are next read, and removes the objects that were kept for that.
func (t *Trackers) Reset() {
	t.mu.Lock()
	trackers := slices.Collect(maps.Values(t.byID))
	t.mu.Unlock()
	for _, tracker := range trackers {
		tracker.Reset()
	}
}
