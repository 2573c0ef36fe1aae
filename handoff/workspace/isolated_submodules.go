package workspace

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/fault"
)

// submodule is a submodule of an [IsolatedCopy].
type submodule struct {
	path string
	// copy is nil if the user has not checked the submodule out. Its folder is then empty, like the user's.
	copy *IsolatedCopy
}

// readIndex notes the tree's files, and checks out its submodules from the user's clones of them.
func (c *IsolatedCopy) readIndex(ctx context.Context) error {
	entries, err := c.git().records(ctx, "ls-files", "-z", "--stage")
	if err != nil {
		return err
	}
	c.files = nil
	for _, entry := range entries {
		info, name, _ := strings.Cut(entry, "\t")
		c.files = append(c.files, name)
		if !strings.HasPrefix(info, modeSubmodule) {
			continue
		}
		if err := c.addSubmodule(ctx, name, strings.Fields(info)[1]); err != nil {
			return err
		}
	}
	return nil
}

func (c *IsolatedCopy) addSubmodule(ctx context.Context, name, commit string) error {
	if !exists(c.w.abs(name + "/.git")) {
		c.submodules = append(c.submodules, submodule{path: name})
		return nil
	}
	original, err := Find(ctx, c.w.abs(name))
	if err != nil {
		return err
	}
	if original.git().run(ctx, "cat-file", "-e", commit) != nil {
		return fault.New(fault.Failed, "submodule %s does not have commit %.12s", name, commit).Try("run `git submodule update`")
	}

	nested := NewIsolatedCopy(original, filepath.Join(c.Dir, name), fmt.Sprintf("%s.%d", c.index, len(c.submodules)))
	nested.isSubmodule = true
	c.submodules = append(c.submodules, submodule{path: name, copy: nested})
	if err := RemoveAll(nested.index); err != nil {
		return err
	}
	return nested.Reset(ctx, commit)
}

// removeSubmodules deletes the submodules' folders, which git neither cleans nor removes.
func (c *IsolatedCopy) removeSubmodules() error {
	if len(c.submodules) == 0 {
		return nil
	}
	// An os.Root keeps a link that the program made from redirecting the removal.
	root, err := os.OpenRoot(c.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, sub := range c.submodules {
		if err := root.RemoveAll(sub.path); err != nil {
			return err
		}
	}
	c.submodules = nil
	return nil
}

// checkedOut returns the submodules that have content.
func (c *IsolatedCopy) checkedOut() []submodule {
	return slices.DeleteFunc(slices.Clone(c.submodules), func(sub submodule) bool { return sub.copy == nil })
}

// SubmoduleEdits lists the files that were changed, added or removed in the copy's
// submodules. [IsolatedCopy.SnapshotCopy] cannot hold such changes.
func (c *IsolatedCopy) SubmoduleEdits(ctx context.Context) ([]string, error) {
	var edits []string
	for _, sub := range c.submodules {
		if !c.HasFolder(sub.path) {
			edits = append(edits, sub.path)
			continue
		}
		names, err := c.editsIn(ctx, sub)
		if err != nil {
			return nil, err
		}
		edits = append(edits, inFolder(sub.path, names)...)
	}
	return slices.DeleteFunc(edits, c.isLocalFile), nil
}

func (c *IsolatedCopy) editsIn(ctx context.Context, sub submodule) ([]string, error) {
	if sub.copy == nil {
		entries, err := os.ReadDir(filepath.Join(c.Dir, sub.path))
		var names []string
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
		return names, err
	}
	edited, err := sub.copy.Edited(ctx)
	if err != nil {
		return nil, err
	}
	added, err := sub.copy.git().records(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}
	nested, err := sub.copy.SubmoduleEdits(ctx)
	return slices.Concat(edited, added, nested), err
}

// inFolder returns each of the names with dir before it.
func inFolder(dir string, names []string) []string {
	var paths []string
	for _, name := range names {
		paths = append(paths, path.Join(dir, name))
	}
	return paths
}
