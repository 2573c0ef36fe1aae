package opencode

import (
	"slices"

	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/argv"
	"github.com/stepseal/stepseal/session/harness/internal/home"
)

const kiloProgram = "kilo"

// kilo adapts Kilo CLI. It is a fork of OpenCode, with its own names for its program, its variables and its files.
type kilo struct{ adapter }

// NewKilo returns the adapter for Kilo CLI.
func NewKilo() harness.Adapter { return kilo{adapter{fork: kiloProgram}} }

// kiloGrammar adds Kilo's own option to OpenCode's, so that a worktree's name is not taken for a command.
var kiloGrammar = argv.Grammar{Valued: append([]string{"--worktree"}, grammar.Valued...)}

// kiloSubcommands are those that Kilo adds to OpenCode's.
var kiloSubcommands = []string{"cloud", "config", "daemon", "help", "profile", "remote", "roll-call", "worktree"}

// noDaemon keeps Kilo from handing its work to the user's daemon. The daemon has not loaded our plugin,
// lies outside a round's sandbox, and would go on working after a switch.
const noDaemon = "KILO_NO_DAEMON=1"

// Launch runs the agent in Kilo's own process.
func (k kilo) Launch(spec harness.Spec) (harness.Launch, error) {
	launch, err := k.adapter.Launch(spec)
	launch.Env = append(launch.Env, noDaemon)
	return launch, err
}

// PlanJob runs the job in Kilo's own process.
func (k kilo) PlanJob(job harness.Job) (harness.Launch, error) {
	launch, err := k.adapter.PlanJob(job)
	launch.Env = append(launch.Env, noDaemon)
	return launch, err
}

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
		Grammar:         kiloGrammar,
		SlowExit:        true,
		HasHooks:        true,
		IsPassthrough: func(args []string) bool {
			line := kiloGrammar.Parse(args)
			return isPassthrough(line) || slices.Contains(kiloSubcommands, line.Verb)
		},
	}
}
