package workspace

import (
	"context"
	"encoding/hex"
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
			known, others, err = w.list(ctx, index.original, snap.Omit)
			if err == nil {
				dirty, err = dirtySubmodules(ctx, index.original, known.submodules)
			}
			return err
		},
	)
	if err != nil {
		return err
	}
	snap.Conflicts = known.conflicts
	snap.Untracked = others.kept
	snap.Skipped = others.skipped
	snap.Incomplete = slices.Concat(dirty, others.unreadable)
	snap.Tree, err = index.writeTree(ctx, known, others.kept)
	return err
}

// list sorts the entries of an index, and the files that it lacks.
func (w *Worktree) list(ctx context.Context, g git, omit []string) (known tracked, others untracked, err error) {
	out, warnings, err := g.call(ctx, "ls-files", "-z", "-v", "--stage", "--others", "--exclude-standard")
	if err != nil {
		return known, others, err
	}
	others.unreadable = unreadableDirectories(warnings)
	for entry := range strings.SplitSeq(out, "\x00") {
		if name, ok := strings.CutPrefix(entry, "? "); ok {
			others.add(w, strings.Clone(name), omit) // A snapshot must not keep the whole listing alive.
		} else if entry != "" {
			known.add(w, entry, omit)
		}
	}
	known.conflicts = slices.Compact(known.conflicts)
	return known, others, nil
}

// readHead fills in Head, Branch and Operation.
func (w *Worktree) readHead(ctx context.Context, snap *Snapshot) (err error) {
	snap.Branch, err = w.branch(ctx)
	if err != nil {
		return err
	}
	marked := func(name string) bool { return exists(filepath.Join(w.GitDir, name)) }
	found := marked
	snap.Head = w.looseTip(snap.Branch)
	if snap.Head == "" {
		// Git prints the id of each name, or "NAME missing". In a reftable
		// repository none of these is a file.
		answers, err := w.git().input("HEAD\nCHERRY_PICK_HEAD\nREVERT_HEAD\n").lines(ctx, "cat-file", "--batch-check=%(objectname)")
		if err != nil {
			return err
		}
		found = func(name string) bool { return !slices.Contains(answers, name+" missing") }
		if found("HEAD") {
			snap.Head = answers[0]
		}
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
	return nil
}

// looseTip saves a process where a branch is a file that holds its commit's id.
// Otherwise it returns nothing.
func (w *Worktree) looseTip(branch string) string {
	text, _ := os.ReadFile(filepath.Join(w.CommonDir, "refs", "heads", branch))
	id := strings.TrimSpace(string(text))
	if _, err := hex.DecodeString(id); err != nil || branch == "" || len(id) != 40 && len(id) != 64 {
		return ""
	}
	return id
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
