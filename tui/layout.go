package tui

import (
	"github.com/stepseal/stepseal/session/api/pane"
	"github.com/stepseal/stepseal/tui/console"
)

const (
	agentCols = 80 // the width that every harness is designed for
	border    = 1

	minSidebarCols   = 32
	usualSidebarCols = 40
	maxSidebarCols   = 52

	minHeaderRows  = 6  // a shorter terminal shows only the pane and the hints
	minSidebarRows = 12 // a shorter terminal shows the progress line instead of the sidebar
)

// layout says where each part of the screen goes. A part that is not shown has an empty rectangle.
type layout struct {
	header    console.Rect
	paneFrame console.Rect // the pane with its border, if it has one; dialogs are drawn here
	pane      console.Rect
	sidebar   console.Rect
	progress  console.Rect // the one-line summary that replaces the sidebar in a small terminal
	hints     console.Rect
	// sidebarOverlay is where the sidebar opens when it has no area of its own. It covers part of
	// the pane, so that the agent is not resized.
	sidebarOverlay console.Rect
}

// computeLayout lays out a terminal of any size.
func computeLayout(size pane.Size, zoomed bool) layout {
	cols, rows := max(size.Cols, 1), max(size.Rows, 1)
	row := func(y int) console.Rect { return console.Rect{Y: y, W: cols, H: 1} }
	spareCols := cols - agentCols - 2*border

	var l layout
	switch {
	case rows < 2:
		l.paneFrame = row(0)
	case zoomed, rows < minHeaderRows:
		l.paneFrame = console.Rect{W: cols, H: rows - 1}
		l.hints = row(rows - 1)
	case spareCols < minSidebarCols, rows < minSidebarRows:
		l.header = row(0)
		l.progress = row(rows - 2)
		l.hints = row(rows - 1)
		l.paneFrame = console.Rect{Y: 1, W: cols, H: rows - 3}
	default:
		sidebarCols := min(spareCols, max(cols/4, usualSidebarCols), maxSidebarCols)
		l.header = row(0)
		l.hints = row(rows - 1)
		l.paneFrame = console.Rect{Y: 1, W: cols - sidebarCols, H: rows - 2}
		l.sidebar = console.Rect{X: cols - sidebarCols, Y: 1, W: sidebarCols, H: rows - 2}
		l.pane = inset(l.paneFrame, border, border)
		return l
	}
	l.pane = l.paneFrame
	sidebarCols := min(cols, maxSidebarCols)
	l.sidebarOverlay = console.Rect{X: cols - sidebarCols, Y: l.paneFrame.Y, W: sidebarCols, H: l.paneFrame.H}
	return l
}

func inset(r console.Rect, x, y int) console.Rect {
	return console.Rect{X: r.X + x, Y: r.Y + y, W: max(r.W-2*x, 0), H: max(r.H-2*y, 0)}
}

// distributeRows divides rows equally among sections, but gives none more than it wants.
func distributeRows(rows int, wants []int) []int {
	got := make([]int, len(wants))
	for given := true; given; {
		given = false
		for i, want := range wants {
			if rows > 0 && got[i] < want {
				got[i]++
				rows--
				given = true
			}
		}
	}
	return got
}

func (m *model) layout() layout { return computeLayout(m.size, m.zoomed) }

func (m *model) toggleZoom() { m.zoomed = !m.zoomed }
