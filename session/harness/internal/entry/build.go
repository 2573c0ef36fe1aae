package entry

import (
	"strings"

	"github.com/stepseal/stepseal/handoff/record"
)

// Plan returns the entry for a plan that the user approved or refused.
func Plan(text string, isApproved bool) record.Entry {
	return record.Entry{Kind: record.Plan, Text: strings.TrimSpace(text), About: PlanTitle(text), Approved: isApproved}
}

// Refusal returns the entry for a refused tool. The subject is its command or its file, if it has one.
func Refusal(tool, subject, words string) record.Entry {
	return record.Entry{Kind: record.Refusal, About: Tool(tool, subject), Text: strings.TrimSpace(words)}
}

// Answered returns the entry for the user's choices.
func (q Question) Answered(choices ...string) record.Entry {
	return record.Entry{Kind: record.Answer, About: q.Text, Text: q.Answer(choices...)}
}

// Todo is an item of a to-do list. Harnesses give its text one name or the other.
type Todo struct {
	Content     string `json:"content"`
	Description string `json:"description"`
	Status      string `json:"status"`
}

// Todos returns the entry for a to-do list, without its cancelled items.
func Todos(list []Todo) record.Entry {
	e := record.Entry{Kind: record.Todos}
	for _, todo := range list {
		if todo.Status != "cancelled" {
			e.Todos = append(e.Todos, record.Todo{Text: strings.TrimSpace(todo.Content + todo.Description), Done: todo.Status == "completed"})
		}
	}
	return e
}

// IsEmpty reports whether an entry says nothing, and so is not worth recording.
// A refusal needs no words, a command needs no output, and a to-do list may have been emptied.
func IsEmpty(e record.Entry) bool {
	switch e.Kind {
	case record.Refusal, record.Command:
		return e.About == ""
	case record.Edit:
		return len(e.Paths) == 0
	case record.Todos:
		return false
	default:
		return e.Text == ""
	}
}
