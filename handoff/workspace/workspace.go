// Package workspace takes, compares and restores snapshots of a git working
// tree, by running the git binary.
//
// The package adds only three things to a repository: objects, refs under
// refs/stepseal/ and, on request, lines in info/exclude. It never writes or locks the
// user's index, HEAD, branches, stash, hooks or config, so it can run while the user
// commits. The exceptions are the methods of [User], which do what a person has asked
// for by name, and [FinishInterruptedMoves].
//
// Paths are relative to the worktree's root and use "/". They need not be valid UTF-8.
// A tree id identifies content as git stores it, which is after line-ending
// conversion and clean filters.
package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/stepseal/stepseal/handoff/fault"
)

// Worktree is one working tree of a repository. It is safe for concurrent use.
type Worktree struct {
	// Root, GitDir and CommonDir are absolute paths. GitDir differs from CommonDir
	// only in a linked worktree.
	Root, GitDir, CommonDir string
	// ID is "main" for the main worktree. For a linked worktree it is a name that is
	// valid in a ref, and that stays the same when the worktree is moved.
	ID string

	// scratch is the temporary directory that receives new objects. It is set only
	// in a view made by [Worktree.ScratchView].
	scratch string
	// answers holds what git has said since the snapshot was taken. It is set only in a
	// view made by [Tracker.View], so that reading a tree that has not changed starts no process.
	answers *memo[string]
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
		return nil, explainFindError(dir, err)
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

// explainFindError turns a failure of `git rev-parse` into an error that tells the user
// what to do.
func explainFindError(dir string, err error) error {
	failure, isGitError := errors.AsType[*gitError](err)
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return fault.New(fault.Usage, "git is not on the PATH").Try("install git 2.38 or later")
	case !isGitError:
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

// linkedID derives an id from the name of a linked worktree's git directory, because
// `git worktree move` keeps that name. The prefix keeps the id from colliding with
// "main".
func linkedID(name string) string {
	id := []byte("wt-")
	for _, c := range []byte(name) {
		isLetter := ('a' <= c && c <= 'z') || ('A' <= c && c <= 'Z')
		isDigit := '0' <= c && c <= '9'
		if isLetter || isDigit || c == '-' {
			id = append(id, c)
		} else {
			id = fmt.Appendf(id, "_%02x", c)
		}
	}
	return string(id)
}

// AllWorktrees returns w and the repository's other worktrees. It leaves out a worktree
// that cannot be opened, such as one that has been deleted from the disk.
func (w *Worktree) AllWorktrees(ctx context.Context) ([]*Worktree, error) {
	checkouts, err := Checkouts(ctx, w)
	if err != nil {
		return nil, err
	}
	all := []*Worktree{w}
	for _, checkout := range checkouts {
		if other := checkout.Worktree; other != nil && other.ID != w.ID {
			all = append(all, other)
		}
	}
	return all, nil
}

// IsTracked reports whether the user's index lists a path.
func (w *Worktree) IsTracked(ctx context.Context, path string) (bool, error) {
	listed, err := w.git().line(ctx, "ls-files", "--", path)
	if err != nil {
		return false, err
	}
	return listed != "", nil
}

// ScratchView returns a view of w that writes new objects to a temporary directory, so that
// polling does not grow the repository. The returned function removes that directory,
// including any tree that was written through the view. Only the few merged trees of a
// [Worktree.Baseline] go to the repository itself.
func (w *Worktree) ScratchView() (*Worktree, func(), error) {
	dir, remove, err := w.tempDir()
	if err != nil {
		return nil, nil, err
	}
	if err := w.shareObjectsWith(dir); err != nil {
		remove()
		return nil, nil, err
	}
	view := *w
	view.scratch = dir
	return &view, remove, nil
}

// shareObjectsWith makes w's objects readable from another object directory.
func (w *Worktree) shareObjectsWith(objectDir string) error {
	objects := w.scratch
	if objects == "" {
		objects = filepath.Join(w.CommonDir, "objects")
	}
	return writeFile(filepath.Join(objectDir, "info", "alternates"), objects+"\n")
}

// tempDir makes a private directory that no snapshot will include, even when the
// system's temporary directory is inside the worktree.
func (w *Worktree) tempDir() (dir string, remove func(), err error) {
	parent, err := filepath.EvalSymlinks(os.TempDir())
	isUsable := err == nil && filepath.IsAbs(parent) && !strings.HasPrefix(parent+"/", w.Root+"/")
	if !isUsable {
		parent = w.GitDir
	}
	dir, err = os.MkdirTemp(parent, "stepseal-git-")
	if err != nil {
		return "", nil, err
	}
	return dir, func() { _ = os.RemoveAll(dir) }, nil
}

// abs returns the absolute path of a repository path.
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

// readIfExists returns a file's content, or "" if there is no such file.
func readIfExists(path string) (string, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(content), err
}

// writeFile writes a file, and creates its parent directories if they are missing.
func writeFile(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o666)
}
