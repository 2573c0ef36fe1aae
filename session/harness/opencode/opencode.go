package opencode

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/assets"
	"github.com/stepseal/stepseal/handoff/lazy"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/plugin"
)

const program = "opencode"

type adapter struct {
	plugin.Format
	plugin.Driver
	fork string // the program's name, if it is a fork of OpenCode
}

// program is also the name of the harness's folders and of its database.
func (a adapter) program() string { return cmp.Or(a.fork, program) }

// variable returns the full name of one of the harness's variables, such as OPENCODE_DB for "DB".
func (a adapter) variable(name string) string { return strings.ToUpper(a.program()) + "_" + name }

// pluginSource returns the harness's own part of the plugin.
func (a adapter) pluginSource() string {
	return fmt.Sprintf("const PROGRAM = %q\n", a.program()) + assets.PluginOpenCode
}

// New returns the adapter for OpenCode.
func New() harness.Adapter { return adapter{} }

// Plugin returns the text of a file for OpenCode's plugins folder. The file connects an
// OpenCode that stepseal did not start to the stepseal binary at self.
func Plugin(self string) string { return plugin.Standalone(adapter{}.pluginSource(), self, program) }

func (adapter) Info() harness.Info {
	return harness.Info{
		Name:            program,
		Title:           "OpenCode",
		Command:         []string{program},
		Install:         "npm install -g opencode-ai",
		MarkerVariables: []string{"OPENCODE", "OPENCODE_PID"},
		CompactCommand:  "/compact",
		TestedVersion:   "1.19.5",
		Models:          []string{"deepseek/deepseek-v4-pro", "moonshotai/kimi-k3"},
		Instructions:    []string{"AGENTS.md", "CLAUDE.md", "CONTEXT.md"},
		HasHooks:        true,
		IsPassthrough:   func(args []string) bool { return isPassthrough(grammar.Parse(args)) },
		Grammar:         grammar,
	}
}

// These describe the prompt box.
const (
	leftBorder   = '┃'
	bottomCorner = "╹"
	// emptyBoxHeight counts one line of input, two margins, and the row with the model's name.
	emptyBoxHeight = 4
)

// placeholder is shown in an empty box on the home screen.
var placeholder = lazy.Regexp(`^Ask anything(…|\.\.\.) "`)

// dialogTitle matches the end of a dialog's first row. The prompt box stays visible
// under a dialog, so the box alone does not show that OpenCode is ready.
var dialogTitle = lazy.Regexp(`\S {4,}esc( {2,}|$)`)

// Ready looks for the prompt box, with nothing typed in it.
func (adapter) Ready(screen []harness.Line) bool {
	if slices.ContainsFunc(screen, func(line harness.Line) bool { return dialogTitle().MatchString(line.Text) }) {
		return false
	}
	for y, line := range slices.Backward(screen) {
		margin, rest, found := strings.Cut(line.Text, bottomCorner)
		if found && strings.TrimSpace(margin) == "" {
			// A sidebar may share the rows, so the bottom edge gives the box's width.
			edge, _, _ := strings.Cut(rest, " ")
			return isEmptyBox(boxContent(screen[:y], len(margin), len([]rune(edge))))
		}
	}
	return false
}

// boxContent returns the text of each row of the box at the bottom of screen.
// The box's left border is at column x.
func boxContent(screen []harness.Line, x, width int) (rows []string) {
	for _, line := range slices.Backward(screen) {
		text := []rune(line.Text)
		if len(text) <= x || text[x] != leftBorder {
			break
		}
		text = text[x+1:]
		if width > 0 { // A theme with no background draws no edge.
			text = text[:min(len(text), width)]
		}
		rows = slices.Insert(rows, 0, strings.TrimSpace(string(text)))
	}
	return rows
}

func isEmptyBox(box []string) bool {
	if len(box) != emptyBoxHeight || box[0] != "" {
		return false
	}
	input := box[1]
	return input == "" || placeholder().MatchString(input)
}
