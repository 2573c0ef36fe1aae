package hooks

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stepseal/stepseal/session/harness"
)

func parse(t *testing.T, event, fields string) harness.Event {
	t.Helper()
	ev, err := Parse([]byte(`{"session_id":"id","transcript_path":"/t.jsonl","cwd":"/repo/sub",` +
		`"hook_event_name":"` + event + `",` + fields + `}`))
	if err != nil {
		t.Fatal(err)
	}
	return ev
}

func TestParse(t *testing.T) {
	limited := harness.Reading{Limit: &harness.Limit{}}
	for _, c := range []struct {
		event, fields string
		want          harness.Event
	}{
		{SessionStart, `"source":"compact"`, harness.Event{Kind: harness.Started}},
		{UserPromptSubmit, `"prompt":"<div> is off"`, harness.Event{Kind: harness.Prompted, Text: "<div> is off"}},
		{UserPromptSubmit, `"prompt":"/review auth"`, harness.Event{Kind: harness.Prompted, Text: "/review auth"}},
		{UserPromptSubmit, `"prompt":"<task-notification>\n<task-id>a1</task-id>"`, harness.Event{}},
		{UserPromptSubmit, `"prompt":"<teammate-message teammate_id=\"a\">hi"`, harness.Event{}},
		{UserPromptSubmit, `"prompt":"\n<command-name>/init</command-name>"`, harness.Event{}},
		{PreToolUse, `"tool_name":"Bash","tool_input":{"command":"ls"}`, harness.Event{Kind: harness.BeforeTool, Command: "ls"}},
		{PreToolUse, `"tool_name":"mcp__x__y","tool_input":{"command":7}`, harness.Event{Kind: harness.BeforeTool}},
		{PostToolUse, `"tool_input":"text","tool_name":"exec"`, harness.Event{Kind: harness.AfterTool}},
		{PostToolUseFailure, `"tool_name":"Bash","tool_input":{"command":"false"},"error":"Exit code 1"`,
			harness.Event{Kind: harness.AfterTool, Command: "false"}},
		{PermissionRequest, `"tool_name":"Bash","tool_input":{"command":"rm x"}`, harness.Event{Kind: harness.PermissionAsked, Command: "rm x"}},
		{Stop, `"last_assistant_message":"Done."`, harness.Event{Kind: harness.TurnEnded, Text: "Done."}},
		{Stop, `"last_assistant_message":null`, harness.Event{Kind: harness.TurnEnded}},
		{Interrupt, `"turn_id":"1"`, harness.Event{Kind: harness.TurnEnded}},
		{StopFailure, `"error":"rate_limit","last_assistant_message":"API Error: 429"`,
			harness.Event{Kind: harness.TurnFailed, Text: "API Error: 429", Reading: limited}},
		{StopFailure, `"error":"server_error"`, harness.Event{Kind: harness.TurnFailed, Text: "server_error"}},
		{StopFailure, `"error":"billing_error","last_assistant_message":"Credit balance is too low"`,
			harness.Event{Kind: harness.TurnFailed, Text: "Credit balance is too low", Reading: harness.Reading{Limit: &harness.Limit{}}}},
		{Stop, `"last_assistant_message":"rate_limit"`, harness.Event{Kind: harness.TurnEnded, Text: "rate_limit"}},
		{PostCompact, `"trigger":"auto"`, harness.Event{Kind: harness.Compacted}},
		{PreCompact, `"trigger":"auto"`, harness.Event{Kind: harness.Compacting}},
		{"NotInventedYet", `"prompt":"hi"`, harness.Event{}},
	} {
		c.want.Name = c.event
		c.want.Dir = "/repo/sub"
		c.want.Native = harness.NativeSession{ID: "id", Transcript: "/t.jsonl"}
		if diff := cmp.Diff(c.want, parse(t, c.event, c.fields)); diff != "" {
			t.Errorf("%s %s (-want +got):\n%s", c.event, c.fields, diff)
		}
	}
}

func TestParsePaths(t *testing.T) {
	const patch = `*** Begin Patch\n*** Add File: a b.txt\n+*** Add File: content\n*** Update File: ../old.go\r\n` +
		`*** Move to: /repo/new.go\n@@\n *** Delete File: context\n*** Delete File: ./a b.txt\n*** End Patch\n`
	const addFile = `apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: new\n+x\n*** End Patch\nEOF\n`
	patched := []string{"/repo/sub/a b.txt", "/repo/old.go", "/repo/new.go"}
	for _, c := range []struct {
		tool, input string
		want        []string
	}{
		{"Write", `{"file_path":"/repo/x/../a.go"}`, []string{"/repo/a.go"}},
		{"Edit", `{"file_path":"a.go"}`, []string{"/repo/sub/a.go"}},
		{"MultiEdit", `{"file_path":"/a.go"}`, []string{"/a.go"}},
		{"NotebookEdit", `{"notebook_path":"/a.ipynb"}`, []string{"/a.ipynb"}},
		{"Write", `{}`, nil},
		{"Read", `{"file_path":"/a.go"}`, nil},
		{"apply_patch", `{"command":"` + patch + `"}`, patched},
		{"Bash", `{"command":"apply_patch <<'EOF'\n` + patch + `EOF"}`, patched},
		{"Bash", `{"command":"cd /repo/x && cd ../sub && applypatch <<'EOF'\n` + patch + `EOF"}`, patched},
		{"Bash", `{"command":"cat <<'EOF' | apply_patch\n` + patch + `EOF"}`, patched},
		{"Bash", `{"command":"cd .. && ` + addFile + `cd 'a b'; ` + addFile + `"}`, []string{"/repo/new", "/repo/a b/new"}},
		{"Bash", `{"command":"cat <<'EOF'\n` + patch + `EOF"}`, nil},
	} {
		got := parse(t, PreToolUse, `"tool_name":"`+c.tool+`","tool_input":`+c.input).Paths
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s %s (-want +got):\n%s", c.tool, c.input, diff)
		}
	}
}

func TestOnlyASubAgentsToolsCount(t *testing.T) {
	for event, want := range map[string]harness.Kind{
		SessionStart:      harness.Ignored,
		UserPromptSubmit:  harness.Ignored,
		Stop:              harness.Ignored,
		PreCompact:        harness.Ignored,
		PreToolUse:        harness.BeforeTool,
		PermissionRequest: harness.PermissionAsked,
	} {
		if ev := parse(t, event, `"agent_id":"a1"`); ev.Kind != want || ev.Native != (harness.NativeSession{}) {
			t.Errorf("%s = %+v, want kind %q and no conversation", event, ev, want)
		}
	}
}

func TestParseRefusesOnlyWhatIsNotJSON(t *testing.T) {
	for payload, refused := range map[string]bool{"": true, `{"cwd":`: true, "[]": false, "null": false} {
		if ev, err := Parse([]byte(payload)); (err != nil) != refused || ev.Kind != harness.Ignored {
			t.Errorf("Parse(%q) = %+v, %v", payload, ev, err)
		}
	}
}

func TestReply(t *testing.T) {
	both := harness.Answer{Context: "brief", Deny: "protected"}
	for _, c := range []struct {
		event  string
		answer harness.Answer
		want   string
	}{
		{SessionStart, both, `{"hookSpecificOutput":{"hookEventName":"SessionStart","additionalContext":"brief"}}`},
		{PostToolUseFailure, both, `{"hookSpecificOutput":{"hookEventName":"PostToolUseFailure","additionalContext":"brief"}}`},
		{PreToolUse, both,
			`{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"protected"}}`},
		{PreToolUse, harness.Answer{}, ""},
		{SessionStart, harness.Answer{}, ""},
		{PermissionRequest, both, ""},
		{Stop, both, ""},
	} {
		if got := Reply(parse(t, c.event, `"model":"m"`), c.answer); string(got) != c.want {
			t.Errorf("%s %+v = %s, want %s", c.event, c.answer, got, c.want)
		}
	}
}

func TestCommandSurvivesTheShell(t *testing.T) {
	echo, err := exec.LookPath("echo")
	if err != nil {
		t.Fatal(err)
	}
	dir := filepath.Join(t.TempDir(), `it's $HOME; "x"`)
	if err := os.Symlink(filepath.Dir(echo), dir); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.Command("sh", "-c", Command(filepath.Join(dir, "echo"))).CombinedOutput(); string(out) != "hook\n" {
		t.Errorf("got %q, %v", out, err)
	}
}
