package workspace

import (
	"context"
	"slices"
	"strings"
)

// Commit is a commit's short id and its subject.
type Commit struct{ ID, Subject string }

// OwnCommits lists the commits on HEAD that are the task's own work since a checkpoint,
// oldest first. It tells them from upstream's as [Worktree.Baseline] does, and runs no git
// command if HEAD has not moved.
func (w *Worktree) OwnCommits(ctx context.Context, from Checkpoint, head string) ([]Commit, error) {
	if head == "" || head == from.Head {
		return nil, nil
	}
	h, _, err := w.historySince(ctx, from, []string{head})
	if err != nil {
		return nil, err
	}
	own := slices.DeleteFunc(h.commits, func(commit string) bool { return h.upstream[commit] || len(h.parents[commit]) > 1 })
	if len(own) == 0 {
		return nil, nil
	}
	lines, err := w.git().inputLines(own).lines(ctx, "rev-list", "--no-walk=unsorted", "--no-commit-header", "--format=%h %s", "--stdin")
	commits := make([]Commit, len(lines))
	for i, line := range lines {
		commits[i].ID, commits[i].Subject, _ = strings.Cut(line, " ")
	}
	return commits, err
}
