package tui

import (
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/stepseal/stepseal/tui/console"
)

// actionList is the dialog that lists every action with its key, and lets the user search them.
type actionList struct {
	all      []binding
	query    input
	selected int
}

func (*actionList) scope() keyScope { return inActions }

func (*actionList) heading() (string, bool) { return "All actions", true }

// openActionList opens the action list, with the enabled actions first. It includes the sidebar's
// actions if the sidebar has the focus.
func (m *model) openActionList() {
	scopes := []keyScope{afterLeader}
	if _, ok := m.topLayer().(*sidebar); ok {
		scopes = []keyScope{inSidebar, afterLeader}
	} else {
		m.closeLayers()
	}

	var enabled, disabled []binding
	for _, b := range bindingsFor(scopes...) {
		if b.keys[0] == "?" { // This key opens the list itself.
			continue
		}
		if b.isEnabled(m) {
			enabled = append(enabled, b)
		} else {
			disabled = append(disabled, b)
		}
	}
	m.pushLayer(&actionList{all: append(enabled, disabled...), query: newInput("")})
}

// matches returns the actions that mention every word of the query. An action whose key equals the
// query comes first, followed by those whose hint starts with the query.
func (a *actionList) matches() []binding {
	query := strings.TrimSpace(a.query.Value())
	words := strings.Fields(strings.ToLower(query))
	var byKey, byHint, others []binding
	for _, b := range a.all {
		text := strings.ToLower(b.group + " " + b.hint + " " + b.help)
		lacksAWord := slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
		switch {
		case b.keys[0] == query:
			byKey = append(byKey, b)
		case lacksAWord:
			continue
		case strings.HasPrefix(b.hint, strings.ToLower(query)):
			byHint = append(byHint, b)
		default:
			others = append(others, b)
		}
	}
	return slices.Concat(byKey, byHint, others)
}

func (a *actionList) move(_ *model, rows int) {
	a.selected = clampIndex(a.selected+rows, len(a.matches()))
}

func (a *actionList) typeKey(key tea.KeyMsg) {
	a.query.typeKey(key)
	a.selected = 0
}

func (a *actionList) runSelected(m *model) {
	if matches := a.matches(); len(matches) > 0 {
		m.popLayer()
		m.runAction(matches[a.selected])
	}
}

func (a *actionList) draw(m *model, cols, height int) dialogBody {
	const prompt = "Search  "
	queryLines, cursor := a.query.draw("type a few letters", cols-len(prompt), 1)
	body := dialogBody{
		rows:   rowsOf(muted.render(prompt) + queryLines[0]),
		cursor: &console.Point{X: len(prompt) + cursor.X},
		footer: muted.render(m.leader.String() + " twice sends it to the agent"),
	}
	if len(a.all)+2 <= height { // There is room for a blank row below the search row.
		body.rows = append(body.rows, row{})
	}

	matches := a.matches()
	if len(matches) == 0 {
		body.rows = append(body.rows, row{text: muted.render("No action matches.")})
		return body
	}
	if why := matches[a.selected].whyDisabled(m); why != "" {
		body.footer = warning.render(why)
	}

	list := scrollWindow(len(matches), a.selected, height-len(body.rows), func(i int) []row {
		onClick := func(m *model) {
			a.selected = i
			a.runSelected(m)
		}
		return itemRows(i == a.selected, onClick, m.actionLine(matches[i]))
	})
	body.rows = append(body.rows, list...)
	return body
}

// actionLine draws an action's key and help text. A disabled action is dimmed.
func (m *model) actionLine(b binding) string {
	keys := b.keys[0]
	if b.scope == afterLeader {
		keys = m.leaderKey(keys)
	}
	keys = fitWidth(keys, width(m.leaderKey("tab  ")))
	if !b.isEnabled(m) {
		return muted.render(keys) + muted.render(b.help)
	}
	return focused.render(keys) + b.help
}
