package tui

import (
	"context"
	"fmt"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/search"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/tui/console"
)

// recallLimit is how many entries the workbench lists for one search.
const recallLimit = 50

// recallFilters are the choices of what to search. The first is the default.
var recallFilters = [...]struct{ name, kind string }{
	{"all", ""}, {"yours", "user"}, {"replies", "reply"}, {"commands", "command"}, {"edits", "edit"},
}

// recallView is the dialog that searches the record as the user types.
type recallView struct {
	query    input
	filter   int // an index into recallFilters
	allTasks bool
	found    view.Recalled
	selected int
	onTyped  func() // called when the query has changed
}

func (*recallView) scope() keyScope { return inRecall }

func (v *recallView) heading() (string, bool) {
	title := "Recall"
	if v.allTasks {
		title += " from all tasks"
	}
	return title, true
}

func (m *model) openRecall() {
	v := &recallView{query: newInput(""), allTasks: m.board.Task == nil}
	v.onTyped = func() { v.load(m) }
	m.openLayer(v)
	v.load(m)
}

// load searches the record. Keys wait for the result, so that Enter never opens a stale entry.
func (v *recallView) load(m *model) {
	params := api.RecallParams{Kind: recallFilters[v.filter].kind, Limit: recallLimit, AllTasks: v.allTasks}
	if !v.words().IsEmpty() {
		params.Words = v.query.Value()
	}
	sendRequest(m, jobBlocking, "Searching the record", call(api.Recall, params), func(found view.Recalled) {
		v.found = found
		v.selected = 0
	})
}

func (v *recallView) words() search.Query { return search.Parse(v.query.Value()) }

func (v *recallView) typeKey(key tea.KeyMsg) {
	before := v.query.Value()
	v.query.typeKey(key)
	if v.query.Value() != before {
		v.onTyped()
	}
}

func (v *recallView) move(_ *model, rows int) {
	v.selected = clampIndex(v.selected+rows, len(v.found.Entries))
}

func (v *recallView) nextFilter(m *model) {
	v.filter = (v.filter + 1) % len(recallFilters)
	v.load(m)
}

func (v *recallView) toggleAllTasks(m *model) {
	v.allTasks = !v.allTasks
	v.load(m)
}

func (v *recallView) tasksHint() string {
	if v.allTasks {
		return "this task"
	}
	return "all tasks"
}

func needRecalled(m *model) string {
	v, ok := findLayer[*recallView](m)
	return unless(ok && len(v.found.Entries) > 0, "There is no entry to read.")
}

func (v *recallView) openSelected(m *model) { m.openEntry(&v.found.Entries[v.selected], v.words()) }

// openEntry loads an entry whole, and shows it with the words marked.
func (m *model) openEntry(listed *view.Entry, words search.Query) {
	taskID := listed.Task
	params := api.RecallParams{ID: new(listed.ID)}
	req := func(ctx context.Context, c api.Client) (view.Recalled, error) {
		c.Task = taskID
		return api.Call(ctx, c, api.Recall, params)
	}
	sendRequest(m, jobBlocking, "Reading the entry", req, func(found view.Recalled) {
		entry := &found.Entries[0]
		render := func(cols int) []string { return m.entryLines(entry, words, cols) }
		m.pushLayer(&pager{title: entry.ID.String(), text: entry.Text, render: render})
	})
}

func (v *recallView) draw(m *model, cols, height int) dialogBody {
	const prompt = "Search  "
	queryLines, cursor := v.query.draw("words, a name or a path", cols-len(prompt), 1)
	var filterNames []string
	for _, filter := range recallFilters {
		filterNames = append(filterNames, filter.name)
	}
	top := rowsOf(
		muted.render(prompt)+queryLines[0],
		spaces(len(prompt))+optionsLine(filterNames, v.filter, cols-len(prompt)),
		"",
	)

	body := v.drawFound(m, cols, height-len(top))
	body.rows = append(top, body.rows...)
	body.cursor = &console.Point{X: len(prompt) + cursor.X}
	if v.found.More > 0 {
		body.footer = muted.render(fmt.Sprintf("%d of %d", len(v.found.Entries), len(v.found.Entries)+v.found.More))
	}
	return body
}

func (v *recallView) drawFound(m *model, cols, height int) dialogBody {
	entries := v.found.Entries
	words := v.words()
	if len(entries) == 0 {
		state := "No entry matches."
		if words.IsEmpty() && v.filter == 0 {
			state = "Nothing has been recorded yet."
		}
		return emptyListBody(state, "The record holds what you and the agents said, the commands that they ran and the files that they edited.", cols)
	}

	rows := scrollWindow(len(entries), v.selected, max(height/2, 2), func(i int) []row {
		line := entryLine(&entries[i], words, v.allTasks, cols)
		return itemRows(i == v.selected, selectOrOpen(i-v.selected, v.openSelected), line)
	})
	return listAboveDetails(rows, m.entryLines(&entries[v.selected], words, cols), cols, height)
}

// entryLine draws an entry as one line of a list.
func entryLine(e *view.Entry, words search.Query, withTask bool, cols int) string {
	const kindCols = len("refused plan ")
	name := fitWidth(e.ID.String(), len("m9999 "))
	if withTask {
		name = fitWidth(e.Task.String()+" "+e.ID.String(), len("t99 m9999 "))
	}
	kindStyle := muted
	if e.Kind.IsUsers() {
		kindStyle = accent
	}
	prefix := muted.render(name) + kindStyle.render(fitWidth(redact.Line(e.ShortLabel()), kindCols))

	gist := markWords(words.Snippet(redact.Line(e.Gist()), max(cols-width(prefix), 1)), words)
	mark := good.render(e.Mark())
	if e.Struck {
		gist = muted.render(redact.Line(e.Gist()))
		mark = warning.render(e.Mark())
	}
	return justify(prefix+gist, mark, cols)
}

// entryLines draws an entry's text under a line that says whose it is.
func (m *model) entryLines(e *view.Entry, words search.Query, cols int) []string {
	when := ""
	if !e.At.IsZero() {
		when = formatTime(e.At, m.now())
	}
	heading := joinDots(redact.Line(e.Label()), redact.Line(e.Harness), when, e.Mark())
	var subject []string
	if e.Subject() != "" {
		subject = wrapIndented(e.Subject(), cols)
	}
	lines := slices.Concat(subject, wrapIndented(e.Text, cols))
	for i, line := range lines {
		lines[i] = markWords(line, words)
	}
	return append([]string{strong.render(truncate(heading, cols))}, lines...)
}

func markWords(text string, words search.Query) string { return words.Mark(text, warning.render) }
