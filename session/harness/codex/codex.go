package codex

import (
	"slices"
	"strings"

	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/hooks"
	"github.com/stepseal/stepseal/session/harness/internal/home"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
)

const (
	program     = "codex"
	promptGlyph = "›" // begins the prompt
)

type adapter struct{ hooks.Format }

// New returns the adapter for Codex.
func New() harness.Adapter { return adapter{} }

func (adapter) Info() harness.Info {
	return harness.Info{
		Name:                 program,
		Title:                "Codex",
		Command:              []string{program},
		Install:              "npm install -g @openai/codex",
		MarkerVariables:      []string{"CODEX_THREAD_ID"},
		CompactCommand:       "/compact",
		TestedVersion:        "0.177.4",
		Models:               []string{"gpt-6.1-sol", "gpt-6-astra", "gpt-6.1-terra", "gpt-6-luna"},
		Instructions:         []string{"AGENTS.override.md", "AGENTS.md"},
		HasHooks:             true,
		IsPassthrough:        isPassthrough,
		Grammar:              grammar,
		ConversationCommands: conversationCommands,
	}
}

// Resumable relies on Codex writing no transcript before the first prompt.
func (adapter) Resumable(native harness.NativeSession) bool {
	return native.ID != "" && jsonl.Exists(native.Transcript)
}

// Ready looks for the prompt's glyph followed by a dim placeholder. The same glyph marks
// past prompts and the selected choice in a dialog, but there the text after it is not dim.
// A glyph with no text after it starts a draft whose first line is empty.
func (adapter) Ready(screen []harness.Line) bool {
	for _, line := range slices.Backward(screen) {
		if rest, ok := strings.CutPrefix(strings.TrimSpace(line.Text), promptGlyph); ok {
			return rest != "" && strings.TrimSpace(line.Typed) == promptGlyph
		}
	}
	return false
}

func codexHome(env []string, dir string) string { return home.Dir(env, dir, "CODEX_HOME", ".codex") }
