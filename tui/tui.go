// Package tui is the workbench: an agent's own screen in a pane, with the
// task's contract beside it.
//
// There is one Bubble Tea model. It draws what the host's board says and asks
// the host for every change; it decides nothing itself. Menus and views are
// layers on a stack, and one table of keys drives them all. Bubble Tea neither
// reads nor writes the terminal: package console does.
package tui

import (
	"context"
	"io"
	"os"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/tui/console"
)

// Options say how to open the workbench.
type Options struct {
	Client api.Client
	// Leader is a chord such as "ctrl+]". Empty is the default.
	Leader string
	// Start is a session to start at once; its Size and Outer are filled in.
	// With none, the workbench reattaches or offers the harness menu.
	Start *api.StartParams
	// Notice is a warning to show at first.
	Notice string
}

// Exit is how the workbench ended, for the caller to print and exit with.
type Exit struct {
	Message string
	Code    int
}

// CheckLeader says why a chord cannot be the leader, if it cannot.
func CheckLeader(chord string) error {
	_, err := console.ParseLeader(chord)
	return err
}

// Run shows the workbench on the process's terminal until the user leaves, ctx
// ends or the host goes away. However it ends, the terminal is as it was.
func Run(ctx context.Context, opts Options) (Exit, error) {
	leader, err := console.ParseLeader(opts.Leader)
	if err != nil {
		return Exit{}, err
	}
	con, err := console.Open(os.Stdin, os.Stdout, leader)
	if err != nil {
		return Exit{}, err
	}
	defer con.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	m := newModel(ctx, opts, con, leader)
	// Bubble Tea would print a panic on the alternate screen, where it is lost.
	program := tea.NewProgram(m, tea.WithContext(ctx), tea.WithoutRenderer(), tea.WithInput(nil),
		tea.WithOutput(io.Discard), tea.WithoutSignalHandler(), tea.WithoutCatchPanics())
	m.send = program.Send
	con.Listen(func(event console.Event) {
		handled := make(chan struct{})
		program.Send(eventMsg{event, handled})
		select {
		case <-handled:
		case <-ctx.Done():
		}
	})
	switch _, err := program.Run(); {
	case ctx.Err() != nil:
		return m.interrupted(), nil
	case err != nil:
		return Exit{}, err
	}
	return m.exit, m.err
}
