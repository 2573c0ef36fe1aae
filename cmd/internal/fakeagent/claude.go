package fakeagent

import (
	"cmp"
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
	Event       string `json:"hook_event_name,omitempty"`
	Source      string `json:"source,omitempty"`
	Prompt      string `json:"prompt,omitempty"`
	LastMessage string `json:"last_assistant_message,omitempty"`
	Error       string `json:"error,omitempty"`
	Tool        string `json:"tool_name,omitempty"`
	SubAgent    string `json:"agent_id,omitempty"`
	// The next three fields are JSON objects.
	Input   json.RawMessage `json:"tool_input,omitempty"`
	Context json.RawMessage `json:"context_window,omitempty"`
	Limits  json.RawMessage `json:"rate_limits,omitempty"`
}

// Reply is what a hook answered.
type Reply struct {
	Context string `json:"additionalContext"`
	Denial  string `json:"permissionDecisionReason"`
}

// Transcript returns the path of the transcript of the agent's native session.
func (a *Agent) Transcript() string {
	folder := regexp.MustCompile(`[^A-Za-z0-9]`).ReplaceAllString(a.w.Dir, "-")
	return filepath.Join(a.w.Home, ".claude/projects", folder, a.Conversation+".jsonl")
}

// hookRequest returns the request to run a hook command with the payload on its standard input.
func (a *Agent) hookRequest(command string, p Payload) wire.Request {
	a.t.Helper()
	input, err := json.Marshal(struct {
		Payload
		Session    string `json:"session_id"`
		Transcript string `json:"transcript_path"`
		Dir        string `json:"cwd"`
	}{p, a.Conversation, a.Transcript(), cmp.Or(a.Dir, a.w.Dir)})
	if err != nil {
		a.t.Fatal(err)
	}
	return wire.Request{Run: command, Stdin: string(input)}
}

// LastHook starts `stepseal hook` for an event that makes stepseal end the agent, and so does not wait for it.
func (a *Agent) LastHook(p Payload) {
	a.t.Helper()
	if err := json.NewEncoder(a.conn).Encode(a.hookRequest("stepseal hook", p)); err != nil {
		a.t.Fatal(err)
	}
}

// runHookCommand runs a hook command, and returns its output.
func (a *Agent) runHookCommand(command string, p Payload) string {
	a.t.Helper()
	r := a.send(a.hookRequest(command, p))
	if r.Code != 0 {
		a.t.Fatalf("%s: exit %d\n%s", command, r.Code, r.Output)
	}
	return r.Output
}

// Hook runs `stepseal hook` for one event, and returns the reply.
func (a *Agent) Hook(p Payload) Reply {
	a.t.Helper()
	var answer struct {
		Reply Reply `json:"hookSpecificOutput"`
	}
	out := a.runHookCommand("stepseal hook", p)
	if out == "" {
		return Reply{}
	}
	if err := json.Unmarshal([]byte(out), &answer); err != nil {
		a.t.Fatalf("the %s hook printed %s", p.Event, out)
	}
	return answer.Reply
}

// runStatusLine runs the status line command that the agent was launched with.
func (a *Agent) runStatusLine(p Payload) {
	a.t.Helper()
	var settings struct {
		StatusLine struct{ Command string }
	}
	settingsPath := a.Args[slices.Index(a.Args, "--settings")+1]
	if err := json.Unmarshal([]byte(a.w.Read(settingsPath)), &settings); err != nil {
		a.t.Fatal(err)
	}
	a.runHookCommand(settings.StatusLine.Command, p)
}

// appendMessage appends a message to the transcript. kind is "user" or "assistant".
func (a *Agent) appendMessage(kind, text string) {
	a.w.Write(a.Transcript(), a.w.Read(a.Transcript())+a.messageRow(kind, text))
}

func (a *Agent) messageRow(kind, text string) string {
	message := `{"role":"user","content":%q}`
	if kind == "assistant" {
		message = `{"role":"assistant","content":[{"type":"text","text":%q}]}`
	}
	return fmt.Sprintf(`{"type":%q,"cwd":%q,"sessionId":%q,"message":`+message+"}\n", kind, a.w.Dir, a.Conversation, text)
}

// ReportState sends the escape sequence that gives the agent's state: idle, working, blocked or error.
func (a *Agent) ReportState(state string) {
	a.Print("\x1b]7501;state=" + state + ":app=claude-code\x1b\\")
}

// DrawPrompt shows the prompt box, with text in it.
func (a *Agent) DrawPrompt(text string) {
	rule := strings.Repeat("─", 40)
	a.Print("\x1b[H\x1b[2J\x1b[?2004h" + rule + "\r\n❯ " + text + "\r\n" + rule + "\r\n")
}

// ShowDialog shows a dialog, where an Enter would choose an answer.
func (a *Agent) ShowDialog(question string) {
	a.Print("\x1b[H\x1b[2J" + question + "\r\n❯ 1. Yes\r\n  2. No\r\n")
	a.ReportState("blocked")
}

// ResumedID returns the id of the native session that the agent was told to resume, or the empty string.
func (a *Agent) ResumedID() string {
	for _, arg := range a.Args {
		if id, ok := strings.CutPrefix(arg, "--resume="); ok {
			return id
		}
	}
	return ""
}

// startConversation reports the start of a conversation, shows an empty prompt, and returns what the agent was told.
func (a *Agent) startConversation(source string) string {
	a.t.Helper()
	context := a.Hook(Payload{Event: hooks.SessionStart, Source: source}).Context
	a.DrawPrompt("")
	a.ReportState("idle")
	return context
}

// Boot brings the agent to an empty prompt, and returns what it was told.
func (a *Agent) Boot() string {
	a.t.Helper()
	a.Conversation = a.ResumedID()
	if a.Conversation != "" {
		return a.startConversation("resume")
	}
	a.Conversation = rand.Text()
	return a.startConversation("startup")
}

// Clear begins another conversation, and returns what the agent was told.
func (a *Agent) Clear() string {
	a.t.Helper()
	a.Conversation = rand.Text()
	return a.startConversation("clear")
}

// Compact compacts the conversation, and returns what the agent was told.
func (a *Agent) Compact() string {
	a.t.Helper()
	a.Hook(Payload{Event: hooks.PreCompact})
	context := a.startConversation("compact")
	a.Hook(Payload{Event: hooks.PostCompact})
	return context
}

// Prompt begins a turn, and returns what the agent was told with it.
func (a *Agent) Prompt(text string) string {
	a.t.Helper()
	a.ReportState("working")
	a.appendMessage("user", text)
	return a.Hook(Payload{Event: hooks.UserPromptSubmit, Prompt: text}).Context
}

// Say adds an assistant's message to the transcript without ending the turn.
func (a *Agent) Say(text string) { a.appendMessage("assistant", text) }

// Finish ends the turn with a last message.
func (a *Agent) Finish(text string) {
	a.t.Helper()
	a.Say(text)
	a.Hook(Payload{Event: hooks.Stop, LastMessage: text})
	a.ReportState("done")
}

// Turn plays one complete turn, from the prompt to the last message.
func (a *Agent) Turn(prompt, closing string) {
	a.t.Helper()
	a.Prompt(prompt)
	a.Finish(closing)
}

// ReportContext reports through the status line how many tokens of the window are in use. Most of them count as
// cached.
func (a *Agent) ReportContext(tokens, window int) {
	a.t.Helper()
	a.runStatusLine(Payload{Context: fmt.Appendf(nil,
		`{"context_window_size":%d,"current_usage":{"input_tokens":%d,"cache_read_input_tokens":%d,"output_tokens":0}}`,
		window, tokens/10, tokens-tokens/10)})
}

// ReportQuota reports through the status line how much of the usage limit is spent.
func (a *Agent) ReportQuota(percent int, reset time.Time) {
	a.t.Helper()
	a.runStatusLine(Payload{
		Context: json.RawMessage(`{"context_window_size":200000,"current_usage":{"input_tokens":1000}}`),
		Limits:  fmt.Appendf(nil, `{"five_hour":{"used_percentage":%d,"resets_at":%d}}`, percent, reset.Unix()),
	})
}

// HitLimit ends the turn at a usage limit.
func (a *Agent) HitLimit(reset time.Time) {
	a.t.Helper()
	a.ReportQuota(100, reset)
	row := fmt.Sprintf(`{"type":"assistant","error":"rate_limit","quotaLimits":{"resetsAt":%d}}`+"\n", reset.Unix())
	a.w.Write(a.Transcript(), a.w.Read(a.Transcript())+row)
	a.Hook(Payload{Event: hooks.StopFailure, Error: "rate_limit", LastMessage: "You've hit your limit"})
	a.ReportState("error")
}

// WritePastConversation writes the transcript of a conversation that ran without stepseal, and returns its id. The messages
// alternate between the user and the agent, starting with the user.
func (p *Program) WritePastConversation(words ...string) string {
	a := &Agent{t: p.t, w: p.w, Conversation: rand.Text()}
	speakers := []string{"user", "assistant"}
	var rows strings.Builder
	for i, text := range words {
		rows.WriteString(a.messageRow(speakers[i%2], text))
	}
	p.w.Write(a.Transcript(), rows.String())
	return a.Conversation
}
