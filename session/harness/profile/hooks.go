package profile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/hooks"
)

// hookFormat says what a harness's hooks send, and what they take in reply.
type hookFormat struct {
	// Register lists the events that the placeholder {hooks} asks for.
	Register       []string    `toml:"register"`
	Events         []eventRule `toml:"events"`
	PacketOnPrompt bool        `toml:"packet_on_prompt"`
	// NestedVariable is set for the agent's commands but not for hooks, so a hook that sees it is another agent's.
	NestedVariable string `toml:"nested_variable"`

	Name       field `toml:"name"`
	Session    field `toml:"session"`
	Transcript field `toml:"transcript"`
	Dir        field `toml:"dir"`
	SubAgent   field `toml:"subagent"`
	Tool       field `toml:"tool"`
	Input      field `toml:"input"`

	ContextReply string `toml:"context_reply"`
	DenyReply    string `toml:"deny_reply"`
}

// defaultHookFormat is Claude Code's, which most harnesses follow.
func defaultHookFormat() hookFormat {
	return hookFormat{
		Name:       "hook_event_name",
		Session:    "session_id",
		Transcript: "transcript_path",
		Dir:        "cwd",
		SubAgent:   "agent_id",
		Tool:       "tool_name",
		Input:      "tool_input",

		ContextReply: `{"hookSpecificOutput": {"hookEventName": "{event}", "additionalContext": "{text}"}}`,
		DenyReply:    `{"hookSpecificOutput": {"hookEventName": "{event}", "permissionDecision": "deny", "permissionDecisionReason": "{text}"}}`,
	}
}

// eventRule gives a payload its kind. The first rule that matches decides, and a payload that matches none is ignored.
type eventRule struct {
	When    condition    `toml:"when"`
	Kind    harness.Kind `toml:"kind"`
	Text    field        `toml:"text"`
	Cleared bool         `toml:"cleared"`
	Limit   bool         `toml:"limit"`
}

// ignoredKind is how a profile spells [harness.Ignored].
const ignoredKind harness.Kind = "ignored"

func (f hookFormat) validate() error {
	for _, rule := range f.Events {
		err := checkChoice("a kind in hooks.events", rule.Kind, harness.Started, harness.Prompted, harness.BeforeTool, harness.AfterTool,
			harness.PermissionAsked, harness.TurnEnded, harness.TurnFailed, harness.Compacting, harness.Compacted, ignoredKind)
		if err != nil {
			return err
		}
	}
	if f.NestedVariable != "" && !syntax.ValidName(f.NestedVariable) {
		return fmt.Errorf("hooks.nested_variable is %q, and must be the name of a variable, with no $", f.NestedVariable)
	}
	for key, reply := range map[string]string{"context_reply": f.ContextReply, "deny_reply": f.DenyReply} {
		if !json.Valid([]byte(reply)) || !strings.Contains(reply, "{text}") {
			return fmt.Errorf("hooks.%s must be JSON with {text} inside one of its strings", key)
		}
	}
	return nil
}

// command returns the shell command that relays a hook to the stepseal binary at self.
func (f hookFormat) command(self string) string {
	if f.NestedVariable != "" {
		return hooks.OutermostCommand(self, f.NestedVariable)
	}
	return hooks.Command(self)
}

// Parse reads one payload. It fails only on text that is not JSON.
func (a adapter) Parse(data []byte) (harness.Event, error) {
	f := a.profile.Hooks
	var payload object
	if err := hooks.Decode(data, &payload); err != nil {
		return harness.Event{}, err
	}
	ev := harness.Event{Name: f.Name.text(payload), Dir: f.Dir.text(payload)}
	i := slices.IndexFunc(f.Events, func(rule eventRule) bool { return rule.When.holds(payload) })
	if i < 0 || f.Events[i].Kind == ignoredKind {
		return ev, nil
	}
	rule := f.Events[i]

	// A sub-agent's tool calls matter, because they change the worktree. Its turns and prompts do not.
	isAboutTool := rule.Kind == harness.BeforeTool || rule.Kind == harness.AfterTool || rule.Kind == harness.PermissionAsked
	isSubAgents := f.SubAgent.text(payload) != ""
	if isSubAgents && !isAboutTool {
		return ev, nil
	}
	if !isSubAgents {
		id := f.Session.text(payload)
		ev.Native = harness.NativeSession{ID: id, Transcript: f.Transcript.text(payload)}
		if ev.Native.Transcript == "" {
			ev.Native.Transcript = a.profile.Transcript.pathOf(a.environ, id)
		}
	}

	ev.Kind = rule.Kind
	ev.Text = rule.Text.text(payload)
	ev.WasCleared = rule.Cleared
	if rule.Limit {
		ev.Reading.Limit = &harness.Limit{}
	}
	if ev.Kind == harness.Prompted {
		ev.Text = hooks.TypedText(ev.Text)
	}
	if isAboutTool {
		a.profile.Tools.describe(&ev, toolCall{tool: f.Tool.text(payload), input: f.Input.value(payload)})
	}
	return ev, nil
}

// Reply never explicitly allows a tool, because that would bypass the user's own permission rules.
func (a adapter) Reply(ev harness.Event, answer harness.Answer) []byte {
	var template, text string
	switch ev.Kind {
	case harness.Started, harness.Prompted, harness.AfterTool:
		template = a.profile.Hooks.ContextReply
		text = answer.Context
	case harness.BeforeTool:
		template = a.profile.Hooks.DenyReply
		text = answer.Deny
	}
	if text == "" {
		return nil
	}
	return []byte(strings.NewReplacer("{event}", escapeForJSON(ev.Name), "{text}", escapeForJSON(text)).Replace(template))
}

// tools maps the names of the harness's tools to the fields of their input. Hooks and transcripts share it.
type tools struct {
	Commands map[string]field `toml:"commands"`
	Writes   map[string]field `toml:"writes"`
	Patches  map[string]field `toml:"patches"`
	// Todos lists the tools that write the agent's to-do list.
	Todos []string `toml:"todos"`
}

type toolCall struct {
	tool  string
	input any
}

// argument returns the text of the field that a table names for this call's tool.
func (c toolCall) argument(table map[string]field) string {
	input, _ := c.input.(map[string]any)
	return table[c.tool].text(input)
}

func (t tools) command(call toolCall) string { return call.argument(t.Commands) }

// files lists what a call writes. A tool that takes a patch may take it as its whole input.
func (t tools) files(call toolCall) []string {
	var files []string
	if path := call.argument(t.Writes); path != "" {
		files = append(files, path)
	}
	if _, takesPatch := t.Patches[call.tool]; takesPatch {
		wholeInput, _ := call.input.(string)
		files = append(files, hooks.PatchedFiles(cmp.Or(wholeInput, call.argument(t.Patches)))...)
	}
	return files
}

// describe gives an event the command that a call runs and the files that it writes.
func (t tools) describe(ev *harness.Event, call toolCall) {
	ev.Command = t.command(call)
	ev.Paths = hooks.AbsolutePaths(ev.Dir, t.files(call)...)
	isOurs := strings.Contains(call.tool, harness.MCPServerName)
	ev.IsClaim = ev.Kind == harness.BeforeTool && isOurs && strings.HasSuffix(call.tool, "claim_step")
	ev.MayTick = ev.Kind == harness.AfterTool && ev.Native.ID != "" && slices.Contains(t.Todos, call.tool)
	var input hooks.ToolInput
	if hooks.Decode([]byte(encode(call.input)), &input) == nil {
		hooks.GuardUnknownTool(ev, call.tool, input)
	}
}
