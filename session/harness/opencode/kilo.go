package opencode

import (
	"slices"

	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/home"
)

const kiloProgram = "kilo"

// kilo adapts Kilo CLI. It is a fork of OpenCode, with its own names for its program, its variables and its files.
type kilo struct{ adapter }

// NewKilo returns the adapter for Kilo CLI.
func NewKilo() harness.Adapter { return kilo{adapter{fork: kiloProgram}} }

// kiloSubcommands are those that Kilo adds to OpenCode's.
var kiloSubcommands = []string{"cloud", "config", "daemon", "help", "profile", "remote", "roll-call", "worktree"}

// Needs adds a folder beside Kilo's others, which it writes at every prompt.
func (k kilo) Needs(environ []string, model string) harness.Needs {
	needs := k.adapter.Needs(environ, model)
	needs.Writable = append(needs.Writable, home.Dir(environ, "/", "XDG_STATE_HOME", ".local/state")+"/kilo-sandbox-policy/")
	return needs
}

func (kilo) Info() harness.Info {
	return harness.Info{
		Name:            kiloProgram,
		Aliases:         []string{"kilocode"},
		Title:           "Kilo CLI",
		Command:         []string{kiloProgram},
		Install:         "npm install -g @kilocode/cli",
		MarkerVariables: []string{"KILO", "KILO_PID"},
		CompactCommand:  "/compact",
		TestedVersion:   "7.7.9",
		Instructions:    []string{"AGENTS.md", "CLAUDE.md", "CONTEXT.md"},
		Grammar:         grammar,
		SlowExit:        true,
		HasHooks:        true,
		IsPassthrough: func(args []string) bool {
			return isPassthrough(args) || slices.Contains(kiloSubcommands, grammar.Parse(args).Verb)
		},
	}
}
