// Package plain adapts commands that stepseal knows nothing about: the user's
// shell, and any CLI named in the configuration. They get no hooks, but a
// script may still report events by piping payloads to `stepseal hook`.
package plain

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/hooks"
)

type adapter struct {
	hooks.Format
	info harness.Info
}

// Shell returns the adapter for a person's shell: $SHELL, or else sh.
func Shell(environ []string) harness.Adapter {
	program := cmp.Or(env.Get(environ, "SHELL"), "sh")
	return adapter{info: harness.Info{Name: "shell", Title: "Shell", Command: []string{program}, IsPerson: true}}
}

// Custom returns the adapter for any other command. In its arguments, {packet}
// stands for the path of the packet and {model} for the chosen model.
func Custom(name string, command []string) harness.Adapter {
	return adapter{info: harness.Info{Name: name, Title: name, Command: command}}
}

func (a adapter) Info() harness.Info { return a.info }

func (adapter) Launch(spec harness.Spec) (harness.Launch, error) {
	argv := slices.Concat(spec.Command, spec.Args)
	if len(argv) == 0 {
		return harness.Launch{}, errors.New("the harness has no command")
	}
	placeholders := strings.NewReplacer("{packet}", spec.Packet, "{model}", spec.Model)
	for i := 1; i < len(argv); i++ {
		argv[i] = placeholders.Replace(argv[i])
	}
	return harness.Launch{Argv: argv}, nil
}

func (adapter) Resumable(harness.NativeSession) bool { return false }

// Ready is always true, because nothing can be concluded from an unknown program's screen.
func (adapter) Ready([]harness.Line) bool { return true }
