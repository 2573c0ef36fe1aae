// Package gemini adapts Gemini CLI.
//
// No option adds hooks or an MCP server, so a launch gets a home of its own
// that links to the user's files and holds an extended copy of their settings.
// The state is read from the window title, and the usage from the transcript.
package gemini

import (
	"github.com/stepseal/stepseal/session/harness"
)

const (
	program = "gemini"
	// marker is set for the commands that Gemini CLI runs, and not for its hooks.
	marker = "GEMINI_CLI"
)

type adapter struct{}

// New returns the adapter for Gemini CLI.
func New() harness.Adapter { return adapter{} }

func (adapter) Info() harness.Info {
	return harness.Info{
		Name:         program,
		Title:        "Gemini CLI",
		Command:      []string{program},
		Install:      "npm install -g @google/gemini-cli",
		Markers:      []string{marker},
		Compact:      "/compress",
		Tested:       "0.61.0",
		Models:       []string{"auto", "pro", "flash", "flash-lite"},
		Instructions: []string{"GEMINI.md"},
		SlowEnter:    true,
		// What SessionStart adds is dropped on a resume and after /clear.
		BriefOnPrompt: true,
		Hooks:         true,
		Direct:        direct,
	}
}
