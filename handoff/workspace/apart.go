package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// CommitApart makes a merge or a squash that is on no branch yet. The user's hooks run as
// they would for that commit on its first parent. They may refuse it or reword its message,
// but its content stays the tree that was checked.
func (u User) CommitApart(ctx context.Context, tree, message string, parents ...string) (string, error) {
	if err := errors.Join(checkObjects(tree), checkObjects(parents...)); err != nil {
		return "", err
	}
	dir, remove, err := u.w.tempDir()
	if err != nil {
		return "", err
	}
	defer remove()

	contentHook, source := "pre-commit", "squash"
	if len(parents) > 1 {
		contentHook, source = "pre-merge-commit", "merge"
	}
	if err := u.runHookApart(ctx, contentHook, dir, tree, parents[0]); err != nil {
		return "", err
	}
	messageFile := filepath.Join(dir, "COMMIT_EDITMSG")
	if err := writeFile(messageFile, message); err != nil {
		return "", err
	}
	if err := u.RunHook(ctx, "prepare-commit-msg", messageFile, source); err != nil {
		return "", err
	}
	if err := u.RunHook(ctx, "commit-msg", messageFile); err != nil {
		return "", err
	}
	return u.commitTree(ctx, tree, messageFile, parents)
}

// commitTree makes a commit with no hook. It is signed if the user signs their commits.
func (u User) commitTree(ctx context.Context, tree, messageFile string, parents []string) (string, error) {
	signs, err := u.git.line(ctx, "config", "--type=bool", "--default=false", "commit.gpgSign")
	if err != nil {
		return "", err
	}
	args := []string{"commit-tree", tree, "-F", messageFile}
	if signs == "true" {
		args = append(args, "--gpg-sign")
	}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	return u.git.line(ctx, args...)
}

// RunHook runs one of the user's hooks in the worktree, if they have it.
func (u User) RunHook(ctx context.Context, name string, args ...string) error {
	return u.runHook(ctx, u.git, name, args...)
}

func (u User) runHook(ctx context.Context, g git, name string, args ...string) error {
	err := u.runWithHooks(ctx, g.with("GIT_EDITOR=:"), append([]string{"hook", "run", "--ignore-missing", name, "--"}, args...)...)
	if refusal, ok := errors.AsType[*RefusedError](err); ok {
		refusal.Command = "hook " + name
	}
	return err
}

// runHookApart runs a hook in a throwaway checkout under dir, where tree is staged on top of
// head. No worktree has those files, and a hook that rewrites some must not reach the user's.
func (u User) runHookApart(ctx context.Context, name, dir, tree, head string) error {
	hooks, err := u.git.line(ctx, "rev-parse", "--path-format=absolute", "--git-path", "hooks")
	if err != nil || !exists(filepath.Join(hooks, name)) {
		return err
	}
	gitDir := filepath.Join(dir, "git")
	root := filepath.Join(dir, "tree")
	if err := errors.Join(os.Mkdir(gitDir, 0o700), os.Mkdir(root, 0o700)); err != nil {
		return err
	}
	err = errors.Join(
		writeFile(filepath.Join(gitDir, "commondir"), u.w.CommonDir+"\n"),
		writeFile(filepath.Join(gitDir, "HEAD"), head+"\n"),
		writeFile(filepath.Join(root, ".git"), "gitdir: "+gitDir+"\n"),
	)
	if err != nil {
		return err
	}

	g := u.git.with("PWD=" + root)
	g.dir = root
	if err := g.run(ctx, "read-tree", "--reset", "-u", "--no-recurse-submodules", tree); err != nil {
		return err
	}
	// A hook's tools are often in an ignored folder, such as node_modules.
	ignored, err := IgnoredPaths(ctx, u.w)
	if err != nil {
		return err
	}
	for _, path := range ignored {
		path = strings.TrimSuffix(path, "/")
		_ = os.Symlink(u.w.abs(path), filepath.Join(root, path)) // This fails where the tree has the path, or lacks its folder.
	}
	g.options = []string{"-c", "core.hooksPath=" + hooks}
	return u.runHook(ctx, g, name)
}

// Amend gives the commit at HEAD another tree, and returns the commit that replaces it. It runs no hook.
func (u User) Amend(ctx context.Context, commit, tree string) (string, error) {
	if err := checkObjects(commit, tree); err != nil {
		return "", err
	}
	dir, remove, err := u.w.tempDir()
	if err != nil {
		return "", err
	}
	defer remove()
	message, _, messageErr := u.w.git().call(ctx, "rev-list", "--max-count=1", "--no-commit-header", "--format=%B", commit)
	parents, parentsErr := u.w.git().lines(ctx, "rev-parse", commit+"^@")
	messageFile := filepath.Join(dir, "COMMIT_EDITMSG")
	if err := errors.Join(messageErr, parentsErr, writeFile(messageFile, strings.TrimSpace(message)+"\n")); err != nil {
		return "", err
	}
	amended, err := u.commitTree(ctx, tree, messageFile, parents)
	if err != nil {
		return "", err
	}
	return amended, u.moveHead(ctx, commit, "update-ref", "-m", "commit (amend): by stepseal", "HEAD", amended, commit)
}
