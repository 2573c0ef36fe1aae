package workspace

import (
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// Guess is [Find] without a process, for the plain case of a main worktree.
// It does not validate the repository, so it serves only to recognise one that
// Find has accepted before.
func Guess(dir string) (*Worktree, bool) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil || !filepath.IsAbs(dir) || os.Getenv("GIT_CEILING_DIRECTORIES") != "" {
		return nil, false
	}
	for !exists(filepath.Join(dir, ".git")) {
		parent := filepath.Dir(dir)
		if parent == dir || exists(filepath.Join(dir, "HEAD")) || !sameDevice(dir, parent) {
			return nil, false
		}
		dir = parent
	}
	gitDir := filepath.Join(dir, ".git")
	config, err := os.ReadFile(filepath.Join(gitDir, "config"))
	if info, _ := os.Lstat(gitDir); err != nil || info == nil || !info.IsDir() || unusual(string(config)) {
		return nil, false
	}
	return &Worktree{Root: dir, GitDir: gitDir, CommonDir: gitDir, ID: "main"}, true
}

// unusual reports whether a config might put the working tree elsewhere than beside .git.
func unusual(config string) bool {
	return strings.Contains(strings.ToLower(config), "worktree") || !strings.Contains(config, "\n\tbare = false\n")
}

// sameDevice is false at a mount point, where git stops looking, and for a file.
func sameDevice(dir, parent string) bool {
	var a, b unix.Stat_t
	return unix.Stat(dir+"/", &a) == nil && unix.Stat(parent, &b) == nil && a.Dev == b.Dev
}
