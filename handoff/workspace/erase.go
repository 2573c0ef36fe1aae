package workspace

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Siblings lists the repository's worktrees that are still on disk.
func (w *Worktree) Siblings(ctx context.Context) ([]*Worktree, error) {
	fields, err := w.git().records(ctx, "worktree", "list", "--porcelain", "-z")
	all := []*Worktree{w}
	for _, field := range fields {
		if root, ok := strings.CutPrefix(field, "worktree "); ok {
			if other, err := Find(ctx, root); err == nil && other.CommonDir == w.CommonDir && other.ID != w.ID {
				all = append(all, other)
			}
		}
	}
	return all, err
}

// Tracks reports whether the user's index lists a path.
func (w *Worktree) Tracks(ctx context.Context, path string) (bool, error) {
	listed, err := w.git().line(ctx, "ls-files", "--", path)
	return listed != "", err
}

// Erase takes out of the repository all that this package has put there: refs,
// lines in info/exclude, and the loose objects that only its commits reach.
// Objects that git has packed go at its next gc.
func (w *Worktree) Erase(ctx context.Context) error {
	refs, err := w.Refs(ctx, Namespace)
	if err != nil {
		return err
	}
	if err := w.DeleteRefs(ctx, slices.Collect(maps.Keys(refs))); err != nil {
		return err
	}
	return errors.Join(
		os.RemoveAll(filepath.Join(w.CommonDir, Namespace)),
		os.RemoveAll(filepath.Join(w.CommonDir, "logs", Namespace)),
		w.unadvertise(), w.eraseExclusions(), w.eraseObjects(ctx),
	)
}

// unadvertise takes our refs off the list that `git gc` keeps for plain web servers.
func (w *Worktree) unadvertise() error {
	file := filepath.Join(w.CommonDir, "info", "refs")
	list, _ := os.ReadFile(file) // Most repositories have none.
	ours := func(line string) bool { return strings.Contains(line, "\t"+Namespace) }
	if !ours(string(list)) {
		return nil
	}
	return replaceFile(file, strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(string(list))), ours), ""))
}

// eraseObjects spares whatever git's own pruning would, and also what the
// user's dangling commits reach, such as a stash that they dropped by mistake.
func (w *Worktree) eraseObjects(ctx context.Context) error {
	kinds, err := w.prunable(ctx, nil)
	if err != nil {
		return err
	}
	var ours, theirs []string
	for object, kind := range kinds {
		switch kind {
		case "tag":
			theirs = append(theirs, object)
		case "commit":
			ours = append(ours, object)
		}
	}
	if len(ours) == 0 {
		return nil
	}
	commits, err := w.git().names(ours).lines(ctx, "rev-list", "--no-walk", "--no-commit-header", "--format=%H %ce", "--stdin")
	if err != nil {
		return err
	}
	ours = nil
	for _, line := range commits {
		if commit, committer, _ := strings.Cut(line, " "); committer == email {
			ours = append(ours, commit)
		} else {
			theirs = append(theirs, commit)
		}
	}
	kinds, err = w.prunable(ctx, theirs)
	if err != nil {
		return err
	}
	walk := slices.Concat([]string{"rev-list", "--objects", "--no-object-names", "--missing=allow-any", "--stdin"}, ownHistory)
	reached, err := w.git().names(ours).lines(ctx, walk...)
	if err != nil {
		return err
	}
	for _, object := range reached {
		if kinds[object] == "" {
			continue
		}
		folder := filepath.Join(w.CommonDir, "objects", object[:2])
		if err := os.Remove(filepath.Join(folder, object[2:])); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		_ = os.Remove(folder) // It goes only if it is empty.
	}
	return nil
}

// prunable maps to its type each loose object that no ref, reflog, index or one
// of heads reaches.
func (w *Worktree) prunable(ctx context.Context, heads []string) (map[string]string, error) {
	lines, warnings, err := w.git().call(ctx, append([]string{"prune", "--dry-run", "--expire=now", "--"}, heads...)...)
	if strings.Contains(warnings, "precious-objects") {
		return map[string]string{}, nil
	}
	kinds := map[string]string{}
	for line := range strings.Lines(lines) {
		if f := strings.Fields(line); len(f) == 2 {
			kinds[f[0]] = f[1]
		}
	}
	return kinds, err
}
