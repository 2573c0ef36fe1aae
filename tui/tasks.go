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

// listing is a line of the task list: a worktree with any task that it is on,
// or a task that no worktree is on.
type listing struct {
	place *api.Worktree
	task  *view.Summary
}

func (l listing) id() string {
	if l.place != nil {
		return l.place.Root
	}
	return l.task.ID.String()
}

// tasks lists the repository's worktrees, and then its other tasks.
type tasks struct {
	all []listing
	at  int
}

func (*tasks) scope() scope { return inTasks }

func (*tasks) heading() (string, bool) { return "Tasks", false }

func readListings(ctx context.Context, c api.Client) ([]listing, error) {
	places, err := api.Call(ctx, c, api.Status, api.None{})
	if err != nil {
		return nil, err
	}
	summaries, err := api.Call(ctx, c, api.TaskList, api.None{})
	return listings(places, summaries), err
}

func listings(places []api.Worktree, summaries []view.Summary) []listing {
	var all []listing
	taken := map[contract.TaskID]bool{}
	for _, place := range places {
		all = append(all, listing{&place, place.Task})
		if place.Task != nil {
			taken[place.Task.ID] = true
		}
	}
	for _, task := range slices.Backward(summaries) {
		if !taken[task.ID] {
			all = append(all, listing{task: &task})
		}
	}
	return all
}

func (m *model) openTasks() {
	ask(m, holding, "Listing the tasks", readListings, func(all []listing) {
		t := &tasks{}
		t.show(all, m.board.Root)
		m.open(t)
		t.keepCurrent(m)
	})
}

func (t *tasks) show(all []listing, selected string) {
	t.all, t.at = all, clamp(t.at, len(all))
	if i := slices.IndexFunc(all, func(l listing) bool { return l.id() == selected }); i >= 0 {
		t.at = i
	}
}

// keepCurrent polls while the list is open: the board tells only of this worktree.
func (t *tasks) keepCurrent(m *model) {
	m.after(time.Second, func() {
		if open, _ := find[*tasks](m); open != t {
			return
		}
		attempt(m, unseen, "", readListings, func(all []listing, err error) {
			if err == nil && len(t.all) > 0 {
				t.show(all, t.all[t.at].id())
			}
			t.keepCurrent(m)
		})
	})
}

func (t *tasks) move(_ *model, rows int) { t.at = clamp(t.at+rows, len(t.all)) }

func (t *tasks) selected() listing {
	if len(t.all) == 0 {
		return listing{}
	}
	return t.all[t.at]
}

func (t *tasks) verb() string {
	if t.selected().place != nil {
		return "attach"
	}
	return "take up here"
}

func (t *tasks) enter(m *model) {
	switch l := t.selected(); {
	case l.place == nil:
		m.takeUp(l.task)
	case l.place.Root == m.board.Root:
		m.closeAll()
	default:
		m.moveTo(l.place.Root)
	}
}

func ended(task *view.Summary) bool {
	return task.Status == contract.TaskDone || task.Status == contract.TaskClosed
}

func (m *model) takeUp(chosen *view.Summary) {
	use := func() {
		ask(m, holding, "Taking up the task", call(api.TaskUse, chosen.ID), func(task view.Task) {
			m.closeAll()
			m.board.showTask(task)
			m.tell(good, fmt.Sprintf("Now on %s, %s.", task.ID, task.Title))
		})
	}
	if !ended(chosen) {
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

func (t *tasks) pause(m *model) { m.changeListed(t.selected().task.ID, &contract.Pause{}) }

func (t *tasks) close(m *model) {
	task := t.selected().task
	m.push(&confirmation{
		title: "Close " + task.ID.String(),
		text:  fmt.Sprintf("End “%s” without verifying it? Its files and checkpoints stay.", task.Title),
		verb:  "close it",
		then:  func() { m.changeListed(task.ID, &contract.Close{}) },
	})
}

// changeListed changes any task, and lists them all again.
func (m *model) changeListed(id contract.TaskID, op contract.Request) {
	change := func(ctx context.Context, c api.Client) (view.Changed, error) {
		c.Task = id
		return api.Call(ctx, c, api.Change, contract.Change{Op: op})
	}
	ask(m, holding, "Saving", change, func(c view.Changed) {
		m.tell(good, sentence(c.Summary)+" "+m.lessonsOnOffer(&c.Task))
		m.openTasks()
	})
}

func (t *tasks) draw(m *model, w, h int) sheet {
	return sheet{rows: window(len(t.all), t.at, h, func(i int) []row {
		l := t.all[i]
		lines := []string{taskLine(l.task, w)}
		if l.place != nil {
			lines = append(lines, m.placeLine(l.place, w))
		}
		rows := itemRows(i == t.at, selectOrOpen(i-t.at, t.enter), lines...)
		if i > 0 && t.all[i-1].place != nil {
			return append([]row{{}}, rows...)
		}
		return rows
	})}
}

const taskIDCols = 4

func taskLine(task *view.Summary, w int) string {
	if task == nil {
		return blanks(taskIDCols) + "No task yet"
	}
	var progress, status string
	if task.Total > 0 {
		progress = fmt.Sprintf("%d/%d sealed", task.Sealed, task.Total)
	}
	status = taskState(task.Status)
	if status == "" && progress == "" {
		progress = muted.of("no steps")
	}
	return spread(muted.of(fit(task.ID.String(), max(taskIDCols, width(task.ID.String())+1)))+redact.Line(task.Title), dotted(progress, status), w)
}

// placeLine says where a task is worked on, and by whom.
func (m *model) placeLine(p *api.Worktree, w int) string {
	name := redact.Line(filepath.Base(p.Root))
	agent := muted.of("no agent")
	if p.Root == m.board.Root {
		name += " (here)"
	}
	if p.Session != nil {
		agent = dotted(clip(redact.Line(p.Session.Harness), w/4), sessionState(p.Session, m.now()))
	}
	if p.Waiting > 0 {
		agent = dotted(warning.of(fmt.Sprintf("%d waiting", p.Waiting)), agent)
	}
	return spread(blanks(taskIDCols)+muted.of("in "+name), agent, w)
}
