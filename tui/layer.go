package tui

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"
)

// layer is a menu, a view or a mode that can have the keyboard. The open layers form a stack, and
// the top one gets the keys of its scope.
type layer interface{ scope() keyScope }

// A layer may also implement these interfaces, and [dialog].
type (
	// movableLayer has a selection or a scroll position that the arrow keys move.
	movableLayer interface{ move(m *model, rows int) }
	// textLayer takes the keys that its scope does not bind as typed text.
	textLayer interface{ typeKey(key tea.KeyMsg) }
	// closableLayer has something to clean up when it closes.
	closableLayer interface{ onClose(m *model) }
)

// topLayer returns the layer that has the keyboard, or nil.
func (m *model) topLayer() layer {
	if len(m.layers) == 0 {
		return nil
	}
	return m.layers[len(m.layers)-1]
}

// findLayer returns the topmost open layer of type L, if there is one.
func findLayer[L layer](m *model) (L, bool) {
	for _, l := range slices.Backward(m.layers) {
		if found, ok := l.(L); ok {
			return found, true
		}
	}
	var none L
	return none, false
}

// openLayer closes all layers, and then opens l.
func (m *model) openLayer(l layer) {
	m.closeLayers()
	m.pushLayer(l)
}

// pushLayer opens l above the other layers, so that Esc returns to them.
func (m *model) pushLayer(l layer) { m.layers = append(m.layers, l) }

func (m *model) popLayer() {
	if l, ok := m.topLayer().(closableLayer); ok {
		l.onClose(m)
	}
	m.layers = m.layers[:max(len(m.layers)-1, 0)]
}

func (m *model) closeLayers() {
	for m.topLayer() != nil {
		m.popLayer()
	}
}

func (m *model) move(rows int) {
	if l, ok := m.topLayer().(movableLayer); ok {
		l.move(m, rows)
	}
}
