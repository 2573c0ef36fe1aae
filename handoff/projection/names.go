package projection

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/plan"
)

const (
	// handoff.md goes in the first of these two locations that the user has not taken.
	handoffFile     = "handoff.md"
	handoffFallback = ".stepseal/handoff.md"

	// FeatureFile lists the steps, for tools that read such a list.
	FeatureFile = ".stepseal/feature_list.json"

	// tempFile holds a projection while it is being written.
	tempFile = ".stepseal-handoff.tmp"
)

// HandoffNames lists the locations of handoff.md in a worktree that hold no
// file of the user's.
func HandoffNames(root string) []string {
	var names []string
	for _, name := range []string{handoffFile, handoffFallback} {
		if isAvailable(root, name) {
			names = append(names, name)
		}
	}
	return names
}

// Names lists every location of a projection in a worktree that holds no file
// of the user's. Snapshots leave these out.
func Names(root string) []string {
	var names []string
	if path := filepath.Join(root, FeatureFile); isFeatureList(path) || isMissing(path) {
		names = append(names, FeatureFile)
	}
	return append(names, HandoffNames(root)...)
}

// IsGenerated reports whether a worktree's file is one that stepseal wrote and would rewrite.
func IsGenerated(root, name string) bool {
	path := filepath.Join(root, name)
	switch name {
	case handoffFile, handoffFallback:
		return IsHandoff(path)
	case FeatureFile:
		return isFeatureList(path)
	}
	return false
}

// IsHandoff reports whether path is a handoff document that stepseal wrote.
func IsHandoff(path string) bool { return startsWith(path, handoff.Marker) }

func isFeatureList(path string) bool { return startsWith(path, plan.Marker) }

// isAvailable reports whether a name holds nothing, or a handoff that stepseal wrote.
func isAvailable(root, name string) bool {
	path := filepath.Join(root, name)
	return isMissing(path) || IsHandoff(path)
}

func isMissing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func startsWith(path, marker string) bool {
	// Opening a named pipe would wait for its writer, so the type is checked first.
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head := make([]byte, len(marker))
	_, err = io.ReadFull(file, head)
	return err == nil && string(head) == marker
}

// chooseHandoffFile decides where handoff.md goes. A file that the task was
// imported from counts as the user's, whoever wrote it.
func chooseHandoffFile(root string, task *contract.Contract) (string, error) {
	// Once the file is in the second location it stays there. Otherwise it
	// could take the name of a user's file that is only missing for now.
	usesFallback := IsHandoff(filepath.Join(root, handoffFallback)) && !IsHandoff(filepath.Join(root, handoffFile))
	if usesFallback && !task.HasImported(handoffFallback) {
		return handoffFallback, nil
	}
	for _, name := range HandoffNames(root) {
		if isSafeName(filepath.Join(root, name)) && !task.HasImported(name) {
			return name, nil
		}
	}
	return "", fmt.Errorf("%s and %s are both someone else's", handoffFile, handoffFallback)
}

// isSafeName reports whether writing to path cannot hit another file. Its folder
// must not be a link, which could lead out of the repository. The folder must
// also hold no name that differs only in letter case, because some file systems
// treat the two as one file.
func isSafeName(path string) bool {
	dir, base := filepath.Split(path)
	if info, err := os.Lstat(filepath.Clean(dir)); err == nil && !info.IsDir() {
		return false
	}
	entries, _ := os.ReadDir(dir) // A missing folder has no names to clash with.
	return !slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return entry.Name() != base && strings.EqualFold(entry.Name(), base)
	})
}
