package workspace

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/stepseal/stepseal/handoff/fault"
)

// Restore makes the working tree match targetTree, leaving the user's index,
// HEAD and the insides of submodules alone. Save present first: it is the only
// way back.
//
// It returns a [fault.Conflict], having changed nothing, if git is in the
// middle of a merge or the like, if files have changed since present, or if it
// would destroy a file that present does not hold.
func (w *Worktree) Restore(ctx context.Context, present Snapshot, targetTree string) error {
	now, index, err := w.stage(ctx, present.Omit)
	if err != nil {
		return err
	}
	defer index.remove()
	if err := w.checkSettled(ctx, present, now); err != nil {
		return err
	}
	changes, err := w.compare(ctx, now.Tree, targetTree)
	if err != nil || len(changes) == 0 {
		return err
	}
	if obstacle := w.findObstacle(changes); obstacle != "" {
		return fault.New(fault.Conflict, "restoring would overwrite %s, which no checkpoint holds because it is ignored or skipped", obstacle).
			Try("move it out of the way and restore again")
	}

	defer w.keepPrivate(changes)()
	// Stopping halfway would leave a mixture of the two trees.
	warnings, err := w.change(context.WithoutCancel(ctx), index.staged,
		"read-tree", "-m", "-u", "--no-sparse-checkout", "--no-recurse-submodules", now.Tree, targetTree)
	switch {
	case strings.Contains(warnings, "not uptodate"):
		return changedSince("a file")
	case err == nil && strings.Contains(warnings, "unable to unlink"):
		// Git counts a file that it could not remove as a success.
		return fmt.Errorf("restored only in part: %s", strings.TrimSpace(warnings))
	default:
		return err
	}
}

// keepPrivate notes the files about to be rewritten that their group or others
// have no access to, and returns a function that makes them so again. Git
// writes every file anew, with the mode that the umask leaves.
func (w *Worktree) keepPrivate(changes []rawChange) (again func()) {
	denied := map[string]fs.FileMode{}
	for _, change := range changes {
		name := w.abs(change.path)
		info, err := os.Lstat(name)
		if err != nil || change.status != 'M' || !info.Mode().IsRegular() {
			continue
		}
		for _, class := range []fs.FileMode{0o070, 0o007} {
			if info.Mode()&class == 0 {
				denied[name] |= class
			}
		}
	}
	return func() {
		for name, classes := range denied {
			if info, err := os.Lstat(name); err == nil && info.Mode().IsRegular() {
				_ = os.Chmod(name, info.Mode()&^classes) // Some file systems have no modes.
			}
		}
	}
}

func (w *Worktree) checkSettled(ctx context.Context, present, now Snapshot) error {
	switch {
	case now.Operation != "" && now.Operation != "bisect":
		return fault.New(fault.Conflict, "cannot restore during a %s", now.Operation).
			Try("finish it, or run `git %s --abort`", now.Operation)
	case len(now.Conflicts) > 0:
		return fault.New(fault.Conflict, "cannot restore while %s has merge conflicts", now.Conflicts[0]).
			Try("resolve them and `git add` the file")
	}
	changes, err := w.compare(ctx, present.Tree, now.Tree)
	if len(changes) > 0 {
		return changedSince(changes[0].path)
	}
	return err
}

func changedSince(what string) error {
	return fault.New(fault.Conflict, "%s changed while the restore was being prepared", what).
		Try("stop whatever is editing files and restore again")
}

// findObstacle returns a file outside the snapshot that stands where changes
// must write, or "". Git would overwrite an ignored one without a word.
func (w *Worktree) findObstacle(changes []rawChange) string {
	gone := leaving{}
	for _, change := range changes {
		if change.status == 'D' {
			if info, err := os.Lstat(w.abs(change.path)); err == nil {
				key := strings.ToLower(change.path)
				gone[key] = append(gone[key], info)
			}
		}
	}
	for _, change := range changes {
		// A submodule's files are outside the snapshot too.
		fills := change.status == 'A' || change.status == 'T' && change.oldMode == modeSubmodule
		if !fills {
			continue
		}
		if obstacle := w.obstacleAt(change, gone); obstacle != "" {
			return obstacle
		}
	}
	return ""
}

// leaving holds the files that a restore removes, by lower-cased path: on some
// file systems, a name in another case is the same file.
type leaving map[string][]fs.FileInfo

func (l leaving) has(name string, info fs.FileInfo) bool {
	for _, candidate := range l[strings.ToLower(name)] {
		if os.SameFile(candidate, info) {
			return true
		}
	}
	return false
}

// obstacleAt walks down to a new entry's path, looking for a file in the place
// of one of its directories or of the entry itself.
func (w *Worktree) obstacleAt(change rawChange, gone leaving) string {
	var name string
	for part := range strings.SplitSeq(change.path, "/") {
		name = path.Join(name, part)
		info, err := os.Lstat(w.abs(name))
		switch {
		case err != nil, !info.IsDir() && gone.has(name, info):
			return ""
		case !info.IsDir():
			return name
		}
	}
	if change.newMode == modeSubmodule {
		return ""
	}
	return w.survivorIn(name, gone)
}

// survivorIn returns a file under dir that the restore does not remove, or "".
func (w *Worktree) survivorIn(dir string, gone leaving) string {
	var survivor string
	// The callback turns every error into a survivor.
	_ = filepath.Walk(w.abs(dir), func(file string, info fs.FileInfo, err error) error {
		name := path.Join(dir, strings.TrimPrefix(file, w.abs(dir)))
		if err == nil && (info.IsDir() || gone.has(name, info)) {
			return nil
		}
		survivor = name
		return fs.SkipAll
	})
	return survivor
}
