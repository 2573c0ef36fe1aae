// Package home finds and reads the files that a harness keeps for its user.
package home

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/stepseal/stepseal/handoff/env"
)

// Dir is the folder that a variable names, or else the one of that name in the
// user's home. A relative one is taken from dir, where the harness runs.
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

// Read returns a settings file, or nil if there is none that can be read. What
// is wrong with it is for the harness to say.
func Read(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() { // Opening a named pipe would block.
		return nil
	}
	data, _ := os.ReadFile(path)
	return data
}

// FromRoot lists the folders from the root of dir's repository down to dir.
// Outside a repository, that is dir alone.
func FromRoot(dir string) []string {
	var dirs []string
	for above := dir; above != filepath.Dir(above); above = filepath.Dir(above) {
		dirs = slices.Insert(dirs, 0, above)
		if _, err := os.Lstat(filepath.Join(above, ".git")); err == nil {
			return dirs
		}
	}
	return []string{dir}
}
