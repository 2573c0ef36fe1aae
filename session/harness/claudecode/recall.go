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
	userMark      = `"type":"user"`
	assistantMark = `"type":"assistant"`
	// syntheticModel marks a row that Claude Code wrote itself, such as an API error.
	syntheticModel = "<synthetic>"
)

// row is one line of a transcript.
type row struct {
	Type     string `json:"type"`
	SubAgent bool   `json:"isSidechain"`
	Message  struct {
		Model   string  `json:"model"`
		Content content `json:"content"`
	} `json:"message"`
	Result json.RawMessage `json:"toolUseResult"` // its shape depends on the tool

	provenance
	Dir        string `json:"cwd"`
	Summary    bool   `json:"isCompactSummary"`
	Attachment struct {
		provenance
		Type   string  `json:"type"`
		Prompt content `json:"prompt"`
	} `json:"attachment"`

	Error string `json:"error"`
	Quota struct {
		Reset int64 `json:"resetsAt"`
	} `json:"quotaLimits"`
}

// provenance says who wrote a message that is sent as the user's.
type provenance struct {
	Meta   bool `json:"isMeta"`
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
	Call    string          `json:"tool_use_id"`
	Failed  bool            `json:"is_error"`
	Content content         `json:"content"`
}

// content is a list of blocks, or a string that stands for one of text.
type content []block

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]block)(c))
	}
	*c = content{{Type: "text"}}
	return json.Unmarshal(data, &(*c)[0].Text)
}

type toolInput struct {
	Command string `json:"command"` // Bash
	Todos   []struct {
		Content string `json:"content"`
		Status  string `json:"status"`
	} `json:"todos"` // TodoWrite
	Task    string `json:"taskId"`  // TaskUpdate
	Subject string `json:"subject"` // TaskCreate and TaskUpdate
	Status  string `json:"status"`  // TaskUpdate
}

type task struct {
	id string
	harness.Todo
}

// replay rebuilds what the agent knew by following its transcript.
type replay struct {
	memory harness.Memory
	calls  map[string]block // tool calls by id
	tasks  []task
}

func (adapter) Recall(native harness.Native) harness.Memory {
	r := replay{calls: map[string]block{}}
	for _, row := range jsonl.Tail[row](native.Transcript, userMark, assistantMark) {
		if !row.SubAgent && row.Message.Model != syntheticModel {
			r.follow(row)
		}
	}
	for _, t := range r.tasks {
		r.memory.Todos = append(r.memory.Todos, t.Todo)
	}
	return r.memory
}

func (r *replay) follow(row row) {
	for _, b := range row.Message.Content {
		switch text := strings.TrimSpace(b.Text); {
		case b.Type == "text" && row.Type == "assistant" && text != "":
			r.memory.LastWords = text
		case b.Type == "tool_use":
			r.calls[b.ID] = b
		case b.Type == "tool_result":
			r.finish(r.calls[b.Call], b, row.Result)
		}
	}
}

// finish applies a tool call once its result shows what became of it.
func (r *replay) finish(call, result block, details json.RawMessage) {
	var in toolInput
	if json.Unmarshal(call.Input, &in) != nil {
		return
	}
	switch {
	case call.Tool == "Bash":
		if exit, ok := exitCode(result); ok {
			r.memory.Ran(in.Command, exit)
		}
	case result.Failed:
	case call.Tool == "TodoWrite":
		r.tasks = nil
		for _, todo := range in.Todos {
			r.tasks = append(r.tasks, task{Todo: harness.Todo{Text: todo.Content, Done: todo.Status == "completed"}})
		}
	case call.Tool == "TaskCreate":
		r.createTask(in, details)
	case call.Tool == "TaskUpdate":
		r.updateTask(in)
	}
}

// exitCode is false for a command that never ran, such as a refused one.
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

func (r *replay) createTask(in toolInput, details json.RawMessage) {
	var created struct {
		Task struct {
			ID string `json:"id"`
		} `json:"task"`
	}
	if json.Unmarshal(details, &created) == nil {
		r.tasks = append(r.tasks, task{created.Task.ID, harness.Todo{Text: in.Subject}})
	}
}

func (r *replay) updateTask(in toolInput) {
	i := slices.IndexFunc(r.tasks, func(t task) bool { return t.id == in.Task })
	if i < 0 {
		return
	}
	if in.Subject != "" {
		r.tasks[i].Text = in.Subject
	}
	switch in.Status {
	case "":
	case "deleted":
		r.tasks = slices.Delete(r.tasks, i, i+1)
	default:
		r.tasks[i].Done = in.Status == "completed"
	}
}
