package catalog

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"

	"github.com/stepseal/stepseal/session/harness"
)

// instructionFiles are the files in which projects keep their rules for agents.
var instructionFiles = []string{"AGENTS.md", "CLAUDE.md", "GEMINI.md"}

// UnreadInstructions lists the project's instruction files that a harness would
// not load by itself. It leaves out a file that has the same content as the file
// that the harness does load, or that the loaded file imports.
func UnreadInstructions(root string, info harness.Info) []string {
	if len(info.Instructions) == 0 {
		return nil // We do not know which files this harness loads.
	}

	var loaded []byte
	for _, name := range info.Instructions {
		loaded = readInstructions(filepath.Join(root, name))
		if len(loaded) > 0 {
			break
		}
	}
	return slices.DeleteFunc(slices.Clone(instructionFiles), func(name string) bool {
		content := readInstructions(filepath.Join(root, name))
		isImported := bytes.Contains(loaded, []byte("@"+name))
		return len(content) == 0 || bytes.Equal(content, loaded) || isImported
	})
}

// readInstructions returns a file's trimmed content. It treats an unreadable
// file as empty, because the agent could not read the file either.
func readInstructions(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	content, _ := os.ReadFile(path)
	return bytes.TrimSpace(content)
}
