package workspace

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/textfile"
)

// This file reads the user's branches, commits and index. It changes none of them.

// BranchRef returns the full name of a branch's ref.
func BranchRef(branch string) string { return "refs/heads/" + branch }

// Resolve returns the commit that a revision names, or "" if it names none.
func (w *Worktree) Resolve(ctx context.Context, revision string) (string, error) {
	commit, err := w.git().line(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", revision+"^{commit}")
	if exitStatus(err) == 1 {
		return "", nil
	}
	return commit, err
}

// IsBranchName reports whether git would take a name for a new branch.
func IsBranchName(ctx context.Context, w *Worktree, name string) bool {
	isReserved := name == "HEAD" || name == "@" || strings.HasPrefix(name, "-")
	return !isReserved && w.git().run(ctx, "check-ref-format", BranchRef(name)) == nil
}

// HasBranch reports whether the repository has a local branch. It also returns false if git fails.
func HasBranch(ctx context.Context, w *Worktree, name string) bool {
	return w.git().run(ctx, "show-ref", "--quiet", "--verify", BranchRef(name)) == nil
}

// DefaultBranch returns the local branch that a project's work usually ends up in, or "" if it finds none.
func DefaultBranch(ctx context.Context, w *Worktree) string {
	// Each of these fails when it is not set, and the next name is then tried.
	remoteHead, _ := w.git().line(ctx, "symbolic-ref", "--quiet", "refs/remotes/origin/HEAD")
	configured, _ := readConfig(ctx, w.git(), "init.defaultBranch")
	for _, name := range []string{strings.TrimPrefix(remoteHead, "refs/remotes/origin/"), configured, "main", "master", "trunk"} {
		if HasBranch(ctx, w, name) {
			return name
		}
	}
	return ""
}

// Checkout is an entry of git's list of worktrees.
type Checkout struct {
	Root, Head string
	// Branch is empty if HEAD is detached. During a rebase it is the branch that is being rebased.
	Branch string
	// Worktree is nil if the folder is gone, or holds a bare repository.
	Worktree *Worktree
}

// Checkouts lists the repository's worktrees. The main one is first.
func Checkouts(ctx context.Context, w *Worktree) ([]Checkout, error) {
	fields, err := w.git().records(ctx, "worktree", "list", "--porcelain", "-z")
	if err != nil {
		return nil, err
	}
	var all []Checkout
	for _, field := range fields {
		key, value, _ := strings.Cut(field, " ")
		switch key {
		case "worktree":
			all = append(all, openCheckout(ctx, w, value))
		case "HEAD":
			all[len(all)-1].Head = value
		case "branch":
			all[len(all)-1].Branch = strings.TrimPrefix(value, BranchRef(""))
		}
	}
	return all, nil
}

func openCheckout(ctx context.Context, sibling *Worktree, root string) Checkout {
	w, err := Find(ctx, root)
	// What is left of a worktree inside another one is found as a folder of that other one.
	if err != nil || w.CommonDir != sibling.CommonDir || (w.Root != root && !exists(filepath.Join(root, ".git"))) {
		return Checkout{Root: root}
	}
	checkout := Checkout{Root: w.Root, Worktree: w}
	for _, state := range []string{"rebase-merge", "rebase-apply"} {
		name, _ := os.ReadFile(filepath.Join(w.GitDir, state, "head-name")) // It exists only during a rebase.
		if branch, ok := strings.CutPrefix(strings.TrimSpace(string(name)), BranchRef("")); ok {
			checkout.Branch = branch
		}
	}
	return checkout
}

// StagedTree returns the content of the user's index.
func StagedTree(ctx context.Context, w *Worktree) (string, error) {
	dir, remove, err := w.tempDir()
	if err != nil {
		return "", err
	}
	defer remove()
	index := filepath.Join(dir, "index")
	if err := copyIndexFile(filepath.Join(w.GitDir, "index"), index); err != nil {
		return "", err
	}
	return w.git().index(index).line(ctx, "write-tree")
}

// StagedPatch returns what is staged as a patch that `git apply` takes, binary files included.
func StagedPatch(ctx context.Context, w *Worktree) (string, error) {
	patch, _, err := w.git().call(ctx, "diff-index", "--cached", "--patch", "--binary", "HEAD", "--")
	return patch, err
}

// Paths is a sorted list of paths.
type Paths []string

// Has reports whether the list has a path.
func (p Paths) Has(path string) bool {
	_, found := slices.BinarySearch(p, path)
	return found
}

// Filter returns the paths that keep accepts.
func (p Paths) Filter(keep func(path string) bool) Paths {
	return slices.DeleteFunc(slices.Clone(p), func(path string) bool { return !keep(path) })
}

// ChangedPaths lists the paths that differ between two trees or commits. A rename counts as two paths.
func ChangedPaths(ctx context.Context, w *Worktree, from, to string) (Paths, error) {
	changes, err := rawDiff(ctx, w.git(), from, to)
	var paths Paths
	for _, change := range changes {
		paths = append(paths, change.path)
	}
	slices.Sort(paths)
	return paths, err
}

// CommitsOnlyIn lists the commits that tip reaches and none of others does, oldest first,
// with their full ids. Each of others is a commit or one of rev-list's options for choosing refs.
func CommitsOnlyIn(ctx context.Context, w *Worktree, tip string, others ...string) ([]Commit, error) {
	if tip == "" {
		return nil, nil
	}
	args := []string{"rev-list", "--reverse", "--topo-order", "--no-commit-header", "--format=%H %s", tip, "--not"}
	lines, err := w.git().lines(ctx, slices.Concat(args, others, []string{"--"})...)
	commits := make([]Commit, len(lines))
	for i, line := range lines {
		commits[i].ID, commits[i].Subject, _ = strings.Cut(line, " ")
	}
	return commits, err
}

// Trailer is a line at the end of a commit's message.
type Trailer struct{ Commit, Value string }

// Trailers lists the trailers with a key in the commits that commit has and since does not,
// newest first. since may be empty. It finds them anywhere in a message, because a hosting
// service moves and indents them when it squashes commits.
func Trailers(ctx context.Context, w *Worktree, since, commit, key string) ([]Trailer, error) {
	if commit == "" {
		return nil, nil
	}
	prefix := key + ": "
	args := []string{"log", "-z", "--no-show-signature", "--ignore-missing", "--fixed-strings", "--grep=" + prefix, "--format=%H%n%B", commit}
	if since != "" {
		args = append(args, "^"+since)
	}
	messages, err := w.git().records(ctx, append(args, "--")...)
	var trailers []Trailer
	for _, message := range messages {
		id, body, _ := strings.Cut(message, "\n")
		for line := range strings.Lines(body) {
			if value, ok := strings.CutPrefix(strings.TrimSpace(line), prefix); ok {
				trailers = append(trailers, Trailer{Commit: id, Value: value})
			}
		}
	}
	return trailers, err
}

// AreRelated reports whether two commits share any history.
func AreRelated(ctx context.Context, w *Worktree, a, b string) bool {
	return checkObjects(a, b) == nil && w.git().run(ctx, "merge-base", a, b) == nil
}

// UntrackedMatching lists the untracked files that the patterns in a file match, whether git
// ignores them or not. The file has the form of a .gitignore, and need not exist.
func UntrackedMatching(ctx context.Context, w *Worktree, patternFile string) ([]string, error) {
	if !exists(w.abs(patternFile)) {
		return nil, nil
	}
	const maxMiB = 1
	patterns, err := textfile.Read(w.abs(patternFile), maxMiB)
	if err != nil {
		return nil, err
	}
	dir, remove, err := w.tempDir()
	if err != nil {
		return nil, err
	}
	defer remove()
	decoded := filepath.Join(dir, "patterns")
	if err := writeFile(decoded, patterns); err != nil {
		return nil, err
	}
	return w.git().records(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-from="+decoded)
}

// SubmodulesWithOwnCommits names the clones of submodules, at any depth, that belong to this
// worktree and have a commit or a stash that none of their remotes is known to have.
func SubmodulesWithOwnCommits(ctx context.Context, w *Worktree) ([]string, error) {
	modules := filepath.Join(w.GitDir, "modules")
	if !exists(modules) {
		return nil, nil
	}
	var names []string
	err := filepath.WalkDir(modules, func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || !exists(filepath.Join(dir, "HEAD")) || !exists(filepath.Join(dir, "objects")) {
			return err
		}
		own, err := w.git().in(dir, dir).line(ctx, "rev-list", "--max-count=1", "--ignore-missing", "HEAD", "refs/stash", "--branches", "--not", "--remotes")
		if own != "" {
			names = append(names, strings.TrimPrefix(dir, modules+"/"))
		}
		return err
	})
	return names, err
}
