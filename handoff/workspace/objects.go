package workspace

import (
	"context"
	"errors"
	"strings"

	"github.com/stepseal/stepseal/handoff/fault"
)

// Namespace holds every ref that this package will touch.
const Namespace = "refs/stepseal/"

// ReadFile returns a file's content in a tree, and false if it is not there.
func (w *Worktree) ReadFile(ctx context.Context, tree, path string) ([]byte, bool) {
	if checkObjects(tree) != nil {
		return nil, false
	}
	content, _, err := w.git().call(ctx, "cat-file", "blob", tree+":"+path)
	if err != nil {
		return nil, false
	}
	return []byte(content), true
}

// Has reports whether the repository holds an object.
func (w *Worktree) Has(ctx context.Context, object string) bool {
	return checkObjects(object) == nil && w.git().run(ctx, "cat-file", "-e", object) == nil
}

// TreeOf returns the tree of a commit, or the empty tree if commit is empty.
func (w *Worktree) TreeOf(ctx context.Context, commit string) (string, error) {
	if commit == "" {
		return w.git().input("").line(ctx, "mktree")
	}
	if err := checkObjects(commit); err != nil {
		return "", err
	}
	return w.git().line(ctx, "rev-parse", "--verify", commit+"^{tree}")
}

// Commit records a tree as an unsigned commit by stepseal, and moves no ref.
// parent may be empty. The message gains a trailer that lets
// [Worktree.Baseline] tell what happened to HEAD after this moment.
func (w *Worktree) Commit(ctx context.Context, tree, parent, message string) (string, error) {
	if parent == "" {
		return commitTree(ctx, w.git(), tree, message)
	}
	return commitTree(ctx, w.git(), tree, w.withReflogMark(ctx, message), parent)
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

// SetRef creates or moves a ref under refs/stepseal/.
func (w *Worktree) SetRef(ctx context.Context, ref, commit string) error {
	if w.scratch != "" {
		return errors.New("a ref set through a scratch view would outlive its objects")
	}
	if err := errors.Join(checkRef(ref), checkObjects(commit)); err != nil {
		return err
	}
	_, err := w.change(ctx, w.git(), "update-ref", "--no-deref", ref, commit)
	return err
}

// DeleteRefs removes refs under refs/stepseal/, all or none. A ref that does
// not exist is no error.
func (w *Worktree) DeleteRefs(ctx context.Context, refs []string) error {
	if len(refs) == 0 {
		return nil
	}
	var commands strings.Builder
	for _, ref := range refs {
		if err := checkRef(ref); err != nil {
			return err
		}
		commands.WriteString("delete " + ref + "\x00\x00")
	}
	_, err := w.change(ctx, w.git().input(commands.String()), "update-ref", "--no-deref", "-z", "--stdin")
	return err
}

// Refs maps the full name of each ref that starts with prefix to its object.
func (w *Worktree) Refs(ctx context.Context, prefix string) (map[string]string, error) {
	if err := checkRef(prefix); err != nil {
		return nil, err
	}
	// Git would read prefix as a glob, and match whole components only.
	lines, err := w.git().lines(ctx, "for-each-ref", "--format=%(refname) %(objectname)", Namespace)
	if err != nil {
		return nil, err
	}
	refs := map[string]string{}
	for _, line := range lines {
		if ref, object, _ := strings.Cut(line, " "); strings.HasPrefix(ref, prefix) {
			refs[ref] = object
		}
	}
	return refs, nil
}

// checkRef confines a name to the namespace; git checks the rest of its form.
func checkRef(ref string) error {
	if !strings.HasPrefix(ref, Namespace) || strings.Contains(ref, "..") || strings.Contains(ref, "\x00") {
		return fault.New(fault.Usage, "%q is not a ref under %s", ref, Namespace)
	}
	return nil
}

// Files lists the paths in a tree.
func (w *Worktree) Files(ctx context.Context, tree string) ([]string, error) {
	if err := checkObjects(tree); err != nil {
		return nil, err
	}
	return w.git().records(ctx, "ls-tree", "-r", "-z", "--name-only", "--full-tree", tree)
}
