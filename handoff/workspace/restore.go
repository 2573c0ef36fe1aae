package workspace

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/fault"
)

// Restore makes the working tree match targetTree. It does not change the user's index,
// HEAD or the content of submodules. present is a snapshot of the working tree as it is
// now. Save it first, because it is the only way to undo the restore. A tree holds files
// as git sees them, after filters, so originals says where their exact bytes are kept.
//
// Restore changes all of the files or none. If this process is killed,
// [UndoInterruptedRestore] puts back what it had changed.
//
// Restore returns a [fault.Conflict] and changes nothing in three cases: git is in the
// middle of an operation such as a merge, files have changed since present was taken,
// or restoring would destroy a file that present does not include.
func (w *Worktree) Restore(ctx context.Context, present Snapshot, targetTree string, originals Originals) error {
	if err := UndoInterruptedRestore(w); err != nil {
		return err
	}
	now, index, err := snapshotWithIndex(ctx, w, present.Omit)
	if err != nil {
		return err
	}
	defer index.remove()
	if err := checkRestorable(ctx, w.git(), present, now); err != nil {
		return err
	}

	changes, err := rawDiff(ctx, w.git(), now.Tree, targetTree)
	if err != nil {
		return err
	}
	changes, err = dropFilesAlreadyThere(ctx, index.staged, w.Root, changes)
	if err != nil {
		return err
	}
	if file := findUnsavedFile(w.Root, changes); file != "" {
		return fault.New(fault.Conflict,
			"restoring would overwrite %s, which no checkpoint holds because it is ignored or skipped", file).
			Try("move it out of the way and restore again")
	}
	reusable, err := originals.load()
	if err != nil {
		return err
	}
	changes, err = reusable.addUnchangedFiles(ctx, w, targetTree, changes)
	if err != nil {
		return err
	}
	if len(changes) == 0 {
		return nil
	}

	swap, err := newFileSwap(w, changes)
	if err != nil {
		return err
	}
	err = swap.prepare(ctx, index.staged, targetTree, reusable)
	if err == nil {
		err = originals.save(w.Root, changes)
	}
	if err != nil {
		swap.discard()
		return fmt.Errorf("no file was changed: %w", err)
	}
	return swap.apply()
}

// KeepUnrecorded returns targetTree with the present files added that a snapshot of
// targetTree would have left out: those that its own ignore rules match, and those
// in skipped. The tree's lack of them does not show that they did not exist then,
// so a restore must not delete them.
func KeepUnrecorded(ctx context.Context, w *Worktree, present Snapshot, targetTree string, skipped []string) (tree string, kept []string, err error) {
	changes, err := rawDiff(ctx, w.git(), present.Tree, targetTree)
	if err != nil {
		return "", nil, err
	}
	var deleted []string
	for _, change := range changes {
		if change.status == 'D' && change.oldMode != modeSubmodule {
			deleted = append(deleted, change.path)
		}
	}
	if len(deleted) == 0 {
		return targetTree, nil, nil
	}
	names, err := w.Files(ctx, targetTree)
	if err != nil {
		return "", nil, err
	}
	isIgnored, err := ignoredByTree(ctx, w, targetTree, names, deleted)
	if err != nil {
		return "", nil, err
	}

	isFile := map[string]bool{}
	isDir := map[string]bool{}
	for _, name := range names {
		isFile[name] = true
		for _, dir := range parentDirs(name) {
			isDir[dir] = true
		}
	}
	isSkipped := setOf(skipped)
	for _, name := range deleted {
		// A file that is in the way of one of the target's own cannot have existed beside it.
		isInTheWay := isDir[name] || slices.ContainsFunc(parentDirs(name), func(dir string) bool { return isFile[dir] })
		wasSkipped := isAtOrUnder(isSkipped, name)
		if (isIgnored[name] || wasSkipped) && !isInTheWay {
			kept = append(kept, name)
		}
	}
	tree, err = replacePaths(ctx, w, targetTree, present.Tree, kept)
	return tree, kept, err
}

// ignoredByTree returns those of paths that git would ignore under the .gitignore files of a tree.
func ignoredByTree(ctx context.Context, w *Worktree, tree string, treeFiles, paths []string) (map[string]bool, error) {
	dir, remove, err := w.tempDir()
	if err != nil {
		return nil, err
	}
	defer remove()
	root := filepath.Join(dir, "files")
	if err := os.Mkdir(root, 0o700); err != nil {
		return nil, err
	}
	g := w.git().index(filepath.Join(dir, "index")).in(w.GitDir, root)

	ruleFiles := slices.DeleteFunc(slices.Clone(treeFiles), func(name string) bool { return path.Base(name) != ".gitignore" })
	if err := g.run(ctx, "read-tree", "--no-sparse-checkout", tree); err != nil {
		return nil, err
	}
	if err := g.inputRecords(ruleFiles).run(ctx, "checkout-index", "-z", "--stdin"); err != nil {
		return nil, err
	}

	// check-ignore refuses literal pathspecs, so "./" keeps a leading colon from being special.
	queries := make([]string, len(paths))
	for i, name := range paths {
		queries[i] = "./" + name
	}
	matches, err := g.with("GIT_LITERAL_PATHSPECS=0").inputRecords(queries).records(ctx, "check-ignore", "--no-index", "-z", "--stdin")
	if err != nil && !isNegativeAnswer(err) {
		return nil, err
	}
	isIgnored := map[string]bool{}
	for _, match := range matches {
		isIgnored[strings.TrimPrefix(match, "./")] = true
	}
	return isIgnored, nil
}

// parentDirs lists the folders above a path in a tree, outermost first.
func parentDirs(name string) []string {
	var dirs []string
	for i := range len(name) {
		if name[i] == '/' {
			dirs = append(dirs, name[:i])
		}
	}
	return dirs
}

// isAtOrUnder reports whether a path, or a folder above it, is in a set.
func isAtOrUnder(set map[string]bool, name string) bool {
	return set[name] || slices.ContainsFunc(parentDirs(name), func(dir string) bool { return set[dir] })
}

func setOf(paths []string) map[string]bool {
	set := make(map[string]bool, len(paths))
	for _, name := range paths {
		set[name] = true
	}
	return set
}

// checkRestorable returns a [fault.Conflict] if git is in the middle of an operation,
// or if the working tree changed between the snapshots present and now.
func checkRestorable(ctx context.Context, g git, present, now Snapshot) error {
	switch {
	case now.Operation != "" && now.Operation != "bisect":
		return fault.New(fault.Conflict, "cannot restore during a %s", now.Operation).
			Try("finish it, or run `git %s --abort`", now.Operation)
	case len(now.Conflicts) > 0:
		return fault.New(fault.Conflict, "cannot restore while %s has merge conflicts", now.Conflicts[0]).
			Try("resolve them and `git add` the file")
	}

	changes, err := rawDiff(ctx, g, present.Tree, now.Tree)
	if err != nil {
		return err
	}
	if len(changes) > 0 {
		return changedDuringRestore(changes[0].path)
	}
	return nil
}

func changedDuringRestore(what string) error {
	return fault.New(fault.Conflict, "%s changed while the restore was being prepared", what).
		Try("stop whatever is editing files and restore again")
}
