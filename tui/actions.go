package tui

import (
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/stepseal/stepseal/tui/console"
)

// actions is the searchable list of what the keys do.
type actions struct {
	all   []binding
	query input
	at    int
}

func (*actions) scope() scope { return inActions }

func (*actions) heading() (string, bool) { return "All actions", true }

func (m *model) openActions() {
	scopes := []scope{afterLeader}
	if _, ok := m.top().(*sidebar); ok {
		scopes = []scope{inSidebar, afterLeader}
	} else {
		m.closeAll()
	}
	all := slices.DeleteFunc(bindings(scopes...), func(b binding) bool { return b.keys[0] == "?" })
	able := slices.DeleteFunc(slices.Clone(all), func(b binding) bool { return b.unable(m) != "" })
	unable := slices.DeleteFunc(all, func(b binding) bool { return b.unable(m) == "" })
	m.push(&actions{all: append(able, unable...), query: newInput("")})
}

// matches lists the actions that mention every word of the query. One that the
// query names, by its key or its hint, comes first.
func (a *actions) matches() []binding {
	query := strings.TrimSpace(a.query.Value())
	words := strings.Fields(strings.ToLower(query))
	var keyed, named, others []binding
	for _, b := range a.all {
		text := strings.ToLower(b.hint + " " + b.help)
		switch {
		case b.keys[0] == query:
			keyed = append(keyed, b)
		case slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) }):
		case strings.HasPrefix(b.hint, strings.ToLower(query)):
			named = append(named, b)
		default:
			others = append(others, b)
		}
	}
	return slices.Concat(keyed, named, others)
}

func (a *actions) move(_ *model, rows int) { a.at = clamp(a.at+rows, len(a.matches())) }

func (a *actions) typed(key tea.KeyMsg) {
	a.query.typed(key)
	a.at = 0
}

func (a *actions) run(m *model) {
	if matches := a.matches(); len(matches) > 0 {
		m.back()
		m.perform(matches[a.at])
	}
}

func (a *actions) draw(m *model, w, h int) sheet {
	const prompt = "Search  "
	line, at := a.query.draw("type a few letters", w-len(prompt), 1)
	s := sheet{
		rows:   rowsOf(muted.of(prompt) + line[0]),
		cursor: &console.Point{X: len(prompt) + at.X},
		footer: muted.of(m.leader.String() + " twice sends it to the agent"),
	}
	if len(a.all)+2 <= h {
		s.rows = append(s.rows, row{})
	}
	matches := a.matches()
	if len(matches) == 0 {
		s.rows = append(s.rows, row{text: muted.of("No action matches.")})
		return s
	}
	if why := matches[a.at].unable(m); why != "" {
		s.footer = warning.of(why)
	}
	column := width(m.leader.String() + " tab  ")
	s.rows = append(s.rows, window(len(matches), a.at, h-len(s.rows), func(i int) []row {
		b := matches[i]
		keys := b.keys[0]
		key := focused
		text := plain
		if b.scope == afterLeader {
			keys = m.leader.String() + " " + keys
		}
		if b.unable(m) != "" {
			key = muted
			text = muted
		}
		click := func(m *model) {
			a.at = i
			a.run(m)
		}
		return itemRows(i == a.at, click, key.of(fit(keys, column))+text.of(b.help))
	})...)
	return s
}
