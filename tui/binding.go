package tui

import (
	"strings"

	"github.com/stepseal/stepseal/handoff/view"
)

// binding connects one action to the keys that run it.
type binding struct {
	scope keyScope
	group string // the heading that a key after the leader is listed under
	keys  []string
	hint  string // a word or two for the hints row; "" leaves the action out of that row
	help  string // a sentence for the action list and the docs
	run   func(*model)

	// The rest is optional, and is set by the methods below.
	keyLabel   string              // shown in the hints row in place of the first key
	hintFunc   func(*model) string // replaces hint when the wording depends on the state
	requires   precondition
	runsAnyway bool              // the action runs even when requires fails
	isUrgent   func(*model) bool // while it reports true, the hint comes first
	isMinor    bool              // the hint shows only while urgent
}

// bind makes a binding. The key names are separated by spaces.
func bind(keys, hint, help string, run func(*model)) binding {
	return binding{keys: strings.Fields(keys), hint: hint, help: help, run: run}
}

// inScope sets the scope of a group of bindings.
func inScope(s keyScope, group ...binding) []binding {
	for i := range group {
		group[i].scope = s
	}
	return group
}

// inGroup makes bindings follow the leader, and gives them a heading in the key help and the docs.
func inGroup(heading string, group ...binding) []binding {
	for i := range group {
		group[i].group = heading
	}
	return inScope(afterLeader, group...)
}

// bindingsFor returns the bindings of the given scopes, in the order of the scopes.
func bindingsFor(scopes ...keyScope) []binding {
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

// shownAs sets the label that the hints row shows for the keys, such as "↑↓".
func (b binding) shownAs(label string) binding {
	b.keyLabel = label
	return b
}

// require disables the action while the condition fails.
func (b binding) require(condition precondition) binding {
	b.requires = condition
	return b
}

// urgentIf moves the hint to the front of the row while isUrgent reports true.
func (b binding) urgentIf(isUrgent func(*model) bool) binding {
	b.isUrgent = isUrgent
	return b
}

// hintFrom makes the hint's text depend on the state.
func (b binding) hintFrom(hintFunc func(*model) string) binding {
	b.hintFunc = hintFunc
	return b
}

// requireForHint hides the hint while the condition fails, but still lets the key run the action.
// The board can be a moment behind the host, so the host gets to decide.
func (b binding) requireForHint(condition precondition) binding {
	b.requires = condition
	b.runsAnyway = true
	return b
}

// hintOnlyIf keeps the action out of the hints row unless it is urgent.
func (b binding) hintOnlyIf(isUrgent func(*model) bool) binding {
	b.isUrgent = isUrgent
	b.isMinor = true
	return b
}

// minor keeps the action out of the hints row. The key help lists it.
func (b binding) minor() binding { return b.hintOnlyIf(nil) }

// whyDisabled returns the reason that the action cannot run now, or "" if it can.
func (b binding) whyDisabled(m *model) string {
	if b.requires == nil {
		return ""
	}
	return b.requires(m)
}

func (b binding) isEnabled(m *model) bool { return b.whyDisabled(m) == "" }

// hasHint reports whether the action may be offered as a hint now.
func (b binding) hasHint(m *model) bool { return b.hint != "" && b.isEnabled(m) }

// onLayer turns a method of a layer into an action, which calls it on the open layer of that type.
func onLayer[L layer](method func(L, *model)) func(*model) {
	return func(m *model) {
		if l, ok := findLayer[L](m); ok {
			method(l, m)
		}
	}
}

// layerHint turns a method of a layer into a function for [binding.hintFrom].
func layerHint[L layer](method func(L) string) func(*model) string {
	return func(m *model) string {
		l, _ := findLayer[L](m)
		return method(l)
	}
}

// onStep turns a method that takes a step into an action on the step selected in the sidebar.
func onStep(method func(*model, *view.Step)) func(*model) {
	return func(m *model) { method(m, m.selectedEntry().step) }
}

func moveBy(rows int) func(*model) { return func(m *model) { m.move(rows) } }

func pageBy(pages int) func(*model) {
	const overlap = 3 // the two rows of a dialog's frame, and one row that stays in view
	return func(m *model) { m.move(pages * max(m.layout().pane.H-overlap, 1)) }
}
