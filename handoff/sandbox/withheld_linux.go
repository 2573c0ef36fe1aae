package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
)

// readRules lets the program read every file except the withheld ones. Landlock has
// no rules that deny, so these rules allow the siblings of each withheld path and of
// its ancestors. Every directory can still be listed.
func (spec launchSpec) readRules() []landlock.Rule {
	readable := pathsExcept("/", outermostPaths(spec.Withheld))
	return []landlock.Rule{
		landlock.PathAccess(ll.AccessFSReadDir, "/"),
		landlock.ROFiles(slices.Concat(readable, spec.Shown)...).IgnoreIfMissing(),
	}
}

// pathsExcept lists the largest parts of path that contain no withheld path.
func pathsExcept(path string, withheld []string) []string {
	if slices.Contains(withheld, path) {
		return nil
	}
	if !slices.ContainsFunc(withheld, func(w string) bool { return isInside(w, path) }) {
		return []string{path}
	}

	var parts []string
	entries, _ := os.ReadDir(path) // A directory that cannot be listed stays unreadable.
	for _, entry := range entries {
		// A rule for a symbolic link would apply to its target, which may be withheld.
		if entry.Type()&fs.ModeSymlink == 0 {
			parts = append(parts, pathsExcept(filepath.Join(path, entry.Name()), withheld)...)
		}
	}
	return parts
}

// outermostPaths resolves the links in paths, and drops each path that is inside another.
func outermostPaths(paths []string) []string {
	all := make([]string, len(paths))
	for i, path := range paths {
		all[i] = resolveLinks(path)
	}
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(slices.Clone(all)), func(path string) bool {
		return slices.ContainsFunc(all, func(dir string) bool { return isInside(path, dir) })
	})
}
