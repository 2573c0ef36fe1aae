package workspace

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// maxTextSize is the size of the largest file whose content [ReadTexts] returns.
const maxTextSize = 1 << 20

// ReadTexts returns the content of files in a tree. For a file that is too
// large, it returns the id of the content, which differs where the content does.
// A path that is no file in the tree is left out.
func ReadTexts(ctx context.Context, w *Worktree, tree string, paths []string) (map[string]string, error) {
	texts := map[string]string{}
	if len(paths) == 0 {
		return texts, nil
	}
	if err := checkObjects(tree); err != nil {
		return nil, err
	}
	entries, err := w.git().records(ctx, "ls-tree", "-r", "-z", "--long", "--full-tree", tree)
	if err != nil {
		return nil, err
	}
	isWanted := setOf(paths)
	var small, blobs []string
	var sizes []int
	for _, entry := range entries {
		info, path, _ := strings.Cut(entry, "\t")
		if !isWanted[path] {
			continue
		}
		fields := strings.Fields(info) // These are the mode, the type, the id and the size.
		texts[path] = fields[2]
		if size, err := strconv.Atoi(fields[3]); err == nil && size <= maxTextSize {
			small = append(small, path)
			blobs = append(blobs, fields[2])
			sizes = append(sizes, size)
		}
	}
	if len(blobs) == 0 {
		return texts, nil
	}

	out, _, err := w.git().inputLines(blobs).call(ctx, "cat-file", "--batch")
	if err != nil {
		return nil, err
	}
	for i, path := range small {
		_, out, _ = strings.Cut(out, "\n")
		if len(out) <= sizes[i] {
			return nil, fmt.Errorf("git cat-file: the content of %s is missing from the output", path)
		}
		texts[path] = out[:sizes[i]]
		out = out[sizes[i]+1:]
	}
	return texts, nil
}

// FilesWith lists the text files of a tree that contain a string.
func FilesWith(ctx context.Context, w *Worktree, tree, text string) ([]string, error) {
	if err := checkObjects(tree); err != nil {
		return nil, err
	}
	names, err := w.git().records(ctx, "grep", "-l", "-z", "-I", "-F", "--no-color", "--no-recurse-submodules", "-e", text, tree, "--")
	if exitStatus(err) == 1 {
		return nil, nil
	}
	for i, name := range names {
		names[i] = strings.TrimPrefix(name, tree+":")
	}
	return names, err
}

// Graft returns tree with each of paths as it is in source, or without it if
// source has none. The files in contents then get that content.
func Graft(ctx context.Context, w *Worktree, tree, source string, paths []string, contents map[string]string) (string, error) {
	if err := checkObjects(tree, source); err != nil {
		return "", err
	}
	tree, err := replacePaths(ctx, w, tree, source, paths)
	if err != nil || len(contents) == 0 {
		return tree, err
	}

	entries, err := treeEntries(ctx, w.git(), tree, slices.Sorted(maps.Keys(contents)))
	if err != nil {
		return "", err
	}
	for i, entry := range entries {
		mode, _, _ := strings.Cut(entry, " ")
		_, path, _ := strings.Cut(entry, "\t")
		blob, err := w.git().input(contents[path]).line(ctx, "hash-object", "-w", "--no-filters", "--stdin")
		if err != nil {
			return "", err
		}
		entries[i] = mode + " " + blob + "\t" + path
	}
	dir, remove, err := w.tempDir()
	if err != nil {
		return "", err
	}
	defer remove()
	g := w.git().index(filepath.Join(dir, "index"))
	if err := errors.Join(g.run(ctx, "read-tree", tree), g.updateIndex(ctx, entries, "--index-info")); err != nil {
		return "", err
	}
	return g.line(ctx, "write-tree")
}

// IgnoredFiles lists the files that git ignores, but not those in a folder that it ignores whole.
func IgnoredFiles(ctx context.Context, w *Worktree) ([]string, error) {
	names, err := IgnoredPaths(ctx, w)
	return slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, "/") }), err
}

// IgnoredPaths lists what git ignores. A folder that it ignores whole is one entry, which ends in a slash.
func IgnoredPaths(ctx context.Context, w *Worktree) ([]string, error) {
	return w.git().records(ctx, "ls-files", "-z", "--others", "--exclude-standard", "--ignored", "--directory")
}

// BlobOf returns the id that a file of the worktree would have in git. It stores nothing.
func BlobOf(ctx context.Context, w *Worktree, path string) (string, error) {
	return w.git().line(ctx, "hash-object", "--no-filters", "--", w.abs(path))
}
