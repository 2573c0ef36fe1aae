package gemini

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/session/harness/hooks"
	"github.com/stepseal/stepseal/session/harness/internal/entry"
	"github.com/stepseal/stepseal/session/harness/internal/home"
)

const (
	askTool  = "ask_user"
	planTool = "exit_plan_mode"
)

// refusalPattern matches the result of a call that the user refused, in the current words and in older ones.
var refusalPattern = lazy.Regexp(`^\[Operation Cancelled\] Reason: User (denied execution|did not allow tool call)`)

// callEntries returns the entries of a finished tool call.
func (r *reader) callEntries(c call) []record.Entry {
	output := c.output()
	switch {
	case c.Status == "cancelled" && c.Name != askTool && refusalPattern().MatchString(output):
		return []record.Entry{entry.Refusal(c.Name, cmp.Or(c.Args.Command, c.Args.File), "")}
	case c.Status != "success":
		return nil
	case c.Name == shellTool:
		return []record.Entry{commandEntry(c.Args.Command, output)}
	case isEditTool(c.Name):
		return []record.Entry{{Kind: record.Edit, Paths: hooks.AbsolutePaths(r.dir, c.writtenFile())}}
	case c.Name == askTool:
		return answerEntries(c.Args.Questions, output)
	case c.Name == planTool:
		return r.plan.verdictEntries(output)
	case c.Name == "write_todos":
		return []record.Entry{entry.Todos(c.Args.Todos)}
	case strings.HasPrefix(c.Name, "tracker_"): // These tools show the whole list after each change.
		var shown struct {
			Todos []entry.Todo `json:"todos"`
		}
		if json.Unmarshal(c.Shown, &shown) == nil && c.Name != "tracker_list_tasks" && c.Name != "tracker_get_task" {
			return []record.Entry{entry.Todos(shown.Todos)}
		}
	}
	return nil
}

func isEditTool(name string) bool { return name == "write_file" || name == "replace" }

// writtenFile prefers the path that Gemini CLI resolved to the one that the model gave.
func (c call) writtenFile() string {
	var shown struct {
		Path string `json:"filePath"`
	}
	_ = json.Unmarshal(c.Shown, &shown) // Older versions do not have it.
	return cmp.Or(shown.Path, c.Args.File)
}

// statusPattern matches one of the lines that follow a command's output.
var statusPattern = lazy.Regexp(`^(Error|Exit Code|Signal|Background PIDs|Process Group PGID): (.*)$`)

// commandEntry separates a command's output from the lines that say how it ended.
func commandEntry(command, result string) record.Entry {
	e := record.Entry{Kind: record.Command, About: command, Text: result}
	if strings.HasPrefix(result, "Command: ") { // Older versions repeat the command and its folder.
		result = result[strings.Index(result, "\nOutput: ")+1:]
	}
	output, hasEnded := strings.CutPrefix(result, "Output: ")
	if !hasEnded { // It timed out, or went to the background.
		return e
	}
	e.Exit = new(0) // The current version does not mention an exit code of 0.
	for {
		lineStart := strings.LastIndexByte(output, '\n')
		status := statusPattern().FindStringSubmatch(output[lineStart+1:])
		if lineStart < 0 || status == nil || (status[1] == "Error" && status[2] != "(none)") {
			break
		}
		output = output[:lineStart]
		number, err := strconv.Atoi(status[2])
		if status[1] == "Exit Code" && err == nil {
			e.Exit = &number
		} else if status[1] == "Signal" && status[2] != "(none)" && status[2] != "0" {
			e.Exit = nil
		}
	}
	if output == "(empty)" {
		output = ""
	}
	e.Text = strings.TrimSpace(output)
	return e
}

// answerEntries pairs the answers in a result with their questions. The result names each question by its index.
func answerEntries(questions []entry.Question, result string) (list []record.Entry) {
	var reply struct {
		Answers map[int]string `json:"answers"`
	}
	_ = json.Unmarshal([]byte(result), &reply) // The result of a dismissed dialog is not JSON.
	for i, question := range questions {
		list = append(list, question.Answered(reply.Answers[i]))
	}
	return list
}

// draft is the plan that the agent wrote last. The call that asks for approval names only the
// plan's file, which may have been rewritten or deleted by the time that the transcript is read.
type draft struct {
	name string
	text string
	// lastCall is the latest call that was applied. A message repeats its earlier calls when it gains one.
	lastCall string
}

// follow applies the calls that write a plan.
func (d *draft) follow(calls []call) {
	for i, c := range calls {
		if c.ID == d.lastCall {
			calls = calls[i+1:]
			break
		}
	}
	for _, c := range calls {
		if c.Status != "success" || !isEditTool(c.Name) {
			continue
		}
		path := c.writtenFile()
		switch name := filepath.Base(path); {
		case filepath.Base(filepath.Dir(path)) != "plans":
		case c.Name == "write_file":
			*d = draft{name: name, text: c.Args.Content, lastCall: c.ID}
		case name == d.name:
			*d = draft{name: name, text: strings.Replace(d.text, c.Args.Old, c.Args.New, 1), lastCall: c.ID}
		}
	}
}

var verdictPattern = lazy.Regexp(`(?s)^Plan (approved|rejected)\. (.*)\n\nThe (?:approved implementation )?plan is stored at: ([^\n]+\.md)\n`)

// editedFeedback is what Gemini CLI says for the user after they edited a plan.
const editedFeedback = "I have edited the plan or annotated it with feedback."

// verdictEntries returns the plan with the user's verdict, and their words if they refused it.
func (d *draft) verdictEntries(result string) []record.Entry {
	match := verdictPattern().FindStringSubmatch(result)
	// Only a headless run, which has nobody to ask, approves a plan into YOLO mode.
	if match == nil || strings.HasPrefix(match[2], "Switching to YOLO") {
		return nil
	}
	isApproved, path := match[1] == "approved", match[3]
	written := ""
	if filepath.Base(path) == d.name {
		written = d.text
	}
	stored := string(home.Read(path))
	fallback := "The plan in " + path
	if isApproved { // The user may have edited the file, so it counts for more than the agent's draft.
		return []record.Entry{entry.Plan(cmp.Or(stored, written, fallback), true)}
	}
	plan := entry.Plan(cmp.Or(written, stored, fallback), false)
	words, hasWords := strings.CutPrefix(match[2], "User feedback: ")
	if !hasWords || strings.HasPrefix(words, editedFeedback) {
		words = ""
	}
	return []record.Entry{plan, entry.Refusal("Plan", plan.About, words)}
}
