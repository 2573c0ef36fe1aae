package workspace

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"
)

// IsolatedCopy is a copy of a tree in which an untrusted program works. It is a
// repository with its own refs and config, which reads the worktree's objects.
//
// stepseal never runs git in that repository after the program has had access to it,
// because its config could name commands to run and its index could hide changes.
// Instead, stepseal reads the copy's files through the original repository, with an
// index that the program cannot reach.
type IsolatedCopy struct {
	Dir string

	w     *Worktree
	index string
	// isSubmodule is set for a copy inside another. It is reset to a commit, which becomes its HEAD.
	isSubmodule bool

	files      []string // the paths in the tree
	submodules []submodule
	localFiles []string        // see [IsolatedCopy.LeaveOut]
	isLocal    map[string]bool // the set of localFiles
}

// NewIsolatedCopy describes a copy in dir whose index is the file index, which must be outside
// dir. Nothing is created until [IsolatedCopy.Reset] is called.
func NewIsolatedCopy(w *Worktree, dir, index string) *IsolatedCopy {
	return &IsolatedCopy{Dir: dir, w: w, index: index}
}

// Files returns the paths in the tree that the copy was last reset to.
func (c *IsolatedCopy) Files() []string { return c.files }

// git runs in the original repository, but on the copy's files and the private index.
func (c *IsolatedCopy) git() git {
	g := c.w.git().index(c.index).with("GIT_DIR="+c.w.GitDir, "GIT_WORK_TREE="+c.Dir)
	g.options = []string{"-c", "core.sparseCheckout=false", "-c", "core.untrackedCache=false"}
	g.dir = c.Dir
	return g
}

// Reset makes the copy contain tree and nothing else. It first tries to rewrite only
// the files that differ. If something that the program left prevents that, it deletes
// the copy and starts again.
func (c *IsolatedCopy) Reset(ctx context.Context, tree string) error {
	if err := checkObjects(tree); err != nil {
		return err
	}
	c.localFiles = nil
	c.isLocal = nil
	if exists(c.index) {
		if err := c.checkOut(ctx, tree); err == nil {
			return nil
		}
	}

	if err := ctx.Err(); err != nil {
		return err
	}
	if err := RemoveAll(c.Dir); err != nil {
		return err
	}
	if err := RemoveAll(c.index); err != nil {
		return err
	}
	c.submodules = nil
	return c.checkOut(ctx, tree)
}

// checkOut gives the copy a new .git directory, and updates its files to match tree.
func (c *IsolatedCopy) checkOut(ctx context.Context, tree string) error {
	if err := c.removeSubmodules(); err != nil {
		return err
	}
	gitDir := filepath.Join(c.Dir, ".git")
	if err := RemoveAll(gitDir); err != nil {
		return err
	}
	if err := os.MkdirAll(c.Dir, 0o700); err != nil {
		return err
	}

	err := runConcurrently(
		func() error { return c.initRepository(ctx, tree) },
		func() error {
			if exists(c.index) {
				if err := c.git().run(ctx, "clean", "-ffdxq"); err != nil {
					return err
				}
				return checkOutTree(ctx, c.git(), tree)
			}
			if err := checkOutTree(ctx, c.git(), tree); err != nil {
				return c.checkOutPresent(ctx, tree, err)
			}
			return nil
		},
	)
	if err != nil {
		return err
	}

	// The program gets its own copy of the index, so that `git status` works for it.
	if err := copyIndexFile(c.index, filepath.Join(gitDir, "index")); err != nil {
		return err
	}
	if err := writeCopyExcludes(c.w, c.Dir, nil); err != nil {
		return err
	}
	return c.readIndex(ctx)
}

// initRepository makes the copy's .git directory, with the history of the original.
func (c *IsolatedCopy) initRepository(ctx context.Context, tree string) error {
	if err := initCopy(ctx, c.w, tree, c.Dir); err != nil {
		return err
	}
	if !c.isSubmodule {
		return copyHistory(ctx, c.w, tree, c.Dir)
	}
	if err := copyRefs(ctx, c.w, c.Dir); err != nil {
		return err
	}
	return writeFile(filepath.Join(c.Dir, ".git", "HEAD"), tree+"\n")
}

// SnapshotCopy writes the copy's current files to the worktree's repository as a tree.
// It leaves out the files that [Worktree.Snapshot] would skip, the files given to
// [IsolatedCopy.LeaveOut], and the untracked paths in omit.
func (c *IsolatedCopy) SnapshotCopy(ctx context.Context, omit []string) (tree string, skipped []SkippedFile, err error) {
	g := c.git()
	var (
		touched   []string
		untracked untrackedFiles
	)
	err = runConcurrently(
		func() (err error) {
			touched, err = c.listTouched(ctx)
			return err
		},
		func() (err error) {
			_, untracked, err = listFiles(ctx, g, c.Dir, omit)
			return err
		},
	)
	if err != nil {
		return "", nil, err
	}

	var deleted, present []string
	for _, name := range slices.Concat(touched, untracked.kept) {
		if c.isLocalFile(name) {
			continue
		}
		if c.hasFile(name) {
			present = append(present, name)
		} else {
			deleted = append(deleted, name)
		}
	}
	if err := g.updateIndex(ctx, deleted, "--force-remove", "--stdin"); err != nil {
		return "", nil, err
	}
	if err := g.updateIndex(ctx, present, "--add", "--replace", "--stdin"); err != nil {
		return "", nil, err
	}

	tree, err = g.line(ctx, "write-tree")
	if err != nil {
		return "", nil, err
	}
	skipped = slices.DeleteFunc(untracked.skipped, func(s SkippedFile) bool { return c.isLocalFile(s.Path) })
	return tree, skipped, nil
}

// Edited lists the files whose content has changed since the last call of
// [IsolatedCopy.Reset] or [IsolatedCopy.SnapshotCopy]. It does not list new files.
func (c *IsolatedCopy) Edited(ctx context.Context) ([]string, error) {
	touched, err := c.listTouched(ctx)
	if err != nil {
		return nil, err
	}
	if len(touched) == 0 {
		return nil, nil
	}
	// Refreshing the index drops the files that were rewritten with the same content.
	if err := c.git().run(ctx, "update-index", "-q", "--ignore-submodules", "--refresh"); err != nil {
		return nil, err
	}
	return c.listTouched(ctx)
}

// FirstEdit returns the earliest modification time after since among the copy's changed
// and new files, or the zero time if there is none. A deleted file has no modification
// time, so it counts as changed now.
func (c *IsolatedCopy) FirstEdit(ctx context.Context, since time.Time) (time.Time, error) {
	touched, err := c.listTouched(ctx)
	if err != nil {
		return time.Time{}, err
	}
	added, err := c.git().records(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return time.Time{}, err
	}
	added = slices.DeleteFunc(added, c.isLocalFile)

	var first time.Time
	for _, name := range slices.Concat(touched, added) {
		modified := time.Now()
		if info, err := os.Lstat(filepath.Join(c.Dir, name)); err == nil {
			modified = info.ModTime()
		}
		isEarliest := first.IsZero() || modified.Before(first)
		if modified.After(since) && isEarliest {
			first = modified
		}
	}
	return first, nil
}

// listTouched lists the files in the index whose metadata has changed. Their content
// may still be the same.
func (c *IsolatedCopy) listTouched(ctx context.Context) ([]string, error) {
	// Looking into a submodule would run git in a repository that the program made.
	names, err := c.git().records(ctx, "diff-files", "-z", "--name-only", "--ignore-submodules=all")
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(names, c.isLocalFile), nil
}

// HasFolder reports whether name and each of its parents is a real folder, and not a link to one.
func (c *IsolatedCopy) HasFolder(name string) bool {
	for ; name != "."; name = path.Dir(name) {
		if info, err := os.Lstat(filepath.Join(c.Dir, name)); err != nil || !info.IsDir() {
			return false
		}
	}
	return true
}

// hasFile reports whether name is a file or a symbolic link, and each of its parents
// is a real folder.
func (c *IsolatedCopy) hasFile(name string) bool {
	info, err := os.Lstat(filepath.Join(c.Dir, name))
	return err == nil && info.Mode()&(fs.ModeDir|fs.ModeNamedPipe|fs.ModeSocket) == 0 && c.HasFolder(path.Dir(name))
}

// RemoveAll removes a folder even if a program has made parts of it read-only.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700) // If this fails, the second removal reports the error.
		}
		return nil
	})
	return os.RemoveAll(dir)
}
