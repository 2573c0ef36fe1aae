package hooks

import (
	"slices"
	"testing"
)

func TestAnUnknownToolIsJudgedByWhatItCarries(t *testing.T) {
	for _, c := range []struct {
		tool, input string
		command     string
		paths       []string
	}{
		{tool: "Monitor", input: `{"command":"git push"}`, command: "git push"},
		{tool: "mcp__term__run", input: `{"cmd":["rm","a b"]}`, command: "rm 'a b'"},
		{tool: "mcp__term__run", input: `{"command":{"name":"rm"},"path":"/a"}`, paths: []string{"/a"}},
		{tool: "mcp__fs__put", input: `{"filePath":"/a"}`, paths: []string{"/a"}},
		{tool: "mcp__fs__move_file", input: `{"source":"/a","destination":"/b"}`, paths: []string{"/b", "/a"}},
		{tool: "mcp__fs__copy_file", input: `{"source":"/a","destination":"/b"}`, paths: []string{"/b"}},
		{tool: "mcp__ide__searchAndReplace", input: `{"path":"/a"}`, paths: []string{"/a"}},
		{tool: "mcp__ide__editor", input: `{"command":"view","path":"/a"}`, command: "view"},
		{tool: "mcp__fs__read_text_file", input: `{"path":"/a"}`},
		{tool: "Read", input: `{"file_path":"/a"}`},
		{tool: "LSP", input: `{"filePath":"/a"}`},
		{tool: "mcp__stepseal__request_approval", input: `{"command":"git push"}`},
	} {
		fields := `"tool_name":"` + c.tool + `","tool_input":` + c.input
		before := parse(t, PreToolUse, fields)
		if before.Command != c.command || !slices.Equal(before.Paths, c.paths) {
			t.Errorf("%s %s: got %q and %q, want %q and %q", c.tool, c.input, before.Command, before.Paths, c.command, c.paths)
		}
		after := parse(t, PostToolUse, fields)
		if after.Command != "" || after.Paths != nil {
			t.Errorf("%s %s: a guess would be recorded: %+v", c.tool, c.input, after)
		}
	}
}
