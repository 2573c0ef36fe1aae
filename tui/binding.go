package tui

import (
	"strings"

	"github.com/stepseal/stepseal/handoff/view"
)

// binding is one action and its keys.
type binding struct {
	scope scope
	keys  []string
	hint  string // a word or two for the hints row, if it belongs there
	help  string
	run   func(*model)

	label  string              // stands for the keys in a hint
	says   func(*model) string // the hint, where it depends on the state
	needs  func(*model) string // why it cannot run now, or nothing
	urgent func(*model) bool   // it matters now, so its hint comes first
	anyway bool                // run it even so
	spare  bool                // hinted only when urgent, or once the leader is down
}

func bind(keys, hint, help string, run func(*model)) binding {
	return binding{keys: strings.Fields(keys), hint: hint, help: help, run: run}
}

func within(s scope, group ...binding) []binding {
	for i := range group {
		group[i].scope = s
	}
	return group
}

// bindings lists the keys of some scopes, in the order of the scopes.
func bindings(scopes ...scope) []binding {
	var found []binding
	table := keyTable()
	for _, s := range scopes {
		for _, b := range table {
			if b.scope == s {
				found = append(found, b)
			}
		}
	}
	return found
}

func (b binding) as(label string) binding                { b.label = label; return b }
func (b binding) need(needs func(*model) string) binding { b.needs = needs; return b }
func (b binding) when(urgent func(*model) bool) binding  { b.urgent = urgent; return b }

func (b binding) saying(says func(*model) string) binding { b.says = says; return b }

// expect is need for an action that asks the host all the same, because the
// board may be a moment behind.
func (b binding) expect(needs func(*model) string) binding {
	b.needs = needs
	b.anyway = true
	return b
}

// onlyWhen keeps an action out of the hints row until it is urgent, or
// the leader is down.
func (b binding) onlyWhen(urgent func(*model) bool) binding {
	b.urgent = urgent
	b.spare = true
	return b
}

// rare is for an action that is hinted only once the leader is down.
func (b binding) rare() binding { return b.onlyWhen(nil) }

func (b binding) unable(m *model) string {
	if b.needs == nil {
		return ""
	}
	return b.needs(m)
}

// on makes an action of a method of the layer that its scope belongs to.
func on[L layer](method func(L, *model)) func(*model) {
	return func(m *model) {
		if l, ok := find[L](m); ok {
			method(l, m)
		}
	}
}

func wordOf[L layer](method func(L) string) func(*model) string {
	return func(m *model) string {
		l, _ := find[L](m)
		return method(l)
	}
}

func onStep(method func(*model, *view.Step)) func(*model) {
	return func(m *model) { method(m, m.selected().step) }
}

func moveBy(rows int) func(*model) { return func(m *model) { m.move(rows) } }

func pageBy(pages int) func(*model) {
	const overlap = 3 // a dialog's frame, and a row to keep one's place by
	return func(m *model) { m.move(pages * max(m.layout().pane.H-overlap, 1)) }
}
