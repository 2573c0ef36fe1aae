package codex

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/session/harness/hooks"
	"github.com/stepseal/stepseal/session/harness/internal/entry"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
)

const maxOpenCalls = 50

// call is a call of a tool. Its result comes from an event if Codex wrote one, and
// otherwise from the output that the model was sent.
type call struct {
	ID string `json:"id"`
	place
	// Process is the id under which the model polls a command that is still running.
	Process int `json:"process,omitempty"`

	payload *payload
}

// arguments has the fields that matter of every tool's arguments.
type arguments struct {
	Cmd       command          `json:"cmd"`
	Command   command          `json:"command"`
	Process   int              `json:"session_id"`
	Patch     string           `json:"input"`
	Questions []entry.Question `json:"questions"`
	Plan      []struct {
		Step   string `json:"step"`
		Status string `json:"status"`
	} `json:"plan"`
}

func (c *call) load() (*payload, arguments) {
	if c.payload == nil {
		c.payload = &c.row().Payload
	}
	var in arguments
	jsonl.Unmarshal([]byte(cmp.Or(c.payload.Arguments, string(c.payload.Action))), &in)
	in.Command = cmp.Or(in.Command, in.Cmd)
	if c.payload.Tool == patchName {
		in.Patch = cmp.Or(in.Patch, c.payload.Input)
	} else if strings.HasPrefix(string(in.Command), patchName) {
		in.Patch = string(in.Command)
	}
	return c.payload, in
}

func (r *reader) readCall(row *row) {
	c := &call{ID: row.Payload.CallID, place: row.place, payload: &row.Payload}
	if row.Payload.Tool != "update_plan" {
		r.Calls = entry.AppendBounded(r.Calls, c, maxOpenCalls)
		return
	}
	if _, in := c.load(); in.Plan != nil {
		var todos []record.Todo
		for _, step := range in.Plan {
			todos = append(todos, record.Todo{Text: step.Step, Done: step.Status == "completed"})
		}
		r.emit(row, cmp.Or(c.ID, row.Payload.Arguments), record.Entry{Kind: record.Todos, Todos: todos})
	}
}

// takeCall removes the first open call that matches, and returns it. It returns nil if there is none.
func (r *reader) takeCall(matches func(*call) bool) *call {
	i := slices.IndexFunc(r.Calls, matches)
	if i < 0 {
		return nil
	}
	c := r.Calls[i]
	r.Calls = slices.Delete(r.Calls, i, i+1)
	return c
}

func withID(id string) func(*call) bool { return func(c *call) bool { return c.ID == id } }

// addCommand adds nothing for a command that was declined, because a rule may have done that. The call's output says who did.
func (r *reader) addCommand(row *row, callID string, result outcome) {
	if result.Status != "declined" && result.Command != "" {
		r.takeCall(withID(callID))
		r.emit(row, callID, record.Entry{Kind: record.Command, About: string(result.Command), Text: result.Printed, Exit: result.Exit})
	}
}

func (r *reader) addEdit(row *row, callID string, result outcome) {
	if result.Status != "completed" {
		return
	}
	r.takeCall(withID(callID))
	var files []string
	for _, file := range slices.Sorted(maps.Keys(result.Changes)) {
		files = append(files, file, result.Changes[file].MovedTo)
	}
	r.addFiles(row, callID, files)
}

func (r *reader) addFiles(row *row, callID string, files []string) {
	if paths := hooks.AbsolutePaths(r.Dir, files...); len(paths) > 0 {
		r.emit(row, callID, record.Entry{Kind: record.Edit, Paths: paths})
	}
}

func (r *reader) readOutput(row *row) {
	c := r.takeCall(withID(row.Payload.CallID))
	if c == nil {
		return
	}
	var parts content
	jsonl.Unmarshal(row.Payload.Output, &parts)
	output := parts.text()
	request, in := c.load()
	if about, ok := refusedCall(request, in, output); ok {
		r.emit(row, c.ID, record.Entry{Kind: record.Refusal, About: about})
		return
	}
	switch request.Tool {
	case "request_user_input":
		r.addAnswers(row, in.Questions, output)
	case "write_stdin":
		if started := r.takeCall(func(c *call) bool { return c.Process != 0 && c.Process == in.Process }); started != nil {
			r.readRun(row, started, output)
		}
	case "exec_command", "shell", "shell_command", "container.exec", patchName, "":
		r.readRun(row, c, output)
	case "exec":
		// Only the versions that number their rows report each command that a script runs.
		if commands := commandsInScript(request.Input); len(commands) > 0 && row.Ordinal == nil {
			_, printed, _ := strings.Cut(output, "\nOutput:\n")
			r.addCommand(row, c.ID, outcome{Command: command(strings.Join(commands, "\n")), Printed: printed})
		}
	}
}

// readRun reads the output of a command or a patch.
func (r *reader) readRun(row *row, c *call, output string) {
	_, in := c.load()
	result, process := parseOutput(output)
	switch {
	case result.Exit == nil && process != 0:
		c.Process = process
		r.Calls = entry.AppendBounded(r.Calls, c, maxOpenCalls)
	case result.Exit == nil: // It never ran.
	case in.Patch == "":
		result.Command = in.Command
		r.addCommand(row, c.ID, result)
	case *result.Exit == 0:
		r.addFiles(row, c.ID, hooks.PatchedFiles(in.Patch))
	}
}

// parseOutput reads what the model was told about a command. That is JSON in the oldest
// versions. Later it is a few lines about the process, and then what the command printed.
func parseOutput(output string) (result outcome, process int) {
	var old struct {
		Output   string  `json:"output"`
		Metadata outcome `json:"metadata"`
	}
	if strings.HasPrefix(output, "{") && jsonl.Unmarshal([]byte(output), &old) {
		return outcome{Printed: old.Output, Exit: old.Metadata.Exit}, 0
	}
	header, printed, _ := strings.Cut(output, "\nOutput:\n")
	result.Printed = printed
	for line := range strings.Lines(header) {
		var number int
		scans := func(format string) bool {
			_, err := fmt.Sscanf(line, format, &number)
			return err == nil
		}
		if scans("Process exited with code %d") || scans("Exit code: %d") {
			result.Exit = &number
		} else if scans("Process running with session ID %d") {
			process = number
		}
	}
	return result, process
}

// commandsInScript returns the shell commands that are written out in the JavaScript with which some models call their tools.
func commandsInScript(script string) []string {
	var commands []string
	for _, arguments := range strings.Split(script, "exec_command(")[1:] {
		_, value, _ := strings.Cut(arguments, "cmd")
		quoted, _ := strconv.QuotedPrefix(strings.TrimLeft(strings.TrimPrefix(value, `"`), ": "))
		if text, err := strconv.Unquote(quoted); err == nil {
			commands = append(commands, text)
		}
	}
	return commands
}
