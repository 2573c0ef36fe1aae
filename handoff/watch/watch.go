// Package watch tells which paths under a folder may have changed. It knows nothing about git.
//
// It works only on Linux, with inotify. The kernel queues an event before the system call
// that caused it returns, so emptying the queue finds every change that has been completed.
// The few writes that raise no event are found by their times of change; see audit_linux.go.
//
// Paths are relative to the watched folder, which is itself "".
package watch

import (
	"errors"
	"strings"
)

// ErrLost says that a watcher can no longer tell what has changed. A new one will be able to.
var ErrLost = errors.New("too much changed at once")

// Chooser is given folders that have been found, and returns those that are to be watched and
// entered. It is also given everything that is named ".git", whether that is a folder or not.
type Chooser func(found []string) (chosen []string, err error)

// Parent returns the folder that holds a path.
func Parent(path string) string {
	return path[:max(strings.LastIndexByte(path, '/'), 0)]
}

// Join returns the path of a name in a folder.
func Join(folder, name string) string {
	if folder == "" || name == "" {
		return folder + name
	}
	return folder + "/" + name
}

// IsCovered reports whether a set has a path, or any folder above it.
func IsCovered(path string, set map[string]bool) bool {
	for ; path != ""; path = Parent(path) {
		if set[path] {
			return true
		}
	}
	return false
}
