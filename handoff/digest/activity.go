package digest

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
	"github.com/stepseal/stepseal/handoff/record"
)

const (
	maxCommands     = 15
	maxCommandBytes = 160
	maxTodoBytes    = 300
)

// commitRE matches the line with which git reports a commit. Its groups are the id and the subject.
var commitRE = lazy.Regexp(`(?m)^\[[^\]\n]+ ([0-9a-f]{7,})\] (.+)$`)

// activity follows what the agents did.
type activity struct {
	failures
	todos    []Todo
	edits    map[string]int // for each file, the number of its latest edit
	edited   int
	commands []string
	testRuns []TestRun
	commits  []Commit
}

func (a *activity) add(e record.Entry) {
	if e.Struck {
		return
	}
	switch e.Kind {
	case record.Todos:
		a.addTodos(e)
	case record.Edit:
		if a.edits == nil {
			a.edits = map[string]int{}
		}
		for _, path := range e.Paths {
			a.edited++
			a.edits[path] = a.edited
		}
		a.lastEdit = e.ID
	case record.Command:
		command := Shorten(e.About, maxCommandBytes)
		others := slices.DeleteFunc(a.commands, func(old string) bool { return old == command })
		a.commands = keepLast(append(others, command), maxCommands)
		a.addCommits(e)
		a.addRun(e)
		a.addTestRun(e)
	}
}

func keepLast[T any](list []T, count int) []T { return list[max(0, len(list)-count):] }

// addTodos replaces a harness's list. What another harness left open stays, unless the new list has it too.
func (a *activity) addTodos(e record.Entry) {
	var list []Todo
	listed := map[string]bool{}
	for _, todo := range e.Todos {
		todo.Text = Shorten(todo.Text, maxTodoBytes)
		list = append(list, Todo{Todo: todo, ID: e.ID, Harness: e.Harness})
		listed[strings.ToLower(todo.Text)] = true
	}
	others := slices.DeleteFunc(a.todos, func(old Todo) bool {
		return old.Harness == e.Harness || old.Done || listed[strings.ToLower(old.Text)]
	})
	a.todos = slices.Concat(others, list)
}

func (a *activity) addCommits(e record.Entry) {
	// Agents also commit in repositories that they make for a test.
	isElsewhere := strings.Contains(e.About, "git init") || strings.Contains(e.About, "cd /tmp")
	if !strings.Contains(e.About, "git ") || !strings.Contains(e.About, " commit") || isElsewhere {
		return
	}
	for _, match := range commitRE().FindAllStringSubmatch(e.Text, -1) {
		if strings.Contains(e.About, "--amend") && len(a.commits) > 0 {
			a.commits = slices.Clip(a.commits[:len(a.commits)-1])
		}
		a.commits = append(a.commits, Commit{ID: strings.Clone(match[1]), Subject: Shorten(match[2], maxAboutBytes)})
	}
}

func (a *activity) fill(d *Digest) {
	d.Todos = slices.Clone(a.todos)
	d.Commands = slices.Clone(a.commands)
	d.TestRuns = slices.Clone(a.testRuns)
	d.Commits = slices.Clip(a.commits)
	d.Files = slices.SortedFunc(maps.Keys(a.edits), func(x, y string) int { return cmp.Compare(a.edits[x], a.edits[y]) })
	d.Failures = a.current()
}
