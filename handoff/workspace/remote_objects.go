package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/stepseal/stepseal/handoff/fault"
)

// Pack makes a tree of one file and of other trees, each named by its id, so
// that they all travel with a commit of it.
func (w *Worktree) Pack(ctx context.Context, name string, content []byte, trees []string) (string, error) {
	if err := checkObjects(trees...); err != nil {
		return "", err
	}
	blob, err := w.git().input(string(content)).line(ctx, "hash-object", "-w", "--no-filters", "--stdin")
	if err != nil {
		return "", err
	}
	entries := []string{"100644 blob " + blob + "\t" + name}
	for _, tree := range trees {
		entries = append(entries, "040000 tree "+tree+"\t"+tree)
	}
	return w.git().input(strings.Join(entries, "\n")+"\n").line(ctx, "mktree")
}

// Unpack reads the file of a commit that [Worktree.Pack] made the tree of.
func (w *Worktree) Unpack(ctx context.Context, commit, name string, limit int) ([]byte, error) {
	if err := checkObjects(commit); err != nil {
		return nil, err
	}
	object := commit + "^{commit}:" + name
	text, _ := w.git().line(ctx, "cat-file", "-s", object) // Then it is no number.
	switch size, err := strconv.Atoi(text); {
	case err != nil:
		return nil, fmt.Errorf("it is not a commit that holds %s", name)
	case size > limit:
		return nil, fmt.Errorf("its %s is over the limit of %d MiB", name, limit>>20)
	}
	content, _, err := w.git().call(ctx, "cat-file", "blob", object)
	return []byte(content), err
}

// Join commits a tree on any number of parents, and passes over empty ones.
func (w *Worktree) Join(ctx context.Context, tree, message string, parents ...string) (string, error) {
	parents = slices.DeleteFunc(slices.Clone(parents), func(parent string) bool { return parent == "" })
	return commitTree(ctx, w.git(), tree, message, parents...)
}

// Contains reports whether a commit is another, or descends from it.
func (w *Worktree) Contains(ctx context.Context, commit, ancestor string) bool {
	return checkObjects(commit, ancestor) == nil && w.git().run(ctx, "merge-base", "--is-ancestor", ancestor, commit) == nil
}

// Kinds returns the type of each object: "commit", "tree", or "" if it is missing.
func (w *Worktree) Kinds(ctx context.Context, objects []string) ([]string, error) {
	if err := checkObjects(objects...); err != nil || len(objects) == 0 {
		return nil, err
	}
	kinds, err := w.git().input(strings.Join(objects, "\n")+"\n").lines(ctx, "cat-file", "--batch-check=%(objecttype)")
	for i, kind := range kinds {
		if strings.Contains(kind, " ") {
			kinds[i] = ""
		}
	}
	return kinds, err
}

// SetRefs creates or moves refs under refs/stepseal/, all or none.
func (w *Worktree) SetRefs(ctx context.Context, refs map[string]string) error {
	var commands strings.Builder
	for ref, commit := range refs {
		if err := errors.Join(checkRef(ref), checkObjects(commit)); err != nil {
			return err
		}
		commands.WriteString("update " + ref + "\x00" + commit + "\x00\x00")
	}
	return w.git().input(commands.String()).run(ctx, "update-ref", "--no-deref", "-z", "--stdin")
}

// MergeCommits returns the tree of two commits merged, and the files in it that hold
// conflict markers. Paths in omit stay out of it.
func (w *Worktree) MergeCommits(ctx context.Context, ours, theirs string, omit []string) (tree string, conflicts []string, err error) {
	if err := checkObjects(ours, theirs); err != nil {
		return "", nil, err
	}
	out, err := w.git().records(ctx, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", "--allow-unrelated-histories", ours, theirs)
	if len(out) == 0 || err != nil && !saidNo(err) {
		return "", nil, fault.New(fault.Failed, "cannot merge the files: %v", err).Try("restore the checkpoint whole, with `stepseal checkpoint restore`")
	}
	tree, err = w.overlay(ctx, out[0], ours, omit)
	return tree, slices.DeleteFunc(out[1:], func(path string) bool { return slices.Contains(omit, path) }), err
}

// Blobs maps each file of a tree to the id of its content, in order of path.
func (w *Worktree) Blobs(ctx context.Context, tree string) (paths, blobs []string, err error) {
	if err := checkObjects(tree); err != nil {
		return nil, nil, err
	}
	entries, err := w.git().records(ctx, "ls-tree", "-r", "-z", "--full-tree", tree)
	for _, entry := range entries {
		about, path, _ := strings.Cut(entry, "\t") // "MODE TYPE ID"
		paths = append(paths, path)
		blobs = append(blobs, about[strings.LastIndex(about, " ")+1:])
	}
	return paths, blobs, err
}
