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
	"strings"

	"github.com/stepseal/stepseal/handoff/fault"
)

// dependencyFolders are linked into a copy. Checks fail without them, but they are too
// large to copy.
var dependencyFolders = []string{"node_modules", ".venv", "venv", "vendor"}

// Copy makes dir a disposable repository with one commit of tree checked out. dir must
// be empty or missing. The copy has its own refs and config, but it reads w's objects,
// so it works only as long as w exists.
//
// Checks need more than the tree. Copy therefore also copies the worktree's .env files,
// and links to its ignored dependency folders. A write through one of those links
// changes the original.
func Copy(ctx context.Context, w *Worktree, tree, dir string) error {
	if err := checkObjects(tree); err != nil {
		return err
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if len(entries) > 0 {
		return fault.New(fault.Conflict, "%s is not empty", dir).Try("choose a new directory for the copy")
	}

	if err := initCopy(ctx, w, tree, dir); err != nil {
		return err
	}
	// The original repository does the checkout, because it has the user's filters.
	withCopyIndex := w.git().index(filepath.Join(dir, ".git", "index"))
	checkout := withCopyIndex.with("GIT_DIR="+w.GitDir, "GIT_WORK_TREE="+dir,
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=core.sparseCheckout", "GIT_CONFIG_VALUE_0=false")
	checkout.dir = dir
	if err := checkOutTree(ctx, checkout, tree); err != nil {
		return err
	}

	supportFiles, err := listSupportFiles(ctx, withCopyIndex)
	if err != nil {
		return err
	}
	if err := addSupportFiles(w, dir, supportFiles); err != nil {
		return err
	}
	return writeCopyExcludes(w, dir, supportFiles)
}

// CopyStandalone makes dir an independent repository with one commit of tree checked out. It
// shares nothing with w, so none of w's earlier or later commits can be read from it.
func CopyStandalone(ctx context.Context, w *Worktree, tree, dir string) error {
	if err := checkObjects(tree); err != nil {
		return err
	}
	if err := initCopy(ctx, w, tree, dir); err != nil {
		return err
	}

	// Repacking copies in the objects that the commit needs. The link to w can then be removed.
	g := git{dir: dir}
	if err := g.run(ctx, "repack", "-a", "-d", "-q"); err != nil {
		return err
	}
	if err := os.Remove(filepath.Join(dir, ".git", "objects", "info", "alternates")); err != nil {
		return err
	}
	return checkOutTree(ctx, g, "HEAD")
}

// initCopy creates a repository in dir that reads w's objects and has one commit of
// tree. It does not check out any files.
func initCopy(ctx context.Context, w *Worktree, tree, dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	format := "sha1"
	if len(tree) == sha256IDLength {
		format = "sha256"
	}
	g := git{dir: dir}
	if err := g.run(ctx, "init", "--quiet", "--template=", "--initial-branch=main", "--object-format="+format); err != nil {
		return err
	}
	if err := w.shareObjectsWith(filepath.Join(dir, ".git", "objects")); err != nil {
		return err
	}

	commit, err := commitTree(ctx, g, tree+"^{tree}", "Disposable copy\n")
	if err != nil {
		return err
	}
	return g.run(ctx, "update-ref", "HEAD", commit)
}

// checkOutTree overwrites g's index and files with tree.
func checkOutTree(ctx context.Context, g git, tree string) error {
	return g.run(ctx, "read-tree", "--reset", "-u", "--no-recurse-submodules", tree)
}

// listSupportFiles returns the .env files and ignored dependency folders that are in
// the worktree but not in g's index.
func listSupportFiles(ctx context.Context, g git) ([]string, error) {
	ignored, err := g.records(ctx, "ls-files", "-z", "--others", "--exclude-standard", "--ignored", "--directory")
	if err != nil {
		return nil, err
	}
	untracked, err := g.records(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}

	var names []string
	for i, name := range slices.Concat(ignored, untracked) {
		isIgnored := i < len(ignored)
		isDependency := isIgnored && slices.Contains(dependencyFolders, path.Base(name))
		if isDependency || isEnvFile(path.Base(name)) {
			names = append(names, strings.TrimSuffix(name, "/"))
		}
	}
	return names, nil
}

// addSupportFiles adds the named files and folders of the worktree to the copy in dir.
func addSupportFiles(w *Worktree, dir string, names []string) error {
	// An os.Root keeps a symbolic link in the tree from redirecting a write outside the copy.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range names {
		if err := addSupportFile(root, name, w.abs(name)); err != nil {
			return fmt.Errorf("bring %s into the copy: %w", name, err)
		}
	}
	return nil
}

// addSupportFile copies source to name if it is a regular file, and otherwise links to it.
func addSupportFile(root *os.Root, name, source string) error {
	info, sourceErr := os.Stat(source)
	hasSource := sourceErr == nil // A dangling link has nothing to copy.
	if !hasSource || !isFreePath(root, name) {
		return nil
	}

	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return root.Symlink(source, name)
	}
	content, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	return root.WriteFile(name, content, 0o600)
}

// isFreePath reports whether nothing exists at name, and the path stays inside root.
func isFreePath(root *os.Root, name string) bool {
	_, err := root.Lstat(name)
	return errors.Is(err, fs.ErrNotExist)
}

// writeCopyExcludes makes git in the copy ignore the given paths, as well as everything
// in the original repository's info/exclude.
func writeCopyExcludes(w *Worktree, dir string, paths []string) error {
	var patterns strings.Builder
	for _, name := range paths {
		patterns.WriteString(excludePattern(name) + "\n")
	}
	inherited, err := readIfExists(excludePath(w.CommonDir))
	if err != nil {
		return err
	}
	return writeFile(excludePath(filepath.Join(dir, ".git")), patterns.String()+inherited)
}
