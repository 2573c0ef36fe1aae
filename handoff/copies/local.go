package copies

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// dependencyNames are the ignored folders and files in which package managers keep what they install.
var dependencyNames = []string{
	"node_modules", ".yarn", ".pnp.cjs", ".pnp.loader.mjs", "bower_components",
	".venv", "venv", "__pypackages__", "vendor", ".bundle",
}

// isDependency reports whether an ignored path holds installed packages, and no product of the project's own code.
func isDependency(root, name string) bool {
	isProduct := path.Base(name) == "__pycache__"
	return (HasDependencyName(name) && !isProduct) || isPythonEnvironment(filepath.Join(root, name))
}

// HasDependencyName reports whether a path is one where package managers keep what they install, or is inside one.
func HasDependencyName(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return slices.Contains(dependencyNames, part) || strings.HasSuffix(part, ".egg-info")
	})
}

// localFile is a file or folder that a copy gets from the user's worktree, because no tree has it.
type localFile struct {
	name string
	kind localKind
}

type localKind int

const (
	brought    localKind = iota // always copied
	dependency                  // mounted, or else copied
	linked                      // mounted, or else a symbolic link to the original
)

// addLocalFiles gives the copy its dependencies and the files that the settings name.
func (c *Copy) addLocalFiles(ctx context.Context) error {
	files, err := c.listLocalFiles(ctx)
	if err != nil {
		return err
	}
	var names []string
	var shared []localFile
	for _, file := range files {
		// An earlier entry may have supplied it already.
		if isWithin(names, file.name) || !makeRoom(c.Dir, file.name) {
			continue
		}
		names = append(names, file.name)
		if c.isWorthMounting(file) {
			shared = append(shared, file)
		} else if err := c.copyIn(file.name); err != nil {
			return err
		}
	}
	c.missing = slices.DeleteFunc(c.missing, func(name string) bool { return isWithin(names, name) })

	if err := c.share(ctx, shared); err != nil {
		return err
	}
	if !c.isMounted() {
		if err := c.repoint(names); err != nil {
			return err
		}
	}
	return c.LeaveOut(names)
}

// listLocalFiles returns what the copy should get, with each folder before its content.
func (c *Copy) listLocalFiles(ctx context.Context) ([]localFile, error) {
	ignored, err := c.ListIgnored(ctx)
	if err != nil {
		return nil, err
	}
	// No tree has a huge folder either, so a copy treats it as an ignored one.
	huge, err := c.ListHugeFolders(ctx)
	if err != nil {
		return nil, err
	}
	ignored = append(ignored, huge...)
	c.missing = ignored
	toBring, err := expandGlobs(c.root(), c.options.Bring)
	if err != nil {
		return nil, err
	}
	toLink, err := expandGlobs(c.root(), c.options.Link)
	if err != nil {
		return nil, err
	}
	if c.options.WithEnvFiles {
		untracked, err := c.ListEnvFiles(ctx)
		if err != nil {
			return nil, err
		}
		toBring = append(toBring, untracked...)
	}

	// A path that is listed twice takes the first of its kinds.
	var files []localFile
	for _, name := range ignored {
		if isDependency(c.root(), name) {
			files = append(files, localFile{name, dependency})
		} else if c.options.WithEnvFiles && workspace.IsEnvFile(name) {
			toBring = append(toBring, name)
		}
	}
	for _, name := range toBring {
		files = append(files, localFile{name, brought})
	}
	for _, name := range toLink {
		files = append(files, localFile{name, linked})
	}
	slices.SortStableFunc(files, func(a, b localFile) int { return strings.Compare(a.name, b.name) })
	return files, nil
}

func (c *Copy) copyIn(name string) error {
	if err := copyPath(filepath.Join(c.root(), name), filepath.Join(c.Dir, name)); err != nil {
		return fmt.Errorf("bring %s into the copy: %w", name, err)
	}
	return nil
}

// isWithin reports whether name is one of paths, or is inside one.
func isWithin(paths []string, name string) bool {
	return slices.ContainsFunc(paths, func(other string) bool { return name == other || strings.HasPrefix(name, other+"/") })
}

// makeRoom creates the folders above name in dir. It returns false if the tree has
// something at that path, or a link that would send a write out of dir.
func makeRoom(dir, name string) bool {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return false
	}
	defer root.Close()
	if info, err := root.Lstat(name); err == nil && info.IsDir() {
		_ = root.Remove(name) // This succeeds only for a submodule's empty folder.
	}
	_, err = root.Lstat(name)
	return errors.Is(err, fs.ErrNotExist) && root.MkdirAll(path.Dir(name), 0o777) == nil
}

// Dependencies lists the worktree's ignored folders and files that hold installed packages.
func Dependencies(ctx context.Context, w *workspace.Worktree) ([]string, error) {
	ignored, err := workspace.IgnoredPaths(ctx, w)
	var names []string
	for _, name := range ignored {
		name = strings.TrimSuffix(name, "/")
		if isDependency(w.Root, name) && !isWithin(names, name) {
			names = append(names, name)
		}
	}
	return names, err
}

// Duplicate copies the files and folders under root that match the globs into dir, unless
// dir has them. It changes no byte of them, and returns the names of those that it copied.
func Duplicate(root, dir string, globs []string) ([]string, error) {
	names, err := expandGlobs(root, globs)
	if err != nil {
		return nil, err
	}
	var copied []string
	for _, name := range names {
		if !makeRoom(dir, name) {
			continue
		}
		if err := copyPath(filepath.Join(root, name), filepath.Join(dir, name)); err != nil {
			return nil, fmt.Errorf("bring %s into the copy: %w", name, err)
		}
		copied = append(copied, name)
	}
	return copied, nil
}

// Install is [Duplicate] for another checkout of the worktree's project. Links, launchers
// and editable installs among the files then lead to dir.
func Install(w *workspace.Worktree, dir string, globs []string) ([]string, error) {
	names, err := Duplicate(w.Root, dir, globs)
	if err != nil {
		return nil, err
	}
	c := &Copy{IsolatedCopy: workspace.NewIsolatedCopy(w, dir, ""), options: Options{Worktree: w, Home: dir}}
	return names, c.repoint(names)
}

// Bring is [Install] for a separate repository, which is then made to ignore the files.
func Bring(w *workspace.Worktree, dir string, globs []string) error {
	names, err := Install(w, dir, globs)
	if err != nil {
		return err
	}
	return workspace.NewIsolatedCopy(w, dir, "").LeaveOut(names)
}

// UnmatchedGlobs lists the globs of Bring and Link that match nothing under root.
func (s Settings) UnmatchedGlobs(root string) (unmatched []string, err error) {
	for _, glob := range slices.Concat(s.Bring, s.Link) {
		names, err := expandGlobs(root, []string{glob})
		if err != nil {
			return nil, err
		}
		if len(names) == 0 {
			unmatched = append(unmatched, glob)
		}
	}
	return unmatched, nil
}

// expandGlobs returns the paths under root that match the globs.
func expandGlobs(root string, globs []string) ([]string, error) {
	var all []string
	for _, glob := range globs {
		names, err := doublestar.Glob(os.DirFS(root), path.Clean(glob), doublestar.WithNoFollow())
		if err != nil || !filepath.IsLocal(glob) {
			return nil, fault.New(fault.Usage, "%q is not a glob inside the repository", glob).Try("write it from the root, like '.env'")
		}
		all = append(all, names...)
	}
	return all, nil
}
