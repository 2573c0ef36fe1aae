package tui

import (
	"slices"
	"testing"

	"github.com/stepseal/stepseal/session/api/pane"
	"github.com/stepseal/stepseal/tui/console"
)

func TestPartsTileEverySize(t *testing.T) {
	for cols := 1; cols <= 260; cols++ {
		for rows := 1; rows <= 30; rows++ {
			l := computeLayout(pane.Size{Cols: cols, Rows: rows}, false)
			cells := 0
			for _, part := range []console.Rect{l.header, l.paneFrame, l.sidebar, l.progress, l.hints} {
				cells += part.W * part.H
			}
			if cells != cols*rows || l.pane.H < 1 || l.pane.W < min(cols, agentCols) {
				t.Fatalf("%dx%d: %+v", cols, rows, l)
			}
		}
	}
}

func TestDistributeRows(t *testing.T) {
	for rows, want := range map[int][]int{-1: {0, 0, 0}, 2: {1, 1, 0}, 13: {6, 2, 5}, 99: {20, 2, 9}} {
		if got := distributeRows(rows, []int{20, 2, 9}); !slices.Equal(got, want) {
			t.Errorf("%d rows are shared as %v, want %v", rows, got, want)
		}
	}
}

func TestComputeLayout(t *testing.T) {
	for _, c := range []struct {
		name          string
		size          pane.Size
		zoomed        bool
		pane, sidebar console.Rect
	}{
		{name: "the agent keeps 80 columns", size: pane.Size{Cols: 80, Rows: 24}, pane: console.Rect{Y: 1, W: 80, H: 21}},
		{name: "one column short of a sidebar", size: pane.Size{Cols: 113, Rows: 24}, pane: console.Rect{Y: 1, W: 113, H: 21}},
		{
			name: "the narrowest sidebar", size: pane.Size{Cols: 114, Rows: 24},
			pane: console.Rect{X: 1, Y: 2, W: 80, H: 20}, sidebar: console.Rect{X: 82, Y: 1, W: 32, H: 22},
		},
		{
			name: "a large terminal", size: pane.Size{Cols: 160, Rows: 45},
			pane: console.Rect{X: 1, Y: 2, W: 118, H: 41}, sidebar: console.Rect{X: 120, Y: 1, W: 40, H: 43},
		},
		{name: "zoomed", size: pane.Size{Cols: 160, Rows: 45}, zoomed: true, pane: console.Rect{W: 160, H: 44}},
	} {
		l := computeLayout(c.size, c.zoomed)
		if l.pane != c.pane || l.sidebar != c.sidebar {
			t.Errorf("%s: pane %+v and sidebar %+v, want %+v and %+v", c.name, l.pane, l.sidebar, c.pane, c.sidebar)
		}
	}
}
