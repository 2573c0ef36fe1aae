package tui

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/stepseal/stepseal/tui/console"
)

// scopes are the parts of the key table that apply now, nearest first.
func (m *model) scopes() []scope {
	top := m.top()
	_, types := top.(typist)
	_, moves := top.(mover)
	switch {
	case m.chord != nil:
		return []scope{afterLeader}
	case moves && !types:
		return []scope{top.scope(), inAnyView}
	case top != nil:
		return []scope{top.scope()}
	case !live(m.session):
		return []scope{withNoAgent}
	}
	return nil
}

func (m *model) onKey(key console.Key) {
	const mostHeld = 1 << 14
	j := m.job(holding)
	switch {
	case j != nil && j.slow() && (key.Type == tea.KeyEsc || key.Type == tea.KeyCtrlC):
		j.cancel()
	case m.leaving && key.Type == tea.KeyCtrlC:
		m.abort(nil)
	case len(m.held) < mostHeld:
		m.held = append(m.held, key)
	}
}

// releaseKeys acts on keys in order, for as long as their meaning is settled.
func (m *model) releaseKeys() {
	for len(m.held) > 0 && m.job(holding) == nil && !m.leaving {
		key := m.held[0]
		m.held = m.held[1:]
		m.dispatch(key)
	}
}

func (m *model) dispatch(key console.Key) {
	if m.chord != nil && key.Paste {
		m.chord = nil
	}
	chord := m.chord
	scopes := m.scopes()
	if key.Leader || scopes != nil {
		m.chord = nil
		m.flash = nil
	}
	switch {
	case key.Leader && chord == nil:
		m.pressLeader(&key)
	case key.Leader:
		// The first was typed in the agent's own encoding.
		m.term.Type(chord.Raw)
	case scopes == nil:
		m.term.Type(key.Raw)
	default:
		m.command(key.KeyMsg, scopes)
	}
}

func (m *model) command(key tea.KeyMsg, scopes []scope) {
	name := keyName(key)
	for _, b := range bindings(scopes...) {
		if slices.Contains(b.keys, name) {
			m.perform(b)
			return
		}
	}
	if scopes[0] != afterLeader {
		if l, ok := m.top().(typist); ok {
			l.typed(key)
		}
	} else if key.Type != tea.KeyEsc {
		m.tell(plain, m.leader.String()+" "+name+" does nothing. "+m.leader.String()+" ? lists the keys.")
	}
}

func keyName(key tea.KeyMsg) string {
	switch {
	case key.Paste:
		return "paste"
	case key.Type == tea.KeySpace:
		return "space"
	case key.Type == tea.KeyCtrlJ: // What Enter is if typed before raw mode begins.
		return "enter"
	}
	return key.String()
}

// perform runs an action, or says why it cannot be run.
func (m *model) perform(b binding) {
	if why := b.unable(m); why != "" && !b.anyway {
		m.tell(warning, why)
		return
	}
	b.run(m)
}

// target is a place that answers a click.
type target struct {
	area console.Rect
	act  func(*model)
}

func (m *model) onClick(at console.Point) {
	if m.job(holding) != nil {
		return
	}
	for _, t := range slices.Backward(m.targets) {
		if t.area.Contains(at) {
			m.chord = nil
			m.flash = nil
			t.act(m)
			return
		}
	}
}
