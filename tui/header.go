package tui

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/session/api"
)

// header is the top row: the task on the left, the agent on the right. Over a
// pane with no frame it is ruled, to stand apart from the agent's text.
func (m *model) header(w int, ruled bool) string {
	agent := m.agentStatus(w)
	if j := m.job(aside, finishing); j != nil {
		agent = dotted(accent.of(m.spin.String()+" "+clip(j.status(), w/4)), agent)
	}
	task := m.taskStatus(w - width(agent) - ruleCols)
	if ruled {
		return ruleWith(task, agent, w)
	}
	return " " + spread(task, agent, w-2)
}

func (m *model) taskStatus(w int) string {
	t := m.board.Task
	switch {
	case t == nil && m.board.Root == "":
		return strong.of("stepseal")
	case t == nil:
		return dotted(strong.of(redact.Line(filepath.Base(m.board.Root))), muted.of("no task yet"))
	}
	var progress, status string
	if sealed, total := t.Progress(); total > 0 {
		progress = fmt.Sprintf("%d/%d sealed", sealed, total)
	}
	switch t.Status {
	case contract.TaskActive:
	case contract.TaskDone:
		status = good.of("✓ done")
	default:
		status = warning.of(redact.Line(string(t.Status)))
	}
	facts := dotted(muted.of(fmt.Sprintf("v%d", t.Version)), progress, status)
	return dotted(strong.of(clip(redact.Line(t.Title), w-width(facts)-3)), facts)
}

func (m *model) agentStatus(w int) string {
	s := m.session
	if s == nil {
		return ""
	}
	state := redact.Line(string(s.State))
	switch s.State {
	case api.Working:
		state = accent.of(state)
	case api.Blocked:
		state = warning.of(state)
	case api.Errored:
		state = bad.of(state)
	case api.Unknown:
		if state = muted.of(state); s.Person {
			state = "" // A shell has no state to know.
		}
	}
	return dotted(clip(redact.Line(s.Harness), w/4), state, gauge(s.Context, w))
}

// gauge shows how full the context window is, as a bar if there is room.
func gauge(c *api.Context, w int) string {
	const roomy, cells, high, full = 100, 10, 70, 90
	switch {
	case c == nil:
		return ""
	case c.Window <= 0:
		return fmt.Sprintf("ctx %dk", c.Used/1000)
	}
	percent := max(min(100*c.Used/c.Window, 100), 0)
	r := plain
	if percent >= full {
		r = bad
	} else if percent >= high {
		r = warning
	}
	var bar string
	if filled := (percent*cells + 50) / 100; w >= roomy {
		bar = r.of(strings.Repeat("▓", filled)) + muted.of(strings.Repeat("░", cells-filled)) + " "
	}
	return "ctx " + bar + r.of(fmt.Sprintf("%d%%", percent))
}
