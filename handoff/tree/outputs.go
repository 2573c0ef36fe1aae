package tree

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// GoneOutputs lists the outputs of checks that the contract no longer needs to know, such as the
// hashed names of earlier builds. A deleted output is still needed while one of the checkpoints has
// it, or a seal or a decision that watches it does, because its deletion would otherwise count as work.
func (c *Comparison) GoneOutputs(ctx context.Context, checkpoints ...contract.Checkpoint) []contract.Path {
	isGone := map[contract.Path]bool{}
	for path := range c.outputs {
		isHugeFolder := strings.HasSuffix(string(path), "/")
		_, err := os.Lstat(filepath.Join(c.worktree.Root, string(path)))
		if errors.Is(err, fs.ErrNotExist) && !isHugeFolder {
			isGone[path] = true
		}
	}
	if len(isGone) == 0 {
		return nil
	}

	watchers := c.watchersByTree(checkpoints)
	// If git cannot compare the trees, every name is kept until the next time.
	diffs, err := workspace.DiffEach(ctx, c.worktree, slices.Sorted(maps.Keys(watchers)), c.snap.Tree)
	if err != nil {
		return nil
	}
	for tree, changes := range diffs {
		for _, change := range changes {
			path := contract.Path(change.Path)
			if isGone[path] && slices.ContainsFunc(watchers[tree], func(watches watcher) bool { return watches(path) }) {
				delete(isGone, path)
			}
		}
	}
	return slices.Sorted(maps.Keys(isGone))
}

// watcher reports whether a change to a path matters to a checkpoint, a seal or a decision.
type watcher func(contract.Path) bool

// watchersByTree returns the earlier trees that the working tree is compared with, and what matters in each.
func (c *Comparison) watchersByTree(checkpoints []contract.Checkpoint) map[string][]watcher {
	watchers := map[string][]watcher{}
	for _, cp := range checkpoints {
		watchers[cp.Tree] = append(watchers[cp.Tree], func(contract.Path) bool { return true })
	}
	for i := range c.task.Steps {
		step := &c.task.Steps[i]
		if step.Seal != nil {
			watchers[step.Seal.Tree] = append(watchers[step.Seal.Tree], step.IsMadeStaleBy)
		}
	}
	for i := range c.task.Notes {
		note := &c.task.Notes[i]
		if note.Status == contract.NoteOpen {
			watchers[note.Tree] = append(watchers[note.Tree], note.Paths.Match)
		}
	}
	delete(watchers, "")
	delete(watchers, c.snap.Tree)
	return watchers
}
