// Package claudecode adapts Claude Code.
//
// Hooks and the MCP server go in two files that are named on the command line,
// and that Claude Code adds to the user's own settings for one launch. Only
// its status line is told the size of the context window, so ours stands in
// for the user's and runs theirs.
package claudecode

import (
	"slices"
	"strings"
	"unicode"

	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/hooks"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
)

const (
	program = "claude"
	glyph   = "❯" // begins the prompt
)

type adapter struct{ hooks.Format }

// New returns the adapter for Claude Code.
func New() harness.Adapter { return adapter{} }

func (adapter) Info() harness.Info {
	return harness.Info{
		Name:         "claude-code",
		Aliases:      []string{program},
		Title:        "Claude Code",
		Command:      []string{program},
		Install:      "npm install -g @anthropic-ai/claude-code",
		Markers:      []string{"CLAUDECODE", "CLAUDE_CODE_SESSION_ID"},
		Compact:      "/compact",
		Tested:       "2.1.328",
		Models:       []string{"opus", "sonnet", "haiku"},
		Instructions: []string{"CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md"},
		Hooks:        true,
		Direct:       direct,
	}
}

// Resumable relies on Claude Code writing no transcript before the first prompt.
func (adapter) Resumable(native harness.Native) bool {
	return native.ID != "" && jsonl.Exists(native.Transcript)
}

// Ready looks for the prompt box, with nothing typed in it. The glyph alone
// would not do, since it also marks the choice in a dialog.
func (adapter) Ready(screen []harness.Line) bool {
	for i, line := range slices.Backward(screen) {
		if strings.HasPrefix(strings.TrimSpace(line.Text), glyph) {
			return isRule(screen, i-1) && isRule(screen, i+1) && isEmpty(line)
		}
	}
	return false
}

// isEmpty allows for a placeholder or a suggestion. Those are dim but for their
// first letter, over which Claude Code paints its cursor.
func isEmpty(prompt harness.Line) bool {
	shown := afterGlyph(prompt.Text)
	typed := afterGlyph(prompt.Typed)
	return len(typed) == 0 || len(typed) == 1 && len(shown) > 1 && unicode.IsLetter(typed[0])
}

func afterGlyph(text string) []rune {
	return []rune(strings.TrimSpace(strings.Replace(text, glyph, "", 1)))
}

// isRule allows for the session's name, which is set into the upper rule.
func isRule(screen []harness.Line, y int) bool {
	return y >= 0 && y < len(screen) && strings.HasPrefix(screen[y].Text, "──")
}
