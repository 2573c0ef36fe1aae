// Package opencode adapts OpenCode.
//
// A plugin, named in the environment for one launch, reports its events and
// adds the MCP server. Conversations are read from OpenCode's own database.
package opencode

import (
	"regexp"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/assets"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/plugin"
)

const program = "opencode"

type adapter struct {
	plugin.Format
	plugin.Driver
}

// New returns the adapter for OpenCode.
func New() harness.Adapter { return adapter{} }

// Plugin is the text of a file for OpenCode's plugins folder. It connects any
// OpenCode that stepseal did not start to the binary at self.
func Plugin(self string) string { return plugin.Standalone(assets.PluginOpenCode, self, program) }

func (adapter) Info() harness.Info {
	return harness.Info{
		Name:         program,
		Title:        "OpenCode",
		Command:      []string{program},
		Install:      "npm install -g opencode-ai",
		Markers:      []string{"OPENCODE", "OPENCODE_PID"},
		Compact:      "/compact",
		Tested:       "1.18.33",
		Models:       []string{"deepseek/deepseek-v4-pro", "moonshotai/kimi-k3"},
		Instructions: []string{"AGENTS.md", "CLAUDE.md", "CONTEXT.md"},
		Hooks:        true,
		Direct:       direct,
	}
}

// The prompt box has a bar down its left side, and a foot.
const (
	bar         = '┃'
	foot        = "╹"
	placeholder = "Ask anything"
	// boxRows is the height of a box with one line: that, two margins, and the model's name.
	boxRows = 4
)

// dialogTitle ends the first row of a dialog, which leaves the prompt box in view.
var dialogTitle = regexp.MustCompile(`\S {4,}esc( {2,}|$)`)

// Ready looks for the prompt box, with nothing typed in it.
func (adapter) Ready(screen []harness.Line) bool {
	if slices.ContainsFunc(screen, func(line harness.Line) bool { return dialogTitle.MatchString(line.Text) }) {
		return false
	}
	for y, line := range slices.Backward(screen) {
		if margin, rest, found := strings.Cut(line.Text, foot); found && strings.TrimSpace(margin) == "" {
			// A sidebar may share the rows, so only the foot's own width counts.
			edge, _, _ := strings.Cut(rest, " ")
			return isEmpty(inside(screen[:y], len(margin), len([]rune(edge))))
		}
	}
	return false
}

// inside is the rows of the box that ends the screen, from its bar at column x.
func inside(screen []harness.Line, x, width int) (rows []string) {
	for _, line := range slices.Backward(screen) {
		text := []rune(line.Text)
		if len(text) <= x || text[x] != bar {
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

func isEmpty(box []string) bool {
	return len(box) == boxRows && box[0] == "" && (box[1] == "" || strings.HasPrefix(box[1], placeholder+"… \""))
}
