package tui

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

// taskRow is one item of the task list. It is either a worktree with its current task, if it has
// one, or a task that is current in no worktree.
type taskRow struct {
	worktree *api.Worktree
	task     *view.Summary
}

func (r taskRow) id() string {
	if r.worktree != nil {
		return r.worktree.Root
	}
	return r.task.ID.String()
}

// taskList is the dialog that lists the repository's worktrees, and then its other tasks.
type taskList struct {
	all      []taskRow
	selected int
}

func (*taskList) scope() keyScope { return inTasks }

func (*taskList) heading() (string, bool) { return "Tasks", false }

func readTaskRows(ctx context.Context, c api.Client) ([]taskRow, error) {
	worktrees, err := api.Call(ctx, c, api.Status, api.None{})
	if err != nil {
		return nil, err
	}
	checkouts, err := api.Call(ctx, c, api.WorktreeList, api.None{})
	if err != nil {
		return nil, err
	}
	summaries, err := api.Call(ctx, c, api.TaskList, api.None{})
	if err != nil {
		return nil, err
	}
	return taskRows(withUnused(worktrees, checkouts), summaries), nil
}

// withUnused adds the worktrees that stepseal has not been used in, which the host's status leaves out.
func withUnused(worktrees []api.Worktree, checkouts []view.Checkout) []api.Worktree {
	for _, checkout := range checkouts {
		isListed := slices.ContainsFunc(worktrees, func(w api.Worktree) bool { return w.Root == checkout.Path })
		isBare := checkout.Main && checkout.Branch == ""
		if !isListed && !isBare && !checkout.Missing {
			worktrees = append(worktrees, api.Worktree{Root: checkout.Path})
		}
	}
	return worktrees
}

func taskRows(worktrees []api.Worktree, summaries []view.Summary) []taskRow {
	var all []taskRow
	inWorktree := map[contract.TaskID]bool{}
	for _, worktree := range worktrees {
		all = append(all, taskRow{&worktree, worktree.Task})
		if worktree.Task != nil {
			inWorktree[worktree.Task.ID] = true
		}
	}
	for _, task := range slices.Backward(summaries) {
		if !inWorktree[task.ID] {
			all = append(all, taskRow{task: &task})
		}
	}
	return all
}

func (m *model) openTasks() {
	sendRequest(m, jobBlocking, "Listing the tasks", readTaskRows, func(all []taskRow) {
		t := &taskList{}
		t.setRows(all, m.board.Root)
		m.openLayer(t)
		t.poll(m)
	})
}

// setRows replaces the rows, and selects the one with the given id if it is still there.
func (t *taskList) setRows(all []taskRow, selectedID string) {
	t.all = all
	t.selected = clampIndex(t.selected, len(all))
	if i := slices.IndexFunc(all, func(r taskRow) bool { return r.id() == selectedID }); i >= 0 {
		t.selected = i
	}
}

// poll reloads the list every second while it is open, because the board covers only this worktree.
func (t *taskList) poll(m *model) {
	m.after(time.Second, func() {
		if open, _ := findLayer[*taskList](m); open != t {
			return
		}
		tryRequest(m, jobSilent, "", readTaskRows, func(all []taskRow, err error) {
			if err == nil && len(t.all) > 0 {
				t.setRows(all, t.all[t.selected].id())
			}
			t.poll(m)
		})
	})
}

func (t *taskList) move(_ *model, rows int) { t.selected = clampIndex(t.selected+rows, len(t.all)) }

func (t *taskList) selectedRow() taskRow {
	if len(t.all) == 0 {
		return taskRow{}
	}
	return t.all[t.selected]
}

func (t *taskList) enterHint() string {
	if t.selectedRow().worktree != nil {
		return "attach"
	}
	return "take up here"
}

func (t *taskList) openSelected(m *model) {
	selected := t.selectedRow()
	switch {
	case selected.worktree == nil:
		m.useTask(selected.task)
	case selected.worktree.Root == m.board.Root:
		m.closeLayers()
	default:
		m.switchWorktree(selected.worktree.Root)
	}
}

func hasEnded(task *view.Summary) bool {
	return task.Status == contract.TaskDone || task.Status == contract.TaskClosed
}

// useTask makes a task the current one in this worktree. It asks first if that would reopen a task
// that has ended.
func (m *model) useTask(chosen *view.Summary) {
	use := func() {
		sendRequest(m, jobBlocking, "Taking up the task", call(api.TaskUse, chosen.ID), func(task view.Task) {
			m.closeLayers()
			m.board.setTask(task)
			m.showToast(good, "Now on "+quoted(task.Title)+".")
		})
	}
	if !hasEnded(chosen) {
		use()
		return
	}
	m.pushLayer(&confirmation{
		title:    "Reopen the task",
		text:     fmt.Sprintf("“%s” is %s. Taking it up makes it active again.", chosen.Title, chosen.Status),
		yesLabel: "reopen it",
		onYes:    use,
	})
}

func (t *taskList) pause(m *model) { m.changeTask(t.selectedRow().task.ID, &contract.Pause{}) }

func (t *taskList) close(m *model) {
	task := t.selectedRow().task
	m.pushLayer(&confirmation{
		title:    "Close the task",
		text:     fmt.Sprintf("End “%s” without verifying it? Its files and checkpoints stay.", task.Title),
		yesLabel: "close it",
		onYes:    func() { m.changeTask(task.ID, &contract.Close{}) },
	})
}

// changeTask applies a change to the task with the given id, and then reloads the task list.
func (m *model) changeTask(id contract.TaskID, op contract.Request) {
	change := callForTask(id, api.Change, contract.Change{Op: op})
	sendRequest(m, jobBlocking, "Saving", change, func(c view.Changed) {
		m.showToast(good, asSentence(c.Summary)+" "+m.lessonsHint(&c.Task))
		m.openTasks()
	})
}

func (t *taskList) draw(m *model, cols, height int) dialogBody {
	return dialogBody{rows: scrollWindow(len(t.all), t.selected, height, func(i int) []row {
		r := t.all[i]
		lines := []string{taskLine(r.task, cols)}
		if r.worktree != nil {
			lines = append(lines, m.worktreeLine(r.worktree, cols))
		}
		rows := itemRows(i == t.selected, selectOrOpen(i-t.selected, t.openSelected), lines...)
		if i > 0 && t.all[i-1].worktree != nil {
			return append([]row{{}}, rows...) // A blank row follows each worktree.
		}
		return rows
	})}
}

func taskLine(task *view.Summary, cols int) string {
	if task == nil {
		return "No task yet"
	}
	status := taskState(task.Status, task.Unverified)
	var progress string
	if task.Total > 0 {
		progress = fmt.Sprintf("%d/%d sealed", task.Sealed, task.Total)
	} else if status == "" {
		progress = muted.render("no steps")
	}
	return justify(redact.Line(task.Title), joinDots(progress, status, muted.render(task.ID.String())), cols)
}

// worktreeLine names the worktree that a task is worked on in, and its agent.
func (m *model) worktreeLine(worktree *api.Worktree, cols int) string {
	name := redact.Line(filepath.Base(worktree.Root))
	agent := muted.render("no agent")
	if worktree.Root == m.board.Root {
		name += " (here)"
	}
	if worktree.Session != nil {
		agent = joinDots(truncate(redact.Line(worktree.Session.Harness), cols/4), sessionState(worktree.Session, m.now()))
	}
	if worktree.Waiting > 0 {
		agent = joinDots(warning.render(fmt.Sprintf("%d waiting", worktree.Waiting)), agent)
	}
	return justify(muted.render("  in "+name), agent, cols)
}
