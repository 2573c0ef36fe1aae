package claudecode

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
)

const (
	userMarker      = `"type":"user"`
	assistantMarker = `"type":"assistant"`
	// syntheticModel marks a row that Claude Code wrote itself, such as an API error.
	syntheticModel = "<synthetic>"
)

// row is one line of a transcript.
type row struct {
	Type       string `json:"type"`
	IsSubAgent bool   `json:"isSidechain"`
	Message    struct {
		Model   string  `json:"model"`
		Content content `json:"content"`
	} `json:"message"`
	Result json.RawMessage `json:"toolUseResult"` // its shape depends on the tool

	authorship
	Dir        string `json:"cwd"`
	IsSummary  bool   `json:"isCompactSummary"`
	Attachment struct {
		authorship
		Type   string  `json:"type"`
		Prompt content `json:"prompt"`
	} `json:"attachment"`

	Error string `json:"error"`
	Quota struct {
		Reset int64 `json:"resetsAt"`
	} `json:"quotaLimits"`
}

// authorship says who really wrote a message that has the user's role.
type authorship struct {
	IsMeta bool `json:"isMeta"`
	Origin struct {
		Kind string `json:"kind"`
	} `json:"origin"`
}

// block is a piece of a message: text, a tool call or a tool's result.
type block struct {
	Type    string          `json:"type"`
	Text    string          `json:"text"`
	ID      string          `json:"id"`
	Tool    string          `json:"name"`
	Input   json.RawMessage `json:"input"`
	CallID  string          `json:"tool_use_id"`
	Failed  bool            `json:"is_error"`
	Content content         `json:"content"`
}

// content is a list of blocks. A plain string is decoded as one text block.
type content []block

func (c *content) UnmarshalJSON(data []byte) (err error) {
	*c, err = jsonl.DecodeContent(data, func(text string) block { return block{Type: "text", Text: text} })
	return err
}

type toolInput struct {
	Command string `json:"command"` // Bash
	Todos   []struct {
		Content string `json:"content"`
		Status  string `json:"status"`
	} `json:"todos"` // TodoWrite
	TaskID  string `json:"taskId"`  // TaskUpdate
	Subject string `json:"subject"` // TaskCreate and TaskUpdate
	Status  string `json:"status"`  // TaskUpdate
}

type task struct {
	id string
	harness.Todo
}

// memoryBuilder reconstructs the agent's latest activity from a transcript's rows, oldest first.
type memoryBuilder struct {
	memory harness.RecentActivity
	calls  map[string]block // tool calls by id
	tasks  []task
}

func (adapter) Recall(native harness.NativeSession) harness.RecentActivity {
	m := memoryBuilder{calls: map[string]block{}}
	for _, row := range jsonl.Tail[row](native.Transcript, userMarker, assistantMarker) {
		if !row.IsSubAgent && row.Message.Model != syntheticModel {
			m.addRow(row)
		}
	}
	for _, t := range m.tasks {
		m.memory.Todos = append(m.memory.Todos, t.Todo)
	}
	return m.memory
}

func (m *memoryBuilder) addRow(row row) {
	for _, b := range row.Message.Content {
		text := strings.TrimSpace(b.Text)
		switch {
		case b.Type == "text" && row.Type == "assistant" && text != "":
			m.memory.LastMessage = text
		case b.Type == "tool_use":
			m.calls[b.ID] = b
		case b.Type == "tool_result":
			m.applyToolResult(m.calls[b.CallID], b, row.Result)
		}
	}
}

// applyToolResult applies a tool call when its result arrives, because the call may have failed.
func (m *memoryBuilder) applyToolResult(call, result block, details json.RawMessage) {
	var input toolInput
	if json.Unmarshal(call.Input, &input) != nil {
		return
	}
	if call.Tool == "Bash" {
		if exit, ok := exitCode(result); ok {
			m.memory.RecordCommand(input.Command, exit)
		}
		return
	}
	if result.Failed {
		return
	}
	switch call.Tool {
	case "TodoWrite":
		m.tasks = nil
		for _, todo := range input.Todos {
			m.tasks = append(m.tasks, task{Todo: harness.Todo{Text: todo.Content, Done: todo.Status == "completed"}})
		}
	case "TaskCreate":
		m.createTask(input, details)
	case "TaskUpdate":
		m.updateTask(input)
	}
}

// exitCode returns false for a command that never ran, such as a refused one.
func exitCode(result block) (exit int, ok bool) {
	if !result.Failed {
		return 0, true
	}
	if len(result.Content) == 0 {
		return 0, false
	}
	_, err := fmt.Sscanf(result.Content[0].Text, "Exit code %d", &exit)
	return exit, err == nil
}

func (m *memoryBuilder) createTask(input toolInput, details json.RawMessage) {
	var created struct {
		Task struct {
			ID string `json:"id"`
		} `json:"task"`
	}
	if json.Unmarshal(details, &created) == nil {
		m.tasks = append(m.tasks, task{created.Task.ID, harness.Todo{Text: input.Subject}})
	}
}

func (m *memoryBuilder) updateTask(input toolInput) {
	i := slices.IndexFunc(m.tasks, func(t task) bool { return t.id == input.TaskID })
	if i < 0 {
		return
	}
	if input.Subject != "" {
		m.tasks[i].Text = input.Subject
	}
	if input.Status == "deleted" {
		m.tasks = slices.Delete(m.tasks, i, i+1)
	} else if input.Status != "" {
		m.tasks[i].Done = input.Status == "completed"
	}
}
