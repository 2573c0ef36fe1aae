package tui

import (
	"fmt"

	"github.com/stepseal/stepseal/tui/console"
)

// scrollback is the pane while the keys move it through the agent's history.
type scrollback struct{ console.Scrolled }

func (*scrollback) scope() scope { return inScrollback }

func (m *model) openScrollback() { m.open(&scrollback{}) }

func (*scrollback) move(m *model, rows int) { m.term.Scroll(rows) }

func (*scrollback) closed(m *model) { m.term.Scroll(far) }

func (m *model) onScrolled(to console.Scrolled) {
	if s, ok := find[*scrollback](m); ok {
		s.Scrolled = to
	}
}

func (m *model) copyPane() { m.copy(m.term.PaneText()) }

func (s *scrollback) position() string {
	if s.Offset == 0 {
		return "Scrollback"
	}
	return fmt.Sprintf("Scrollback %d/%d", s.Offset, s.History)
}
