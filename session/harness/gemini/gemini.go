package gemini

import (
	"github.com/stepseal/stepseal/session/harness"
)

const (
	program = "gemini"
	// agentVariable is set for the commands that Gemini CLI runs for its agent, but not for its hooks.
	agentVariable = "GEMINI_CLI"
)

type adapter struct{}

// New returns the adapter for Gemini CLI.
func New() harness.Adapter { return adapter{} }

func (adapter) Info() harness.Info {
	return harness.Info{
		Name:            program,
		Title:           "Gemini CLI",
		Command:         []string{program},
		Install:         "npm install -g @google/gemini-cli",
		MarkerVariables: []string{agentVariable},
		CompactCommand:  "/compress",
		TestedVersion:   "0.72.0",
		Models:          []string{"auto", "pro", "flash", "flash-lite"},
		Instructions:    []string{"GEMINI.md"},
		SlowEnter:       true,
		// Gemini CLI drops the context that SessionStart adds, both on a resume and after /clear.
		PacketOnPrompt: true,
		HasHooks:       true,
		IsPassthrough:  isPassthrough,
		Grammar:        grammar,
	}
}
