package fakeagent

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/stepseal/stepseal/cmd/internal/fakeagent/wire"
	"github.com/stepseal/stepseal/session/harness/hooks"
)

// Payload is the part of a hook's payload that depends on the event.
type Payload struct {
	Event     string `json:"hook_event_name,omitempty"`
	Source    string `json:"source,omitempty"`
	Prompt    string `json:"prompt,omitempty"`
	LastWords string `json:"last_assistant_message,omitempty"`
	Error     string `json:"error,omitempty"`
	Tool      string `json:"tool_name,omitempty"`
	// These are JSON objects.
	Input   json.RawMessage `json:"tool_input,omitempty"`
	Context json.RawMessage `json:"context_window,omitempty"`
	Limits  json.RawMessage `json:"rate_limits,omitempty"`
}

// Reply is what a hook answered.
type Reply struct {
	Context string `json:"additionalContext"`
	Denial  string `json:"permissionDecisionReason"`
}

// Transcript is the file of the agent's native session.
func (a *Agent) Transcript() string {
	folder := regexp.MustCompile(`[^A-Za-z0-9]`).ReplaceAllString(a.w.Dir, "-")
	return filepath.Join(a.w.Home, ".claude/projects", folder, a.Conversation+".jsonl")
}

func (a *Agent) relay(command string, p Payload) string {
	a.t.Helper()
	input, err := json.Marshal(struct {
		Payload
		Session    string `json:"session_id"`
		Transcript string `json:"transcript_path"`
		Dir        string `json:"cwd"`
	}{p, a.Conversation, a.Transcript(), a.w.Dir})
	if err != nil {
		a.t.Fatal(err)
	}
	r := a.order(wire.Order{Run: command, Stdin: string(input)})
	if r.Code != 0 {
		a.t.Fatalf("%s: exit %d\n%s", command, r.Code, r.Output)
	}
	return r.Output
}

// Hook reports one event.
func (a *Agent) Hook(p Payload) Reply {
	a.t.Helper()
	var answer struct {
		Reply Reply `json:"hookSpecificOutput"`
	}
	if out := a.relay("stepseal hook", p); out != "" && json.Unmarshal([]byte(out), &answer) != nil {
		a.t.Fatalf("the %s hook printed %s", p.Event, out)
	}
	return answer.Reply
}

// status runs the status line command that the agent was launched with.
func (a *Agent) status(p Payload) {
	a.t.Helper()
	var settings struct {
		StatusLine struct{ Command string }
	}
	if err := json.Unmarshal([]byte(a.w.Read(a.Args[slices.Index(a.Args, "--settings")+1])), &settings); err != nil {
		a.t.Fatal(err)
	}
	a.relay(settings.StatusLine.Command, p)
}

func (a *Agent) write(kind, text string) {
	message := `{"role":"user","content":%q}`
	if kind == "assistant" {
		message = `{"role":"assistant","content":[{"type":"text","text":%q}]}`
	}
	row := fmt.Sprintf(`{"type":%q,"cwd":%q,"sessionId":%q,"message":`+message+"}\n", kind, a.w.Dir, a.Conversation, text)
	a.w.Write(a.Transcript(), a.w.Read(a.Transcript())+row)
}

// Report says what the agent is doing: idle, working, blocked or error.
func (a *Agent) Report(state string) { a.Print("\x1b]7501;state=" + state + ":app=claude-code\x1b\\") }

// Draw shows the prompt box, with text in it.
func (a *Agent) Draw(text string) {
	rule := strings.Repeat("─", 40)
	a.Print("\x1b[H\x1b[2J\x1b[?2004h" + rule + "\r\n❯ " + text + "\r\n" + rule + "\r\n")
}

// Ask opens a dialog, in which Enter would choose.
func (a *Agent) Ask(question string) {
	a.Print("\x1b[H\x1b[2J" + question + "\r\n❯ 1. Yes\r\n  2. No\r\n")
	a.Report("blocked")
}

// Resumed is the native session that the agent was told to continue, if any.
func (a *Agent) Resumed() string {
	for _, arg := range a.Args {
		if id, ok := strings.CutPrefix(arg, "--resume="); ok {
			return id
		}
	}
	return ""
}

func (a *Agent) begin(source string) string {
	a.t.Helper()
	context := a.Hook(Payload{Event: hooks.SessionStart, Source: source}).Context
	a.Draw("")
	a.Report("idle")
	return context
}

// Boot brings the agent to an empty prompt, and returns what it was told.
func (a *Agent) Boot() string {
	a.t.Helper()
	a.Conversation = a.Resumed()
	if a.Conversation != "" {
		return a.begin("resume")
	}
	a.Conversation = rand.Text()
	return a.begin("startup")
}

// Clear begins another conversation, and returns what the agent was told.
func (a *Agent) Clear() string {
	a.t.Helper()
	a.Conversation = rand.Text()
	return a.begin("clear")
}

// Compact compacts the conversation, and returns what the agent was told.
func (a *Agent) Compact() string {
	a.t.Helper()
	a.Hook(Payload{Event: hooks.PreCompact})
	context := a.begin("compact")
	a.Hook(Payload{Event: hooks.PostCompact})
	return context
}

// Prompt begins a turn, and returns what the agent was told with it.
func (a *Agent) Prompt(text string) string {
	a.t.Helper()
	a.Report("working")
	a.write("user", text)
	return a.Hook(Payload{Event: hooks.UserPromptSubmit, Prompt: text}).Context
}

// Say adds words to the transcript, in mid-turn.
func (a *Agent) Say(text string) { a.write("assistant", text) }

// Finish ends the turn with closing words.
func (a *Agent) Finish(text string) {
	a.t.Helper()
	a.Say(text)
	a.Hook(Payload{Event: hooks.Stop, LastWords: text})
	a.Report("done")
}

// Turn is a whole turn.
func (a *Agent) Turn(prompt, closing string) {
	a.t.Helper()
	a.Prompt(prompt)
	a.Finish(closing)
}

// Using reports the latest response's context, most of it cached.
func (a *Agent) Using(tokens, window int) {
	a.t.Helper()
	a.status(Payload{Context: fmt.Appendf(nil,
		`{"context_window_size":%d,"current_usage":{"input_tokens":%d,"cache_read_input_tokens":%d,"output_tokens":0}}`,
		window, tokens/10, tokens-tokens/10)})
}

// Quota reports how much of the allowance is gone.
func (a *Agent) Quota(percent int, reset time.Time) {
	a.t.Helper()
	a.status(Payload{
		Context: json.RawMessage(`{"context_window_size":200000,"current_usage":{"input_tokens":1000}}`),
		Limits:  fmt.Appendf(nil, `{"five_hour":{"used_percentage":%d,"resets_at":%d}}`, percent, reset.Unix()),
	})
}

// HitLimit ends the turn at a usage limit.
func (a *Agent) HitLimit(reset time.Time) {
	a.t.Helper()
	a.Quota(100, reset)
	row := fmt.Sprintf(`{"type":"assistant","error":"rate_limit","quotaLimits":{"resetsAt":%d}}`+"\n", reset.Unix())
	a.w.Write(a.Transcript(), a.w.Read(a.Transcript())+row)
	a.Hook(Payload{Event: hooks.StopFailure, Error: "rate_limit", LastWords: "You've hit your limit"})
	a.Report("error")
}

// Past leaves the transcript of a conversation that was held without stepseal,
// and returns its id. The user and the agent take turns, the user first.
func (p *Program) Past(words ...string) string {
	a := &Agent{t: p.t, w: p.w, Conversation: rand.Text()}
	for i, text := range words {
		a.write([]string{"user", "assistant"}[i%2], text)
	}
	return a.Conversation
}
