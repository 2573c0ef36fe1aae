package claudecode

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/session/harness/hooks"
	"github.com/stepseal/stepseal/session/harness/internal/entry"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
)

const (
	questionTool = "AskUserQuestion"
	planTool     = "ExitPlanMode"

	maxOpenCalls = 100
	maxScheduled = 50
)

// call is a call of a tool. A cursor holds only its place, from which the rest is read again.
type call struct {
	ID     string `json:"id"`
	Offset int64  `json:"offset"`
	IsPlan bool   `json:"plan,omitempty"`

	tool  string
	input toolInput
}

// toolInput has the fields that matter of every tool's input.
type toolInput struct {
	Command   string           `json:"command"`
	File      string           `json:"file_path"`
	Notebook  string           `json:"notebook_path"`
	Content   string           `json:"content"`
	Plan      string           `json:"plan"`
	PlanFile  string           `json:"planFilePath"`
	Questions []entry.Question `json:"questions"`
	Prompt    string           `json:"prompt"`
	Todos     []struct {
		Content string `json:"content"`
		Status  string `json:"status"`
	} `json:"todos"`
	TaskID  string `json:"taskId"`
	Subject string `json:"subject"`
	Status  string `json:"status"`
	// These only describe a call that was refused.
	URL         string `json:"url"`
	Pattern     string `json:"pattern"`
	Query       string `json:"query"`
	Skill       string `json:"skill"`
	Description string `json:"description"`
}

func (c *call) fill(use block) {
	c.tool = use.Tool
	jsonl.Unmarshal(use.Input, &c.input)
}

// load fills in a call that came from a cursor.
func (r *reader) load(c *call) *call {
	if c.tool == "" {
		for _, b := range jsonl.RowAt[row](r.path, c.Offset).Message.Content {
			if b.Type == "tool_use" && b.ID == c.ID {
				c.fill(b)
			}
		}
	}
	return c
}

// describe says what a call was to do. A file inside dir is named relative to it.
func (c *call) describe(dir string) string {
	in := c.input
	file := strings.TrimPrefix(cmp.Or(in.File, in.Notebook), dir+"/")
	return entry.Tool(cmp.Or(c.tool, "a tool"), cmp.Or(in.Command, file, in.URL, in.Pattern, in.Query, in.Skill, in.Subject, in.Description))
}

func (r *reader) readCall(row *row, use block) {
	c := &call{ID: use.ID, Offset: row.offset, IsPlan: use.Tool == planTool}
	c.fill(use)
	r.Calls = entry.AppendBounded(r.Calls, c, maxOpenCalls)
	if c.tool == "CronCreate" || c.tool == "ScheduleWakeup" {
		if text := hooks.TypedText(c.input.Prompt); text != "" {
			r.Scheduled = entry.AppendBounded(r.Scheduled, entry.Key(text), maxScheduled)
			r.emit(row, c.ID, record.Entry{Kind: record.Injected, Text: text})
		}
	}
}

// takeCall returns the call that a result answers. The call names no tool if its row was lost.
func (r *reader) takeCall(id string) *call {
	i := slices.IndexFunc(r.Calls, func(c *call) bool { return c.ID == id })
	if i < 0 {
		return &call{ID: id}
	}
	c := r.Calls[i]
	r.Calls = slices.Delete(r.Calls, i, i+1)
	if c.IsPlan {
		r.rewound = append(r.rewound, proposalKey(c))
	}
	return r.load(c)
}

// readResults reads a message that holds tools' results. A call counts only now, because it may have been refused.
func (r *reader) readResults(row *row) {
	var c *call
	for _, result := range row.Message.Content {
		if result.Type != "tool_result" {
			continue
		}
		c = r.takeCall(result.CallID)
		if result.Failed {
			r.readFailure(row, c, result.outputText())
		} else {
			r.readSuccess(row, c, result)
		}
	}
	r.addComment(row, c)
}

func (r *reader) readFailure(row *row, c *call, output string) {
	if words, ok := refusalWords(row, c, output); ok {
		r.addRefusal(row, c, words)
		return
	}
	// Any other failure of a command means that it never ran.
	firstLine, rest, _ := strings.Cut(output, "\n")
	var exit int
	if _, err := fmt.Sscanf(firstLine, "Exit code %d", &exit); err == nil && c.tool == "Bash" {
		r.emit(row, c.ID, record.Entry{Kind: record.Command, About: c.input.Command, Text: rest, Exit: &exit})
	}
}

func (r *reader) readSuccess(row *row, c *call, result block) {
	switch c.tool {
	case "Bash":
		r.emit(row, c.ID, record.Entry{Kind: record.Command, About: c.input.Command, Text: result.outputText(), Exit: exitOfSuccess(row)})
	case "Write", "Edit", "MultiEdit", "NotebookEdit":
		if filepath.Base(filepath.Dir(c.input.File)) == "plans" {
			r.PlanFile = c
		}
		if paths := hooks.AbsolutePaths(row.Dir, c.input.File, c.input.Notebook); len(paths) > 0 {
			r.emit(row, c.ID, record.Entry{Kind: record.Edit, Paths: paths})
		}
	case "TodoWrite", "TaskCreate", "TaskUpdate":
		r.addTodos(row, c)
	case questionTool, "":
		r.addAnswers(row, c)
	case planTool:
		r.addApprovedPlan(row, c, result.outputText())
	}
}

// exitOfSuccess returns nil if a result that is no error still does not show that the command passed.
func exitOfSuccess(row *row) *int {
	var details struct {
		IsInterrupted  bool   `json:"interrupted"`
		BackgroundTask string `json:"backgroundTaskId"`
		Interpretation string `json:"returnCodeInterpretation"` // such as "No matches found"
	}
	jsonl.Unmarshal(row.Result, &details)
	if details.IsInterrupted || details.BackgroundTask != "" || details.Interpretation != "" {
		return nil
	}
	return new(0)
}
