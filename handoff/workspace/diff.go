package workspace

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
)

// Change is the difference in one file between two trees.
type Change struct {
	// From is the old path of a renamed file.
	Path, From string
	// Kind is "added", "modified", "deleted" or "renamed".
	Kind string
	// Blob is the id of the new content, and empty for a deleted file.
	Blob string
	// Added and Removed count lines, and are zero for a binary file.
	Added, Removed int
}

// Diff lists the changes from one tree to another, sorted by path.
func (w *Worktree) Diff(ctx context.Context, fromTree, toTree string) ([]Change, error) {
	out, err := w.diffTree(ctx, fromTree, toTree, nil, "-z", "--raw", "--numstat", "--find-renames")
	if err != nil {
		return nil, err
	}
	entries, counts := parseRaw(split(out, "\x00"))
	var changes []Change
	for _, entry := range entries {
		// Counts follow in the same order, as "ADDED\tREMOVED\tPATH". A rename
		// has its two paths in records of their own.
		width := 1
		if entry.from != "" {
			width = 3
		}
		if len(counts) < width {
			return nil, errors.New("git diff-tree: line counts are missing from the output")
		}
		changes = append(changes, entry.change(counts[0]))
		counts = counts[width:]
	}
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return changes, nil
}

// Patch returns the unified diff from one tree to another, limited to the
// given files and directories if there are any.
func (w *Worktree) Patch(ctx context.Context, fromTree, toTree string, paths []string) (string, error) {
	return w.diffTree(ctx, fromTree, toTree, paths, "--patch", "--find-renames", "--no-color")
}

// compare is Diff without its costly parts: renames and line counts.
func (w *Worktree) compare(ctx context.Context, fromTree, toTree string) ([]rawChange, error) {
	out, err := w.diffTree(ctx, fromTree, toTree, nil, "-z", "--raw", "--no-renames")
	entries, _ := parseRaw(split(out, "\x00"))
	return entries, err
}

func (w *Worktree) diffTree(ctx context.Context, from, to string, paths []string, options ...string) (string, error) {
	if from == to {
		return "", nil
	}
	if err := checkObjects(from, to); err != nil {
		return "", err
	}
	command := []string{"diff-tree", "-r", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none"}
	out, _, err := w.git().call(ctx, slices.Concat(command, options, []string{from, to, "--"}, paths)...)
	if err != nil {
		return "", err
	}
	return out, nil
}

// rawChange is an entry of git's raw diff format.
type rawChange struct {
	oldMode, newMode, blob string
	status                 byte
	from, path             string
}

// parseRaw reads the leading entries, each ":MODE MODE ID ID STATUS" and then
// one path, or two for a rename. It also returns the records that follow.
func parseRaw(records []string) (entries []rawChange, rest []string) {
	for len(records) >= 2 && strings.HasPrefix(records[0], ":") {
		f := strings.Fields(records[0][1:])
		entry := rawChange{oldMode: f[0], newMode: f[1], blob: f[3], status: f[4][0], path: records[1]}
		records = records[2:]
		if entry.status == 'R' {
			entry.from = entry.path
			entry.path = records[0]
			records = records[1:]
		}
		entries = append(entries, entry)
	}
	return entries, records
}

func (r rawChange) change(counts string) Change {
	c := Change{Path: r.path, From: r.from, Kind: "modified", Blob: r.blob}
	switch r.status {
	case 'A':
		c.Kind = "added"
	case 'R':
		c.Kind = "renamed"
	case 'D':
		c.Kind = "deleted"
		c.Blob = ""
	}
	// A binary file has "-" for both counts, which leaves them zero.
	added, rest, _ := strings.Cut(counts, "\t")
	removed, _, _ := strings.Cut(rest, "\t")
	c.Added, _ = strconv.Atoi(added)
	c.Removed, _ = strconv.Atoi(removed)
	return c
}
