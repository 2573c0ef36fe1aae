// Package env reads environments that are given as lists of NAME=VALUE entries.
//
// One host serves many clients, and each client sends its own environment. Code
// that acts for a client therefore reads that list instead of calling os.Getenv.
package env

import (
	"path/filepath"
	"slices"
	"strings"
)

// Get returns the value of a variable, or "" if it is not set. If the variable
// is listed several times, the last entry wins.
func Get(environ []string, name string) string {
	for _, entry := range slices.Backward(environ) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// XDGDir returns the folder that an XDG variable names, or else the folder
// fallback inside HOME. It ignores relative paths, as the XDG specification
// requires, and returns "" if neither variable holds an absolute path.
func XDGDir(environ []string, name, fallback string) string {
	if dir := Get(environ, name); filepath.IsAbs(dir) {
		return dir
	}
	if home := Get(environ, "HOME"); filepath.IsAbs(home) {
		return filepath.Join(home, fallback)
	}
	return ""
}

// gitLocalVariables tie git to one repository, whatever directory it runs in. They are the names that
// `git rev-parse --local-env-vars` prints, less the two that carry the user's settings.
var gitLocalVariables = []string{
	"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_COMMON_DIR", "GIT_CONFIG", "GIT_DIR", "GIT_GRAFT_FILE",
	"GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_INTERNAL_SUPER_PREFIX", "GIT_NO_REPLACE_OBJECTS",
	"GIT_OBJECT_DIRECTORY", "GIT_PREFIX", "GIT_REPLACE_REF_BASE", "GIT_SHALLOW_FILE", "GIT_WORK_TREE",
}

// Clean returns a copy of environ without the variables that tie git to one repository.
//
// It keeps the user's own identity and settings. But in the hooks of a commit, which git marks by naming
// the index, the author and the -c options are that one commit's, so there they are dropped too.
func Clean(environ []string) []string {
	isCommitHook := Get(environ, "GIT_INDEX_FILE") != ""
	return slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		describesCommit := strings.HasPrefix(name, "GIT_AUTHOR_") || name == "GIT_CONFIG_PARAMETERS"
		return slices.Contains(gitLocalVariables, name) || isCommitHook && describesCommit
	})
}
