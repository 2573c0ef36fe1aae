package tui

import (
	"cmp"
	"slices"

	"github.com/stepseal/stepseal/tui/console"
)

// statusLines are the flash in full, or else what the keys are waiting for.
func (m *model) statusLines(w int) []string {
	if j := m.job(holding); j != nil && j.slow() {
		return []string{" " + spread(accent.of(m.spin.String())+" "+j.status(), focused.of("esc")+" stop waiting", w-2)}
	}
	if m.leaving {
		return []string{" " + accent.of(m.spin.String()) + " Finishing before leaving…"}
	}
	if m.flash == nil {
		return nil
	}
	n := m.flash
	glyph := map[role]string{good: "✓", warning: "!", bad: "✗", accent: "›"}[n.role]
	return hang(" "+n.role.of(cmp.Or(glyph, "·"))+" ", brief(n.text, w-4, max(m.size.Rows/2, 1)))
}

// drawFooter draws the hints, and any status. While the agent has the keys the
// status takes the hints' row first, to cover as little of its screen as it can.
func (m *model) drawFooter(c *canvas, l layout) {
	if l.hints.H == 0 {
		return
	}
	area := l.hints
	banner := m.bannerText() // The status ends on the area's row.
	if banner != "" && l.header.H > 0 && m.top() == nil {
		area = console.Rect{X: l.pane.X, Y: l.pane.Y + l.pane.H - 1, W: l.pane.W} // Clear of the banner.
	} else if banner != "" || m.top() != nil {
		area.Y--
	}
	status := m.statusLines(area.W)
	if banner != "" && l.header.H == 0 { // There is no rule to carry it.
		status = append(status, " "+banner)
	}
	if len(status) == 0 || area != l.hints {
		m.drawHints(c, l.hints)
	} else if last := &status[len(status)-1]; m.flash != nil {
		if help := focused.of(m.leader.String()+" ?") + " all keys "; width(*last)+width(help)+2 <= area.W {
			*last = spread(*last, help, area.W)
		}
	}
	for i, line := range status {
		if y := area.Y - len(status) + 1 + i; y >= 0 {
			c.put(area.X, y, fit(line, area.W))
		}
	}
}

// hint is a key and what it does.
type hint struct {
	key, text string
	act       func(*model)
	pinned    bool // it is the way out, or to all the others
}

func (h hint) String() string { return focused.of(h.key) + " " + h.text }

func (m *model) drawHints(c *canvas, area console.Rect) {
	lead, hints := m.hints()
	if f, ok := m.top().(*finder); ok {
		c.Cursor = f.cursor(area)
	}
	const gap = 3
	for {
		used := width(lead) - gap
		for _, h := range hints {
			used += width(h.key) + 1 + width(h.text) + gap
		}
		drop := len(hints) - 1
		for drop >= 0 && hints[drop].pinned {
			drop--
		}
		if used <= area.W || drop < 0 {
			break
		}
		hints = slices.Delete(hints, drop, drop+1)
	}
	x := width(lead)
	parts := make([]string, len(hints))
	for i, h := range hints {
		parts[i] = h.String()
		c.targets = append(c.targets, target{console.Rect{X: x, Y: area.Y, W: width(parts[i]), H: 1}, h.act})
		x += width(parts[i]) + gap
	}
	c.put(0, area.Y, clip(lead+dotted(parts...), area.W))
}

// hints are the keys that can be used now, those that matter most first.
func (m *model) hints() (lead string, hints []hint) {
	leader := m.leader.String()
	switch top := m.top().(type) {
	case nil:
	case browser:
		lead = top.lead()
	default:
		lead = " "
	}
	switch {
	case m.chord != nil:
		return selection.of(" "+leader+" then ") + " ", m.hintsOf(afterLeader)
	case lead != "":
		return lead, m.hintsOf(m.scopes()...)
	}
	return " " + focused.of(leader) + muted.of(" then") + "  ", m.hintsOf(afterLeader)
}

func (m *model) hintsOf(scopes ...scope) []hint {
	var first, rest, last []hint
	for _, b := range bindings(scopes...) {
		if b.hint == "" || b.unable(m) != "" {
			continue
		}
		h := hint{key: cmp.Or(b.label, b.keys[0]), text: b.hint, act: func(m *model) { m.perform(b) }}
		if b.says != nil {
			h.text = b.says(m)
		}
		h.pinned = h.key == "?" || h.key == "esc" || b.scope == afterLeader && h.key == "q" && noAgent(m)
		switch {
		case h.pinned:
			last = append(last, h)
		case b.urgent != nil && b.urgent(m):
			first = append(first, h)
		case !b.spare || m.chord != nil || h.key == "tab" && m.size.Cols > agentCols:
			rest = append(rest, h)
		}
	}
	return slices.Concat(first, rest, last)
}
