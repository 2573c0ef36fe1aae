package tui

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// confirmation asks before something that is hard to reverse.
type confirmation struct {
	title string
	text  string
	list  []string // what will change, a line each; already safe to draw
	verb  string   // what yes means
	then  func()

	top      int  // the first row of the list that is in sight
	overlong bool // the list did not fit when it was last drawn
}

func (*confirmation) scope() scope { return inConfirmation }

func (c *confirmation) heading() (string, bool) { return c.title, false }

func (c *confirmation) yes() string { return c.verb }

func (c *confirmation) accept(m *model) {
	m.back()
	c.then()
}

func scrollBy(rows int) func(*model) { return on(func(c *confirmation, _ *model) { c.top += rows }) }

func needOverlong(m *model) string {
	c, ok := find[*confirmation](m)
	return unless(ok && c.overlong, "There is no more to see.")
}

// draw cuts no line of the list, since that is what a yes agrees to.
func (c *confirmation) draw(_ *model, w, h int) sheet {
	lines := wrap(c.text, w)
	if len(c.list) > 0 {
		list := strings.Split(ansi.Hardwrap(strings.Join(c.list, "\n"), w, true), "\n")
		room := h - len(lines) - 1
		c.overlong = len(list) > room
		if c.overlong {
			room = max(room-1, 1)
			c.top = clamp(c.top, len(list)-room+1)
			end := min(c.top+room, len(list))
			list = append(list[c.top:end], leftOut(c.top, len(list)-end))
		}
		lines = slices.Concat(lines, []string{""}, list)
	}
	return sheet{rows: rowsOf(lines...), footer: dotted(hint{key: "y", text: c.verb}.String(), hint{key: "esc", text: "cancel"}.String())}
}
