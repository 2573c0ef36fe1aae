package tui

import (
	"github.com/stepseal/stepseal/session/api/pane"
	"github.com/stepseal/stepseal/tui/console"
)

const (
	agentCols    = 80 // what every harness is designed for
	sidebarLeast = 32
	sidebarMost  = 52
	framedRows   = 12
	border       = 1
)

// layout is where the parts of the screen go. A part that is not shown is empty.
type layout struct {
	header   console.Rect
	stage    console.Rect // the pane with its frame, if it has one; dialogs go here
	pane     console.Rect
	sidebar  console.Rect
	progress console.Rect // the sidebar, folded into a line
	hints    console.Rect
	// drawer is where the sidebar opens when it has no place of its own. It
	// lies over the pane, so that the agent is not resized.
	drawer console.Rect
}

// arrange lays out a terminal of any size.
func arrange(size pane.Size, zoomed bool) layout {
	cols, rows := max(size.Cols, 1), max(size.Rows, 1)
	row := func(y int) console.Rect { return console.Rect{Y: y, W: cols, H: 1} }
	spare := cols - agentCols - 2*border

	var l layout
	switch {
	case rows < 2:
		l.stage = row(0)
	case zoomed, rows < 6:
		l.stage = console.Rect{W: cols, H: rows - 1}
		l.hints = row(rows - 1)
	case spare < sidebarLeast, rows < framedRows:
		l.header = row(0)
		l.progress = row(rows - 2)
		l.hints = row(rows - 1)
		l.stage = console.Rect{Y: 1, W: cols, H: rows - 3}
	default:
		side := min(spare, max(cols/4, 40), sidebarMost)
		l.header = row(0)
		l.hints = row(rows - 1)
		l.stage = console.Rect{Y: 1, W: cols - side, H: rows - 2}
		l.sidebar = console.Rect{X: cols - side, Y: 1, W: side, H: rows - 2}
		l.pane = inset(l.stage, border, border)
		return l
	}
	l.pane = l.stage
	side := min(cols, sidebarMost)
	l.drawer = console.Rect{X: cols - side, Y: l.stage.Y, W: side, H: l.stage.H}
	return l
}

func inset(r console.Rect, x, y int) console.Rect {
	return console.Rect{X: r.X + x, Y: r.Y + y, W: max(r.W-2*x, 0), H: max(r.H-2*y, 0)}
}

// share divides rows among claims: equally, but none gets more than it wants.
func share(rows int, wants []int) []int {
	got := make([]int, len(wants))
	for given := true; given; {
		given = false
		for i, want := range wants {
			if rows > 0 && got[i] < want {
				got[i] = got[i] + 1
				rows = rows - 1
				given = true
			}
		}
	}
	return got
}

func (m *model) layout() layout { return arrange(m.size, m.zoomed) }

func (m *model) zoom() { m.zoomed = !m.zoomed }
