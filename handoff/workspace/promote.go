package workspace

import (
	"bytes"
	"context"
	"slices"

	"github.com/stepseal/stepseal/handoff/fault"
)

// Merge applies to ours the changes from base to theirs. Where the two do not
// merge, the tree has ours, and the path is listed.
func (w *Worktree) Merge(ctx context.Context, base, ours, theirs string) (tree string, conflicts []string, err error) {
	switch {
	case ours == base || ours == theirs:
		return theirs, nil, nil
	case theirs == base:
		return ours, nil, nil
	}
	root, err := w.graft(ctx, base)
	if err != nil {
		return "", nil, err
	}
	tip, err := w.graft(ctx, ours, root)
	if err != nil {
		return "", nil, err
	}
	b := Baseline{Tree: theirs}
	err = w.absorb(ctx, &b, arrival{tip: tip, bases: []string{root}})
	slices.Sort(b.Conflicts)
	return b.Tree, slices.Compact(b.Conflicts), err
}

// Promotable returns a [fault.Conflict] if the working tree, which present
// describes, cannot be made into a tree without destroying something.
func (w *Worktree) Promotable(ctx context.Context, present Snapshot, tree string) error {
	switch {
	case present.Operation != "":
		return fault.New(fault.Conflict, "a %s is in progress in your worktree", present.Operation).Try("finish or abort it")
	case len(present.Conflicts) > 0:
		return fault.New(fault.Conflict, "%s has merge conflicts in your worktree", present.Conflicts[0]).Try("resolve them")
	}
	changes, err := w.compare(ctx, present.Tree, tree)
	if obstacle := w.findObstacle(changes); obstacle != "" {
		return fault.New(fault.Conflict, "it would overwrite %s, which no checkpoint holds", obstacle).Try("move that out of the way")
	}
	return err
}

// Promote brings the changes between two trees into the working tree, which
// present describes. An edit made since from is merged, or else left as it is
// and listed.
func (w *Worktree) Promote(ctx context.Context, present Snapshot, from, to string) (kept []string, err error) {
	tree, kept, err := w.Merge(ctx, from, present.Tree, to)
	if err != nil {
		return nil, err
	}
	return kept, w.Restore(ctx, present, tree)
}

// ResumePromotion is [Worktree.Promote] after an interruption at any point. It
// also writes a file that is missing, or holds only the start of what is owed.
func (w *Worktree) ResumePromotion(ctx context.Context, present Snapshot, from, to string) (kept []string, err error) {
	tree, conflicts, err := w.Merge(ctx, from, present.Tree, to)
	if err != nil {
		return nil, err
	}
	var torn []string
	for _, path := range conflicts {
		// Git removes a file and then writes it anew, and may have been stopped between.
		have, _ := w.ReadFile(ctx, present.Tree, path)
		if want, ok := w.ReadFile(ctx, to, path); ok && bytes.HasPrefix(want, have) && !w.isFolder(path) {
			torn = append(torn, path)
		} else {
			kept = append(kept, path)
		}
	}
	tree, err = w.overlay(ctx, tree, to, torn)
	if err != nil {
		return nil, err
	}
	return kept, w.Restore(ctx, present, tree)
}

func (w *Worktree) isFolder(path string) bool { return exists(w.abs(path) + "/.") }
