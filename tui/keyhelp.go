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

// keyHelpCell is one row of a column of the key help: a heading, a key, or a blank.
type keyHelpCell struct {
	text    string
	onClick func(*model)
}

// keyHelpGroups returns the keys that can be used now, each group below its heading.
func (m *model) keyHelpGroups() [][]keyHelpCell {
	const keyCols = 4
	var groups [][]keyHelpCell
	var heading string
	for _, b := range bindingsFor(afterLeader) {
		if !b.hasHint(m) {
			continue
		}
		if b.group != heading {
			heading = b.group
			groups = append(groups, []keyHelpCell{{text: strong.render(heading)}})
		}
		key := keyHelpCell{text: focused.render(fitWidth(b.keys[0], keyCols)) + b.hint, onClick: func(m *model) { m.runAction(b) }}
		groups[len(groups)-1] = append(groups[len(groups)-1], key)
	}
	return groups
}

// stackGroups puts groups into at most count columns, in order, and as few rows as that allows.
func stackGroups(groups [][]keyHelpCell, count int) (columns [][]keyHelpCell, rows int) {
	for _, group := range groups {
		rows = max(rows, len(group))
	}
	for ; ; rows++ {
		columns = nil
		for _, group := range groups {
			last := len(columns) - 1
			if last >= 0 && len(columns[last])+1+len(group) <= rows {
				columns[last] = slices.Concat(columns[last], []keyHelpCell{{}}, group)
			} else {
				columns = append(columns, group)
			}
		}
		if len(columns) <= count {
			return columns, rows
		}
	}
}

// drawKeyHelp draws the key help over the bottom of the pane, if it is due and fits.
func (m *model) drawKeyHelp(c *canvas, paneFrame console.Rect) {
	const cellCols = 19
	count := (paneFrame.W - 2*padding) / cellCols
	if m.pendingLeader == nil || m.pendingLeader != m.keyHelpFor || count <= 0 {
		return
	}
	columns, rowCount := stackGroups(m.keyHelpGroups(), count)
	height := rowCount + 2*border
	if height > paneFrame.H {
		return
	}
	area := console.Rect{X: paneFrame.X, Y: paneFrame.Y + paneFrame.H - height, W: paneFrame.W, H: height}

	rows := make([]row, rowCount)
	for x, column := range columns {
		for y, cell := range column {
			rows[y].text = fitWidth(rows[y].text, x*cellCols) + cell.text
			if cell.onClick != nil {
				c.onClick(console.Rect{X: area.X + padding + x*cellCols, Y: area.Y + border + y, W: cellCols, H: 1}, cell.onClick)
			}
		}
	}
	c.putFrame(area, focused.render(m.leader.String()+" then"), dialogBody{rows: rows, footer: muted.render("esc cancels")})
}
