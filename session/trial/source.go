package trial

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/copies"
	"github.com/stepseal/stepseal/handoff/sandbox"
	"github.com/stepseal/stepseal/handoff/workspace"
	"github.com/stepseal/stepseal/session/internal/userfile"
)

// source says where a task's files are.
type source struct {
	dir     string
	repo    *workspace.Worktree // nil if dir is a plain folder
	tree    string              // the git tree of the task's commit, if there is a repo
	heldOut string              // the folder of held-out tests, if there is one
	digest  string              // a digest of the task's files and its held-out tests

	// A known solution is a tree of repo, or else a folder to copy over dir.
	solutionTree, solutionDir string
	isSolved                  bool // whether a copy gets the solution
}

// resolveDir returns the real path of a folder that the suite names.
func (s *Suite) resolveDir(path string) (string, error) {
	path = userfile.ExpandHome(path, s.home)
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(s.path), path)
	}
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil || !isDir(resolved) {
		return "", fmt.Errorf("there is no folder %s", path)
	}
	return resolved, nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// hasGitEntry reports whether dir is the root of a git repository.
func hasGitEntry(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}

// resolveSource finds the repository, commit and held-out tests of the task at
// index. It fails if the agents' copy would contain the suite or those tests.
func (s *Suite) resolveSource(ctx context.Context, index int) (err error) {
	task := &s.Tasks[index]
	src := &task.source
	src.dir, err = s.resolveDir(task.Repo)
	if err != nil {
		return s.keyError(taskKey(index, "repo"), "%v; repo is a folder on this machine", err)
	}
	if field, err := src.resolveCommit(ctx, task.Commit); err != nil {
		return cmp.Or(ctx.Err(), s.keyError(taskKey(index, field), "%v", err))
	}

	if suitePath, err := filepath.EvalSymlinks(s.path); err == nil { // A suite with no real path is in no repository.
		exposed, err := src.contains(ctx, suitePath)
		if err != nil {
			return err
		}
		if exposed {
			return s.keyError(taskKey(index, "repo"),
				"the suite itself is among the files of task %s, where agents would read it", task.Name)
		}
	}
	if err := s.resolveSolution(ctx, task); err != nil {
		return cmp.Or(ctx.Err(), s.keyError(taskKey(index, "solution"), "%v", err))
	}
	if task.HeldOut == "" {
		return nil
	}
	return s.resolveHeldOut(ctx, task, taskKey(index, "held_out"))
}

func (s *Suite) resolveSolution(ctx context.Context, task *Task) (err error) {
	src := &task.source
	if task.Solution == "" {
		return nil
	}
	if src.repo != nil {
		src.solutionTree, err = src.repo.TreeOf(ctx, task.Solution)
		if err != nil {
			return fmt.Errorf("%s has no commit %q", src.dir, task.Solution)
		}
		return nil
	}
	src.solutionDir, err = s.resolveDir(task.Solution)
	if err == nil && sandbox.Contains(src.dir, src.solutionDir) {
		return fmt.Errorf("%s is among the files of task %s, where agents would read it", task.Solution, task.Name)
	}
	return err
}

// solved returns a task like t whose files are those of its known solution.
func (t *Task) solved() *Task {
	solved := *t
	solved.source.isSolved = true
	return &solved
}

func (s *Suite) resolveHeldOut(ctx context.Context, task *Task, key string) (err error) {
	src := &task.source
	src.heldOut, err = s.resolveDir(task.HeldOut)
	if err != nil {
		return s.keyError(key, "%v", err)
	}
	exposed, err := src.contains(ctx, src.heldOut)
	if err != nil {
		return err
	}
	if exposed {
		return s.keyError(key, "%s is among the files of task %s, where agents would read it", task.HeldOut, task.Name)
	}

	digest, err := digestFolder(src.heldOut)
	if err != nil {
		return s.keyError(key, "%v", err)
	}
	src.digest += digest
	return nil
}

// resolveCommit determines which files the task starts from. With an error, it
// also returns the field of the task that is wrong.
func (src *source) resolveCommit(ctx context.Context, commit string) (field string, err error) {
	if !hasGitEntry(src.dir) {
		if commit != "" {
			return "commit", fmt.Errorf("%s is not the root of a git repository, so it has no commits", src.dir)
		}
		src.digest, err = digestFolder(src.dir)
		return "repo", err
	}

	if commit == "" {
		return "commit", fmt.Errorf("%s is a git repository, so the task needs the commit to start from", src.dir)
	}
	src.repo, err = workspace.Find(ctx, src.dir)
	if err != nil {
		return "repo", err
	}
	src.tree, err = src.repo.TreeOf(ctx, commit)
	if err != nil {
		return "commit", fmt.Errorf("%s has no commit %q", src.dir, commit)
	}
	src.digest = src.tree
	return "", nil
}

// contains reports whether a copy of the task's files would include path.
func (src *source) contains(ctx context.Context, path string) (bool, error) {
	rel, err := filepath.Rel(src.dir, path)
	if err != nil {
		return false, err
	}
	if !filepath.IsLocal(rel) {
		return false, nil
	}
	if src.repo == nil || rel == "." {
		return true, nil
	}
	files, err := src.repo.Files(ctx, src.tree)
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(files, func(name string) bool { return strings.HasPrefix(name+"/", rel+"/") }), nil
}

// digestFolder hashes the names and contents of the files under dir.
func digestFolder(dir string) (string, error) {
	sum := sha256.New()
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() {
			return nil
		}
		content, err := readFileOrLink(path, entry.Type())
		if err != nil {
			return err
		}
		fmt.Fprintf(sum, "%q %x\n", strings.TrimPrefix(path, dir), sha256.Sum256(content))
		return nil
	})
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%x", sum.Sum(nil)), nil
}

// readFileOrLink returns a regular file's content, or a symbolic link's target.
func readFileOrLink(path string, kind fs.FileMode) ([]byte, error) {
	switch {
	case kind.IsRegular():
		return os.ReadFile(path)
	case kind == fs.ModeSymlink:
		target, err := os.Readlink(path)
		return []byte(target), err
	}
	return nil, fmt.Errorf("%s is not a file, a link or a folder", path)
}

// copyTo creates a repository at dir that has the task's files and none of their history.
func (t *Task) copyTo(ctx context.Context, dir string) error {
	src := &t.source
	if src.repo == nil {
		if err := os.CopyFS(dir, os.DirFS(src.dir)); err != nil {
			return err
		}
		if src.isSolved {
			if err := overlay(src.solutionDir, dir); err != nil {
				return err
			}
		}
		return workspace.Init(ctx, dir, "Begin")
	}
	tree := src.tree
	if src.isSolved {
		tree = src.solutionTree
	}
	if err := workspace.CopyStandalone(ctx, src.repo, tree, dir); err != nil {
		return err
	}
	return copies.Bring(src.repo, dir, t.Bring)
}

// overlayHeldOut copies the held-out tests, if there are any, into dir.
func (src *source) overlayHeldOut(dir string) error {
	if src.heldOut == "" {
		return nil
	}
	return overlay(src.heldOut, dir)
}

// overlay copies the files of one folder into dir. It first removes whatever is at
// their paths. Parents are visited before their children, so no symbolic link
// remains that could send a file outside dir.
func overlay(from, dir string) error {
	files := os.DirFS(from)
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		path := filepath.Join(dir, name)
		if existing, err := os.Lstat(path); err == nil && existing.IsDir() && entry.IsDir() {
			return nil // Two folders are merged.
		}
		return workspace.RemoveAll(path)
	})
	if err != nil {
		return err
	}
	return os.CopyFS(dir, files)
}

// pathsToHide returns the paths that could give an answer away: the suite, the
// held-out tests and solutions, their git history, and each task's original repository,
// which may have later commits.
func (s *Suite) pathsToHide(ctx context.Context) []string {
	paths := append(gitDirsOf(ctx, filepath.Dir(s.path)), s.path)
	for _, task := range s.Tasks {
		src := task.source
		paths = append(paths, src.dir)
		if src.repo != nil {
			paths = append(paths, src.repo.CommonDir)
		}
		for _, dir := range []string{src.heldOut, src.solutionDir} {
			if dir != "" {
				paths = append(paths, dir)
				paths = append(paths, gitDirsOf(ctx, dir)...)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// gitDirsOf returns the git directories that may hold the history of dir.
func gitDirsOf(ctx context.Context, dir string) []string {
	if worktree, err := workspace.Find(ctx, dir); err == nil {
		return []string{worktree.CommonDir}
	}
	// Usually dir is in no repository. But git also fails in a repository that it
	// refuses to open, such as another user's, and an agent could still read that one.
	var gitDirs []string
	for {
		if hasGitEntry(dir) {
			gitDirs = append(gitDirs, filepath.Join(dir, ".git"))
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return gitDirs
		}
		dir = parent
	}
}

// overlapsCopiedFolder reports whether dir overlaps a folder that is copied for every run.
func (s *Suite) overlapsCopiedFolder(dir string) bool {
	for _, task := range s.Tasks {
		src := task.source
		if src.repo == nil && sandbox.Overlaps(src.dir, dir) {
			return true
		}
		if src.heldOut != "" && sandbox.Overlaps(src.heldOut, dir) {
			return true
		}
	}
	return false
}
