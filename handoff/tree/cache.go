package tree

import (
	"context"
	"sync"

	"github.com/stepseal/stepseal/handoff"
	"github.com/stepseal/stepseal/handoff/projection"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// Generation orders the reads and the changes of one worktree. Each read
// records the generation at which it began, so that a slow read cannot
// overwrite handoff.md with older content.
type Generation int64

// Caches holds a [Cache] for each worktree of a repository.
type Caches struct {
	stateDir string

	mu   sync.Mutex // guards byID; no other lock is taken while it is held
	byID map[string]*Cache
}

// NewCaches returns the caches of the repository whose state is in stateDir.
func NewCaches(stateDir string) *Caches {
	return &Caches{stateDir: stateDir, byID: map[string]*Cache{}}
}

// For returns a worktree's cache.
func (c *Caches) For(worktreeID string) *Cache {
	c.mu.Lock()
	defer c.mu.Unlock()
	cache := c.byID[worktreeID]
	if cache == nil {
		cache = &Cache{
			worktreeLock: make(chan struct{}, 1),
			projections:  projection.NewWriter(c.stateDir, worktreeID),
		}
		c.byID[worktreeID] = cache
	}
	return cache
}

// Cache is what the host keeps in memory about one worktree: the latest read
// of its current task, and its locks. Package control has the whole lock order.
type Cache struct {
	// worktreeLock is held while checks run or files are restored, because
	// either would spoil the other. Take it before control's write lock.
	worktreeLock chan struct{}

	borrowMu sync.Mutex         // guards the next two; no other lock is taken while it is held
	wanted   int                // how many callers wait in LockWorktree
	recall   context.CancelFunc // ends the turn of a borrower that holds the lock

	generationMu sync.Mutex // no other lock is taken while it is held
	latest       Generation
	changedAt    Generation // reads that began before this are out of date

	// projectionMu is held while the projections are written. It comes after
	// control's write lock, and before the exclude file's lock and the store's.
	projectionMu sync.Mutex
	projections  *projection.Writer
	state        handoff.State
	readAt       Generation // when the read of state began
}

// LockWorktree waits until no check or restore is running in the worktree. It
// calls onWait first if it has to wait.
func (c *Cache) LockWorktree(ctx context.Context, onWait func()) (unlock func(), err error) {
	isBorrowed := c.addWaiters(1)
	defer c.addWaiters(-1)
	if len(c.worktreeLock) > 0 && !isBorrowed {
		onWait()
	}
	return c.takeWorktreeLock(ctx)
}

// addWaiters changes the number of callers who want the lock. It recalls the
// lock for them if it is borrowed, and reports whether it was.
func (c *Cache) addWaiters(n int) bool {
	c.borrowMu.Lock()
	defer c.borrowMu.Unlock()
	c.wanted += n
	if c.recall == nil || c.wanted == 0 {
		return false
	}
	c.recall()
	return true
}

// BorrowWorktree takes the worktree lock until release is called. The borrower's
// turn ends as soon as anyone waits in [Cache.LockWorktree].
func (c *Cache) BorrowWorktree(ctx context.Context) (turn context.Context, release func(), err error) {
	unlock, err := c.takeWorktreeLock(ctx)
	if err != nil {
		return nil, nil, err
	}
	turn, cancel := context.WithCancel(ctx)
	c.setRecall(cancel)
	c.addWaiters(0)
	return turn, func() {
		cancel()
		c.setRecall(nil)
		unlock()
	}, nil
}

func (c *Cache) setRecall(recall context.CancelFunc) {
	c.borrowMu.Lock()
	defer c.borrowMu.Unlock()
	c.recall = recall
}

func (c *Cache) takeWorktreeLock(ctx context.Context) (unlock func(), err error) {
	select {
	case c.worktreeLock <- struct{}{}:
		return func() { <-c.worktreeLock }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// NextGeneration returns a generation that is later than every other so far.
func (c *Cache) NextGeneration() Generation {
	c.generationMu.Lock()
	defer c.generationMu.Unlock()
	c.latest++
	return c.latest
}

// Invalidate puts every read so far out of date, and returns the generation of the change.
func (c *Cache) Invalidate() Generation {
	c.generationMu.Lock()
	defer c.generationMu.Unlock()
	c.latest++
	c.changedAt = c.latest
	return c.latest
}

// State returns the latest read, and whether it began no earlier than both
// since and the latest change. The caller must not modify the state.
func (c *Cache) State(since Generation) (state handoff.State, isFresh bool) {
	c.generationMu.Lock()
	since = max(since, c.changedAt)
	c.generationMu.Unlock()

	c.projectionMu.Lock()
	defer c.projectionMu.Unlock()
	return c.state, c.readAt != 0 && c.readAt >= since
}

// Read is the result of reading a task against a worktree.
type Read struct {
	State handoff.State
	Began Generation
	// IsCurrent reports whether the task is still the worktree's current one.
	// It is called with the projection lock held.
	IsCurrent func() (bool, error)
	// TrackHandoff leaves the projections visible to git.
	TrackHandoff bool
}

// Save keeps a read of the current task and rewrites the projections from it.
// It does nothing if a later read has already been saved.
func (c *Cache) Save(w *workspace.Worktree, read Read) error {
	c.projectionMu.Lock()
	defer c.projectionMu.Unlock()
	isCurrent, err := read.IsCurrent()
	if err != nil {
		return err
	}
	if !isCurrent || read.Began < c.readAt {
		return nil
	}
	c.state = read.State
	c.readAt = read.Began
	return c.projections.Write(w, read.State, read.TrackHandoff)
}

// SaveNoTask writes the packet which says that the worktree has no task.
func (c *Cache) SaveNoTask() error {
	c.projectionMu.Lock()
	defer c.projectionMu.Unlock()
	return c.projections.WriteNoTask()
}

// PacketPath returns the file that holds the worktree's packet.
func (c *Cache) PacketPath() string { return c.projections.PacketPath() }
