package copies

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/sandbox"
)

// maxScriptBytes is more than any launcher or path file that an installer writes.
const maxScriptBytes = 1 << 20

// repoint makes the paths that installers wrote into the named files lead to the copy
// instead of the user's tree. It stands in for the mount, as far as it can.
func (c *Copy) repoint(names []string) error {
	rewriter := c.newPathRewriter()
	for _, name := range names {
		top := filepath.Join(c.Dir, name)
		err := filepath.WalkDir(top, func(file string, entry fs.DirEntry, err error) error {
			switch {
			case errors.Is(err, fs.ErrNotExist):
				return nil
			case err != nil:
				return err
			case entry.Type() == fs.ModeSymlink && file == top:
				if isFolder(file) {
					c.doubt = name + " is a link to your own folder"
				}
			case entry.Type() == fs.ModeSymlink:
				return c.repointLink(file, name)
			case entry.Type().IsRegular() && holdsInstallPaths(file):
				return rewriter.rewriteFile(file)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	if _, doubt := c.outsideEditables(); doubt != "" {
		c.doubt = doubt
	}
	return nil
}

// repointLink makes a link, which is inside the local folder top, lead where its original
// does. If that is in the project, it leads to the same place in the copy.
func (c *Copy) repointLink(link, top string) error {
	destination, err := os.Readlink(link)
	if err != nil {
		return err
	}
	wanted := destination
	if !filepath.IsAbs(destination) {
		if _, staysInside := relativeTo(c.Dir, filepath.Join(filepath.Dir(link), destination)); staysInside {
			return nil
		}
		// The original's folder may itself be a link, so the path is left for the system to resolve.
		below, _ := relativeTo(filepath.Join(c.Dir, top), filepath.Dir(link))
		wanted = filepath.Join(c.root(), top, below) + "/" + destination
	}
	if resolved, err := filepath.EvalSymlinks(wanted); err == nil {
		if name, isInProject := relativeTo(c.root(), resolved); isInProject {
			wanted = filepath.Join(c.Dir, name)
		}
	}
	if wanted == destination {
		return nil
	}
	if err := os.Remove(link); err != nil {
		return err
	}
	return os.Symlink(wanted, link)
}

// holdsInstallPaths reports whether installers write the project's path into a file of this name.
func holdsInstallPaths(file string) bool {
	folder := filepath.Base(filepath.Dir(file))
	return folder == "bin" || folder == ".bin" || isEditableRecord(file)
}

// pathRewriter replaces the project's path in text with the copy's.
type pathRewriter struct {
	paths *regexp.Regexp
	c     *Copy
}

func (c *Copy) newPathRewriter() pathRewriter {
	// The first choice allows any character in the project's path. The second finds
	// paths that reach the project through a link, as /tmp and /var do on macOS.
	const rest = `[^\s:'"=;,()\[\]{}]*`
	return pathRewriter{paths: regexp.MustCompile(regexp.QuoteMeta(c.root()) + rest + `|/` + rest), c: c}
}

func (r pathRewriter) rewrite(text string) string {
	return r.paths.ReplaceAllStringFunc(text, func(path string) string {
		if strings.HasPrefix(path, r.c.options.Home) {
			return path
		}
		if rest, ok := r.c.afterRoot(path); ok {
			return r.c.Dir + rest
		}
		return path
	})
}

// afterRoot returns what follows the project's folder in a path that leads through it.
func (c *Copy) afterRoot(path string) (rest string, ok bool) {
	if rest, ok := strings.CutPrefix(path+"/", c.root()+"/"); ok {
		return strings.TrimSuffix("/"+rest, "/"), true
	}
	parts := strings.Split(path, "/")
	for i := 2; i <= len(parts); i++ {
		dir := strings.Join(parts[:i], "/")
		if !exists(dir) {
			break
		}
		if sandbox.Contains(c.root(), dir) && sandbox.Contains(dir, c.root()) {
			return strings.TrimPrefix(path, dir), true
		}
	}
	return "", false
}

// rewriteFile rewrites a text file, and leaves any other alone.
func (r pathRewriter) rewriteFile(file string) error {
	info, err := os.Stat(file)
	if err != nil || info.Size() > maxScriptBytes {
		return err
	}
	content, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	// A package's own programs are in folders named bin too. Few of them name the project.
	mayNameProject := isEditableRecord(file) || bytes.Contains(content, []byte(filepath.Base(r.c.root())))
	if !mayNameProject || slices.Contains(content, 0) {
		return nil
	}
	rewritten := r.rewrite(string(content))
	if rewritten == string(content) {
		return nil
	}
	if err := os.Remove(file); err != nil {
		return err
	}
	if err := os.WriteFile(file, []byte(rewritten), info.Mode().Perm()); err != nil {
		return err
	}
	// Python compares this time with the one in its compiled copy of the file.
	return os.Chtimes(file, time.Time{}, info.ModTime().Add(time.Minute))
}
