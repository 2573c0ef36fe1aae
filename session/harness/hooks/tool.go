package hooks

import (
	"path/filepath"
	"slices"
	"strings"
)

type toolInput struct {
	Command  string `json:"command"` // a shell command, or the text of a patch
	File     string `json:"file_path"`
	Notebook string `json:"notebook_path"`
}

// patchHeaders start the lines of an apply_patch text that name a file.
var patchHeaders = []string{"*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "}

// command is the shell command that the tool runs, if it runs one.
func (p payload) command() string {
	if p.Tool != "Bash" {
		return ""
	}
	return p.Input.Command
}

// Absolute resolves the files that a tool names from the folder that it runs
// in, and lists each once.
func Absolute(dir string, files ...string) []string {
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

// written are the files that the tool writes, as it names them.
func (p payload) written() []string {
	switch p.Tool {
	case "Write", "Edit", "MultiEdit":
		return []string{p.Input.File}
	case "NotebookEdit":
		return []string{p.Input.Notebook}
	case "apply_patch":
		return patched(p.Input.Command)
	case "Bash":
		// Codex also applies a patch that is given to its shell as a here-document.
		if strings.HasPrefix(p.Input.Command, "apply_patch") {
			return patched(p.Input.Command)
		}
	}
	return nil
}

// patched lists the files that a patch names. Content lines start with a
// space, a plus or a minus, so none of them passes for a header.
func patched(patch string) []string {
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
