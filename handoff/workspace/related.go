package workspace

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
)

// NeedsDeepening reports whether the clone is shallow, and is cut off before any
// commit that HEAD shares with another commit. Git could not merge the two correctly.
func NeedsDeepening(ctx context.Context, w *Worktree, commit string) (bool, error) {
	if !exists(filepath.Join(w.CommonDir, "shallow")) {
		return false, nil
	}
	if err := checkObjects(commit); err != nil {
		return false, err
	}
	err := w.git().run(ctx, "merge-base", "HEAD", commit)
	if isNegativeAnswer(err) {
		return true, nil
	}
	return false, err
}

// IsPackForeign reports whether the commits in a pack rest on a history that this
// repository has no part of. It adds nothing to the repository. If either side has
// no history of the user's, the two cannot be told apart, and the answer is false.
func IsPackForeign(ctx context.Context, w *Worktree, commits []string, path string) (bool, error) {
	types, err := w.ObjectTypes(ctx, commits)
	if err != nil {
		return false, err
	}
	if len(commits) == 0 || slices.Contains(types, "commit") {
		return false, nil
	}
	ownCommit, err := w.git().line(ctx, "rev-list", "--max-count=1", "--exclude="+Namespace+"*", "--all")
	if err != nil {
		return false, err
	}
	if ownCommit == "" {
		return false, nil
	}

	scratch, discard, err := w.ScratchView()
	if err != nil {
		return false, err
	}
	defer discard()
	if err := ImportPack(ctx, scratch, commits, path); err != nil {
		return false, err
	}
	lines, err := scratch.git().inputLines(commits).lines(ctx, "rev-list", "--stdin", "--no-commit-header", "--format=%H %ce")
	if err != nil {
		return false, err
	}
	var history []string
	for _, line := range lines {
		if commit, committer, _ := strings.Cut(line, " "); committer != committerEmail {
			history = append(history, commit)
		}
	}
	types, err = w.ObjectTypes(ctx, history)
	if err != nil {
		return false, err
	}
	return len(history) > 0 && !slices.Contains(types, "commit"), nil
}
