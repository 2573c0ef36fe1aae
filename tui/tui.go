// Package tui is the workbench. It shows an agent's own screen in a pane, with the task's contract
// beside it.
//
// There is one Bubble Tea model (model.go). It draws the board, which is the state that the host
// publishes (board.go, scene.go). It decides nothing itself, and sends every change to the host as
// a request (job.go). Menus and views are layers on a stack (layer.go), and one table holds the keys
// of them all (keys.go). Package console reads and writes the terminal; Bubble Tea does neither.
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
	// Leader is a key combination such as "ctrl+]". If it is empty, the default is used.
	Leader string
	// Start is a session to start at once. The workbench fills in its Size and Outer.
	// If Start is nil, the workbench reattaches or opens the harness menu.
	Start *api.StartParams
	// Notice is a warning to show when the workbench opens.
	Notice string
}

// Exit is how the workbench ended, for the caller to print and exit with.
type Exit struct {
	Message string
	Code    int
}

// CheckLeader returns an error if the key combination cannot be the leader.
func CheckLeader(chord string) error {
	_, err := console.ParseLeader(chord)
	return err
}

// Run shows the workbench on the process's terminal until the user leaves, ctx is cancelled or the
// host goes away. It restores the terminal in every case.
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

	_, err = program.Run()
	if ctx.Err() != nil {
		return m.interruptedExit(), nil // Cancellation is a normal way to leave, so it is not an error.
	}
	if err != nil {
		return Exit{}, err
	}
	return m.exit, m.err
}
