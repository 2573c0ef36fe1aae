// Package home finds and reads the files that a harness keeps for its user.
package home

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/stepseal/stepseal/handoff/env"
)

// Dir returns the folder that variable names, or else the folder called name in the
// user's home. A relative path is resolved against dir, where the harness runs.
func Dir(environ []string, dir, variable, name string) string {
	path := env.Get(environ, variable)
	if path == "" {
		path = filepath.Join(env.Get(environ, "HOME"), name)
	}
	if !filepath.IsAbs(path) {
		return filepath.Join(dir, path)
	}
	return path
}

// Read returns the content of a settings file, or nil if it cannot be read.
// It reports no error, because the harness reports its own broken settings.
func Read(path string) []byte {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() { // Opening a named pipe would block.
		return nil
	}
	data, _ := os.ReadFile(path)
	return data
}

// DirsFromRepoRoot lists the folders from the root of dir's repository down to dir.
// Outside a repository, it lists only dir.
func DirsFromRepoRoot(dir string) []string {
	var dirs []string
	for current := dir; current != filepath.Dir(current); current = filepath.Dir(current) {
		dirs = slices.Insert(dirs, 0, current)
		if _, err := os.Lstat(filepath.Join(current, ".git")); err == nil {
			return dirs
		}
	}
	return []string{dir}
}
