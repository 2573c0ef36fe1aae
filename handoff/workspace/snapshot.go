package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/fault"
)

// Snapshot is the state of a working tree at one moment.
type Snapshot struct {
	// Tree holds the tracked and untracked files as they are on disk.
	Tree string
	// Head is empty before the first commit, and Branch when HEAD is detached.
	Head, Branch string
	// Operation is what git is in the middle of: "merge", "rebase",
	// "cherry-pick", "revert", "bisect" or "".
	Operation string
	// Conflicts are the unmerged paths. Tree holds them with their markers.
	Conflicts []string
	// Untracked are the files in Tree that the user's index does not list.
	Untracked []string
	// Skipped are the untracked files that are not ignored, yet not in Tree.
	Skipped []Skipped
	// Omit is what the caller asked to leave out.
	Omit []string
	// Incomplete says why Tree could stay the same while files change.
	Incomplete []string
}

// Skipped is a path left out of a snapshot.
type Skipped struct{ Path, Reason string }

// snapshotAttempts allows for files that vanish or shrink while git reads them,
// which is routine beside a running agent and fatal to git.
const snapshotAttempts = 3

// Snapshot writes the working tree to the object store, without the exact
// paths in omit. The tree lasts only until git's next pruning unless a ref
// reaches it; see [Worktree.Commit] and [Worktree.SetRef].
func (w *Worktree) Snapshot(ctx context.Context, omit []string) (Snapshot, error) {
	for attempt := 1; ; attempt++ {
		snap, index, err := w.stage(ctx, omit)
		if err == nil {
			index.remove()
			return snap, nil
		}
		if _, ran := errors.AsType[*gitError](err); !ran {
			return Snapshot{}, err
		}
		if attempt == snapshotAttempts {
			return Snapshot{}, fault.New(fault.Failed, "cannot snapshot the working tree: %v", err).
				Try("fix what git reports; `git add --all --dry-run` should then succeed")
		}
	}
}

// stage takes a snapshot, and returns the private index that matches it for
// the caller to remove.
func (w *Worktree) stage(ctx context.Context, omit []string) (Snapshot, *privateIndex, error) {
	index, err := w.copyIndex()
	if err != nil {
		return Snapshot{}, nil, err
	}
	snap := Snapshot{Omit: slices.Clone(omit)}
	err = together(
		func() error { return w.readFiles(ctx, index, &snap) },
		func() error { return w.readHead(ctx, &snap) },
	)
	if err != nil {
		index.remove()
		return Snapshot{}, nil, err
	}
	return snap, index, nil
}

// readFiles fills in everything in snap that describes files.
func (w *Worktree) readFiles(ctx context.Context, index *privateIndex, snap *Snapshot) error {
	var (
		known  tracked
		others untracked
		dirty  []string
	)
	// The two scans of the disk are most of the cost, so they overlap.
	err := together(
		func() error { return index.addTracked(ctx) },
		func() (err error) {
			others, err = w.listUntracked(ctx, index.original, snap.Omit)
			return err
		},
		func() (err error) {
			if known, err = w.listTracked(ctx, index.original, snap.Omit); err == nil {
				dirty, err = dirtySubmodules(ctx, index.original, known.submodules)
			}
			return err
		},
	)
	if err != nil {
		return err
	}
	snap.Conflicts, snap.Untracked, snap.Skipped = known.conflicts, others.kept, others.skipped
	snap.Incomplete = slices.Concat(dirty, others.unreadable)
	snap.Tree, err = index.writeTree(ctx, known, others.kept)
	return err
}

// readHead fills in Head, Branch and Operation.
func (w *Worktree) readHead(ctx context.Context, snap *Snapshot) error {
	// Git prints the id of each name, or "NAME missing". These are not files
	// in a reftable repository, so they cannot simply be read.
	answers, err := w.git().input("HEAD\nCHERRY_PICK_HEAD\nREVERT_HEAD\n").lines(ctx, "cat-file", "--batch-check=%(objectname)")
	if err != nil {
		return err
	}
	found := func(name string) bool { return !slices.Contains(answers, name+" missing") }
	marked := func(name string) bool { return exists(filepath.Join(w.GitDir, name)) }
	if found("HEAD") {
		snap.Head = answers[0]
	}
	switch {
	case marked("rebase-merge"), marked("rebase-apply"):
		snap.Operation = "rebase"
	case marked("MERGE_HEAD"):
		snap.Operation = "merge"
	case found("CHERRY_PICK_HEAD"):
		snap.Operation = "cherry-pick"
	case found("REVERT_HEAD"):
		snap.Operation = "revert"
	case marked("BISECT_LOG"):
		snap.Operation = "bisect"
	}
	snap.Branch, err = w.branch(ctx)
	return err
}

func (w *Worktree) branch(ctx context.Context) (string, error) {
	// Reading the file saves a process; with reftables it is only a placeholder.
	head, _ := os.ReadFile(filepath.Join(w.GitDir, "HEAD"))
	if name, ok := strings.CutPrefix(strings.TrimSpace(string(head)), "ref: refs/heads/"); ok && name != ".invalid" {
		return name, nil
	}
	ref, err := w.git().line(ctx, "symbolic-ref", "--quiet", "HEAD")
	if saidNo(err) {
		return "", nil
	}
	return strings.TrimPrefix(ref, "refs/heads/"), err
}
