package console

import (
	"syscall"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/stepseal/stepseal/session/api/pane"
)

// Event is something that the workbench must act on: a [Key], [Click],
// [Wheel], [Resized], [Scrolled], [Copied] or [Ended].
type Event interface{ event() }

// Key is a key press, or a complete paste, that is meant for the workbench and not for the agent.
type Key struct {
	tea.KeyMsg
	Leader bool
	// Raw is what the terminal sent, for [Console.Type] to pass on.
	Raw []byte
}

// Click is a press of the left mouse button that is meant for the workbench.
type Click struct{ Point }

// Wheel is a turn of the mouse wheel that is meant for the workbench. Rows is negative for up.
type Wheel struct{ Rows int }

// Resized is the terminal's new size.
type Resized pane.Size

// Scrolled is the pane's new position in the scrollback.
type Scrolled pane.Place

// Copied is the text that a [pane.Copy] asked for.
type Copied pane.Copied

// Ended asks the workbench to exit. A closed terminal is reported as SIGHUP.
type Ended struct{ Signal syscall.Signal }

func (Key) event()      {}
func (Click) event()    {}
func (Wheel) event()    {}
func (Resized) event()  {}
func (Scrolled) event() {}
func (Copied) event()   {}
func (Ended) event()    {}
