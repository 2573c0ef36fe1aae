package tui

import (
	"strings"

	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

// usagePage is a pager that shows what the agents have used.
type usagePage struct {
	pager
	allTasks bool
}

func (*usagePage) scope() keyScope { return inUsage }

// openUsage shows the current task's usage, or that of all tasks if there is no current one.
func (m *model) openUsage() { m.loadUsage(needTask(m) != "") }

func (m *model) loadUsage(allTasks bool) {
	sendRequest(m, jobBlocking, "Adding up the usage", call(api.Usage, api.UsageParams{AllTasks: allTasks}), func(used view.Usage) {
		m.openLayer(newUsagePage(used, allTasks))
	})
}

func newUsagePage(used view.Usage, allTasks bool) *usagePage {
	lines := used.Lines(allTasks)
	page := &usagePage{pager: pager{title: "Usage of this task", text: strings.Join(lines, "\n")}, allTasks: allTasks}
	if allTasks {
		page.title = "Usage of all tasks"
	}
	page.render = func(cols int) []string {
		var shown []string
		for i, line := range lines {
			wrapped := []string{line}
			if width(line) > cols {
				wrapped = wrapIndented(line, cols)
			}
			if i == 0 || lines[i-1] == "" { // These are the headings, and the notes.
				wrapped = muted.renderAll(wrapped)
			}
			shown = append(shown, wrapped...)
		}
		return shown
	}
	return page
}

func (p *usagePage) toggleAllTasks(m *model) { m.loadUsage(!p.allTasks) }

func (p *usagePage) tasksHint() string {
	if p.allTasks {
		return "this task"
	}
	return "all tasks"
}
