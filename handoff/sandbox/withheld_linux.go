package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
)

// readable grants all but the withheld paths. Landlock can only grant, so it is
// given everything beside the way to each of them. Names can be listed anywhere.
func (o order) readable() []landlock.Rule {
	return []landlock.Rule{
		landlock.PathAccess(ll.AccessFSReadDir, "/"),
		landlock.ROFiles(slices.Concat(around("/", outermost(o.Withheld)), o.Shown)...).IgnoreIfMissing(),
	}
}

// around lists the largest parts of path that hold nothing withheld.
func around(path string, withheld []string) []string {
	if slices.Contains(withheld, path) {
		return nil
	}
	if !slices.ContainsFunc(withheld, func(w string) bool { return inside(w, path) }) {
		return []string{path}
	}
	var parts []string
	entries, _ := os.ReadDir(path) // What cannot be listed is not granted.
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink == 0 { // A grant of a link would be of its target.
			parts = append(parts, around(filepath.Join(path, entry.Name()), withheld)...)
		}
	}
	return parts
}

// outermost resolves paths, and drops those that lie in another.
func outermost(paths []string) []string {
	all := make([]string, len(paths))
	for i, path := range paths {
		all[i] = resolved(path)
	}
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(slices.Clone(all)), func(path string) bool {
		return slices.ContainsFunc(all, func(dir string) bool { return inside(path, dir) })
	})
}

func inside(path, dir string) bool {
	return path != dir && strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}
