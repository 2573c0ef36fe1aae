// Package tree reads working trees. It takes snapshots, compares them with a
// task's checkpoints, and keeps the latest result for each worktree, so that a
// large tree is not read twice for one change. It also owns the lock that keeps
// checks and restores apart.
package tree

import (
	"context"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/lesson"
	"github.com/stepseal/stepseal/handoff/projection"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// Snapshot scans a working tree, leaving out stepseal's own files. Whatever seals or overwrites
// work uses this. [Trackers] are quicker, because they trust the file watcher.
func Snapshot(ctx context.Context, w *workspace.Worktree) (workspace.Snapshot, error) {
	return w.Snapshot(ctx, ownFiles(w))
}

func ownFiles(w *workspace.Worktree) []string {
	return append(lesson.Paths(w.Root), projection.Names(w.Root)...)
}

// Baseline returns a checkpoint's tree, brought up to date with the commits
// that others have made since it was taken.
func Baseline(ctx context.Context, w *workspace.Worktree, c *contract.Contract, cp contract.Checkpoint, now workspace.Snapshot) (workspace.Baseline, error) {
	return w.Baseline(ctx, measuredFrom(c, cp), now)
}

// OwnCommits lists the commits that are the task's own work since a checkpoint, oldest first.
func OwnCommits(ctx context.Context, w *workspace.Worktree, c *contract.Contract, cp contract.Checkpoint, head string) ([]workspace.Commit, error) {
	return w.OwnCommits(ctx, measuredFrom(c, cp), head)
}

func measuredFrom(c *contract.Contract, cp contract.Checkpoint) workspace.Checkpoint {
	start := workspace.TaskStart{Task: c.UID, Ref: RefPrefix(c) + c.FirstCheckpoint.String(), At: c.Created}
	return workspace.Checkpoint{Commit: cp.Commit, Tree: cp.Tree, Head: cp.Head, TaskStart: start}
}

// RefPrefix is the start of all of a task's refs. It uses the task's global
// id, so that the refs of different clones never clash.
func RefPrefix(c *contract.Contract) string {
	return workspace.Namespace + c.UID + "/"
}

// BranchChanged reports whether a snapshot is on another branch than a
// checkpoint was. The detached HEAD of a rebase or a bisect does not count.
func BranchChanged(cp contract.Checkpoint, snap workspace.Snapshot) bool {
	wasDetached := cp.Branch == ""
	isMidOperation := snap.Branch == "" && snap.Operation != ""
	return cp.Branch != snap.Branch && !wasDetached && !isMidOperation
}

// LeftBranch is [BranchChanged], except that a task follows its branch when that is
// renamed, and when a new branch is made from it, as by `git switch -c`.
func LeftBranch(ctx context.Context, w *workspace.Worktree, cp contract.Checkpoint, snap workspace.Snapshot) bool {
	return BranchChanged(cp, snap) && !w.ContinuesBranch(ctx, snap.Branch, cp.Branch, cp.At)
}

// SkippedFiles lists the files that a snapshot left out, in their stored form.
func SkippedFiles(snap workspace.Snapshot) []contract.SkippedFile {
	var files []contract.SkippedFile
	for _, file := range snap.Skipped {
		files = append(files, contract.SkippedFile{Path: contract.Path(file.Path), Reason: file.Reason})
	}
	return files
}

// SnapshotAt returns the snapshot that a checkpoint was made from, as far as its record tells.
func SnapshotAt(cp contract.Checkpoint) workspace.Snapshot {
	snap := workspace.Snapshot{Tree: cp.Tree, Head: cp.Head, Branch: cp.Branch, IsPast: true}
	for _, file := range cp.Skipped {
		snap.Skipped = append(snap.Skipped, workspace.SkippedFile{Path: string(file.Path), Reason: file.Reason})
	}
	return snap
}

// Files describes changes for a client, and marks those that are in scope.
func Files(c *contract.Contract, changes []workspace.Change) []view.File {
	isInScope := c.ScopeOf(c.StartedStep())
	isOutOfScope := func(path contract.Path) bool { return !isInScope(path) }
	files := make([]view.File, len(changes))
	for i, change := range changes {
		files[i] = view.File{
			Path:    contract.Path(change.Path),
			From:    contract.Path(change.From),
			Change:  change.Kind,
			InScope: !slices.ContainsFunc(changedPaths(change), isOutOfScope),
			Added:   change.Added,
			Removed: change.Removed,
		}
	}
	return files
}

// Contents lists what changes leave at each path that they touch. The old
// path of a rename has no content.
func Contents(changes []workspace.Change) []contract.FileVersion {
	var files []contract.FileVersion
	for _, change := range changes {
		files = append(files, contract.FileVersion{Path: contract.Path(change.Path), Blob: change.Blob})
		if change.From != "" {
			files = append(files, contract.FileVersion{Path: contract.Path(change.From)})
		}
	}
	return files
}

// changedPaths returns the path of a change, or both paths of a rename.
func changedPaths(change workspace.Change) []contract.Path {
	if change.From == "" {
		return []contract.Path{contract.Path(change.Path)}
	}
	return []contract.Path{contract.Path(change.Path), contract.Path(change.From)}
}
