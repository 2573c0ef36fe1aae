package remote

import (
	"context"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// A sync chain is a chain of commits of one worktree's files. It descends from
// the worktree's HEAD, and from all work that the worktree has pushed or
// restored. That gives git a common ancestor for merging two clones' work.

// mergeMessage is the message of a commit that joins two sync chains.
const mergeMessage = "stepseal: two working trees"

// ownChainRef names a worktree's own sync chain.
func ownChainRef(c *contract.Contract, w *workspace.Worktree) string {
	return control.RefPrefix(c) + "lines/" + w.ID
}

// sharedChainRef names the sync chain of the bundle that this clone last pushed or pulled.
func sharedChainRef(c *contract.Contract) string { return control.RefPrefix(c) + "shared" }

// undoRefPrefix is followed by a checkpoint's id. That ref keeps a worktree's
// sync chain as it was at the checkpoint, just before pulled work was restored.
func undoRefPrefix(c *contract.Contract, w *workspace.Worktree) string {
	return control.RefPrefix(c) + "undo/" + w.ID + "/"
}

// IsSyncRef reports whether the last part of a task's ref, after [control.RefPrefix], names a sync chain.
func IsSyncRef(name string) bool {
	return name == "shared" || strings.HasPrefix(name, "lines/") || strings.HasPrefix(name, "undo/")
}

// extendChain commits a snapshot on top of a sync chain, unless the chain already ends in it. The
// chain keeps its files in a folder that has grown huge, or other clones would delete theirs.
func extendChain(ctx context.Context, w *workspace.Worktree, chain string, snap workspace.Snapshot) (string, error) {
	const message = "stepseal: a working tree"
	if chain == "" {
		return w.CommitWithParents(ctx, snap.Tree, message, snap.Head)
	}
	lastTree, err := w.TreeOf(ctx, chain)
	if err != nil {
		return "", err
	}
	nextTree, err := workspace.TreeWithLeftOut(ctx, w, lastTree, snap)
	if err != nil {
		return "", err
	}
	if nextTree == lastTree && (snap.Head == "" || w.DescendsFrom(ctx, chain, snap.Head)) {
		return chain, nil
	}
	return w.CommitWithParents(ctx, nextTree, message, chain, snap.Head)
}

// RewindChain must follow the restore of a checkpoint. If the restore went back
// past pulled work, the sync chain goes back too. Otherwise the next push would
// look like a decision to delete that work.
func RewindChain(ctx context.Context, w *workspace.Worktree, c *contract.Contract, restored contract.CheckpointID) error {
	prefix := undoRefPrefix(c, w)
	refs, err := w.Refs(ctx, prefix)
	if err != nil {
		return err
	}
	var undone []contract.CheckpointID
	for ref := range refs {
		var id contract.CheckpointID
		if id.Set(strings.TrimPrefix(ref, prefix)) == nil && id >= restored {
			undone = append(undone, id)
		}
	}
	if len(undone) == 0 {
		return nil
	}
	return w.SetRef(ctx, ownChainRef(c, w), refs[prefix+slices.Min(undone).String()])
}
