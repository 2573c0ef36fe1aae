// Stepseal runs a coding agent's own CLI beside a task contract that only
// evidence can change.
//
// This package only does the wiring. The commands, the MCP server and the hook
// relay are thin clients that call the repository's host through session/api.
//
// Each command is built by a function such as taskCheckpointCommand, in the file
// named after its group. A function such as writeCheckpoint turns a result into text.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/stepseal/stepseal/handoff/sandbox"
	"github.com/stepseal/stepseal/tui/console/termguard"
)

// version is set by the Makefile.
var version string

func main() { os.Exit(run()) }

func run() int {
	termguard.Restore()
	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr, env: os.Environ()}
	args := os.Args[1:]
	// An agent waits for this command. It has no flags to parse and nothing to clean up
	// after a signal, so it does without the other commands and the signal handlers.
	if slices.Equal(args, []string{"hook"}) {
		return reportError(a, args, runHook(context.Background(), a))
	}
	// The sandbox starts twice for each program of a round, and handles its own signals.
	if len(args) > 0 && args[0] == sandbox.CommandName {
		return sandbox.Main(args[1:])
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return execute(ctx, a, args)
}

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
