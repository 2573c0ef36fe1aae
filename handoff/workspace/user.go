package workspace

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/handoff/fault"
)

// User runs git in a worktree as a person would, with their identity, hooks and signing.
// Its methods change branches, the index and other things that are the user's own.
type User struct {
	w   *Worktree
	git git
}

// AsUser returns the user who has this environment.
func AsUser(w *Worktree, environ []string) User {
	own := slices.Concat(env.Clean(environ), noPromptEnv, []string{"GIT_TERMINAL_PROMPT=0", "PWD=" + w.Root})
	for _, name := range []string{"GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL"} {
		if value := env.Get(environ, name); value != "" {
			own = append(own, name+"="+value)
		}
	}
	return User{w: w, git: git{dir: w.Root, env: own, isUsers: true}}
}

// RefusedError says that git, or one of the user's hooks, refused a command.
type RefusedError struct {
	Command string
	Output  string // what git and the hooks printed, unredacted
}

func (e *RefusedError) Error() string {
	return fmt.Sprintf("git %s failed:\n%s", e.Command, strings.TrimSpace(e.Output))
}

// runWithHooks runs a command that may start the user's hooks. If git fails, the error is a [RefusedError].
func (u User) runWithHooks(ctx context.Context, g git, args ...string) error {
	var stdout strings.Builder
	g.sink = &stdout
	stderr, err := g.runLocked(ctx, u.w.CommonDir, args...)
	switch {
	case errors.Is(err, exec.ErrWaitDelay):
		return nil // Git succeeded, and a hook left a process running.
	case exitStatus(err) != 0:
		return &RefusedError{Command: args[0], Output: stdout.String() + stderr}
	}
	return err
}

// Commit commits a tree on top of head, which must be the worktree's HEAD, and returns
// the new commit. A hook may change what is committed. The user's index follows the
// commit, and keeps whatever else is staged. Commit changes no file.
func (u User) Commit(ctx context.Context, head, tree, message string) (string, error) {
	w := u.w
	dir, remove, err := w.tempDir()
	if err != nil {
		return "", err
	}
	defer remove()
	index := filepath.Join(dir, "index")
	if err := fillIndex(ctx, w, index, tree); err != nil {
		return "", err
	}

	current, err := w.Resolve(ctx, "HEAD")
	if err != nil {
		return "", err
	}
	if current != head {
		return "", fault.New(fault.Conflict, "someone else committed in %s meanwhile", w.Root).Try("repeat the command")
	}
	move := branchMove{Ref: "HEAD", From: head}
	if err := move.begin(ctx, w); err != nil {
		return "", err
	}
	// The commit may be empty once a hook has formatted its files.
	commitErr := u.runWithHooks(ctx, u.git.index(index).input(message), "commit", "--quiet", "--allow-empty", "--cleanup=whitespace", "--file=-")
	ctx = context.WithoutCancel(ctx)
	if err := errors.Join(commitErr, move.finish(ctx, w)); err != nil {
		return "", err
	}
	return w.Resolve(ctx, "HEAD")
}

// fillIndex writes an index file that holds a tree. It starts from a copy of the user's
// index, so that git need not read the files that are unchanged.
func fillIndex(ctx context.Context, w *Worktree, index, tree string) error {
	if err := checkObjects(tree); err != nil {
		return err
	}
	if err := copyIndexFile(filepath.Join(w.GitDir, "index"), index); err != nil {
		return err
	}
	return w.git().index(index).run(ctx, "read-tree", "--reset", tree)
}

// TakeBack undoes a [User.Commit] that made commit on top of parent.
func (u User) TakeBack(ctx context.Context, commit, parent string) error {
	if parent == "" {
		return u.moveHead(ctx, commit, "update-ref", "-d", "HEAD", commit)
	}
	return u.moveHead(ctx, commit, "update-ref", "-m", "reset: moving to HEAD^", "HEAD", parent, commit)
}

// moveHead runs a command that moves HEAD from a commit, and has the index follow.
func (u User) moveHead(ctx context.Context, from string, args ...string) error {
	move := branchMove{Ref: "HEAD", From: from}
	if err := move.begin(ctx, u.w); err != nil {
		return err
	}
	return errors.Join(u.runWithHooks(ctx, u.git, args...), move.finish(ctx, u.w))
}

// AddWorktree makes a branch at a commit, and checks it out in a new worktree at path.
func (u User) AddWorktree(ctx context.Context, path, branch, commit string) error {
	return u.runWithHooks(ctx, u.git, "worktree", "add", "--quiet", "--no-track", "-b", branch, "--", path, commit)
}

// RemoveWorktree deletes a worktree with everything in it.
func (u User) RemoveWorktree(ctx context.Context, path string) error {
	return u.runWithHooks(ctx, u.git, "worktree", "remove", "--force", "--", path)
}

// CreateBranch makes a branch at a commit.
func (u User) CreateBranch(ctx context.Context, branch, commit string) error {
	return u.runWithHooks(ctx, u.git, "branch", "--no-track", "--", branch, commit)
}

// DeleteBranch deletes a branch, merged or not.
func (u User) DeleteBranch(ctx context.Context, branch string) error {
	return u.runWithHooks(ctx, u.git, "branch", "--quiet", "--delete", "--force", "--", branch)
}

// Push sends a commit to a branch of a remote, and sends no tag. It never forces.
func (u User) Push(ctx context.Context, remote, commit, branch string) error {
	return u.runWithHooks(ctx, u.git, "push", "--quiet", "--no-follow-tags", "--", remote, commit+":"+BranchRef(branch))
}
