package control

import (
	"context"
	"sync"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/digest"
	"github.com/stepseal/stepseal/handoff/tree"
)

// commitCache holds the commits of the task that each worktree read last.
type commitCache struct {
	mu         sync.Mutex // no other lock is taken while it is held
	byWorktree map[string]commitsAt
}

type commitsAt struct {
	task, head string
	commits    []digest.Commit
}

// taskCommits lists the commits that were made for a task. It asks git only when HEAD has
// moved. The list is only background, so there is none if git cannot tell.
func (ctl *Controller) taskCommits(ctx context.Context, call *Call, c *contract.Contract, head string) []digest.Commit {
	w := call.Worktree
	cache := &ctl.commits
	cache.mu.Lock()
	known := cache.byWorktree[w.ID]
	cache.mu.Unlock()
	if known.task == c.UID && known.head == head {
		return known.commits
	}

	first, err := ctl.store.Checkpoint(c.ID, c.FirstCheckpoint)
	if err != nil || first.ID == 0 {
		return nil // The task is being created.
	}
	own, err := tree.OwnCommits(ctx, w, c, first, head)
	if err != nil {
		return nil
	}
	known = commitsAt{task: c.UID, head: head}
	cleaner := call.Cleaner(c)
	for _, commit := range own {
		known.commits = append(known.commits, digest.Commit{ID: commit.ID, Subject: cleaner.Clean(commit.Subject)})
	}

	cache.mu.Lock()
	defer cache.mu.Unlock()
	if cache.byWorktree == nil {
		cache.byWorktree = map[string]commitsAt{}
	}
	cache.byWorktree[w.ID] = known
	return known.commits
}
