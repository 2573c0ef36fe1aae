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
	program     = "claude"
	promptGlyph = "❯" // begins the prompt
)

type adapter struct{ hooks.Format }

// New returns the adapter for Claude Code.
func New() harness.Adapter { return adapter{} }

func (adapter) Info() harness.Info {
	return harness.Info{
		Name:            "claude-code",
		Aliases:         []string{program},
		Title:           "Claude Code",
		Command:         []string{program},
		Install:         "npm install -g @anthropic-ai/claude-code",
		MarkerVariables: []string{"CLAUDECODE", "CLAUDE_CODE_SESSION_ID"},
		CompactCommand:  "/compact",
		TestedVersion:   "2.1.358",
		Models:          []string{"opus", "sonnet", "haiku"},
		Instructions:    []string{"CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md"},
		HasHooks:        true,
		IsPassthrough:   isPassthrough,
		Grammar:         grammar,
	}
}

// Resumable relies on Claude Code writing no transcript before the first prompt.
func (adapter) Resumable(native harness.NativeSession) bool {
	return native.ID != "" && jsonl.Exists(native.Transcript)
}

// Ready looks for an empty prompt box. The glyph alone is not enough, because it
// also marks the selected choice in a dialog.
func (adapter) Ready(screen []harness.Line) bool {
	for i, line := range slices.Backward(screen) {
		if strings.HasPrefix(strings.TrimSpace(line.Text), promptGlyph) {
			return isHorizontalLine(screen, i-1) && isHorizontalLine(screen, i+1) && isEmptyPrompt(line)
		}
	}
	return false
}

// isEmptyPrompt also accepts a prompt that shows a placeholder or a suggestion. Such
// text is dim, except for its first letter, over which Claude Code draws its cursor.
func isEmptyPrompt(prompt harness.Line) bool {
	shown := afterGlyph(prompt.Text)
	typed := afterGlyph(prompt.Typed)
	isCursorOnSuggestion := len(typed) == 1 && len(shown) > 1 && unicode.IsLetter(typed[0])
	return len(typed) == 0 || isCursorOnSuggestion
}

func afterGlyph(text string) []rune {
	return []rune(strings.TrimSpace(strings.Replace(text, promptGlyph, "", 1)))
}

// isHorizontalLine checks only the start of row y, because the upper line may contain the session's name.
func isHorizontalLine(screen []harness.Line, y int) bool {
	return y >= 0 && y < len(screen) && strings.HasPrefix(screen[y].Text, "──")
}
