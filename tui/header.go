package tui

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/session/api"
)

// header is the top row: the task on the left, the agent on the right. Over a
// pane with no frame it is ruled, to stand apart from the agent's text.
func (m *model) header(w int, ruled bool) string {
	agent := m.agentStatus(w)
	switch j := m.job(aside, finishing); {
	case j == nil, m.board.Run != nil: // A check shows beside its step.
	case w < roomyCols:
		agent = accent.of(m.spin.String() + " " + clip(j.status(), w/3))
	default:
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
	var progress string
	if sealed, total := t.Progress(); total > 0 {
		progress = fmt.Sprintf("%d/%d sealed", sealed, total)
	}
	facts := dotted(muted.of(fmt.Sprintf("v%d", t.Version)), progress, taskState(t.Status))
	return dotted(strong.of(clip(redact.Line(t.Title), w-width(facts)-3)), facts)
}

// taskState is empty for an active task, which is the usual kind.
func taskState(status contract.TaskStatus) string {
	switch status {
	case contract.TaskActive:
		return ""
	case contract.TaskDone:
		return good.of("✓ done")
	case contract.TaskClosed:
		return muted.of("■ closed")
	case contract.TaskProposed:
		return warning.of("? proposed")
	}
	return warning.of("○ " + redact.Line(string(status)))
}

// roomyCols is the width from which the header has a bar and the model's name.
const roomyCols = 100

func (m *model) agentStatus(w int) string {
	s := m.session
	if s == nil {
		return ""
	}
	var model, context string
	if w >= roomyCols {
		model = muted.of(clip(redact.Line(s.Model), w/6))
	}
	switch {
	case !live(s), s.State == api.Limited && w < roomyCols:
	case s.Context != nil:
		context = gauge(s.Context, w)
	case s.State != api.Unknown: // One "unknown" says it all.
		context = muted.of("ctx unknown")
	}
	return dotted(clip(redact.Line(s.Harness), w/4), model, sessionState(s, m.now()), context)
}

// sessionState is a glyph and a word. A running shell has no state to know.
func sessionState(s *api.Session, now time.Time) string {
	switch s.State {
	case api.Idle:
		return "○ idle"
	case api.Working:
		return accent.of("● working")
	case api.Blocked:
		return warning.of("! asks you")
	case api.Errored:
		return bad.of("✗ error")
	case api.Limited:
		if s.Reset.IsZero() {
			return warning.of("⊘ limited")
		}
		return warning.of("⊘ limited until " + clock(s.Reset, now))
	case api.Exited:
		if s.Lost {
			return bad.of("✗ lost")
		}
		return "■ exited"
	}
	if s.Person {
		return ""
	}
	return muted.of("? unknown")
}

// gauge shows how full the context window is, as a bar if there is room. With
// no window to trust, a percentage would be a guess, so it counts tokens.
func gauge(c *api.Context, w int) string {
	const cells, high, full = 10, 70, 90
	switch {
	case c.Window <= 0:
		return "ctx " + tokens(c.Used)
	case c.Uncertain:
		return "ctx " + tokens(c.Used) + warning.of(" of "+tokens(c.Window)+"?")
	}
	percent := max(min(100*c.Used/c.Window, 100), 0)
	r := plain
	if percent >= full {
		r = bad
	} else if percent >= high {
		r = warning
	}
	var bar string
	if filled := (percent*cells + 50) / 100; w >= roomyCols {
		bar = r.of(strings.Repeat("▓", filled)) + muted.of(strings.Repeat("░", cells-filled)) + " "
	}
	return "ctx " + bar + r.of(fmt.Sprintf("%d%%", percent))
}

func tokens(n int) string {
	switch {
	case n < 1000:
		return fmt.Sprint(n)
	case n < 1000_000:
		return fmt.Sprintf("%dk", n/1000)
	}
	return fmt.Sprintf("%.1fM", float64(n)/1000_000)
}
