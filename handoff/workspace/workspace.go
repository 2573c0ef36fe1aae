// Package workspace takes, compares and restores snapshots of a git working
// tree, by running the git binary.
//
// It adds objects, refs under refs/stepseal/ and, on request, lines in
// info/exclude. The user's index, HEAD, branches, stash, hooks and config are
// never written or locked, so it can run while they commit.
//
// Paths are relative to the worktree's root, use "/", and are bytes that need
// not be UTF-8. Tree ids are those of content as git stores it, after
// line-ending conversion and clean filters.
package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/stepseal/stepseal/handoff/fault"
)

// Worktree is one working tree of a repository. It is safe for concurrent use.
type Worktree struct {
	// Root, GitDir and CommonDir are absolute. The last two differ only in a
	// linked worktree.
	Root, GitDir, CommonDir string
	// ID is "main", or for a linked worktree a name that is valid in a ref and
	// survives a move.
	ID string

	// scratch, when set, is the object directory that takes new objects.
	scratch string
}

// Find returns the worktree that contains dir.
func Find(ctx context.Context, dir string) (*Worktree, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, fmt.Errorf("find the repository: %w", err)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fault.New(fault.Usage, "%s is not a directory", dir).Try("run stepseal inside your project")
	}
	out, err := git{dir: dir}.line(ctx, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir")
	if err != nil {
		return nil, explainFind(dir, err)
	}
	paths := strings.Split(out, "\n")
	if len(paths) != 3 {
		return nil, fault.New(fault.Usage, "git could not locate the repository of %q", dir).
			Try("use git 2.38 or later, and a path with no line break in it")
	}
	w := &Worktree{Root: paths[0], GitDir: paths[1], CommonDir: paths[2], ID: "main"}
	if w.GitDir != w.CommonDir {
		w.ID = linkedID(filepath.Base(w.GitDir))
	}
	return w, nil
}

func explainFind(dir string, err error) error {
	failure, ran := errors.AsType[*gitError](err)
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return fault.New(fault.Usage, "git is not on the PATH").Try("install git 2.38 or later")
	case !ran:
		return err
	case strings.Contains(failure.stderr, "not a git repository"):
		return fault.New(fault.Usage, "%s is not in a git repository", dir).
			Try("run `git init` there, or change to your project")
	case strings.Contains(failure.stderr, "must be run in a work tree"):
		return fault.New(fault.Usage, "%s is a bare repository or a git directory, with no working tree", dir).
			Try("run stepseal in a checkout of it")
	default:
		return fault.New(fault.Usage, "cannot use the repository at %s: %v", dir, err).
			Try("make `git status` work there first")
	}
}

// linkedID derives an id from the name of a worktree's private git directory,
// which `git worktree move` keeps. The prefix sets it apart from "main".
func linkedID(name string) string {
	id := []byte("wt-")
	for _, c := range []byte(name) {
		if c == '-' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' {
			id = append(id, c)
		} else {
			id = fmt.Appendf(id, "_%02x", c)
		}
	}
	return string(id)
}

// Scratch returns a view of w whose new objects go to a temporary directory,
// so that polling does not grow the repository. The function removes that
// directory, and with it the trees that only the view knew.
func (w *Worktree) Scratch() (*Worktree, func(), error) {
	dir, remove, err := w.tempDir()
	if err != nil {
		return nil, nil, err
	}
	if err := w.lendObjects(dir); err != nil {
		remove()
		return nil, nil, err
	}
	view := *w
	view.scratch = dir
	return &view, remove, nil
}

// lendObjects makes w's objects readable through another object directory.
func (w *Worktree) lendObjects(borrower string) error {
	objects := w.scratch
	if objects == "" {
		objects = filepath.Join(w.CommonDir, "objects")
	}
	return writeFile(filepath.Join(borrower, "info", "alternates"), objects+"\n")
}

// tempDir makes a private directory that no snapshot will see, even when the
// system's temporary directory lies inside the worktree.
func (w *Worktree) tempDir() (dir string, remove func(), err error) {
	parent, err := filepath.EvalSymlinks(os.TempDir())
	if err != nil || !filepath.IsAbs(parent) || strings.HasPrefix(parent+"/", w.Root+"/") {
		parent = w.GitDir
	}
	dir, err = os.MkdirTemp(parent, "stepseal-git-")
	if err != nil {
		return "", nil, err
	}
	return dir, func() { _ = os.RemoveAll(dir) }, nil
}

// abs returns where a repository path is on disk.
func (w *Worktree) abs(path string) string { return filepath.Join(w.Root, path) }

// Init makes dir a repository with one commit of everything in it. It needs no
// user identity and runs no hooks.
func Init(ctx context.Context, dir, message string) error {
	g := git{dir: dir}
	if err := g.run(ctx, "init", "--quiet", "--template=", "--initial-branch=main"); err != nil {
		return err
	}
	if err := g.run(ctx, "add", "--all"); err != nil {
		return err
	}
	return g.input(message).run(ctx, "commit", "--quiet", "--no-gpg-sign", "--allow-empty", "--file=-")
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func writeFile(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o666)
}
