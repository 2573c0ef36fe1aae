package claudecode

import (
	"slices"

	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
)

// maxTasks is the length at which the list of tasks loses its oldest finished one.
const maxTasks = 100

// task is an item of the list that TaskCreate and TaskUpdate change piece by piece.
type task struct {
	ID   string `json:"id"`
	Done bool   `json:"done,omitempty"`
	// Subject is the call that gave the task its text.
	Subject *call `json:"subject"`
}

func (r *reader) addTodos(row *row, c *call) {
	var todos []record.Todo
	switch c.tool {
	case "TodoWrite":
		for _, todo := range c.input.Todos {
			todos = append(todos, record.Todo{Text: todo.Content, Done: todo.Status == "completed"})
		}
		r.Tasks = nil
	case "TaskCreate":
		r.createTask(row, c)
	case "TaskUpdate":
		if !r.updateTask(c) {
			return
		}
	}
	for _, t := range r.Tasks {
		todos = append(todos, record.Todo{Text: r.load(t.Subject).input.Subject, Done: t.Done})
	}
	r.emit(row, c.ID, record.Entry{Kind: record.Todos, Todos: todos})
}

func (r *reader) createTask(row *row, c *call) {
	var created struct {
		Task struct {
			ID string `json:"id"`
		} `json:"task"`
	}
	jsonl.Unmarshal(row.Result, &created)
	id := created.Task.ID
	r.Tasks = slices.DeleteFunc(r.Tasks, func(t task) bool { return t.ID == id && id != "" })
	if len(r.Tasks) == maxTasks {
		oldest := max(0, slices.IndexFunc(r.Tasks, func(t task) bool { return t.Done }))
		r.Tasks = slices.Delete(r.Tasks, oldest, oldest+1)
	}
	r.Tasks = append(r.Tasks, task{ID: id, Subject: c})
}

// updateTask reports whether the list changed.
func (r *reader) updateTask(c *call) bool {
	i := slices.IndexFunc(r.Tasks, func(t task) bool { return t.ID == c.input.TaskID })
	if i < 0 {
		return false
	}
	if c.input.Status == "deleted" {
		r.Tasks = slices.Delete(r.Tasks, i, i+1)
		return true
	}
	before := r.Tasks[i]
	if c.input.Subject != "" {
		r.Tasks[i].Subject = c
	}
	if c.input.Status != "" {
		r.Tasks[i].Done = c.input.Status == "completed"
	}
	return r.Tasks[i] != before
}
