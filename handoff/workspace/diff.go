package workspace

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Change is the difference in one file between two trees.
type Change struct {
	Path string
	// From is the old path of a renamed file.
	From string
	// Kind is "added", "modified", "deleted" or "renamed".
	Kind string
	// Blob is the id of the new content, and empty for a deleted file.
	Blob string
	// Added and Removed count lines, and are zero for a binary file.
	Added, Removed int
}

// Diff lists the changes from one tree to another, sorted by path.
func (w *Worktree) Diff(ctx context.Context, fromTree, toTree string) ([]Change, error) {
	out, err := diffTree(ctx, w.gitWithoutIndex(), fromTree, toTree, nil, "-z", "--raw", "--numstat", "--find-renames")
	if err != nil {
		return nil, err
	}

	entries, counts := parseRawDiff(split(out, "\x00"))
	var changes []Change
	for _, entry := range entries {
		// The line counts follow the entries in the same order, as "ADDED\tREMOVED\tPATH".
		// For a rename, the two paths take two more records.
		recordCount := 1
		if entry.from != "" {
			recordCount = 3
		}
		if len(counts) < recordCount {
			return nil, errors.New("git diff-tree: line counts are missing from the output")
		}
		changes = append(changes, entry.toChange(counts[0]))
		counts = counts[recordCount:]
	}
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return changes, nil
}

// gitWithoutIndex spares `git diff-tree` from loading the index, which in a large repository takes most of
// its time. It would look there only for a .gitattributes that is missing on disk.
func (w *Worktree) gitWithoutIndex() git {
	return w.git().index(filepath.Join(w.GitDir, "stepseal-no-index"))
}

// DiffEach lists the changes from each of several trees to one, with one git process. It does
// not detect renames or count lines. A tree that git does not have is missing from the result.
func DiffEach(ctx context.Context, w *Worktree, fromTrees []string, toTree string) (map[string][]Change, error) {
	if err := errors.Join(checkObjects(fromTrees...), checkObjects(toTree)); err != nil {
		return nil, err
	}
	var pairs []string
	for _, from := range fromTrees {
		pairs = append(pairs, from+" "+toTree)
	}
	records, err := w.gitWithoutIndex().inputLines(pairs).records(ctx, "diff-tree", "--stdin", "-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none")
	if err != nil {
		return nil, err
	}

	diffs := map[string][]Change{}
	for len(records) > 0 {
		// Git repeats each pair on a line of its own, which thus runs into the first record of its changes.
		pair, rest, _ := strings.Cut(records[0], "\n")
		records[0] = rest
		if rest == "" {
			records = records[1:]
		}
		var entries []rawChange
		entries, records = parseRawDiff(records)
		changes := make([]Change, len(entries))
		for i, entry := range entries {
			changes[i] = entry.toChange("")
		}
		diffs[strings.TrimSuffix(pair, " "+toTree)] = changes
	}
	return diffs, nil
}

// Patch returns the unified diff from one tree to another, limited to the
// given files and directories if there are any.
func (w *Worktree) Patch(ctx context.Context, fromTree, toTree string, paths []string) (string, error) {
	if len(paths) > maxPathArguments {
		narrowed, err := Graft(ctx, w, fromTree, toTree, paths, nil)
		if err != nil {
			return "", err
		}
		return w.Patch(ctx, fromTree, narrowed, nil)
	}
	return diffTree(ctx, w.git(), fromTree, toTree, paths, "--patch", "--find-renames", "--no-color")
}

// rawDiff is like [Worktree.Diff], but faster because it does not detect renames or
// count lines.
func rawDiff(ctx context.Context, g git, fromTree, toTree string) ([]rawChange, error) {
	out, err := diffTree(ctx, g, fromTree, toTree, nil, "-z", "--raw", "--no-renames")
	if err != nil {
		return nil, err
	}
	entries, _ := parseRawDiff(split(out, "\x00"))
	return entries, nil
}

func diffTree(ctx context.Context, g git, from, to string, paths []string, options ...string) (string, error) {
	if from == to {
		return "", nil
	}
	if err := checkObjects(from, to); err != nil {
		return "", err
	}
	command := []string{"diff-tree", "-r", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none"}
	out, _, err := g.call(ctx, slices.Concat(command, options, []string{from, to, "--"}, paths)...)
	if err != nil {
		return "", err
	}
	return out, nil
}

// rawChange is an entry of git's raw diff format.
type rawChange struct {
	oldMode, newMode string
	oldBlob, blob    string
	status           byte
	from, path       string
}

// parseRawDiff parses the raw diff entries at the start of records, and also returns the
// records after them. Each entry is ":MODE MODE ID ID STATUS" followed by one path, or
// by two for a rename.
func parseRawDiff(records []string) (entries []rawChange, rest []string) {
	for len(records) >= 2 && strings.HasPrefix(records[0], ":") {
		fields := strings.Fields(records[0][1:])
		entry := rawChange{oldMode: fields[0], newMode: fields[1], oldBlob: fields[2], blob: fields[3], status: fields[4][0], path: records[1]}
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

func (r rawChange) toChange(counts string) Change {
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
