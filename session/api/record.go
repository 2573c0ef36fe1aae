package api

import (
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/handoff/view"
)

// The methods that read and correct a task's record.
const (
	Recall     Method[RecallParams, view.Recalled] = "record.recall"
	PromptList Method[None, []view.Entry]          = "record.prompts"
	EntryMark  Method[MarkParams, view.Entry]      = "record.mark"
	// TaskObjective replaces the objective, and the title with it.
	TaskObjective Method[ObjectiveParams, view.Task] = "task.objective"
	// TaskSplit makes a new task of the given prompt and all that follows it. Zero
	// means the first prompt after the latest /clear or long pause, or else the latest prompt.
	TaskSplit Method[record.ID, Split] = "task.split"
)

// RecallParams selects entries. The zero value selects the task's latest.
type RecallParams struct {
	// ID, if set, selects one entry, whole.
	ID       *record.ID `json:"id,omitempty"`
	Words    string     `json:"words,omitempty"`
	Kind     string     `json:"kind,omitempty"`
	Limit    int        `json:"limit,omitempty"`
	AllTasks bool       `json:"all_tasks,omitempty"`
}

// Mark is what the user can say of an entry.
type Mark string

// An entry has at most one mark.
const (
	Pinned Mark = "pinned" // every packet carries it
	Struck Mark = "struck" // no agent is shown it
)

// MarkParams puts a mark on an entry, or takes it off.
type MarkParams struct {
	ID   record.ID `json:"id"`
	Mark Mark      `json:"mark"`
	Undo bool      `json:"undo,omitempty"`
}

// ObjectiveParams gives the new objective: either an entry of the record, or a text.
type ObjectiveParams struct {
	Entry record.ID `json:"entry,omitempty"`
	Text  string    `json:"text,omitempty"`
}

// Split is the result of splitting a task.
type Split struct {
	// Task is the new task. It is nil if no prompt has come for it yet; the next one then begins it.
	*view.Task
	From view.Summary `json:"split_from"`
}

// Usage adds up what the agents have used, in sessions and unattended.
const Usage Method[UsageParams, view.Usage] = "usage"

// UsageParams chooses between the current task and all tasks.
type UsageParams struct {
	AllTasks bool `json:"all_tasks,omitempty"`
}
