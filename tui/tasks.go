package tui

import (
	"fmt"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

// tasks lists the repository's tasks.
type tasks struct {
	all []view.Summary
	at  int
}

func (*tasks) scope() scope { return inTasks }

func (*tasks) heading() (string, bool) { return "Tasks", false }

func (m *model) openTasks() {
	ask(m, holding, "Listing the tasks", call(api.TaskList, api.None{}), func(all []view.Summary) {
		m.open(&tasks{all: all, at: max(slices.IndexFunc(all, func(t view.Summary) bool { return t.Current }), 0)})
	})
}

func (t *tasks) move(_ *model, rows int) { t.at = clamp(t.at+rows, len(t.all)) }

func (t *tasks) use(m *model) {
	chosen := t.all[t.at]
	use := func() {
		ask(m, holding, "Taking up the task", call(api.TaskUse, chosen.ID), func(task view.Task) {
			m.closeAll()
			m.board.showTask(task)
			m.tell(good, fmt.Sprintf("Now on %s, %s.", task.ID, task.Title))
		})
	}
	if chosen.Status != contract.TaskDone && chosen.Status != contract.TaskClosed {
		use()
		return
	}
	m.push(&confirmation{
		title: "Reopen " + chosen.ID.String(),
		text:  fmt.Sprintf("“%s” is %s. Taking it up makes it active again.", chosen.Title, chosen.Status),
		verb:  "reopen it",
		then:  use,
	})
}

func (t *tasks) draw(_ *model, w, h int) sheet {
	if len(t.all) == 0 {
		return sheet{rows: rowsOf(wrap("No tasks yet. Press a to make one, or just type to an agent: your first prompt makes one.", w)...)}
	}
	return sheet{rows: window(len(t.all), t.at, h, func(i int) []row {
		task := t.all[i]
		status, progress := muted.of(fit(redact.Line(string(task.Status)), 8)), ""
		switch {
		case task.Status == contract.TaskDone:
			status = good.of(fit("✓ done", 8))
		case task.Current && task.Status == contract.TaskActive:
			status = accent.of(fit("current", 8))
		}
		if task.Total > 0 {
			progress = fmt.Sprintf("%d/%d sealed  ", task.Sealed, task.Total)
		}
		click := func(m *model) { t.move(m, i-t.at) }
		if i == t.at {
			click = t.use
		}
		return itemRows(i == t.at, click, spread(muted.of(fit(task.ID.String(), 4))+redact.Line(task.Title), progress+status, w))
	})}
}
