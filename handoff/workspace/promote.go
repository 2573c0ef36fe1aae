package workspace

import (
	"bytes"
	"context"

	"github.com/stepseal/stepseal/handoff/fault"
)

// CheckPromotable returns a [fault.Conflict] if changing the working tree to match tree would
// destroy something. present is a snapshot of the working tree.
func (w *Worktree) CheckPromotable(ctx context.Context, present Snapshot, tree string) error {
	switch {
	case present.Operation != "":
		return fault.New(fault.Conflict, "a %s is in progress in your worktree", present.Operation).Try("finish or abort it")
	case len(present.Conflicts) > 0:
		return fault.New(fault.Conflict, "%s has merge conflicts in your worktree", present.Conflicts[0]).Try("resolve them")
	}

	changes, err := rawDiff(ctx, w.git(), present.Tree, tree)
	if err != nil {
		return err
	}
	if file := findUnsavedFile(w.Root, changes); file != "" {
		return fault.New(fault.Conflict, "it would overwrite %s, which no checkpoint holds", file).Try("move that out of the way")
	}
	return nil
}

// Promote applies the changes between the trees from and to in the working tree. present
// is a snapshot of the working tree. If the user has edited a file since from, Promote
// merges the edit. If the edit conflicts, Promote leaves the file as it is and lists it
// in kept.
func (w *Worktree) Promote(ctx context.Context, present Snapshot, from, to string, originals Originals) (kept []string, err error) {
	tree, kept, err := w.MergeTrees(ctx, from, present.Tree, to)
	if err != nil {
		return nil, err
	}
	return kept, w.Restore(ctx, present, tree, originals)
}

// ResumePromotion finishes a [Worktree.Promote] that was interrupted at any point.
// Unlike Promote, it also rewrites a file that is missing or that holds only the start
// of its new content.
func (w *Worktree) ResumePromotion(ctx context.Context, present Snapshot, from, to string, originals Originals) (kept []string, err error) {
	tree, conflicts, err := w.MergeTrees(ctx, from, present.Tree, to)
	if err != nil {
		return nil, err
	}
	var halfWritten []string
	for _, path := range conflicts {
		// Git removes a file and then writes it again, and it may have been stopped partway.
		have, _, err := w.ReadFile(ctx, present.Tree, path)
		if err != nil {
			return nil, err
		}
		want, isWanted, err := w.ReadFile(ctx, to, path)
		if err != nil {
			return nil, err
		}
		if isWanted && bytes.HasPrefix(want, have) && !w.isFolder(path) {
			halfWritten = append(halfWritten, path)
		} else {
			kept = append(kept, path)
		}
	}
	tree, err = replacePaths(ctx, w, tree, to, halfWritten)
	if err != nil {
		return nil, err
	}
	return kept, w.Restore(ctx, present, tree, originals)
}

func (w *Worktree) isFolder(path string) bool { return exists(w.abs(path) + "/.") }
