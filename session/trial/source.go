package trial

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/sandbox"
	"github.com/stepseal/stepseal/handoff/workspace"
	"github.com/stepseal/stepseal/session/internal/userfile"
)

// source is where a task's files are.
type source struct {
	dir     string
	repo    *workspace.Worktree // nil for a plain folder
	tree    string
	heldOut string
	digest  string // of all those files
}

func (s *Suite) resolve(path string) (string, error) {
	path = userfile.Expand(path, s.home)
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(s.path), path)
	}
	resolved, err := filepath.EvalSymlinks(path)
	if info, statErr := os.Stat(resolved); err != nil || statErr != nil || !info.IsDir() {
		return "", fmt.Errorf("there is no folder %s", path)
	}
	return resolved, nil
}

// find looks for a task's repository, commit and held-out tests.
func (s *Suite) find(ctx context.Context, i int) (err error) {
	t := &s.Tasks[i]
	at := fmt.Sprintf("task.%d.", i)
	src := &t.source
	src.dir, err = s.resolve(t.Repo)
	if err != nil {
		return s.refuse(at+"repo", "%v; repo is a folder on this machine", err)
	}
	if key, err := src.pin(ctx, t.Commit); err != nil {
		return cmp.Or(ctx.Err(), s.refuse(at+key, "%v", err))
	}
	if self, err := filepath.EvalSymlinks(s.path); err == nil && src.holds(ctx, self) {
		return s.refuse(at+"repo", "the suite itself is among the files of task %s, where agents would read it", t.Name)
	}
	if t.HeldOut == "" {
		return nil
	}
	src.heldOut, err = s.resolve(t.HeldOut)
	if err != nil {
		return s.refuse(at+"held_out", "%v", err)
	}
	if src.holds(ctx, src.heldOut) {
		return s.refuse(at+"held_out", "%s is among the files of task %s, where agents would read it", t.HeldOut, t.Name)
	}
	tests, err := digestFolder(src.heldOut)
	if err != nil {
		return s.refuse(at+"held_out", "%v", err)
	}
	src.digest += tests
	return nil
}

// pin settles which files the task starts from. With an error comes the key to blame.
func (src *source) pin(ctx context.Context, commit string) (key string, err error) {
	_, plain := os.Lstat(filepath.Join(src.dir, ".git"))
	switch {
	case plain != nil && commit != "":
		return "commit", fmt.Errorf("%s is not the root of a git repository, so it has no commits", src.dir)
	case plain != nil:
		src.digest, err = digestFolder(src.dir)
		return "repo", err
	case commit == "":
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

// holds reports whether a fresh copy would have a path in it.
func (src *source) holds(ctx context.Context, path string) bool {
	rel, err := filepath.Rel(src.dir, path)
	if err != nil || !filepath.IsLocal(rel) {
		return false
	}
	if src.repo == nil || rel == "." {
		return true
	}
	files, _ := src.repo.Files(ctx, src.tree) // Then it cannot be copied either.
	return slices.ContainsFunc(files, func(name string) bool { return strings.HasPrefix(name+"/", rel+"/") })
}

func digestFolder(dir string) (string, error) {
	sum := sha256.New()
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		var content []byte
		switch {
		case err != nil || entry.IsDir():
			return err
		case entry.Type() == fs.ModeSymlink:
			var target string
			target, err = os.Readlink(path)
			content = []byte(target)
		case entry.Type().IsRegular():
			content, err = os.ReadFile(path)
		default:
			return fmt.Errorf("%s is not a file, a link or a folder", path)
		}
		fmt.Fprintf(sum, "%q %x\n", strings.TrimPrefix(path, dir), sha256.Sum256(content))
		return err
	})
	return fmt.Sprintf("%x", sum.Sum(nil)), err
}

// copyTo makes a repository that holds the task's files, and none of its history.
func (t *Task) copyTo(ctx context.Context, dir string) error {
	src := &t.source
	if src.repo == nil {
		if err := os.CopyFS(dir, os.DirFS(src.dir)); err != nil {
			return err
		}
		return workspace.Init(ctx, dir, "Begin")
	}
	if err := src.repo.Extract(ctx, src.tree, dir); err != nil {
		return err
	}
	return src.repo.Isolate(dir, "").AddLocalFiles(t.Bring, nil)
}

// overlay puts the held-out tests in dir, in place of whatever an agent left in their way.
func (src *source) overlay(dir string) error {
	if src.heldOut == "" {
		return nil
	}
	tests := os.DirFS(src.heldOut)
	err := fs.WalkDir(tests, ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(dir, name)
		if info, missing := os.Lstat(path); err != nil || missing != nil || entry.IsDir() && info.IsDir() {
			return err
		}
		return workspace.RemoveAll(path) // Parents come first, so no link is left to lead elsewhere.
	})
	return errors.Join(err, os.CopyFS(dir, tests))
}

// secrets are the paths that could give an answer away: the suite, its tests,
// their history, and the later commits of each task's repository.
func (s *Suite) secrets(ctx context.Context) []string {
	paths := []string{s.path}
	folders := []string{filepath.Dir(s.path)}
	for _, t := range s.Tasks {
		paths = append(paths, t.source.dir)
		if t.source.repo != nil {
			paths = append(paths, t.source.repo.CommonDir)
		}
		if t.source.heldOut != "" {
			paths = append(paths, t.source.heldOut)
			folders = append(folders, t.source.heldOut)
		}
	}
	for _, dir := range folders {
		if w, err := workspace.Find(ctx, dir); err == nil {
			paths = append(paths, w.CommonDir)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// copies reports whether a folder lies in one that is copied for every run.
func (s *Suite) copies(dir string) bool {
	return slices.ContainsFunc(s.Tasks, func(t Task) bool {
		return t.source.repo == nil && sandbox.Overlaps(t.source.dir, dir) || t.source.heldOut != "" && sandbox.Overlaps(t.source.heldOut, dir)
	})
}
