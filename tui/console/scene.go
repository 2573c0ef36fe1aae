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

// Size returns r's size as the size of a pane.
func (r Rect) Size() pane.Size { return pane.Size{Cols: r.W, Rows: r.H} }

// Box is a block of styled lines whose top left corner is at a point.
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

// Scene describes everything on the screen except the pane's content.
type Scene struct {
	Size  pane.Size
	Pane  Rect
	Boxes []Box // drawn in order, over the pane
	// Dimmed draws the pane faint and without its colours, behind a dialog.
	Dimmed bool
	Focus  Focus
	// Cursor is the text cursor's position while the workbench has the keys. Nil hides the cursor.
	Cursor *Point
}
