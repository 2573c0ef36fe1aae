package console

import (
	"syscall"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/stepseal/stepseal/session/api/pane"
)

// Event is something that the workbench must act on: a [Key], [Click],
// [Wheel], [Resized], [Scrolled], [Copied] or [Ended].
type Event interface{ event() }

// Key is a key press or a whole paste that did not go to the pane.
type Key struct {
	tea.KeyMsg
	Leader bool
	// Raw is what the terminal sent, for [Console.Type] to pass on.
	Raw []byte
}

// Click is a press of the left button that was not the agent's.
type Click struct{ Point }

// Wheel is a turn of the wheel that was not the agent's. Up is negative.
type Wheel struct{ Rows int }

// Resized is the terminal's new size.
type Resized pane.Size

// Scrolled is where in the history the pane now is.
type Scrolled pane.Place

// Copied is the text that a [pane.Copy] asked for.
type Copied pane.Copied

// Ended asks the workbench to leave. A closed terminal is SIGHUP.
type Ended struct{ Signal syscall.Signal }

func (Key) event()      {}
func (Click) event()    {}
func (Wheel) event()    {}
func (Resized) event()  {}
func (Scrolled) event() {}
func (Copied) event()   {}
func (Ended) event()    {}
