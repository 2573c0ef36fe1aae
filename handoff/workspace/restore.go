package workspace

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/fault"
)

// Restore makes the working tree match targetTree. It does not change the user's index,
// HEAD or the content of submodules. present is a snapshot of the working tree as it is
// now. Save it first, because it is the only way to undo the restore.
//
// Restore returns a [fault.Conflict] and changes nothing in three cases: git is in the
// middle of an operation such as a merge, files have changed since present was taken,
// or restoring would destroy a file that present does not include.
func (w *Worktree) Restore(ctx context.Context, present Snapshot, targetTree string) error {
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
	if len(changes) == 0 {
		return nil
	}
	if file := findUnsavedFile(w.Root, changes); file != "" {
		return fault.New(fault.Conflict,
			"restoring would overwrite %s, which no checkpoint holds because it is ignored or skipped", file).
			Try("move it out of the way and restore again")
	}

	restoreModes := savePrivateModes(w.Root, changes)
	defer restoreModes()
	// This cannot be cancelled, because stopping halfway would leave a mixture of the two trees.
	warnings, err := index.staged.runLocked(context.WithoutCancel(ctx), w.CommonDir,
		"read-tree", "-m", "-u", "--no-sparse-checkout", "--no-recurse-submodules", now.Tree, targetTree)
	switch {
	case strings.Contains(warnings, "not uptodate"):
		return changedDuringRestore("a file")
	case err == nil && strings.Contains(warnings, "unable to unlink"):
		// Git reports success even when it could not remove a file.
		return fmt.Errorf("restored only in part: %s", strings.TrimSpace(warnings))
	default:
		return err
	}
}

// savePrivateModes records which of the modified files deny all access to their group
// or to others. The returned function denies that access again. This is needed because
// git recreates each file that it writes, with the mode that the umask gives.
func savePrivateModes(root string, changes []rawChange) (restore func()) {
	const groupBits, otherBits fs.FileMode = 0o070, 0o007
	denied := map[string]fs.FileMode{}
	for _, change := range changes {
		if change.status != 'M' {
			continue
		}
		file := filepath.Join(root, change.path)
		info, err := os.Lstat(file)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		for _, bits := range []fs.FileMode{groupBits, otherBits} {
			if info.Mode()&bits == 0 {
				denied[file] |= bits
			}
		}
	}

	return func() {
		for file, bits := range denied {
			if info, err := os.Lstat(file); err == nil && info.Mode().IsRegular() {
				_ = os.Chmod(file, info.Mode()&^bits) // Some file systems have no modes.
			}
		}
	}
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

// findUnsavedFile returns a file that applying changes would overwrite although the
// snapshot does not include it, or "" if there is none. Git itself would overwrite an
// ignored file without a warning.
func findUnsavedFile(root string, changes []rawChange) string {
	finder := unsavedFinder{root: root, deleted: map[string][]fs.FileInfo{}}
	for _, change := range changes {
		if change.status != 'D' {
			continue
		}
		if info, err := os.Lstat(filepath.Join(root, change.path)); err == nil {
			key := strings.ToLower(change.path)
			finder.deleted[key] = append(finder.deleted[key], info)
		}
	}

	for _, change := range changes {
		// A snapshot does not include the files inside a submodule either.
		replacesSubmodule := change.status == 'T' && change.oldMode == modeSubmodule
		if change.status != 'A' && !replacesSubmodule {
			continue
		}
		if file := finder.findAt(change); file != "" {
			return file
		}
	}
	return ""
}

// unsavedFinder looks for files on disk that are in the way of a restore.
type unsavedFinder struct {
	root string
	// deleted holds the files that the restore deletes, which are saved and so are never
	// in the way. The key is the path in lower case, because some file systems ignore case.
	deleted map[string][]fs.FileInfo
}

func (f unsavedFinder) isDeleted(name string, info fs.FileInfo) bool {
	return slices.ContainsFunc(f.deleted[strings.ToLower(name)], func(deleted fs.FileInfo) bool {
		return os.SameFile(deleted, info)
	})
}

// findAt returns a file that is in the way of a new entry. The file may be at the
// entry's path, below that path, or in the place of one of the entry's directories.
func (f unsavedFinder) findAt(change rawChange) string {
	var name string
	for part := range strings.SplitSeq(change.path, "/") {
		name = path.Join(name, part)
		info, err := os.Lstat(filepath.Join(f.root, name))
		if err != nil {
			return "" // Either nothing is there, or git cannot reach the path to overwrite it.
		}
		if info.IsDir() {
			continue
		}
		if f.isDeleted(name, info) {
			return ""
		}
		return name
	}

	if change.newMode == modeSubmodule {
		return "" // Git leaves an existing directory alone when it adds a submodule.
	}
	return f.findUnder(name)
}

// findUnder returns a file under dir that the restore does not delete, or "". A path
// that cannot be read counts as such a file.
func (f unsavedFinder) findUnder(dir string) string {
	var found string
	absDir := filepath.Join(f.root, dir)
	// Walk cannot fail, because the callback returns no error.
	_ = filepath.Walk(absDir, func(file string, info fs.FileInfo, err error) error {
		name := path.Join(dir, strings.TrimPrefix(file, absDir))
		if err == nil && (info.IsDir() || f.isDeleted(name, info)) {
			return nil
		}
		found = name
		return fs.SkipAll
	})
	return found
}
