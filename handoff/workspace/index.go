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

// modeSubmodule is the mode of an entry that names a commit.
const modeSubmodule = "160000"

// privateIndex is a throwaway copy of the user's index. Starting from it keeps
// files that are tracked though ignored or outside a sparse checkout, and
// spares git from reading files that have not changed.
type privateIndex struct {
	// staged is updated to match the disk, while original stays as the user
	// had it, so that it can be read at the same time.
	staged, original git
	remove           func()
}

func (w *Worktree) copyIndex() (*privateIndex, error) {
	dir, remove, err := w.tempDir()
	if err != nil {
		return nil, err
	}
	staged := filepath.Join(dir, "staged")
	original := filepath.Join(dir, "original")
	err = duplicate(filepath.Join(w.GitDir, "index"), original)
	// Git replaces an index and never writes into it, so the two can start as one file.
	if err == nil && os.Link(original, staged) != nil {
		err = duplicate(original, staged)
	}
	if err != nil {
		remove()
		return nil, fmt.Errorf("copy the index: %w", err)
	}
	return &privateIndex{staged: w.git().index(staged), original: w.git().index(original), remove: remove}, nil
}

// duplicate copies an index file with its modification time, by which git
// knows to distrust entries from that same instant. A missing index yields no
// file, because git rejects an empty one.
func duplicate(index, path string) error {
	// One descriptor gives a time and bytes that belong together, even if the
	// user's git replaces the file meanwhile.
	file, err := os.Open(index)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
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

func (x *privateIndex) addTracked(ctx context.Context) error {
	// With add.ignoreErrors, an unreadable file would keep its old content.
	return x.staged.run(ctx, "add", "--update", "--sparse", "--no-ignore-errors")
}

// writeTree finishes what addTracked began. Each step is skipped when it has
// nothing to do, as most usually have.
func (x *privateIndex) writeTree(ctx context.Context, known tracked, untracked []string) (string, error) {
	if err := x.addHidden(ctx, known); err != nil {
		return "", err
	}
	if err := x.staged.updateIndex(ctx, untracked, "--add", "--remove", "--replace", "--stdin"); err != nil {
		return "", err
	}
	if err := x.staged.updateIndex(ctx, known.omitted, "--force-remove", "--stdin"); err != nil {
		return "", err
	}
	return x.staged.line(ctx, "write-tree")
}

// addHidden stages the edits that the user told git to overlook.
func (x *privateIndex) addHidden(ctx context.Context, known tracked) error {
	if len(known.assumed)+len(known.skipped) == 0 {
		return nil
	}
	if err := x.staged.updateIndex(ctx, known.assumed, "--no-assume-unchanged", "--stdin"); err != nil {
		return err
	}
	if err := x.staged.updateIndex(ctx, known.skipped, "--no-skip-worktree", "--stdin"); err != nil {
		return err
	}
	return x.addTracked(ctx)
}

// tracked lists the entries of the user's index that need special care.
type tracked struct {
	assumed    []string // marked assume-unchanged
	skipped    []string // marked skip-worktree, yet on disk
	omitted    []string
	conflicts  []string
	submodules []string
}

// add takes an entry, "TAG MODE ID STAGE\tPATH". A lower-case tag means assume-unchanged.
func (t *tracked) add(w *Worktree, entry string, omit []string) {
	info, path, _ := strings.Cut(entry, "\t")
	tag := info[0]
	if tag == 'h' || tag == 's' {
		t.assumed = append(t.assumed, path)
	}
	if (tag == 'S' || tag == 's') && exists(w.abs(path)) {
		t.skipped = append(t.skipped, path)
	}
	if slices.Contains(omit, path) {
		t.omitted = append(t.omitted, path)
	}
	if !strings.HasSuffix(info, " 0") {
		t.conflicts = append(t.conflicts, path)
	}
	if strings.HasPrefix(info[2:], modeSubmodule) {
		t.submodules = append(t.submodules, path)
	}
}

// dirtySubmodules names those with uncommitted changes, which leave the
// enclosing tree's id as it was.
func dirtySubmodules(ctx context.Context, g git, paths []string) ([]string, error) {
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
		// The third of nine fields is S, then C for a new commit, M for edits
		// and U for untracked files.
		if f := strings.SplitN(entry, " ", 9); len(f) == 9 && f[0] == "1" && strings.ContainsAny(f[2], "MU") {
			reasons = append(reasons, fmt.Sprintf("submodule %s has uncommitted changes", f[8]))
		}
	}
	return reasons, nil
}
