package hooks

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
	"github.com/stepseal/stepseal/handoff/shell"
	"github.com/stepseal/stepseal/session/harness"
)

// ToolInput holds the parts of a tool's input that may be a command or a file, under their usual names.
type ToolInput struct {
	Command     commandLine `json:"command"` // a shell command, or the text of a patch
	Cmd         commandLine `json:"cmd"`
	File        string      `json:"file_path"`
	CamelFile   string      `json:"filePath"`
	Notebook    string      `json:"notebook_path"`
	Path        string      `json:"path"`
	Source      string      `json:"source"`
	Destination string      `json:"destination"`
	Status      string      `json:"status"` // of a to-do
}

// InputFields returns the names of the fields of a [ToolInput], so that a plugin can pass on only those.
func InputFields() []string {
	var names []string
	for field := range reflect.TypeFor[ToolInput]().Fields() {
		names = append(names, field.Tag.Get("json"))
	}
	return names
}

// commandLine is a command that a tool takes either as one text or as a list of words.
type commandLine string

// UnmarshalJSON leaves the command empty if the value has any other type, because tools define their own input.
func (c *commandLine) UnmarshalJSON(data []byte) error {
	var text string
	var words []string
	if json.Unmarshal(data, &text) != nil && json.Unmarshal(data, &words) == nil {
		for i, word := range words {
			words[i] = shell.Quote(word)
		}
		text = strings.Join(words, " ")
	}
	*c = commandLine(text)
	return nil
}

// Words in a tool's name that tell what it does to the file that it is given.
var (
	readingWords = []string{
		"read", "view", "open", "get", "show", "cat", "list", "ls", "tree", "stat", "info", "send",
		"search", "find", "grep", "glob", "lsp", "diagnostics", "diff", "log", "blame", "lint", "test", "tests",
	}
	writingWords = []string{"write", "edit", "replace", "create", "update", "insert", "patch", "delete", "remove", "move", "rename"}
)

// nameWord matches each word of a name such as read_file, ReadFile or LS.
var nameWord = lazy.Regexp(`[A-Z]?[a-z]+|[A-Z]+`)

// GuardUnknownTool gives the guard something to judge when the adapter does not know the tool that is about to run,
// such as a new one or one from an MCP server. It takes the command or the file that the tool's input carries.
// Other events are left as they are, so that the record holds only what is known to have run.
func GuardUnknownTool(ev *harness.Event, tool string, input ToolInput) {
	isKnown := ev.Command != "" || len(ev.Paths) > 0
	// stepseal's own tools carry commands and paths only to ask about them.
	if ev.Kind != harness.BeforeTool || isKnown || strings.Contains(tool, harness.MCPServerName) {
		return
	}
	ev.Command = string(cmp.Or(input.Command, input.Cmd))

	// Some editors take the action as their command, as in "view".
	words := nameWord().FindAllString(tool, -1)
	if slices.Contains(readingWords, ev.Command) || hasAny(words, readingWords) && !hasAny(words, writingWords) {
		return
	}
	files := []string{input.File, input.CamelFile, input.Notebook, input.Path, input.Destination}
	if hasAny(words, []string{"move", "rename"}) {
		files = append(files, input.Source)
	}
	ev.Paths = AbsolutePaths(ev.Dir, files...)
}

func hasAny(words, wanted []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(wanted, strings.ToLower(word)) })
}
