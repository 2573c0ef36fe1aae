package workspace

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Namespace is the prefix of every ref that this package reads or writes.
const Namespace = "refs/stepseal/"

// ReadFile returns a file's content in a tree, and whether the tree has such a file.
func (w *Worktree) ReadFile(ctx context.Context, tree, path string) (content []byte, found bool, err error) {
	if err := checkObjects(tree); err != nil {
		return nil, false, err
	}
	if !filepath.IsLocal(path) || strings.ContainsRune(path, 0) {
		return nil, false, nil
	}
	// cat-file fails in the same way for a missing file as for a damaged
	// repository, so ls-tree is asked first.
	entries, err := w.git().records(ctx, "ls-tree", "-z", tree, "--", path)
	if err != nil {
		return nil, false, err
	}
	for _, entry := range entries {
		info, name, _ := strings.Cut(entry, "\t")
		_, blob, isBlob := strings.Cut(info, " blob ")
		if name != path || !isBlob {
			continue
		}
		text, _, err := w.git().call(ctx, "cat-file", "blob", blob)
		if err != nil {
			return nil, false, err
		}
		return []byte(text), true, nil
	}
	return nil, false, nil
}

// HasObject reports whether the repository has an object. It also returns false if git fails.
func (w *Worktree) HasObject(ctx context.Context, object string) bool {
	return checkObjects(object) == nil && w.git().run(ctx, "cat-file", "-e", object) == nil
}

// DescendsFrom reports whether commit is ancestor itself or one of its descendants. It
// also returns false if either name is empty or git fails.
func (w *Worktree) DescendsFrom(ctx context.Context, commit, ancestor string) bool {
	return checkObjects(commit, ancestor) == nil && w.git().run(ctx, "merge-base", "--is-ancestor", ancestor, commit) == nil
}

// ObjectTypes returns the type of each object, such as "commit" or "tree". The type of a
// missing object is "".
func (w *Worktree) ObjectTypes(ctx context.Context, objects []string) ([]string, error) {
	if len(objects) == 0 {
		return nil, nil
	}
	if err := checkObjects(objects...); err != nil {
		return nil, err
	}
	types, err := w.git().inputLines(objects).lines(ctx, "cat-file", "--batch-check=%(objecttype)")
	if err != nil {
		return nil, err
	}
	for i, line := range types {
		if strings.Contains(line, " ") { // Git prints "NAME missing".
			types[i] = ""
		}
	}
	return types, nil
}

// knownTrees remembers the tree of each commit that was named by its id, which can never change.
var knownTrees memo[string]

// TreeOf returns the tree of a commit, or the empty tree if commit is empty.
func (w *Worktree) TreeOf(ctx context.Context, commit string) (string, error) {
	if commit == "" {
		return w.git().line(ctx, "mktree")
	}
	if err := checkObjects(commit); err != nil {
		return "", err
	}
	key := w.CommonDir + " " + commit
	if tree, isKnown := knownTrees.get(key); isKnown {
		return tree, nil
	}
	tree, err := w.git().line(ctx, "rev-parse", "--verify", commit+"^{tree}")
	if err == nil && isObjectID(commit) {
		knownTrees.put(key, tree)
	}
	return tree, err
}

// TreeWithout is like [Worktree.TreeOf], but removes the paths in omit, so that the
// result can be compared with a snapshot.
func (w *Worktree) TreeWithout(ctx context.Context, commit string, omit []string) (string, error) {
	tree, err := w.TreeOf(ctx, commit)
	if err != nil {
		return "", err
	}
	emptyTree, err := w.TreeOf(ctx, "")
	if err != nil {
		return "", err
	}
	return replacePaths(ctx, w, tree, emptyTree, omit)
}

// Files lists the paths in a tree.
func (w *Worktree) Files(ctx context.Context, tree string) ([]string, error) {
	if err := checkObjects(tree); err != nil {
		return nil, err
	}
	return w.git().records(ctx, "ls-tree", "-r", "-z", "--name-only", "--full-tree", tree)
}

// Blobs lists the paths in a tree, in order, and the id of each path's content.
func (w *Worktree) Blobs(ctx context.Context, tree string) (paths, blobs []string, err error) {
	if err := checkObjects(tree); err != nil {
		return nil, nil, err
	}
	entries, err := w.git().records(ctx, "ls-tree", "-r", "-z", "--full-tree", tree)
	if err != nil {
		return nil, nil, err
	}
	for _, entry := range entries {
		info, path, _ := strings.Cut(entry, "\t") // The form of info is "MODE TYPE ID".
		paths = append(paths, path)
		blobs = append(blobs, info[strings.LastIndex(info, " ")+1:])
	}
	return paths, blobs, nil
}

// Commit records a tree as an unsigned commit by stepseal, and moves no ref. parent may
// be empty. Commit adds a trailer to the message, from which [Worktree.Baseline] can
// later tell which moves of HEAD came after the commit.
func (w *Worktree) Commit(ctx context.Context, tree, parent, message string) (string, error) {
	if parent == "" {
		return commitTree(ctx, w.git(), tree, message)
	}
	return commitTree(ctx, w.git(), tree, addReflogMark(ctx, w, message), parent)
}

// CommitWithParents commits a tree with any number of parents. It ignores empty parents.
func (w *Worktree) CommitWithParents(ctx context.Context, tree, message string, parents ...string) (string, error) {
	parents = slices.DeleteFunc(slices.Clone(parents), func(parent string) bool { return parent == "" })
	return commitTree(ctx, w.git(), tree, message, parents...)
}

func commitTree(ctx context.Context, g git, tree, message string, parents ...string) (string, error) {
	if err := errors.Join(checkObjects(tree), checkObjects(parents...)); err != nil {
		return "", err
	}
	args := []string{"commit-tree", "--no-gpg-sign", tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	return g.input(message).line(ctx, args...)
}

// WriteBundleTree makes a tree that holds one file and some other trees, each named by its id.
// Pushing a commit of the result then transfers all of them.
func WriteBundleTree(ctx context.Context, w *Worktree, name string, content []byte, trees []string) (string, error) {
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
	return w.git().inputLines(entries).line(ctx, "mktree")
}

// ReadBundleFile reads the file from a commit whose tree was made by [Worktree.WriteBundleTree]. It
// refuses a file of more than limit bytes.
func ReadBundleFile(ctx context.Context, w *Worktree, commit, name string, limit int) ([]byte, error) {
	if err := checkObjects(commit); err != nil {
		return nil, err
	}
	object := commit + "^{commit}:" + name
	sizeText, _ := w.git().line(ctx, "cat-file", "-s", object) // If git fails, Atoi fails too.
	size, err := strconv.Atoi(sizeText)
	if err != nil {
		return nil, fmt.Errorf("it is not a commit that holds %s", name)
	}
	if size > limit {
		return nil, fmt.Errorf("its %s is over the limit of %d MiB", name, limit>>20)
	}

	content, _, err := w.git().call(ctx, "cat-file", "blob", object)
	if err != nil {
		return nil, err
	}
	return []byte(content), nil
}
