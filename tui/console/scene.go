package console

import "github.com/stepseal/stepseal/session/api/pane"

// Point is a cell, counted from 0 at the top left.
type Point struct{ X, Y int }

// Rect is a rectangle of cells.
type Rect struct{ X, Y, W, H int }

// Contains reports whether the cell lies in r.
func (r Rect) Contains(p Point) bool {
	return r.X <= p.X && p.X < r.X+r.W && r.Y <= p.Y && p.Y < r.Y+r.H
}

// Size is r's size as a pane.
func (r Rect) Size() pane.Size { return pane.Size{Cols: r.W, Rows: r.H} }

// Box is lines of styled text, the first of which starts at a point.
type Box struct {
	Point
	Lines []string
}

// Focus says who gets the keyboard and the mouse.
type Focus int

// The leader reaches the workbench under every focus.
const (
	// FocusText gives keys to the workbench and leaves the mouse to the
	// terminal, so that text can be selected.
	FocusText Focus = iota
	// FocusList gives keys and the mouse to the workbench.
	FocusList
	// FocusPane gives the agent every key, and the mouse if it asked for it.
	FocusPane
)

// Scene is all that is on the screen, but for the pane's content.
type Scene struct {
	Size  pane.Size
	Pane  Rect
	Boxes []Box // drawn in order, over the pane
	// Veiled draws the pane faint and without its colours, behind a dialog.
	Veiled bool
	Focus  Focus
	// Cursor is where typing lands while the workbench has the keys, if anywhere.
	Cursor *Point
}
