package control

import (
	"maps"
	"sync"
)

// Bulletins holds what the agents of each worktree should know, but no contract says:
// that the user undid a turn, or that another task changes the same files. They are
// not stored. The zero value is ready to use.
type Bulletins struct {
	mu         sync.Mutex // no lock is taken while it is held
	byWorktree map[string]map[string]string
}

// Post sets a worktree's bulletin on a topic. An empty text withdraws it.
func (b *Bulletins) Post(worktreeID, topic, text string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if text == "" {
		delete(b.byWorktree[worktreeID], topic)
		return
	}
	if b.byWorktree == nil {
		b.byWorktree = map[string]map[string]string{}
	}
	if b.byWorktree[worktreeID] == nil {
		b.byWorktree[worktreeID] = map[string]string{}
	}
	b.byWorktree[worktreeID][topic] = text
}

// For returns a worktree's bulletins, by topic.
func (b *Bulletins) For(worktreeID string) map[string]string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return maps.Clone(b.byWorktree[worktreeID])
}
