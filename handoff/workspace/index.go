package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// modeSubmodule is the file mode that git gives a submodule's entry.
const modeSubmodule = "160000"

// privateIndex is a throwaway copy of the user's index. A snapshot starts from this copy
// for two reasons. It keeps tracked files that are ignored or outside a sparse checkout,
// and it lets git skip files that have not changed.
type privateIndex struct {
	// staged is updated to match the disk. original stays as the user had it, so
	// that it can be read while staged is being updated.
	staged, original git
	remove           func()
}

func newPrivateIndex(w *Worktree) (*privateIndex, error) {
	dir, remove, err := w.tempDir()
	if err != nil {
		return nil, err
	}
	staged := filepath.Join(dir, "staged")
	original := filepath.Join(dir, "original")
	err = copyIndexFile(filepath.Join(w.GitDir, "index"), original)
	// Git replaces an index file and never modifies it in place, so a hard link is enough.
	if err == nil && os.Link(original, staged) != nil {
		err = copyIndexFile(original, staged)
	}
	if err != nil {
		remove()
		return nil, fmt.Errorf("copy the index: %w", err)
	}
	return &privateIndex{staged: w.git().index(staged), original: w.git().index(original), remove: remove}, nil
}

// copyIndexFile copies an index file and keeps its modification time. Git needs that
// time, because it rereads any file that was modified in the same instant as the index.
// If the index is missing, copyIndexFile writes nothing, because git rejects an empty
// index file.
func copyIndexFile(index, path string) error {
	// Reading the time and the content from one descriptor keeps them consistent, even
	// if the user's git replaces the file meanwhile.
	file, err := os.Open(index)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer file.Close()

	info, err := file.Stat()
	if err != nil {
		return err
	}
	content := make([]byte, info.Size())
	if _, err := io.ReadFull(file, content); err != nil {
		return err
	}
	if err := os.WriteFile(path, content, 0o600); err != nil {
		return err
	}
	return os.Chtimes(path, info.ModTime(), info.ModTime())
}

// addTracked stages the current content of every tracked file.
func (index *privateIndex) addTracked(ctx context.Context) error {
	// With add.ignoreErrors, an unreadable file would keep its old content.
	return index.staged.run(ctx, "add", "--update", "--sparse", "--no-ignore-errors")
}

// addUntracked stages some files, unless they have gone meanwhile.
func (index *privateIndex) addUntracked(ctx context.Context, files []string) error {
	return index.staged.updateIndex(ctx, files, "--add", "--remove", "--replace", "--stdin")
}

// writeTree stages what [privateIndex.addTracked] does not, and returns the tree's id. A
// step that has nothing to do starts no process, which is the usual case.
func (index *privateIndex) writeTree(ctx context.Context, tracked trackedFiles, untracked []string) (string, error) {
	if err := index.addHiddenEdits(ctx, tracked); err != nil {
		return "", err
	}
	if err := index.addUntracked(ctx, untracked); err != nil {
		return "", err
	}
	if err := index.staged.updateIndex(ctx, tracked.omitted, "--force-remove", "--stdin"); err != nil {
		return "", err
	}
	return index.staged.line(ctx, "write-tree")
}

// addHiddenEdits stages the edits to files that the user marked assume-unchanged or
// skip-worktree.
func (index *privateIndex) addHiddenEdits(ctx context.Context, tracked trackedFiles) error {
	if len(tracked.assumeUnchanged)+len(tracked.skipWorktree) == 0 {
		return nil
	}
	if err := index.staged.updateIndex(ctx, tracked.assumeUnchanged, "--no-assume-unchanged", "--stdin"); err != nil {
		return err
	}
	if err := index.staged.updateIndex(ctx, tracked.skipWorktree, "--no-skip-worktree", "--stdin"); err != nil {
		return err
	}
	return index.addTracked(ctx)
}

// trackedFiles lists the entries of the user's index that need special handling.
type trackedFiles struct {
	assumeUnchanged []string
	skipWorktree    []string // Only the entries whose file is on disk are listed.
	omitted         []string
	conflicts       []string
	submodules      []string
}

// add classifies one entry of `git ls-files -v --stage`, which has the form "TAG MODE ID
// STAGE\tPATH". The tag S means skip-worktree, and a lower-case tag means
// assume-unchanged.
func (t *trackedFiles) add(root, entry string, omit []string) {
	info, path, _ := strings.Cut(entry, "\t")
	tag := info[0]
	if tag == 'h' || tag == 's' {
		t.assumeUnchanged = append(t.assumeUnchanged, path)
	}
	if (tag == 'S' || tag == 's') && exists(filepath.Join(root, path)) {
		t.skipWorktree = append(t.skipWorktree, path)
	}
	if slices.Contains(omit, path) {
		t.omitted = append(t.omitted, path)
	}
	if !strings.HasSuffix(info, " 0") { // Stages 1 to 3 are the sides of a conflict.
		t.conflicts = append(t.conflicts, path)
	}
	if strings.HasPrefix(info[2:], modeSubmodule) {
		t.submodules = append(t.submodules, path)
	}
}

// describeDirtySubmodules returns a reason for [Snapshot.Incomplete] for each submodule
// with uncommitted changes. Such changes do not alter the id of the enclosing tree.
func describeDirtySubmodules(ctx context.Context, g git, paths []string) ([]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	args := []string{"status", "-z", "--porcelain=v2", "--no-renames", "--untracked-files=normal", "--ignore-submodules=none", "--"}
	entries, err := g.records(ctx, append(args, paths...)...)
	if err != nil {
		return nil, err
	}

	var reasons []string
	for _, entry := range entries {
		// A changed entry has nine fields. It starts with "1" and ends with the path.
		const fieldCount = 9
		fields := strings.SplitN(entry, " ", fieldCount)
		if len(fields) != fieldCount || fields[0] != "1" {
			continue
		}
		// The state is "S", then C for a new commit, M for edits and U for untracked files.
		state := fields[2]
		path := fields[fieldCount-1]
		if strings.ContainsAny(state, "MU") {
			reasons = append(reasons, fmt.Sprintf("submodule %s has uncommitted changes", path))
		}
	}
	return reasons, nil
}
