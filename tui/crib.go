package tui

import (
	"slices"
	"time"

	"github.com/stepseal/stepseal/tui/console"
)

// The crib is every key that can follow the leader. It comes up only for
// someone who hesitates, so a practised hand never sees the pane covered.

func (m *model) pressLeader(key *console.Key) {
	const hesitation = 700 * time.Millisecond
	m.chord = key
	m.after(hesitation, func() { m.hesitated = key })
}

func (m *model) drawCrib(c *canvas, stage console.Rect) {
	if m.chord == nil || m.chord != m.hesitated {
		return
	}
	const keyCols, cellCols = 4, 19
	keys := slices.DeleteFunc(bindings(afterLeader), func(b binding) bool { return b.hint == "" || b.unable(m) != "" })
	columns := min((stage.W-2*padding)/cellCols, len(keys))
	if columns <= 0 {
		return
	}
	rows := make([]row, (len(keys)+columns-1)/columns)
	area := console.Rect{X: stage.X, Y: stage.Y + stage.H - len(rows) - 2*border, W: stage.W, H: len(rows) + 2*border}
	if area.H > stage.H {
		return
	}
	for i, b := range keys {
		x, y := i/len(rows), i%len(rows)
		rows[y].text += focused.of(fit(b.keys[0], keyCols)) + fit(b.hint, cellCols-keyCols)
		at := console.Rect{X: area.X + padding + x*cellCols, Y: area.Y + border + y, W: cellCols, H: 1}
		c.targets = append(c.targets, target{at, func(m *model) { m.perform(b) }})
	}
	c.putFrame(area, focused.of(m.leader.String()+" then"), sheet{rows: rows, footer: muted.of("esc cancels")})
}
