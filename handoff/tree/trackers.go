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
// snapshot's tree can be read only through scratch, and only until read returns.
//
// A watched snapshot may rest on objects that have since been pruned or forgotten. So if read
// fails, it is called once more, with a scan.
func (t *Trackers) View(ctx context.Context, w *workspace.Worktree, read func(scratch *workspace.Worktree, snap workspace.Snapshot) error) error {
	tracker := t.For(w)
	attempt := func() (mayRetry bool, err error) {
		scratch, snap, release, err := tracker.View(ctx, w, ownFiles(w))
		if err != nil {
			return false, err
		}
		defer release()
		err = read(scratch, snap)
		return err != nil && ctx.Err() == nil, err
	}
	mayRetry, err := attempt()
	if mayRetry {
		tracker.Doubt()
		_, err = attempt()
	}
	return err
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
