package workspace

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/fault"
)

// MergeTrees applies the changes from base to theirs on top of ours. All three are trees.
// A path that conflicts keeps its content from ours, and is listed in conflicts.
func (w *Worktree) MergeTrees(ctx context.Context, base, ours, theirs string) (tree string, conflicts []string, err error) {
	switch {
	case ours == base || ours == theirs:
		return theirs, nil, nil
	case theirs == base:
		return ours, nil, nil
	}

	baseCommit, err := commitForMerge(ctx, w.git(), base)
	if err != nil {
		return "", nil, err
	}
	ourCommit, err := commitForMerge(ctx, w.git(), ours, baseCommit)
	if err != nil {
		return "", nil, err
	}
	// applyRange prefers the range's side of a conflict, so ours has to be the range.
	tree, conflicts, err = applyRange(ctx, w, theirs, commitRange{tip: ourCommit, bases: []string{baseCommit}})
	if err != nil {
		return "", nil, err
	}
	slices.Sort(conflicts)
	return tree, slices.Compact(conflicts), nil
}

// MergeCommits merges two commits. It returns the merged tree, and the files in that
// tree that contain conflict markers. The paths in omit are not merged, and stay as
// they are in ours.
func (w *Worktree) MergeCommits(ctx context.Context, ours, theirs string, omit []string) (tree string, conflicts []string, err error) {
	if err := checkObjects(ours, theirs); err != nil {
		return "", nil, err
	}
	tree, conflicts, err = mergeTree(ctx, w.git(), ours, theirs)
	if err != nil {
		return "", nil, fault.New(fault.Failed, "cannot merge the files: %v", err).
			Try("restore the checkpoint whole, with `stepseal checkpoint restore`")
	}
	tree, err = replacePaths(ctx, w, tree, ours, omit)
	if err != nil {
		return "", nil, err
	}
	return tree, withoutPaths(conflicts, omit), nil
}

// commitRange is a connected set of commits. Its changes are the difference between
// its bases and its tip.
type commitRange struct {
	tip string
	// bases are the commits just before the range. They are not part of it.
	bases []string
}

// applyRange applies the changes of a range of commits to a tree. A path that
// conflicts gets its content from the range's tip, and is listed in conflicts.
func applyRange(ctx context.Context, w *Worktree, tree string, commits commitRange) (merged string, conflicts []string, err error) {
	ours, err := commitForMerge(ctx, w.git(), tree, commits.bases...)
	if err != nil {
		return "", nil, err
	}
	merged, reported, err := mergeTree(ctx, w.git(), ours, commits.tip)
	if err != nil {
		return "", nil, err
	}

	for _, path := range reported {
		// When a file conflicts with a directory, git renames the file to PATH~COMMIT.
		path = strings.TrimSuffix(path, "~"+ours)
		path = strings.TrimSuffix(path, "~"+commits.tip)
		conflicts = append(conflicts, path)
	}
	merged, err = replacePaths(ctx, w, merged, commits.tip, slices.Concat(reported, conflicts))
	if err != nil {
		return "", nil, err
	}
	return merged, conflicts, nil
}

// mergeTree merges two commits without touching the working tree or the index.
func mergeTree(ctx context.Context, g git, ours, theirs string) (tree string, conflicts []string, err error) {
	// Git prints the merged tree. If there are conflicts, it lists them next and exits with 1.
	out, err := g.records(ctx, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages",
		"--allow-unrelated-histories", ours, theirs)
	hasConflicts := exitStatus(err) == 1 && len(out) > 0
	if err != nil && !hasConflicts {
		return "", nil, err
	}
	if len(out) == 0 {
		return "", nil, errors.New("git merge-tree: the merged tree is missing from the output")
	}
	return out[0], out[1:], nil
}

// commitForMerge makes a throwaway commit of a tree. Choosing its parents is the only
// way to tell git 2.38 which merge base to use.
func commitForMerge(ctx context.Context, g git, tree string, parents ...string) (string, error) {
	// The date is fixed so that repeating a merge adds no objects. It is far in the future
	// because git searches for the merge base from the newest commit, and so finds it at once.
	const date = "@4000000000 +0000"
	return commitTree(ctx, g.with("GIT_AUTHOR_DATE="+date, "GIT_COMMITTER_DATE="+date), tree, "baseline", parents...)
}

// replacePaths returns tree with each of paths replaced by its version in source. A
// path that source does not have is removed.
func replacePaths(ctx context.Context, w *Worktree, tree, source string, paths []string) (string, error) {
	if len(paths) == 0 {
		return tree, nil
	}
	dir, remove, err := w.tempDir()
	if err != nil {
		return "", err
	}
	defer remove()
	g := w.git().index(filepath.Join(dir, "index"))

	sourceEntries, err := treeEntries(ctx, g, source, paths)
	if err != nil {
		return "", err
	}
	// An entry with mode 0 removes a path. The source's entries then add back the paths that it has.
	var removals []string
	zeroID := strings.Repeat("0", len(tree))
	for _, path := range paths {
		removals = append(removals, "0 "+zeroID+"\t"+path)
	}

	if err := g.run(ctx, "read-tree", tree); err != nil {
		return "", err
	}
	if err := g.updateIndex(ctx, append(removals, sourceEntries...), "--index-info"); err != nil {
		return "", err
	}
	return g.line(ctx, "write-tree")
}

// maxPathArguments is how many paths git is given as arguments. Git compares each file
// with every one of them, and the system limits the length of a command line.
const maxPathArguments = 100

// treeEntries returns the entries of a tree that are at or under some paths, in the form "MODE TYPE ID\tPATH".
func treeEntries(ctx context.Context, g git, tree string, paths []string) ([]string, error) {
	command := []string{"ls-tree", "-r", "-z", tree, "--"}
	if len(paths) <= maxPathArguments {
		return g.records(ctx, append(command, paths...)...)
	}
	entries, err := g.records(ctx, command...)
	isWanted := setOf(paths)
	return slices.DeleteFunc(entries, func(entry string) bool {
		_, name, _ := strings.Cut(entry, "\t")
		return !isAtOrUnder(isWanted, name)
	}), err
}

// withoutPaths removes the paths in omit from paths, in place.
func withoutPaths(paths, omit []string) []string {
	return slices.DeleteFunc(paths, func(path string) bool { return slices.Contains(omit, path) })
}
