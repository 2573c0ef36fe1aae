package workspace

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// ListIgnored returns the ignored files and folders of the user's worktree, and of its
// submodules, that the copy's tree does not have. It does not look inside an ignored folder.
func (c *IsolatedCopy) ListIgnored(ctx context.Context) ([]string, error) {
	ignored, err := c.w.git().index(c.index).records(ctx, "ls-files", "-z", "--others", "--exclude-standard", "--ignored", "--directory")
	if err != nil {
		return nil, err
	}
	for i, name := range ignored {
		ignored[i] = strings.TrimSuffix(name, "/")
	}
	for _, sub := range c.checkedOut() {
		nested, err := sub.copy.ListIgnored(ctx)
		if err != nil {
			return nil, err
		}
		ignored = append(ignored, inFolder(sub.path, nested)...)
	}
	return ignored, nil
}

// ListHugeFolders returns the folders of the user's worktree that snapshots leave out for their size.
func (c *IsolatedCopy) ListHugeFolders(ctx context.Context) ([]string, error) {
	list, err := readListing(ctx, c.w.git(), c.w.Root)
	var folders []string
	for _, folder := range list.huge {
		folders = append(folders, folder.path)
	}
	return folders, err
}

// ListEnvFiles returns the worktree's .env files that are neither ignored nor in the copy's tree.
func (c *IsolatedCopy) ListEnvFiles(ctx context.Context) ([]string, error) {
	untracked, err := c.w.git().index(c.index).records(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	return slices.DeleteFunc(untracked, func(name string) bool { return !IsEnvFile(name) }), err
}

// IsEnvFile reports whether a path names a file of environment variables, such as .env.local.
func IsEnvFile(name string) bool { return isEnvFile(path.Base(name)) }

// LeaveOut declares that some files and folders in the copy came from the user's
// worktree, and are no part of the program's work. It holds until the next reset.
func (c *IsolatedCopy) LeaveOut(names []string) error {
	c.localFiles = append(c.localFiles, names...)
	c.isLocal = setOf(c.localFiles)
	return writeCopyExcludes(c.w, c.Dir, c.localFiles)
}

// isLocalFile reports whether name, or a folder above it, was given to [IsolatedCopy.LeaveOut].
func (c *IsolatedCopy) isLocalFile(name string) bool { return isAtOrUnder(c.isLocal, name) }

// AliasObjects prepares the copy for being mounted over the user's worktree, which hides
// the objects that it borrows. It makes an empty folder under dir for each object
// folder, and has the copy look there instead. It maps those folders to what must be mounted on them.
func (c *IsolatedCopy) AliasObjects(dir string) (map[string]string, error) {
	aliases := map[string]string{}
	return aliases, c.aliasObjects(dir, aliases)
}

func (c *IsolatedCopy) aliasObjects(dir string, aliases map[string]string) error {
	alias := filepath.Join(dir, strconv.Itoa(len(aliases)))
	objects := filepath.Join(c.w.CommonDir, "objects")
	aliases[alias] = objects
	if err := os.MkdirAll(alias, 0o700); err != nil {
		return err
	}
	if err := writeFile(alternatesPath(c.Dir), alias+"\n"); err != nil {
		return err
	}
	for _, sub := range c.checkedOut() {
		if err := sub.copy.aliasObjects(dir, aliases); err != nil {
			return err
		}
	}
	return nil
}
