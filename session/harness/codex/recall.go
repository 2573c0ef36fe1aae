package codex

import (
	"encoding/json"
	"strings"

	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
)

const (
	messageItem = "AgentMessage"
	commandItem = "CommandExecution"
	planTool    = "update_plan"
)

// row is one line of a transcript: a finished item, or a call of a tool.
// Sub-agents keep transcripts of their own.
type row struct {
	Payload struct {
		Type      string `json:"type"`
		Item      item   `json:"item"`
		Tool      string `json:"name"`
		Arguments string `json:"arguments"` // JSON
	} `json:"payload"`
}

type item struct {
	Type    string `json:"type"`
	Content []struct {
		Text string `json:"text"`
	} `json:"content"`
	Command []string `json:"command"`
	Status  string   `json:"status"`
	Exit    *int     `json:"exit_code"`
}

func (adapter) Recall(native harness.NativeSession) harness.RecentActivity {
	var memory harness.RecentActivity
	for _, row := range jsonl.Tail[row](native.Transcript, messageItem, commandItem, planTool) {
		p := row.Payload
		switch {
		case p.Item.Type == messageItem && p.Item.text() != "":
			memory.LastMessage = p.Item.text()
		case p.Item.Type == commandItem && p.Item.Exit != nil && p.Item.Status != "declined":
			memory.RecordCommand(p.Item.shellCommand(), *p.Item.Exit)
		case p.Type == "function_call" && p.Tool == planTool:
			if todos, err := readPlan(p.Arguments); err == nil {
				memory.Todos = todos
			}
		}
	}
	return memory
}

func (i item) text() string {
	var b strings.Builder
	for _, part := range i.Content {
		b.WriteString(part.Text)
	}
	return strings.TrimSpace(b.String())
}

// shellCommand returns the command as the agent wrote it, without the shell that Codex put around it.
func (i item) shellCommand() string {
	if len(i.Command) == 3 && (i.Command[1] == "-c" || i.Command[1] == "-lc") {
		return i.Command[2]
	}
	return strings.Join(i.Command, " ")
}

func readPlan(arguments string) ([]harness.Todo, error) {
	var in struct {
		Plan []struct {
			Step   string `json:"step"`
			Status string `json:"status"`
		} `json:"plan"`
	}
	if err := json.Unmarshal([]byte(arguments), &in); err != nil {
		return nil, err
	}
	var todos []harness.Todo
	for _, entry := range in.Plan {
		todos = append(todos, harness.Todo{Text: entry.Step, Done: entry.Status == "completed"})
	}
	return todos, nil
}
