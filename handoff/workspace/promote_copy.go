package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/stepseal/stepseal/handoff/fault"
)

// Isolated is a copy of a tree for a program that is not trusted. Like
// [Worktree.Copy] it is a repository that borrows the worktree's objects, but
// git is never run in that repository once the program has been there: its
// config could name commands, and its index could hide changes. The copy is
// read through the original repository, with an index kept out of reach.
type Isolated struct {
	Dir string

	w     *Worktree
	index string
	omit  []string // what was brought in, and is no part of the work
}

// Isolate plans a copy in dir, with its index in another place.
func (w *Worktree) Isolate(dir, index string) *Isolated {
	return &Isolated{Dir: dir, w: w, index: index}
}

func (c *Isolated) git() git {
	g := c.w.git().index(c.index).with("GIT_DIR="+c.w.GitDir, "GIT_WORK_TREE="+c.Dir,
		"GIT_CONFIG_COUNT=2", "GIT_CONFIG_KEY_0=core.sparseCheckout", "GIT_CONFIG_VALUE_0=false",
		"GIT_CONFIG_KEY_1=core.untrackedCache", "GIT_CONFIG_VALUE_1=false")
	g.dir = c.Dir
	return g
}

// Reset makes the copy hold a tree and nothing else. It rewrites only the files
// that differ, unless what was left there gets in the way.
func (c *Isolated) Reset(ctx context.Context, tree string) error {
	if err := checkObjects(tree); err != nil {
		return err
	}
	c.omit = nil
	if exists(c.index) && c.fill(ctx, tree) == nil {
		return nil
	}
	if err := errors.Join(ctx.Err(), RemoveAll(c.Dir), RemoveAll(c.index)); err != nil {
		return err
	}
	return c.fill(ctx, tree)
}

func (c *Isolated) fill(ctx context.Context, tree string) error {
	gitDir := filepath.Join(c.Dir, ".git")
	if err := errors.Join(RemoveAll(gitDir), os.MkdirAll(c.Dir, 0o700)); err != nil {
		return err
	}
	err := together(
		func() error { return c.w.initCopy(ctx, tree, c.Dir) },
		func() error {
			if exists(c.index) {
				if err := c.git().run(ctx, "clean", "-ffdxq"); err != nil {
					return err
				}
			}
			return c.git().run(ctx, "read-tree", "--reset", "-u", "--no-recurse-submodules", tree)
		},
	)
	if err != nil {
		return err
	}
	return errors.Join(duplicate(c.index, filepath.Join(gitDir, "index")), c.w.addExtras(c.Dir, nil))
}

// AddLocalFiles adds files and folders of the worktree that the tree lacks, chosen by
// globs from its root: some as copies, others as links to the originals.
func (c *Isolated) AddLocalFiles(copied, linked []string) error {
	// A root keeps a symbolic link in the tree from leading a write elsewhere.
	root, err := os.OpenRoot(c.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for i, glob := range slices.Concat(copied, linked) {
		names, err := c.w.matching(glob)
		if err != nil {
			return err
		}
		for _, name := range names {
			if info, err := root.Lstat(name); err == nil && info.IsDir() {
				_ = root.Remove(name) // Only the empty folder of a submodule goes.
			}
			if _, err := root.Lstat(name); !errors.Is(err, fs.ErrNotExist) {
				continue // The tree has it, or the way there leads outside.
			}
			if err := c.bring(root, name, i >= len(copied)); err != nil {
				return fmt.Errorf("bring %s into the copy: %w", name, err)
			}
			c.omit = append(c.omit, name)
		}
	}
	return nil
}

// Unmatched lists the globs for which [Isolated.Bring] would find nothing.
func (w *Worktree) Unmatched(globs []string) (unmatched []string, err error) {
	for _, glob := range globs {
		names, err := w.matching(glob)
		if err != nil {
			return nil, err
		}
		if len(names) == 0 {
			unmatched = append(unmatched, glob)
		}
	}
	return unmatched, nil
}

func (w *Worktree) matching(glob string) ([]string, error) {
	names, err := doublestar.Glob(os.DirFS(w.Root), path.Clean(glob), doublestar.WithNoFollow())
	if err != nil || !filepath.IsLocal(glob) {
		return nil, fault.New(fault.Usage, "%q is not a glob inside the repository", glob).Try("write it from the root, like '.env'")
	}
	return names, nil
}

func (c *Isolated) bring(root *os.Root, name string, link bool) error {
	source := c.w.abs(name)
	info, err := os.Stat(source)
	if err = errors.Join(err, root.MkdirAll(path.Dir(name), 0o777)); err != nil {
		return err
	}
	switch {
	case link:
		return root.Symlink(source, name)
	case info.IsDir():
		return os.CopyFS(filepath.Join(c.Dir, name), os.DirFS(source))
	case !info.Mode().IsRegular():
		return errors.New("it is not a file or a folder")
	}
	content, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	return root.WriteFile(name, content, info.Mode().Perm())
}

// SnapshotCopy writes the copy, as it is now, to the worktree's repository. It
// leaves out what a snapshot would, what was brought in, and the paths in omit.
func (c *Isolated) SnapshotCopy(ctx context.Context, omit []string) (tree string, skipped []Skipped, err error) {
	var (
		g       = c.git()
		changed []string
		others  untracked
	)
	err = together(
		func() (err error) {
			changed, err = c.touched(ctx)
			return err
		},
		func() (err error) {
			_, others, err = (&Worktree{Root: c.Dir}).list(ctx, g, omit)
			return err
		},
	)
	if err != nil {
		return "", nil, err
	}
	var gone, present []string
	for _, name := range slices.Concat(changed, others.kept) {
		switch {
		case c.brought(name):
		case c.holdsFile(name):
			present = append(present, name)
		default:
			gone = append(gone, name)
		}
	}
	err = errors.Join(g.updateIndex(ctx, gone, "--force-remove", "--stdin"), g.updateIndex(ctx, present, "--add", "--replace", "--stdin"))
	if err != nil {
		return "", nil, err
	}
	tree, err = g.line(ctx, "write-tree")
	return tree, slices.DeleteFunc(others.skipped, func(s Skipped) bool { return c.brought(s.Path) }), err
}

// touched lists the files of the index that may have changed.
func (c *Isolated) touched(ctx context.Context) ([]string, error) {
	// Looking into a submodule would run git in a repository that the program made.
	names, err := c.git().records(ctx, "diff-files", "-z", "--name-only", "--ignore-submodules=all")
	return slices.DeleteFunc(names, c.brought), err
}

// Edited lists the files whose content has changed since the last reset or
// harvest. New files are not among them.
func (c *Isolated) Edited(ctx context.Context) ([]string, error) {
	names, err := c.touched(ctx)
	if err != nil || len(names) == 0 {
		return nil, err
	}
	// A file that was written again with the same content has not changed.
	if err := c.git().run(ctx, "update-index", "-q", "--ignore-submodules", "--refresh"); err != nil {
		return nil, err
	}
	return c.touched(ctx)
}

func (c *Isolated) brought(name string) bool {
	for ; name != "."; name = path.Dir(name) {
		if slices.Contains(c.omit, name) {
			return true
		}
	}
	return false
}

// holdsFile reports whether a path is a file or a link, reached through real folders.
func (c *Isolated) holdsFile(name string) bool {
	for part := name; part != "."; part = path.Dir(part) {
		info, err := os.Lstat(filepath.Join(c.Dir, part))
		if err != nil || info.IsDir() == (part == name) || info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) != 0 {
			return false
		}
	}
	return true
}

// RemoveAll removes a folder even if a program has made parts of it read-only.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700) // The second removal reports what stays.
		}
		return nil
	})
	return os.RemoveAll(dir)
}
