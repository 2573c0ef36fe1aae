package workspace

import (
	"context"
	"os"
	"path/filepath"
)

// Extract makes dir a repository of its own, with one commit of tree checked out.
// It shares nothing with w, so neither w's past nor its future can be read there.
func (w *Worktree) Extract(ctx context.Context, tree, dir string) error {
	if err := checkObjects(tree); err != nil {
		return err
	}
	if err := w.initCopy(ctx, tree, dir); err != nil {
		return err
	}
	g := git{dir: dir}
	if err := g.run(ctx, "repack", "-a", "-d", "-q"); err != nil { // It takes in the borrowed objects that it needs.
		return err
	}
	if err := os.Remove(filepath.Join(dir, ".git", "objects", "info", "alternates")); err != nil {
		return err
	}
	return g.run(ctx, "read-tree", "--reset", "-u", "--no-recurse-submodules", "HEAD")
}
