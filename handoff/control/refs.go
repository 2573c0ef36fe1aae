package control

import (
	"context"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// RefPrefix is the start of all of a task's refs.
func RefPrefix(c *contract.Contract) string { return tree.RefPrefix(c) }

// CheckpointRef names the ref of a checkpoint's commit.
func CheckpointRef(c *contract.Contract, id contract.CheckpointID) string {
	return RefPrefix(c) + id.String()
}

// TreeRef names the ref that [PinTree] sets.
func TreeRef(c *contract.Contract, tree string) string { return RefPrefix(c) + "trees/" + tree }

// RoundRef names the ref that keeps a round's work.
func RoundRef(c *contract.Contract, id contract.TicketID) string {
	return RefPrefix(c) + "rounds/" + id.String()
}

// BundleRef names the ref that descends from every bundle of a task that this
// clone has pushed or pulled.
func BundleRef(c *contract.Contract) string { return RefPrefix(c) + "parcel" }

// PinTree keeps git from pruning a tree that a record cites and that is not a checkpoint.
func PinTree(ctx context.Context, w *workspace.Worktree, c *contract.Contract, tree string) error {
	commit, err := w.Commit(ctx, tree, "", "stepseal: a tree cited by task "+c.ID.String())
	if err != nil {
		return err
	}
	return w.SetRef(ctx, TreeRef(c, tree), commit)
}
