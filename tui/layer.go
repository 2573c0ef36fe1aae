package tui

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"
)

// layer is a menu, a view or a mode that has the keyboard.
type layer interface{ scope() scope }

// What a layer may also do.
type (
	// mover has a selection or a position that the arrow keys move.
	mover interface{ move(m *model, rows int) }
	// typist takes, as text, the keys that its scope does not bind.
	typist interface{ typed(key tea.KeyMsg) }
	// closer has something to undo.
	closer interface{ closed(m *model) }
)

// top is the layer that has the keyboard, or nil.
func (m *model) top() layer {
	if len(m.layers) == 0 {
		return nil
	}
	return m.layers[len(m.layers)-1]
}

// find returns the open layer of type L, if there is one.
func find[L layer](m *model) (found L, ok bool) {
	for _, l := range slices.Backward(m.layers) {
		found, ok = l.(L)
		if ok {
			break
		}
	}
	return found, ok
}

// open shows a layer in place of all others.
func (m *model) open(l layer) {
	m.closeAll()
	m.push(l)
}

// push shows a layer that Esc returns from.
func (m *model) push(l layer) { m.layers = append(m.layers, l) }

func (m *model) back() {
	if l, ok := m.top().(closer); ok {
		l.closed(m)
	}
	m.layers = m.layers[:max(len(m.layers)-1, 0)]
}

func (m *model) closeAll() {
	for m.top() != nil {
		m.back()
	}
}

func (m *model) move(rows int) {
	if l, ok := m.top().(mover); ok {
		l.move(m, rows)
	}
}
