package demo

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
)

// agent has what a scripted agent can do: talk to the user, use tools, and run stepseal.
//
// The first error is kept in err, and makes every later action do nothing. A story can then be
// told without a check after each line.
type agent struct {
	name   string
	self   string // the stepseal binary
	leader string // the leader key, as the user is told to press it
	input  *bufio.Scanner
	err    error
}

// Play runs one of the agents on this process's terminal, until its input ends. The prompt is the
// one that it was launched with, if any, and leader is the user's setting.
func Play(name, prompt, leader string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	a := &agent{name: name, self: self, leader: strings.Replace(leader, "ctrl", "Ctrl", 1), input: bufio.NewScanner(os.Stdin)}
	switch name {
	case FirstAgent:
		a.playAda()
	case SecondAgent:
		a.playBob(prompt)
	default:
		return fault.New(fault.Usage, "the demo has no agent %q", name).Try("run `stepseal demo`")
	}
	if errors.Is(a.err, io.EOF) {
		return nil
	}
	return a.err
}

// hookEvent is what an agent sends to `stepseal hook`. assets/profiles/demo.toml says how it is read.
type hookEvent struct {
	Name    string    `json:"hook_event_name"`
	Session string    `json:"session_id"`
	Dir     string    `json:"cwd"`
	Text    string    `json:"text,omitempty"`
	Tool    string    `json:"tool_name,omitempty"`
	Input   toolInput `json:"tool_input,omitzero"`
}

type toolInput struct {
	Command string `json:"command,omitempty"`
	Path    string `json:"path,omitempty"`
}

type hookReply struct {
	Context string `json:"context"`
	Refusal string `json:"refusal"`
}

// hook reports an event to stepseal, and returns its answer.
func (a *agent) hook(event hookEvent) (reply hookReply) {
	if a.err != nil {
		return reply
	}
	event.Session = fmt.Sprint(a.name, "-", os.Getpid())
	event.Dir, a.err = os.Getwd()
	payload, _ := json.Marshal(event) // It holds only strings, which always encode.
	cmd := exec.Command(a.self, "hook")
	cmd.Stdin = bytes.NewReader(payload)
	a.decodeOutput(cmd, &reply)
	return reply
}

// task asks stepseal where the task stands.
func (a *agent) task() (task view.Task) {
	a.decodeOutput(exec.Command(a.self, "--json", "task", "show"), &task)
	return task
}

func (a *agent) git(args ...string) string { return string(a.output(exec.Command("git", args...))) }

// output runs a command that must succeed, and returns what it prints.
func (a *agent) output(cmd *exec.Cmd) []byte {
	if a.err != nil {
		return nil
	}
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	if err != nil {
		a.err = fmt.Errorf("%s: %w: %s", cmd, err, output)
		return nil
	}
	return output
}

// decodeOutput runs a command, and decodes the JSON that it prints, if it prints any.
func (a *agent) decodeOutput(cmd *exec.Cmd, into any) {
	if output := a.output(cmd); len(output) > 0 {
		a.err = json.Unmarshal(output, into)
	}
}

// useTool shows a tool call, and makes it unless stepseal refuses. use returns the tool's
// output, of which only the first line is shown.
func (a *agent) useTool(tool string, input toolInput, use func() string) {
	a.print(bold, "• ", tool+" "+cmp.Or(input.Command, input.Path))
	refusal := a.hook(hookEvent{Name: "BeforeTool", Tool: tool, Input: input}).Refusal
	if a.err != nil || refusal != "" {
		a.print(faint, "  ", refusal)
		return
	}
	firstLine, _, _ := strings.Cut(use(), "\n")
	a.print(faint, "  ", firstLine)
	a.hook(hookEvent{Name: "AfterTool", Tool: tool, Input: input})
}

// run runs a shell command, in which `stepseal` is this binary. A failure is shown, and ends nothing.
// It returns the exit code, or -1 if the command did not run.
func (a *agent) run(command string) int {
	exit := -1
	a.useTool("Run", toolInput{Command: command}, func() string {
		cmd := exec.Command("sh", "-c", `stepseal() { "$0" "$@"; }; `+command, a.self)
		output, err := cmd.Output()
		exit = cmd.ProcessState.ExitCode()
		if err == nil || len(output) > 0 {
			return string(output)
		}
		if failure, ok := errors.AsType[*exec.ExitError](err); ok {
			return string(failure.Stderr)
		}
		return err.Error()
	})
	return exit
}

// edit replaces a text in a file.
func (a *agent) edit(path, old, replacement string) {
	a.useTool("Edit", toolInput{Path: path}, func() string {
		content, err := os.ReadFile(path)
		if err == nil {
			err = os.WriteFile(path, []byte(strings.Replace(string(content), old, replacement, 1)), 0o644)
		}
		if err != nil {
			return err.Error()
		}
		return ""
	})
}

// readLine shows an empty prompt, and returns what is typed at it.
func (a *agent) readLine() string {
	if a.err != nil {
		return ""
	}
	fmt.Print("> ")
	if !a.input.Scan() {
		a.err = cmp.Or(a.input.Err(), io.EOF)
	}
	return strings.TrimFunc(a.input.Text(), func(r rune) bool { return !unicode.IsGraphic(r) || r == ' ' }) // Esc is a likely stray key.
}

// newScreen clears the screen, so that each part of the story fits in a small window.
func (a *agent) newScreen() {
	if a.err == nil {
		fmt.Print(ansi.CursorHomePosition + ansi.EraseEntireScreen)
	}
}

func (a *agent) beginTurn(prompt string) {
	a.newScreen()
	a.hook(hookEvent{Name: "Prompted", Text: prompt})
}

func (a *agent) say(text string) { a.print(nil, "", strings.Fields(titles[a.name])[0]+": "+text) }

// endTurn says the agent's last words of a turn.
func (a *agent) endTurn(text string) {
	a.say(text)
	a.hook(hookEvent{Name: "TurnEnded", Text: text})
}

// guide speaks for the demo itself: it says what has happened, and then what to press.
func (a *agent) guide(explanation, next string) {
	if a.err != nil {
		return
	}
	fmt.Println()
	a.print(cyan, "│ ", explanation)
	a.print(cyan, "", "│")
	a.print(boldCyan, "│ ", strings.ReplaceAll(next, "LEADER", a.leader))
}

var (
	bold     = ansi.Style{}.Bold()
	faint    = ansi.Style{}.Faint()
	cyan     = ansi.Style{}.ForegroundColor(ansi.Cyan)
	boldCyan = ansi.Style{}.Bold().ForegroundColor(ansi.Cyan)
)

// print wraps a text to the window, and puts a margin before each line.
func (a *agent) print(style ansi.Style, margin, text string) {
	if a.err != nil {
		return
	}
	if os.Getenv("NO_COLOR") != "" {
		style = nil
	}
	width, _, _ := term.GetSize(os.Stdout.Fd()) // Without a terminal the width is 0, and nothing is wrapped.
	for line := range strings.Lines(ansi.Wrap(strings.TrimSpace(text), width-ansi.StringWidth(margin)-1, "")) {
		fmt.Println(style.Styled(margin + strings.TrimSuffix(line, "\n")))
	}
}
