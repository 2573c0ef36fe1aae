package tui

import (
	"cmp"
	"slices"

	"github.com/stepseal/stepseal/tui/console"
)

// statusLines returns what the workbench is waiting for, or else the toast. It returns nil if there
// is nothing to say.
func (m *model) statusLines(cols int) []string {
	spinner := accent.render(m.spinner.String())
	if j := m.latestJob(jobBlocking); j != nil && j.isSlow() {
		return []string{" " + justify(spinner+" "+j.status(), focused.render("esc")+" stop waiting", cols-2)}
	}
	if m.isExiting {
		return []string{" " + spinner + " Finishing before leaving…"}
	}
	if m.toast == nil {
		return nil
	}
	prefix := " " + m.toast.style.render(toastGlyph(m.toast.style)) + " "
	maxLines := max(m.size.Rows/2, 1)
	return hangIndent(prefix, wrapAtMost(m.toast.text, cols-width(prefix)-1, maxLines))
}

func toastGlyph(style textStyle) string {
	switch style {
	case good:
		return "✓"
	case warning:
		return "!"
	case bad:
		return "✗"
	case accent:
		return "›"
	}
	return "·"
}

// drawFooter draws the hints and the status lines. While the agent has the keyboard, the status
// replaces the hints, so that it covers as little of the agent's screen as possible.
func (m *model) drawFooter(c *canvas, l layout) {
	if l.hints.H == 0 {
		return
	}
	banner := m.bannerText()
	hasBannerLine := banner != "" && l.header.H > 0

	// The status ends on lastRow, and grows upwards from there.
	lastRow := l.hints
	if hasBannerLine && m.topLayer() == nil {
		// The pane's last row is just above the banner.
		lastRow = console.Rect{X: l.pane.X, Y: l.pane.Y + l.pane.H - 1, W: l.pane.W}
	} else if banner != "" || m.topLayer() != nil {
		lastRow.Y--
	}
	status := m.statusLines(lastRow.W)
	if banner != "" && !hasBannerLine { // This layout has no line below the pane for the banner.
		status = append(status, " "+banner)
	}

	coversHints := len(status) > 0 && lastRow == l.hints
	if !coversHints {
		m.drawHints(c, l.hints)
	} else if m.toast != nil {
		last := len(status) - 1
		help := focused.render(m.leaderKey("?")) + " all keys "
		if width(status[last])+width(help)+2 <= lastRow.W {
			status[last] = justify(status[last], help, lastRow.W)
		}
	}

	for i, line := range status {
		y := lastRow.Y - len(status) + 1 + i
		if y >= 0 {
			c.put(lastRow.X, y, fitWidth(line, lastRow.W))
		}
	}
}

// hint is one entry of the hints row: a key and what it does.
type hint struct {
	key, text string
	onClick   func(*model)
	isPinned  bool // the key leaves or lists all keys, so the hint is never dropped for lack of room
}

func (h hint) String() string { return focused.render(h.key) + " " + h.text }

func (m *model) drawHints(c *canvas, area console.Rect) {
	if prompt, ok := m.topLayer().(*searchPrompt); ok {
		c.Cursor = prompt.cursor(area)
	}
	prefix, hints := m.hints()
	hints = fitHints(hints, area.W-width(prefix))

	x := width(prefix)
	parts := make([]string, len(hints))
	for i, h := range hints {
		parts[i] = h.String()
		c.onClick(console.Rect{X: x, Y: area.Y, W: width(parts[i]), H: 1}, h.onClick)
		x += width(parts[i]) + dotCols
	}
	c.put(0, area.Y, truncate(prefix+joinDots(parts...), area.W))
}

// fitHints drops hints from the end until the rest fit in cols. It keeps the pinned hints.
func fitHints(hints []hint, cols int) []hint {
	used := -dotCols // There is one dot fewer than there are hints.
	for _, h := range hints {
		used += width(h.String()) + dotCols
	}
	for i := len(hints) - 1; i >= 0 && used > cols; i-- {
		if !hints[i].isPinned {
			used -= width(hints[i].String()) + dotCols
			hints = slices.Delete(hints, i, i+1)
		}
	}
	return hints
}

// hints returns the text that starts the hints row, and the keys that can be used now.
func (m *model) hints() (prefix string, hints []hint) {
	leader := m.leader.String()
	if m.pendingLeader != nil {
		return selection.render(" "+leader+" then ") + " ", m.hintsFor(afterLeader)
	}
	switch top := m.topLayer().(type) {
	case nil:
		return " " + focused.render(leader) + muted.render(" then") + "  ", m.hintsFor(afterLeader)
	case scrollbackLayer:
		return top.hintsPrefix(), m.hintsFor(m.activeScopes()...)
	default:
		return " ", m.hintsFor(m.activeScopes()...)
	}
}

// hintsFor returns the hints of the given scopes, with the urgent ones first and the pinned ones
// last.
func (m *model) hintsFor(scopes ...keyScope) []hint {
	var urgent, ordinary, pinned []hint
	for _, b := range bindingsFor(scopes...) {
		if !b.hasHint(m) {
			continue
		}
		h := hint{key: cmp.Or(b.keyLabel, b.keys[0]), text: b.hint, onClick: func(m *model) { m.runAction(b) }}
		if b.hintFunc != nil {
			h.text = b.hintFunc(m)
		}

		isQuitWithNoAgent := b.scope == afterLeader && h.key == "q" && hasNoAgent(m)
		h.isPinned = h.key == "?" || h.key == "esc" || isQuitWithNoAgent
		switch {
		case h.isPinned:
			pinned = append(pinned, h)
		case b.isUrgent != nil && b.isUrgent(m):
			urgent = append(urgent, h)
		case !b.isMinor:
			ordinary = append(ordinary, h)
		}
	}
	if scopes[0] == afterLeader {
		// The leader has too many keys for one row. The key help shows the rest.
		const fewHints = 4
		ordinary = ordinary[:min(len(ordinary), max(fewHints-len(urgent), 0))]
	}
	return slices.Concat(urgent, ordinary, pinned)
}
