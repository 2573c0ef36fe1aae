package workspace

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/watch"
)

const (
	// retryPause is how long a tracker scans, after watching has failed, before it tries again.
	retryPause = time.Minute
	// maxScratchBytes bounds the versions of files that pile up between scans. Each update counts
	// for updateBytes more, which stands for its trees.
	maxScratchBytes = 128 << 20
	updateBytes     = 64 << 10
)

var errWatchingOff = errors.New("watch_files is false")

// Tracker takes the same snapshots as [Worktree.Snapshot], at a cost that follows the change and not
// the repository. It watches the files, and updates its latest snapshot. Whenever that could give
// another answer than a scan, it scans. It is safe for concurrent use.
type Tracker struct {
	dir        string // holds the scratch folders
	edits      chan struct{}
	isOn       atomic.Bool
	isWatching atomic.Bool
	isDoubted  atomic.Bool
	latestTree atomic.Value // a string
	// Watching begins in the background, after the first snapshot. Ending warmUp stops that.
	warmUp     context.Context
	stopWarmUp context.CancelFunc

	// turn is held for one snapshot, and guards the fields below. No lock of the lock order is taken under it.
	turn       chan struct{}
	hasScanned bool
	leftOut    leftOut      // by the latest scan
	tree       *watchedTree // nil while files are not watched
	problem    error        // why they are not
	retryAt    time.Time
	packs      string // a stamp that changes when git collects garbage
	// stored has its objects in the repository. viewed may have some in scratch.
	stored, viewed *trackedSnapshot
	scratch        *scratchFolder
	scans          int // counted for tests
}

// trackedSnapshot is a snapshot, and what has happened since it was taken.
type trackedSnapshot struct {
	Snapshot
	changed   map[string]bool
	headStamp string
	answers   *memo[string]
}

// NewTracker returns a tracker that scans until it is turned on. It keeps temporary files in dir.
func NewTracker(dir string) *Tracker {
	t := &Tracker{dir: dir, edits: make(chan struct{}, 1), turn: make(chan struct{}, 1)}
	t.warmUp, t.stopWarmUp = context.WithCancel(context.Background())
	return t
}

// Edits returns a channel, for one receiver, that is ready when a watched file, the index or HEAD may have changed.
func (t *Tracker) Edits() <-chan struct{} { return t.edits }

// IsWatching reports whether [Tracker.Edits] tells of edits at present.
func (t *Tracker) IsWatching() bool { return t.isWatching.Load() }

// noteEdit is called by the watcher of the worktree at root, and does not block.
func (t *Tracker) noteEdit(root string) {
	select {
	case t.edits <- struct{}{}:
	default:
	}
	if isRemoved(root) {
		go t.releaseIfRemoved()
	}
}

// releaseIfRemoved gives back the watches and temporary files of a worktree that has been
// removed. Nobody will ask for its snapshot again, so nothing else would.
func (t *Tracker) releaseIfRemoved() {
	t.turn <- struct{}{}
	defer t.endTurn()
	if t.tree != nil && isRemoved(t.tree.w.Root) {
		t.stopWatching()
	}
}

func isRemoved(root string) bool { return !exists(filepath.Join(root, ".git")) }

// SetOn turns watching on or off, from the next snapshot.
func (t *Tracker) SetOn(isOn bool) { t.isOn.Store(isOn) }

// Doubt makes the next snapshot a scan, so that no later one rests on what the watcher has said so far.
func (t *Tracker) Doubt() { t.isDoubted.Store(true) }

// Confirm tells the tracker what a scan has found. If it had another answer, it doubts that.
func (t *Tracker) Confirm(scanned Snapshot) {
	if t.latestTree.Load() != scanned.Tree {
		t.Doubt()
	}
}

// Reset gives back the watches, and removes the temporary files. Any later snapshot starts afresh.
func (t *Tracker) Reset() {
	t.stopWarmUp()
	t.turn <- struct{}{}
	defer t.endTurn()
	t.stopWatching()
}

// Status returns how many folders are watched, or why the tracker scans instead.
func (t *Tracker) Status(ctx context.Context, w *Worktree) (folders int, err error) {
	if err := t.takeTurn(ctx); err != nil {
		return 0, err
	}
	defer t.endTurn()
	if t.isOn.Load() && !t.hasScanned {
		// A listing finds the folders that a first snapshot would, and stores nothing.
		_, untracked, err := listFiles(ctx, w.git(), w.Root, nil)
		if err != nil {
			return 0, err
		}
		t.noteScan(w, Snapshot{Skipped: untracked.skipped})
	}
	t.retryAt = time.Time{}
	t.catchUp(ctx, w, nil)
	if t.tree == nil {
		return 0, t.problem
	}
	return t.tree.watcher.Folders(), nil
}

// Snapshot is like [Worktree.Snapshot].
func (t *Tracker) Snapshot(ctx context.Context, w *Worktree, omit []string) (Snapshot, error) {
	if err := t.takeTurn(ctx); err != nil {
		return Snapshot{}, err
	}
	t.catchUp(ctx, w, omit)
	if t.tree == nil {
		t.endTurn()
		return t.scanUnwatched(ctx, w, omit)
	}
	defer t.endTurn()

	// No ref may reach the earlier tree, so git may have pruned it. An update would notice that by itself.
	if t.stored != nil && len(t.stored.changed) == 0 && !w.HasObject(ctx, t.stored.Tree) {
		t.stored = nil
	}
	next, _, err := t.advance(ctx, w, t.stored, omit)
	if err != nil {
		return Snapshot{}, err
	}
	t.dropSnapshots()
	if t.isWorthKeeping(w, next) {
		t.stored = next
		t.viewed = next
	}
	return next.clone(), nil
}

// View takes a snapshot that adds nothing to the repository. It can be read only through the returned
// view, which is like that of [Worktree.ScratchView], and only until release is called.
func (t *Tracker) View(ctx context.Context, w *Worktree, omit []string) (view *Worktree, snap Snapshot, release func(), err error) {
	if err := t.takeTurn(ctx); err != nil {
		return nil, snap, nil, err
	}
	t.catchUp(ctx, w, omit)
	if t.tree != nil && t.prepareScratch(w) == nil {
		defer t.endTurn()
		return t.viewWatched(ctx, w, omit)
	}
	t.endTurn()

	view, release, err = w.ScratchView()
	if err != nil {
		return nil, snap, nil, err
	}
	snap, err = t.scanUnwatched(ctx, view, omit)
	if err != nil {
		release()
		return nil, snap, nil, err
	}
	return view, snap, release, nil
}

// prepareScratch makes a new scratch folder if there is none, or the old one is unusable or needless.
func (t *Tracker) prepareScratch(w *Worktree) (err error) {
	if t.scratch != nil && (t.viewed == nil || !t.scratch.isUsable()) {
		t.scratch.release()
		t.scratch = nil
		t.viewed = t.stored
	}
	if t.scratch == nil {
		t.scratch, err = newScratchFolder(w, t.dir)
	}
	return err
}

func (t *Tracker) viewWatched(ctx context.Context, w *Worktree, omit []string) (*Worktree, Snapshot, func(), error) {
	view := *w
	view.scratch = t.scratch.dir
	next, bytes, err := t.advance(ctx, &view, t.viewed, omit)
	if err != nil {
		return nil, Snapshot{}, nil, err
	}
	view.answers = next.answers
	scratch := t.scratch
	scratch.bytes += bytes
	scratch.users.Add(1)
	t.viewed = nil
	if t.isWorthKeeping(w, next) {
		t.viewed = next
	}
	return &view, next.clone(), scratch.release, nil
}

func (t *Tracker) takeTurn(ctx context.Context) error {
	select {
	case t.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t *Tracker) endTurn() { <-t.turn }

// catchUp adds what has changed to the kept snapshots. It drops them if that cannot be known, and
// starts watching if it should.
func (t *Tracker) catchUp(ctx context.Context, w *Worktree, omit []string) {
	if !t.isOn.Load() {
		t.stopWatching()
		t.problem = errWatchingOff
		return
	}
	packs := versionStamp(filepath.Join(w.CommonDir, "objects", "pack"))
	if t.isDoubted.Swap(false) || packs != t.packs {
		t.dropSnapshots()
	}
	t.packs = packs
	if t.tree != nil && t.tree.isCurrent(w) && t.tree.leftOut.equal(t.leftOut) && t.collectChanges(ctx, omit) == nil {
		return
	}

	t.stopWatching()
	// The first snapshot is a plain scan, which finds the huge folders that must not be watched.
	if !t.hasScanned || time.Now().Before(t.retryAt) {
		return
	}
	root := w.Root
	t.tree, t.problem = startWatching(ctx, w, t.leftOut, func() { t.noteEdit(root) })
	t.isWatching.Store(t.tree != nil)
	if t.problem != nil && ctx.Err() == nil && !errors.Is(t.problem, watch.ErrLost) {
		t.retryAt = time.Now().Add(retryPause)
	}
}

func (t *Tracker) collectChanges(ctx context.Context, omit []string) error {
	paths, needsScan, err := t.tree.takeChanges(ctx, omit)
	if err != nil {
		return err
	}
	if needsScan {
		t.dropSnapshots()
	}
	for _, kept := range []**trackedSnapshot{&t.stored, &t.viewed} {
		if *kept == nil {
			continue
		}
		for _, name := range paths {
			(*kept).changed[name] = true
		}
		if len((*kept).changed) > 10*maxUpdatedPaths {
			*kept = nil
		}
	}
	return nil
}

// advance returns the present snapshot, and about how many bytes it took to store. It updates the
// earlier one if it can, and otherwise scans.
func (t *Tracker) advance(ctx context.Context, w *Worktree, earlier *trackedSnapshot, omit []string) (*trackedSnapshot, int64, error) {
	next := &trackedSnapshot{changed: map[string]bool{}, headStamp: headStamp(w), answers: new(memo[string])}
	if earlier != nil && slices.Equal(earlier.Omit, omit) {
		if len(earlier.changed) == 0 && earlier.headStamp == next.headStamp {
			return earlier, 0, nil
		}
		update := snapshotUpdate{w: w, earlier: earlier.Snapshot, index: t.tree.own().index, changed: earlier.changed}
		var err error
		next.Snapshot, err = update.run(ctx)
		if err == nil && earlier.headStamp != next.headStamp {
			next.Head, next.Operation = "", ""
			err = next.readHead(ctx, w)
		}
		if err == nil {
			for _, name := range update.ignored {
				t.tree.watcher.Mute(name)
			}
			return next, update.bytes + updateBytes, nil
		}
	}

	t.scans++
	var err error
	next.Snapshot, err = w.Snapshot(ctx, omit)
	if err != nil {
		return nil, 0, err
	}
	t.noteScan(w, next.Snapshot)
	if earlier == nil {
		return next, 0, nil
	}
	return next, maxScratchBytes / 8, nil // What a scan stores is not known, so only a few share a scratch folder.
}

// isWorthKeeping reports whether later changes can be applied to a snapshot that has just been taken.
// A scan may have seen an index that was there only for a moment.
func (t *Tracker) isWorthKeeping(w *Worktree, next *trackedSnapshot) bool {
	t.latestTree.Store(next.Tree)
	return indexStamp(w) == t.tree.own().indexStamp
}

// scanUnwatched scans without holding the turn, so that callers need not wait for each other.
func (t *Tracker) scanUnwatched(ctx context.Context, w *Worktree, omit []string) (Snapshot, error) {
	snap, err := w.Snapshot(ctx, omit)
	if err != nil {
		return Snapshot{}, err
	}
	if err := t.takeTurn(ctx); err != nil {
		return Snapshot{}, err
	}
	isFirst := !t.hasScanned
	t.scans++
	t.noteScan(w, snap)
	if !isFirst || !t.isOn.Load() {
		t.endTurn()
		return snap, nil
	}

	repository := *w
	repository.scratch = ""
	omit = slices.Clone(omit)
	go func() {
		defer t.endTurn()
		fault.LogPanics("starting to watch files", func() { t.prepareNextView(&repository, omit) })
	}()
	return snap, nil
}

// prepareNextView starts watching, so that the second look at a tree is already quick. If it fails, that look does the work.
func (t *Tracker) prepareNextView(w *Worktree, omit []string) {
	t.catchUp(t.warmUp, w, omit)
	if t.tree == nil || t.prepareScratch(w) != nil {
		return
	}
	if _, _, release, err := t.viewWatched(t.warmUp, w, omit); err == nil {
		release()
	}
}

func (t *Tracker) noteScan(w *Worktree, snap Snapshot) {
	t.hasScanned = true
	if left := leftOutOf(w, snap); !left.equal(t.leftOut) {
		t.leftOut = left
		t.retryAt = time.Time{} // With fewer folders, the watches may now suffice.
	}
}

func (t *Tracker) dropSnapshots() {
	t.stored = nil
	t.viewed = nil
	if t.scratch != nil {
		t.scratch.release()
		t.scratch = nil
	}
}

func (t *Tracker) stopWatching() {
	t.dropSnapshots()
	if t.tree != nil {
		t.tree.watcher.Close()
		t.tree = nil
		t.isWatching.Store(false)
	}
}

// clone returns a snapshot that the caller may modify.
func (s *trackedSnapshot) clone() Snapshot {
	snap := s.Snapshot
	snap.Conflicts = slices.Clone(snap.Conflicts)
	snap.Untracked = slices.Clone(snap.Untracked)
	snap.Skipped = slices.Clone(snap.Skipped)
	snap.Omit = slices.Clone(snap.Omit)
	snap.Incomplete = slices.Clone(snap.Incomplete)
	return snap
}
