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

// Erase removes everything that this package has added to the repository: refs, lines in
// info/exclude, and the loose objects that only stepseal's commits reach. Objects that
// git has already packed remain until its next gc.
func Erase(ctx context.Context, w *Worktree) error {
	refs, err := w.Refs(ctx, Namespace)
	if err != nil {
		return err
	}
	if err := w.DeleteRefs(ctx, slices.Collect(maps.Keys(refs))); err != nil {
		return err
	}

	// The remaining steps are independent, so each runs even if another fails.
	return errors.Join(
		os.RemoveAll(filepath.Join(w.CommonDir, Namespace)),
		os.RemoveAll(filepath.Join(w.CommonDir, "logs", Namespace)),
		eraseAdvertisedRefs(w.CommonDir),
		eraseExcludes(w.CommonDir),
		eraseObjects(ctx, w.git(), w.CommonDir),
	)
}

// eraseAdvertisedRefs removes stepseal's refs from info/refs, the list that `git gc`
// writes for plain web servers. Most repositories have no such file.
func eraseAdvertisedRefs(commonDir string) error {
	path := filepath.Join(commonDir, "info", "refs")
	list, err := readIfExists(path)
	if err != nil {
		return err
	}
	var kept strings.Builder
	for line := range strings.Lines(list) {
		if !strings.Contains(line, "\t"+Namespace) {
			kept.WriteString(line)
		}
	}
	if kept.String() == list {
		return nil
	}
	return replaceFile(path, kept.String())
}

// eraseObjects deletes the loose objects that only stepseal's dangling commits reach. It
// keeps everything that `git prune` would keep. It also keeps what the user's dangling
// commits reach, such as a stash that the user dropped by mistake.
func eraseObjects(ctx context.Context, g git, commonDir string) error {
	ours, theirs, err := listDanglingCommits(ctx, g)
	if err != nil {
		return err
	}
	if len(ours) == 0 {
		return nil
	}
	prunable, err := listPrunable(ctx, g, theirs)
	if err != nil {
		return err
	}
	args := []string{"rev-list", "--objects", "--no-object-names", "--missing=allow-any", "--stdin"}
	reached, err := g.inputLines(ours).lines(ctx, slices.Concat(args, notUserHistory)...)
	if err != nil {
		return err
	}

	for _, object := range reached {
		if prunable[object] == "" {
			continue
		}
		if err := removeLooseObject(commonDir, object); err != nil {
			return err
		}
	}
	return nil
}

func removeLooseObject(commonDir, object string) error {
	folder := filepath.Join(commonDir, "objects", object[:2])
	if err := os.Remove(filepath.Join(folder, object[2:])); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	_ = os.Remove(folder) // This fails if the folder still has other objects.
	return nil
}

// listDanglingCommits returns the loose commits that nothing reaches, split into
// stepseal's and the user's. Dangling tags are always the user's.
func listDanglingCommits(ctx context.Context, g git) (ours, theirs []string, err error) {
	prunable, err := listPrunable(ctx, g, nil)
	if err != nil {
		return nil, nil, err
	}
	var commits []string
	for object, objectType := range prunable {
		switch objectType {
		case "tag":
			theirs = append(theirs, object)
		case "commit":
			commits = append(commits, object)
		}
	}
	if len(commits) == 0 {
		return nil, theirs, nil
	}

	lines, err := g.inputLines(commits).lines(ctx, "rev-list", "--no-walk", "--no-commit-header", "--format=%H %ce", "--stdin")
	if err != nil {
		return nil, nil, err
	}
	for _, line := range lines {
		commit, committer, _ := strings.Cut(line, " ")
		if committer == committerEmail {
			ours = append(ours, commit)
		} else {
			theirs = append(theirs, commit)
		}
	}
	return ours, theirs, nil
}

// listPrunable finds the loose objects that are not reachable from a ref, a reflog, an
// index or one of keep. It maps each object to its type.
func listPrunable(ctx context.Context, g git, keep []string) (map[string]string, error) {
	types := map[string]string{}
	out, warnings, err := g.call(ctx, append([]string{"prune", "--dry-run", "--expire=now", "--"}, keep...)...)
	if strings.Contains(warnings, "precious-objects") {
		return types, nil // This repository forbids deleting objects.
	}
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(out) {
		if fields := strings.Fields(line); len(fields) == 2 {
			types[fields[0]] = fields[1]
		}
	}
	return types, nil
}
