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
		var list []string
		list, c.overflows = scrolledLines(c.list, &c.top, cols, height-len(lines))
		lines = append(lines, list...)
	}
	yes := hint{key: "y", text: c.yesLabel}
	no := hint{key: "esc", text: "cancel"}
	return dialogBody{rows: rowsOf(lines...), footer: joinDots(yes.String(), no.String())}
}

// scrolledLines returns the visible part of a list, and whether some of it is hidden. It keeps top
// within the list. Long lines are wrapped and never truncated, because the user must be able to
// read everything that they agree to.
func scrolledLines(list []string, top *int, cols, height int) (lines []string, overflows bool) {
	lines = strings.Split(ansi.Hardwrap(strings.Join(list, "\n"), cols, true), "\n")
	if len(lines) <= height {
		return lines, false
	}
	visible := max(height-1, 1) // The last row says how many more there are.
	*top = clampIndex(*top, len(lines)-visible+1)
	end := min(*top+visible, len(lines))
	return append(lines[*top:end], moreIndicator(*top, len(lines)-end)), true
}
