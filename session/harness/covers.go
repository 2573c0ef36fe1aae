package harness

import (
	"os"
	"path/filepath"
)

// Covers reports whether a session that ran in dir belongs to this installation's directory.
// That is so if dir is that directory or is below it, and is not in another repository or
// worktree. A folder that has since been removed still counts.
func (i Installation) Covers(dir string) bool {
	root, err := os.Stat(i.Dir)
	if err != nil || !filepath.IsAbs(dir) {
		return false
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	for dir = filepath.Clean(dir); ; dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err == nil && os.SameFile(root, info) {
			return true
		}
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil || dir == filepath.Dir(dir) {
			return false
		}
	}
}
