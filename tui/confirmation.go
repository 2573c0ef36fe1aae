package tui

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// confirmation is a dialog that asks yes or no before an action that is hard to undo.
type confirmation struct {
	title    string
	text     string
	list     []string // what will change, one line each; the caller makes the lines safe to draw
	yesLabel string   // what "y" does, such as "drop it"
	onYes    func()

	top       int  // the first visible row of the list
	overflows bool // the list did not fit when it was last drawn
}

func (*confirmation) scope() keyScope { return inConfirmation }

func (c *confirmation) heading() (string, bool) { return c.title, false }

func (c *confirmation) yesHint() string { return c.yesLabel }

func (c *confirmation) accept(m *model) {
	m.popLayer()
	c.onYes()
}

func scrollConfirmation(rows int) func(*model) {
	return onLayer(func(c *confirmation, _ *model) { c.top += rows })
}

func needOverflow(m *model) string {
	c, ok := findLayer[*confirmation](m)
	return unless(ok && c.overflows, "There is no more to see.")
}

func (c *confirmation) draw(_ *model, cols, height int) dialogBody {
	lines := wordWrap(c.text, cols)
	if len(c.list) > 0 {
		lines = append(lines, "")
		lines = append(lines, c.listLines(cols, height-len(lines))...)
	}
	yes := hint{key: "y", text: c.yesLabel}
	no := hint{key: "esc", text: "cancel"}
	return dialogBody{rows: rowsOf(lines...), footer: joinDots(yes.String(), no.String())}
}

// listLines returns the visible part of the list. Long lines are wrapped and never truncated,
// because the user must be able to read everything that they agree to.
func (c *confirmation) listLines(cols, height int) []string {
	lines := strings.Split(ansi.Hardwrap(strings.Join(c.list, "\n"), cols, true), "\n")
	c.overflows = len(lines) > height
	if !c.overflows {
		return lines
	}
	visible := max(height-1, 1) // The last row says how many more there are.
	c.top = clampIndex(c.top, len(lines)-visible+1)
	end := min(c.top+visible, len(lines))
	return append(lines[c.top:end], moreIndicator(c.top, len(lines)-end))
}
