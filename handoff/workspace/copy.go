package workspace

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// CopyStandalone makes dir an independent repository with one commit of tree checked out. It
// shares nothing with w, so none of w's earlier or later commits can be read from it.
func CopyStandalone(ctx context.Context, w *Worktree, tree, dir string) error {
	if err := checkObjects(tree); err != nil {
		return err
	}
	if err := initCopy(ctx, w, tree, dir); err != nil {
		return err
	}
	g := git{dir: dir}
	commit, err := commitTree(ctx, g, tree+"^{tree}", copyMessage)
	if err != nil {
		return err
	}
	if err := g.run(ctx, "update-ref", "HEAD", commit); err != nil {
		return err
	}

	// Repacking copies in the objects that the commit needs. The link to w can then be removed.
	if err := g.run(ctx, "repack", "-a", "-d", "-q"); err != nil {
		return err
	}
	if err := os.Remove(alternatesPath(dir)); err != nil {
		return err
	}
	return checkOutTree(ctx, g, "HEAD")
}

// copyMessage is the message of the commit that holds a copy's tree.
const copyMessage = "Disposable copy\n"

// initCopy creates an empty repository in dir that reads w's objects. object is the id of any of them.
func initCopy(ctx context.Context, w *Worktree, object, dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	format := "sha1"
	if len(object) == sha256IDLength {
		format = "sha256"
	}
	// copyHistory writes refs as files.
	g := git{dir: dir}.with("GIT_DEFAULT_REF_FORMAT=files")
	if err := g.run(ctx, "init", "--quiet", "--template=", "--initial-branch=main", "--object-format="+format); err != nil {
		return err
	}
	return w.shareObjectsWith(filepath.Join(dir, ".git", "objects"))
}

func alternatesPath(dir string) string {
	return filepath.Join(dir, ".git", "objects", "info", "alternates")
}

// copyHistory gives the repository in dir w's branches, tags and checkpoints, and a HEAD
// whose content is tree. That is w's own HEAD if it matches, and otherwise a commit on top of it.
func copyHistory(ctx context.Context, w *Worktree, tree, dir string) error {
	var present Snapshot
	if err := present.readHead(ctx, w); err != nil {
		return err
	}
	if err := copyRefs(ctx, w, dir); err != nil {
		return err
	}
	head, err := commitFor(ctx, w, git{dir: dir}, tree, present.Head)
	if err != nil {
		return err
	}

	gitDir := filepath.Join(dir, ".git")
	if present.Branch == "" {
		return writeFile(filepath.Join(gitDir, "HEAD"), head+"\n")
	}
	branch := "refs/heads/" + present.Branch
	if err := writeFile(filepath.Join(gitDir, branch), head+"\n"); err != nil {
		return err
	}
	return writeFile(filepath.Join(gitDir, "HEAD"), "ref: "+branch+"\n")
}

// commitFor returns parent if its content is tree, and otherwise a new commit of tree in g's
// repository. parent is one of w's commits, or empty.
func commitFor(ctx context.Context, w *Worktree, g git, tree, parent string) (string, error) {
	if parent == "" {
		return commitTree(ctx, g, tree+"^{tree}", copyMessage)
	}
	parentTree, err := w.TreeOf(ctx, parent)
	if err != nil || parentTree == tree {
		return parent, err
	}
	return commitTree(ctx, g, tree+"^{tree}", copyMessage, parent)
}

// copyRefs writes w's refs into the repository in dir. One file holds them all, because
// a repository may have thousands.
func copyRefs(ctx context.Context, w *Worktree, dir string) error {
	refs, _, err := w.git().call(ctx, "for-each-ref", "--format=%(objectname) %(refname)",
		"refs/heads", "refs/tags", "refs/remotes", "refs/stepseal")
	if err != nil {
		return err
	}
	if err := writeFile(filepath.Join(dir, ".git", "packed-refs"), refs); err != nil {
		return err
	}

	// In a shallow clone, this file says where the history ends.
	shallow, err := readIfExists(filepath.Join(w.CommonDir, "shallow"))
	if err != nil || shallow == "" {
		return err
	}
	return writeFile(filepath.Join(dir, ".git", "shallow"), shallow)
}

// checkOutTree overwrites g's index and files with tree.
func checkOutTree(ctx context.Context, g git, tree string) error {
	return g.run(ctx, "read-tree", "--reset", "-u", "--no-recurse-submodules", tree)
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
