package tui

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/search"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

// promptList is the dialog that lists what the user said, and lets them correct what agents are told.
type promptList struct {
	all      []view.Entry
	selected int
}

func (*promptList) scope() keyScope { return inPrompts }

func (*promptList) heading() (string, bool) { return "What you said", true }

func (m *model) openPrompts() {
	m.closeLayers()
	m.pushPrompts()
}

// pushPrompts opens the list above the other layers, with the latest entry selected.
func (m *model) pushPrompts() {
	sendRequest(m, jobBlocking, "Reading the record", call(api.PromptList, api.None{}), func(all []view.Entry) {
		m.pushLayer(&promptList{all: all, selected: max(len(all)-1, 0)})
	})
}

func (l *promptList) move(_ *model, rows int) { l.selected = clampIndex(l.selected+rows, len(l.all)) }

func (l *promptList) entry() *view.Entry { return &l.all[l.selected] }

func needEntry(m *model) string {
	l, ok := findLayer[*promptList](m)
	return unless(ok && len(l.all) > 0, "You have said nothing in this task yet.")
}

func needRequest(m *model) string {
	if why := cmp.Or(needEntry(m), needOpenTask(m)); why != "" {
		return why
	}
	l, _ := findLayer[*promptList](m)
	return unless(l.entry().IsRequest(), "That key acts on a prompt, a message or an approved plan that is not struck.")
}

func (l *promptList) openSelected(m *model) { m.openEntry(l.entry(), search.Query{}) }

func (l *promptList) togglePin(m *model) { l.mark(m, api.Pinned, l.entry().Pinned) }

func (l *promptList) toggleStrike(m *model) { l.mark(m, api.Struck, l.entry().Struck) }

func (l *promptList) pinHint() string {
	if l.entry().Pinned {
		return "unpin"
	}
	return "pin"
}

func (l *promptList) strikeHint() string {
	if l.entry().Struck {
		return "restore"
	}
	return "strike"
}

func (l *promptList) mark(m *model, mark api.Mark, undo bool) {
	entry := l.entry()
	params := api.MarkParams{ID: entry.ID, Mark: mark, Undo: undo}
	sendRequest(m, jobBlocking, "Saving", call(api.EntryMark, params), func(marked view.Entry) {
		entry.Pinned = marked.Pinned
		entry.Struck = marked.Struck
		m.showToast(good, marked.MarkEffect())
		m.reloadPacket()
	})
}

func (l *promptList) makeObjective(m *model) {
	m.saveObjective(api.ObjectiveParams{Entry: l.entry().ID}, m.reloadPacket)
}

// replaceObjective opens the form that replaces the objective. It offers the user's latest prompt.
func (m *model) replaceObjective() {
	sendRequest(m, jobBlocking, "Reading the record", call(api.PromptList, api.None{}), func(all []view.Entry) {
		m.openLayer(m.objectiveForm(slices.DeleteFunc(all, func(e view.Entry) bool { return !e.IsRequest() })))
	})
}

func (m *model) objectiveForm(requests []view.Entry) *form {
	text := textField("Objective", "", "what done looks like").require()
	help := "The title follows it."
	var latest record.ID
	if len(requests) > 0 {
		entry := &requests[len(requests)-1]
		latest = entry.ID
		text = textField("Objective", "", entry.Gist())
		help = "Type it, or press Enter to take your latest prompt. " + help
	}
	if m.board.Task != nil {
		help += "\n\nNow: " + truncate(redact.Line(m.board.Task.Objective), 2*smallDialogCols)
	}
	return &form{
		title:  "Replace the objective",
		help:   help,
		fields: []*field{text},
		save:   func() { m.saveObjective(api.ObjectiveParams{Entry: latest, Text: text.text()}, m.popLayer) },
	}
}

func (m *model) saveObjective(params api.ObjectiveParams, then func()) {
	sendRequest(m, jobBlocking, "Saving", call(api.TaskObjective, params), func(task view.Task) {
		m.board.setTask(task)
		m.showToast(good, fmt.Sprintf("The task is now “%s”.", task.Title))
		then()
	})
}

func (l *promptList) split(m *model) {
	entry := l.entry()
	m.pushLayer(&confirmation{
		title: "New task from " + entry.ID.String(),
		text: fmt.Sprintf("Make a new task of “%s” and all that follows it? What came before stays with %s, and agents are no longer told it.",
			truncate(redact.Line(entry.Gist()), smallDialogCols), entry.Task),
		yesLabel: "split",
		onYes:    func() { m.splitTask(entry.ID) },
	})
}

func (m *model) splitTask(from record.ID) {
	sendRequest(m, jobBlocking, "Starting a new task", call(api.TaskSplit, from), func(split api.Split) {
		m.closeLayers()
		text := "Your next prompt begins a new task."
		if split.Task != nil {
			m.board.setTask(*split.Task)
			text = "Began " + quoted(split.Title) + "."
		}
		m.showToast(good, fmt.Sprintf("%s %s goes back to %s.", text, m.leaderKey("t"), split.From.ID))
	})
}

func (l *promptList) draw(m *model, cols, height int) dialogBody {
	if len(l.all) == 0 {
		return emptyListBody("You have said nothing in this task yet.",
			"Your prompts, refusals and answers are listed here. Pin one to carry it in every packet, or strike it to keep it from every agent.", cols)
	}
	rows := scrollWindow(len(l.all), l.selected, max(height*3/5, 2), func(i int) []row {
		line := entryLine(&l.all[i], search.Query{}, false, cols)
		return itemRows(i == l.selected, selectOrOpen(i-l.selected, l.openSelected), line)
	})
	return listAboveDetails(rows, m.entryLines(l.entry(), search.Query{}, cols), cols, height)
}
