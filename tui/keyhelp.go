package tui

import (
	"slices"
	"time"

	"github.com/stepseal/stepseal/tui/console"
)

// The key help is a panel of every key that can follow the leader. It appears only if the user waits
// after pressing the leader, so it never covers the pane for someone who knows the keys.

func (m *model) pressLeader(key *console.Key) {
	const keyHelpDelay = 700 * time.Millisecond
	m.pendingLeader = key
	m.after(keyHelpDelay, func() { m.keyHelpFor = key })
}

// leaderKey writes the leader followed by a key, such as `^\ i`, for use in a message.
func (m *model) leaderKey(key string) string { return m.leader.String() + " " + key }

// drawKeyHelp draws the key help over the bottom of the pane, if it is due and fits.
func (m *model) drawKeyHelp(c *canvas, paneFrame console.Rect) {
	if m.pendingLeader == nil || m.pendingLeader != m.keyHelpFor {
		return
	}

	const keyCols, cellCols = 4, 19
	keys := slices.DeleteFunc(bindingsFor(afterLeader), func(b binding) bool { return !b.hasHint(m) })
	columns := min((paneFrame.W-2*padding)/cellCols, len(keys))
	if columns <= 0 {
		return
	}
	rows := make([]row, (len(keys)+columns-1)/columns)
	height := len(rows) + 2*border
	if height > paneFrame.H {
		return
	}
	area := console.Rect{X: paneFrame.X, Y: paneFrame.Y + paneFrame.H - height, W: paneFrame.W, H: height}

	for i, b := range keys {
		x, y := i/len(rows), i%len(rows)
		rows[y].text += focused.render(fitWidth(b.keys[0], keyCols)) + fitWidth(b.hint, cellCols-keyCols)
		cell := console.Rect{X: area.X + padding + x*cellCols, Y: area.Y + border + y, W: cellCols, H: 1}
		c.onClick(cell, func(m *model) { m.runAction(b) })
	}
	c.putFrame(area, focused.render(m.leader.String()+" then"), dialogBody{rows: rows, footer: muted.render("esc cancels")})
}
