package hooks

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/shell"
)

// patchOpening is the first line of an apply_patch text.
const patchOpening = "*** Begin Patch\n"

// patchHeaders start the lines of an apply_patch text that name a file.
var patchHeaders = []string{"*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "}

// command returns the shell command that the tool runs, or "" for another kind of tool.
func (p payload) command() string {
	if p.Tool != "Bash" {
		return ""
	}
	return string(p.Input.Command)
}

// mayTick reports whether the tool is one with which Claude Code ticks off a to-do.
func (p payload) mayTick() bool {
	return p.SubAgent == "" && (p.Tool == "TodoWrite" || p.Tool == "TaskUpdate" && p.Input.Status == "completed")
}

// AbsolutePaths resolves files against dir, and drops empty names and duplicates.
func AbsolutePaths(dir string, files ...string) []string {
	var paths []string
	for _, path := range files {
		if path == "" {
			continue
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		path = filepath.Clean(path)
		if !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// writtenFiles returns the files that the tool writes. They may be relative.
func (p payload) writtenFiles() []string {
	switch p.Tool {
	case "Write", "Edit", "MultiEdit":
		return []string{p.Input.File}
	case "NotebookEdit":
		return []string{p.Input.Notebook}
	case "apply_patch":
		return PatchedFiles(string(p.Input.Command))
	case "Bash":
		return filesPatchedByCommand(p.command(), p.Dir)
	}
	return nil
}

// filesPatchedByCommand lists the files of the patches that a command gives to apply_patch, which Codex
// offers in its shell too. Each patch is relative to the folder of its call, as in `cd src && apply_patch`.
func filesPatchedByCommand(command, dir string) []string {
	patches := strings.Split(command, patchOpening)[1:]
	if len(patches) == 0 {
		return nil
	}
	folders := shell.Folders(command, dir, "apply_patch", "applypatch")
	if len(folders) == 0 {
		return nil
	}
	var files []string
	for i, patch := range patches {
		folder := folders[min(i, len(folders)-1)]
		files = append(files, AbsolutePaths(folder, PatchedFiles(patch)...)...)
	}
	return files
}

// PatchedFiles lists the files that a patch names. Content lines start with a
// space, a plus or a minus, so they cannot be mistaken for headers.
func PatchedFiles(patch string) []string {
	var paths []string
	for line := range strings.Lines(patch) {
		for _, header := range patchHeaders {
			if path, ok := strings.CutPrefix(line, header); ok {
				paths = append(paths, strings.TrimSpace(path))
			}
		}
	}
	return paths
}
