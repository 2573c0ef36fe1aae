package session

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"

	"github.com/stepseal/stepseal/session/harness"
)

// instructionFiles are where projects keep their rules for agents.
var instructionFiles = []string{"AGENTS.md", "CLAUDE.md", "GEMINI.md"}

// Unread lists a project's instruction files that a harness would not load by
// itself. One that repeats, or is imported by, the file it does load is left out.
func Unread(root string, info harness.Info) []string {
	if len(info.Instructions) == 0 {
		return nil // Nothing is known of what it loads.
	}
	read := func(name string) []byte {
		path := filepath.Join(root, name)
		if file, err := os.Stat(path); err != nil || !file.Mode().IsRegular() {
			return nil
		}
		content, _ := os.ReadFile(path) // What we cannot read, neither can the agent.
		return bytes.TrimSpace(content)
	}
	var loaded []byte
	for _, name := range info.Instructions {
		loaded = read(name)
		if len(loaded) > 0 {
			break
		}
	}
	return slices.DeleteFunc(slices.Clone(instructionFiles), func(name string) bool {
		content := read(name)
		return len(content) == 0 || bytes.Equal(content, loaded) || bytes.Contains(loaded, []byte("@"+name))
	})
}
