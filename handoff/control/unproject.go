package control

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// Projections lists the files that stepseal wrote in a repository's worktrees,
// by absolute path. One that the user has added to git is theirs.
func Projections(ctx context.Context, repo *workspace.Worktree) ([]contract.Path, error) {
	worktrees, err := repo.Siblings(ctx)
	if err != nil {
		return nil, err
	}
	var paths []contract.Path
	for _, w := range worktrees {
		for _, name := range []string{handoffFile, handoffFallback, featureFile} {
			path := filepath.Join(w.Root, name)
			if !marked(path) && !ownFeatures(path) {
				continue
			}
			if tracked, err := w.Tracks(ctx, name); err != nil {
				return nil, err
			} else if !tracked {
				paths = append(paths, contract.Path(path))
			}
		}
		if path := filepath.Join(w.GitDir, stagingFile); !missing(path) {
			paths = append(paths, contract.Path(path))
		}
	}
	return paths, nil
}

// Unproject removes the [Projections], and a .stepseal folder that is then empty.
func Unproject(ctx context.Context, repo *workspace.Worktree) error {
	paths, err := Projections(ctx, repo)
	for _, path := range paths {
		err = errors.Join(err, os.Remove(string(path)))
		dir := filepath.Dir(string(path))
		if own := filepath.Dir(featureFile); filepath.Base(dir) != own {
			dir = filepath.Join(dir, own)
		}
		_ = syscall.Rmdir(dir) // It stays if the user has anything in it.
	}
	return err
}
