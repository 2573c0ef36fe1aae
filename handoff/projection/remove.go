package projection

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// List returns the absolute paths of the files that stepseal wrote in a
// repository's worktrees. A file that the user has added to git is theirs.
func List(ctx context.Context, repo *workspace.Worktree) ([]contract.Path, error) {
	worktrees, err := repo.AllWorktrees(ctx)
	if err != nil {
		return nil, err
	}
	var paths []contract.Path
	for _, w := range worktrees {
		for _, name := range []string{handoffFile, handoffFallback, FeatureFile} {
			if !IsGenerated(w.Root, name) {
				continue
			}
			tracked, err := w.IsTracked(ctx, name)
			if err != nil {
				return nil, err
			}
			if !tracked {
				paths = append(paths, contract.Path(filepath.Join(w.Root, name)))
			}
		}
		if temp := filepath.Join(w.GitDir, tempFile); !isMissing(temp) {
			paths = append(paths, contract.Path(temp))
		}
	}
	return paths, nil
}

// Remove deletes the files that [List] returns, and a .stepseal folder that is then empty.
func Remove(ctx context.Context, repo *workspace.Worktree) error {
	paths, err := List(ctx, repo)
	if err != nil {
		return err
	}
	ownFolder := filepath.Dir(FeatureFile)
	var errs []error
	for _, path := range paths {
		errs = append(errs, os.Remove(string(path)))
		dir := filepath.Dir(string(path))
		if filepath.Base(dir) != ownFolder {
			dir = filepath.Join(dir, ownFolder)
		}
		_ = syscall.Rmdir(dir) // The folder stays if the user has anything in it.
	}
	return errors.Join(errs...)
}
