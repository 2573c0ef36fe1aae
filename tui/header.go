package tui

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/session/api"
)

const (
	// maxBranchCols is the room that a crowded header keeps for the branch.
	maxBranchCols = 18
	// minTitleCols is the room that the task's details leave for its title.
	minTitleCols = 12
)

// header draws the top row, with the task on the left and the agents on the right. Above a pane that
// has no frame, asRule draws it as a line, to separate it from the agent's text.
func (m *model) header(cols int, asRule bool) string {
	agent := m.agentStatus(cols)
	// A running check is left out here, because it is shown beside its step.
	if j := m.latestJobHere(jobBackground, jobMustFinish); j != nil && m.board.Run == nil {
		spinner := m.spinner.String() + " "
		if cols < wideHeaderCols {
			agent = accent.render(spinner + truncate(j.status(), cols/3))
		} else {
			agent = joinDots(accent.render(spinner+truncate(j.status(), cols/4)), agent)
		}
	}

	// The other worktrees' agents leave room for a short title, the branch and the task's state.
	bar := muted.render(" │ ")
	minTaskCols := minTitleCols + dotCols + min(width(m.branchName()), maxBranchCols)
	if task := m.board.Task; task != nil && task.Status != contract.TaskActive {
		minTaskCols += dotCols + width(taskState(task.Status, task.EndedUnverified()))
	}
	peers := m.peersStatus(cols - width(agent) - width(bar) - ruleCols - minTaskCols)
	if peers != "" {
		agent = strings.TrimSuffix(peers+bar+agent, bar)
	}

	task := m.taskStatus(cols - width(agent) - ruleCols)
	if asRule {
		return ruleWithTexts(task, agent, cols)
	}
	return " " + justify(task, agent, cols-2)
}

func (m *model) taskStatus(cols int) string {
	task := m.board.Task
	switch {
	case task == nil && m.board.Root == "":
		return strong.render("stepseal")
	case task == nil:
		return joinDots(strong.render(redact.Line(filepath.Base(m.board.Root))), muted.render("no task yet"))
	}
	var progress string
	if sealed, total := task.Progress(); total > 0 {
		progress = fmt.Sprintf("%d/%d sealed", sealed, total)
	}
	branch := muted.render(truncateLeft(m.branchName(), max(cols/3, maxBranchCols)))
	state := taskState(task.Status, task.EndedUnverified())
	title := redact.Line(task.Title)

	// The details give way to the title, one after another. The count of seals goes first,
	// because the steps show it too.
	details := state
	for _, version := range []string{joinDots(branch, progress, state), joinDots(branch, state)} {
		if min(width(title), minTitleCols)+dotCols+width(version) <= cols {
			details = version
			break
		}
	}
	if details != "" {
		cols -= width(details) + dotCols
	}
	return joinDots(strong.render(truncate(title, cols)), details)
}

// branchName returns the worktree's branch, or "" if that is not known yet.
func (m *model) branchName() string {
	if m.board.Drift == nil {
		return ""
	}
	return cmp.Or(redact.Line(m.board.Drift.Branch), "detached")
}

// taskState returns a label for a task's status. An active task, the usual case, gets none.
func taskState(status contract.TaskStatus, endedUnverified bool) string {
	if endedUnverified {
		return muted.render("■ done, unverified")
	}
	switch status {
	case contract.TaskActive:
		return ""
	case contract.TaskDone:
		return good.render("✓ done")
	case contract.TaskClosed:
		return muted.render("■ closed")
	case contract.TaskProposed:
		return warning.render("? proposed")
	}
	return warning.render("○ " + redact.Line(string(status)))
}

// wideHeaderCols is the width from which the header has room for the context bar and the model's
// name.
const wideHeaderCols = 100

func (m *model) agentStatus(cols int) string {
	session := m.session
	if session == nil {
		return ""
	}
	var modelName string
	if cols >= wideHeaderCols {
		modelName = muted.render(truncate(redact.Line(session.Model), cols/6))
	}
	harness := truncate(redact.Line(session.Harness), cols/4)
	if len(m.board.Peers) > 0 && cols < 2*agentCols {
		// The other agents need the room. The gauge comes back when it is about to matter.
		var gauge string
		if c := session.Context; c != nil && c.Window > 0 && 100*c.Used >= warningPercent*c.Window {
			gauge = contextStatus(session, min(cols, agentCols))
		}
		return joinDots(harness, sessionState(session, m.now()), gauge)
	}
	return joinDots(harness, modelName, sessionState(session, m.now()), contextStatus(session, cols))
}

// contextStatus returns the header's text about the context window, which may be empty.
func contextStatus(session *api.Session, cols int) string {
	needsRoomForResetTime := session.State == api.Limited && cols < wideHeaderCols
	switch {
	case !isLive(session), needsRoomForResetTime:
		return ""
	case session.Context != nil:
		return contextGauge(session.Context, cols)
	case session.State == api.Unknown: // The header already says "unknown" once.
		return ""
	}
	return muted.render("ctx unknown")
}

// sessionState returns a glyph and a word for a session's state. It returns "" for a running shell,
// which reports no state.
func sessionState(s *api.Session, now time.Time) string {
	switch s.State {
	case api.Idle:
		return "○ idle"
	case api.Working:
		return accent.render("● working")
	case api.Blocked:
		return warning.render("! asks you")
	case api.Errored:
		return bad.render("✗ error")
	case api.Limited:
		if s.Reset.IsZero() {
			return warning.render("⊘ limited")
		}
		return warning.render("⊘ limited until " + formatTime(s.Reset, now))
	case api.Exited:
		if s.Lost {
			return bad.render("✗ lost")
		}
		return "■ exited"
	}
	if s.Person {
		return ""
	}
	return muted.render("? unknown")
}

// warningPercent is how full a context must be for its gauge to change colour.
const warningPercent = 70

// contextGauge shows how full the context window is, with a bar if there is room. If the window's
// size is unknown or doubtful, it shows a token count, because a percentage would be a guess.
func contextGauge(c *api.Context, cols int) string {
	const (
		barCells   = 10
		badPercent = 90
	)
	switch {
	case c.Window <= 0:
		return "ctx " + formatTokens(c.Used)
	case c.Uncertain:
		return "ctx " + formatTokens(c.Used) + warning.render(" of "+formatTokens(c.Window)+"?")
	}

	percent := max(min(100*c.Used/c.Window, 100), 0)
	style := plain
	if percent >= badPercent {
		style = bad
	} else if percent >= warningPercent {
		style = warning
	}

	var bar string
	if cols >= wideHeaderCols {
		filled := (percent*barCells + 50) / 100 // Round to the nearest cell.
		bar = style.render(strings.Repeat("▓", filled)) + muted.render(strings.Repeat("░", barCells-filled)) + " "
	}
	return "ctx " + bar + style.render(fmt.Sprintf("%d%%", percent))
}

func formatTokens(n int) string {
	switch {
	case n < 1000:
		return fmt.Sprint(n)
	case n < 1_000_000:
		return fmt.Sprintf("%dk", n/1000)
	}
	return fmt.Sprintf("%.1fM", float64(n)/1_000_000)
}
