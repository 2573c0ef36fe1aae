package workspace

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/fault"
)

// dependencyFolders are too large to copy, and checks fail without them.
var dependencyFolders = []string{"node_modules", ".venv", "venv", "vendor"}

// Copy makes dir, which must be empty or absent, a disposable repository with
// one commit of tree checked out. It has its own refs and config, and borrows
// w's objects, so it works only while w does.
//
// Checks need more than the tree, so the worktree's .env files are copied in
// and its ignored dependency folders are linked. Writes through those links
// reach the originals.
func (w *Worktree) Copy(ctx context.Context, tree, dir string) error {
	dir, err := filepath.Abs(dir)
	if err := errors.Join(err, checkObjects(tree)); err != nil {
		return err
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return fault.New(fault.Conflict, "%s is not empty", dir).Try("choose a new directory for the copy")
	}
	if err := w.initCopy(ctx, tree, dir); err != nil {
		return err
	}
	// The checkout is done by the original repository, which has the user's filters.
	index := w.git().index(filepath.Join(dir, ".git", "index"))
	checkout := index.with("GIT_DIR="+w.GitDir, "GIT_WORK_TREE="+dir,
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=core.sparseCheckout", "GIT_CONFIG_VALUE_0=false")
	checkout.dir = dir
	if err := checkout.run(ctx, "read-tree", "--reset", "-u", "--no-recurse-submodules", tree); err != nil {
		return err
	}
	extras, err := listExtras(ctx, index)
	if err != nil {
		return err
	}
	return w.addExtras(dir, extras)
}

func (w *Worktree) initCopy(ctx context.Context, tree, dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	format := "sha1"
	if len(tree) == 2*sha256.Size {
		format = "sha256"
	}
	g := git{dir: dir}
	if err := g.run(ctx, "init", "--quiet", "--template=", "--initial-branch=main", "--object-format="+format); err != nil {
		return err
	}
	if err := w.lendObjects(filepath.Join(dir, ".git", "objects")); err != nil {
		return err
	}
	commit, err := commitTree(ctx, g, tree+"^{tree}", "Disposable copy\n")
	if err != nil {
		return err
	}
	return g.run(ctx, "update-ref", "HEAD", commit)
}

// listExtras returns the dependency folders and .env files that the worktree
// has and g's index lacks.
func listExtras(ctx context.Context, g git) ([]string, error) {
	ignored, err := g.records(ctx, "ls-files", "-z", "--others", "--exclude-standard", "--ignored", "--directory")
	if err != nil {
		return nil, err
	}
	visible, err := g.records(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}
	var extras []string
	for i, name := range slices.Concat(ignored, visible) {
		if base := path.Base(name); isEnvFile(base) || i < len(ignored) && slices.Contains(dependencyFolders, base) {
			extras = append(extras, strings.TrimSuffix(name, "/"))
		}
	}
	return extras, nil
}

// addExtras brings extras into the copy, and has git ignore them there along
// with what the user excludes.
func (w *Worktree) addExtras(dir string, extras []string) error {
	// A root keeps a symbolic link in the tree from leading a write elsewhere.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	var patterns strings.Builder
	for _, name := range extras {
		if err := w.addExtra(root, name); err != nil {
			return fmt.Errorf("bring %s into the copy: %w", name, err)
		}
		patterns.WriteString(excludePattern(name) + "\n")
	}
	excluded, err := os.ReadFile(excludeFile(w.CommonDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return writeFile(excludeFile(filepath.Join(dir, ".git")), patterns.String()+string(excluded))
}

func (w *Worktree) addExtra(root *os.Root, name string) error {
	// Pass over a dangling link, and a place that is taken or leads outside.
	info, sourceErr := os.Stat(w.abs(name))
	_, targetErr := root.Lstat(name)
	if usable := sourceErr == nil && errors.Is(targetErr, fs.ErrNotExist); !usable {
		return nil
	}
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return root.Symlink(w.abs(name), name)
	}
	content, err := os.ReadFile(w.abs(name))
	if err != nil {
		return err
	}
	return root.WriteFile(name, content, 0o600)
}
