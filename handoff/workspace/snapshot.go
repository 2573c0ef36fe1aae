package workspace

import (
	"context"
	"encoding/hex"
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
	// Skipped are the untracked files and folders that are left out of Tree although git does not ignore them.
	Skipped []SkippedFile
	// Omit lists the paths that the caller asked to leave out.
	Omit []string
	// Incomplete gives the reasons why files could change without changing Tree, such
	// as an unreadable directory. It is empty if there are none.
	Incomplete []string
	// IsPast is set if the snapshot is that of a checkpoint, so that the disk says nothing about it.
	IsPast bool
}

// SkippedFile is a path left out of a snapshot.
type SkippedFile struct{ Path, Reason string }

// snapshotAttempts allows for files that vanish or shrink while git reads them. That
// makes git fail, and it happens routinely while an agent is running.
const snapshotAttempts = 3

// Snapshot writes the working tree to the object store, leaving out exactly the paths
// in omit. Git may prune the tree unless a ref reaches it; see [Worktree.Commit] and
// [Worktree.SetRef].
func (w *Worktree) Snapshot(ctx context.Context, omit []string) (Snapshot, error) {
	for attempt := 1; ; attempt++ {
		snap, index, err := snapshotWithIndex(ctx, w, omit)
		if err == nil {
			index.remove()
			return snap, nil
		}
		if exitStatus(err) == 0 {
			return Snapshot{}, err // Only a failure of git itself is worth retrying.
		}
		if attempt == snapshotAttempts {
			return Snapshot{}, fault.New(fault.Failed, "cannot snapshot the working tree: %v", err).
				Try("fix what git reports; `git add --all --dry-run` should then succeed")
		}
	}
}

// snapshotWithIndex takes a snapshot, and also returns the private index that matches
// it. The caller must remove the index.
func snapshotWithIndex(ctx context.Context, w *Worktree, omit []string) (Snapshot, *privateIndex, error) {
	index, err := newPrivateIndex(w)
	if err != nil {
		return Snapshot{}, nil, err
	}
	snap := Snapshot{Omit: slices.Clone(omit)}
	err = runConcurrently(
		func() error { return snap.readFiles(ctx, w.Root, index) },
		func() error { return snap.readHead(ctx, w) },
	)
	if err != nil {
		index.remove()
		return Snapshot{}, nil, err
	}
	return snap, index, nil
}

// readFiles fills in every field that describes files.
func (s *Snapshot) readFiles(ctx context.Context, root string, index *privateIndex) error {
	var (
		tracked         trackedFiles
		untracked       untrackedFiles
		dirtySubmodules []string
	)
	// These two scans of the disk take most of a snapshot's time, so they run concurrently.
	err := runConcurrently(
		func() error { return index.addTracked(ctx) },
		func() (err error) {
			tracked, untracked, err = listFiles(ctx, index.original, root, s.Omit)
			if err != nil {
				return err
			}
			dirtySubmodules, err = describeDirtySubmodules(ctx, index.original, tracked.submodules)
			return err
		},
	)
	if err != nil {
		return err
	}

	s.Conflicts = tracked.conflicts
	s.Untracked = untracked.kept
	s.Skipped = untracked.skipped
	s.Incomplete = slices.Concat(dirtySubmodules, untracked.unreadable)
	for _, folder := range s.HugeFolders() {
		s.Incomplete = append(s.Incomplete, folder+"/ has too many files to follow; add it to .gitignore or to git")
	}
	s.Tree, err = index.writeTree(ctx, tracked, untracked.kept)
	return err
}

// listFiles classifies the entries of g's index, and the files under root that are
// neither in that index nor ignored.
func listFiles(ctx context.Context, g git, root string, omit []string) (trackedFiles, untrackedFiles, error) {
	list, err := readListing(ctx, g, root)
	if err != nil {
		return trackedFiles{}, untrackedFiles{}, err
	}

	untracked := untrackedFiles{unreadable: describeUnreadableDirs(list.warnings)}
	for _, folder := range list.huge {
		untracked.skipped = append(untracked.skipped, folder.skipped())
	}
	for _, name := range list.untracked {
		// Without the clone, the snapshot would keep all of git's output in memory.
		untracked.add(root, strings.Clone(name), omit)
	}
	var tracked trackedFiles
	for _, entry := range list.tracked {
		tracked.add(root, entry, omit)
	}
	tracked.conflicts = slices.Compact(tracked.conflicts) // Each side of a conflict has its own entry.
	return tracked, untracked, nil
}

// readHead fills in Head, Branch and Operation.
func (s *Snapshot) readHead(ctx context.Context, w *Worktree) error {
	branch, err := currentBranch(ctx, w)
	if err != nil {
		return err
	}
	s.Branch = branch

	hasFile := func(name string) bool { return exists(filepath.Join(w.GitDir, name)) }
	hasRef := hasFile
	s.Head = readLooseBranch(w.CommonDir, branch)
	if s.Head == "" {
		// Ask git, because in a reftable repository none of these refs is a file. For
		// each name, git prints either its id or "NAME missing".
		refs := []string{"HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"}
		answers, err := w.git().inputLines(refs).lines(ctx, "cat-file", "--batch-check=%(objectname)")
		if err != nil {
			return err
		}
		hasRef = func(name string) bool { return !slices.Contains(answers, name+" missing") }
		if hasRef("HEAD") {
			s.Head = answers[0]
		}
	}

	switch {
	case hasFile("rebase-merge"), hasFile("rebase-apply"):
		s.Operation = "rebase"
	case hasFile("MERGE_HEAD"):
		s.Operation = "merge"
	case hasRef("CHERRY_PICK_HEAD"):
		s.Operation = "cherry-pick"
	case hasRef("REVERT_HEAD"):
		s.Operation = "revert"
	case hasFile("BISECT_LOG"):
		s.Operation = "bisect"
	}
	return nil
}

// These are the lengths of an object id in git's two object formats.
const (
	sha1IDLength   = 40
	sha256IDLength = 64
)

// readLooseBranch returns a branch's commit without starting git, if the branch is
// stored as a file. It returns "" in every other case, and the caller then asks git.
func readLooseBranch(commonDir, branch string) string {
	if branch == "" {
		return ""
	}
	text, _ := os.ReadFile(filepath.Join(commonDir, "refs", "heads", branch))
	id := strings.TrimSpace(string(text))
	if !isObjectID(id) {
		return ""
	}
	return id
}

// isObjectID reports whether a name is an object's whole id.
func isObjectID(name string) bool {
	_, err := hex.DecodeString(name)
	return err == nil && (len(name) == sha1IDLength || len(name) == sha256IDLength)
}

// currentBranch returns the name of the checked-out branch, or "" if HEAD is detached.
func currentBranch(ctx context.Context, w *Worktree) (string, error) {
	// Reading the file avoids starting git. In a reftable repository the file only
	// names the placeholder branch ".invalid".
	head, _ := os.ReadFile(filepath.Join(w.GitDir, "HEAD"))
	name, ok := strings.CutPrefix(strings.TrimSpace(string(head)), "ref: refs/heads/")
	if ok && name != ".invalid" {
		return name, nil
	}

	ref, err := w.git().line(ctx, "symbolic-ref", "--quiet", "HEAD")
	if isNegativeAnswer(err) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return strings.TrimPrefix(ref, "refs/heads/"), nil
}
