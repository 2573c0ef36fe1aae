package workspace

import (
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// FindFast is a fast form of [Find] that starts no process. It handles only an ordinary
// main worktree, and returns false for anything else. It does not validate the
// repository, so use it only to recognise one that Find has accepted before.
func FindFast(dir string) (*Worktree, bool) {
	if os.Getenv("GIT_CEILING_DIRECTORIES") != "" {
		return nil, false
	}
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil || !filepath.IsAbs(dir) {
		return nil, false
	}

	for !exists(filepath.Join(dir, ".git")) {
		parent := filepath.Dir(dir)
		mayBeGitDir := exists(filepath.Join(dir, "HEAD"))
		if parent == dir || mayBeGitDir || !isOnSameDevice(dir, parent) {
			return nil, false
		}
		dir = parent
	}

	gitDir := filepath.Join(dir, ".git")
	if info, err := os.Lstat(gitDir); err != nil || !info.IsDir() {
		return nil, false
	}
	config, err := os.ReadFile(filepath.Join(gitDir, "config"))
	if err != nil || mayRelocateWorktree(string(config)) {
		return nil, false
	}
	return &Worktree{Root: dir, GitDir: gitDir, CommonDir: gitDir, ID: "main"}, true
}

// mayRelocateWorktree reports whether a git config might mean that the working tree
// is not the folder that contains .git.
func mayRelocateWorktree(config string) bool {
	return strings.Contains(strings.ToLower(config), "worktree") || !strings.Contains(config, "\n\tbare = false\n")
}

// isOnSameDevice returns false at a mount point, where git stops searching. It also
// returns false if dir is a file.
func isOnSameDevice(dir, parent string) bool {
	var dirInfo, parentInfo unix.Stat_t
	if unix.Stat(dir+"/", &dirInfo) != nil || unix.Stat(parent, &parentInfo) != nil {
		return false
	}
	return dirInfo.Dev == parentInfo.Dev
}
