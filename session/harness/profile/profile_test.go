package profile

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/stepseal/stepseal/assets"
	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/readertest"
)

func newAdapter(t *testing.T, content []byte, environ ...string) harness.Adapter {
	t.Helper()
	p, err := Parse("mine", "mine.toml", content)
	if err != nil {
		t.Fatal(err)
	}
	return p.Adapter(environ)
}

func writeFile(t *testing.T, path string, lines ...string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAMistakeInAProfileIsNamed(t *testing.T) {
	for content, want := range map[string]string{
		"title = 'x'\n[hooks]\nevent = []":                             `mine.toml:3: unknown key "hooks.event"`,
		"[screen]\nready = '('":                                        "mine.toml:2: ",
		"[[hooks.events]]\nkind = 'started'\nwhen = { a = '[' }":       "mine.toml:3: ",
		"[[hooks.events]]\nkind = 'started'\nwhen = { a.b = 'x' }":     "mine.toml",
		"[[hooks.events]]\nkind = 'start'":                             `is "start", and must be one of started`,
		"[hooks]\ndeny_reply = '{}'":                                   "hooks.deny_reply must be JSON with {text}",
		"[launch]\nargs = ['{rundir}']":                                `"{rundir}"`,
		"[[launch.files]]\npath = '../x'":                              "must be relative",
		"[[launch.files]]\npath = 'x.json'\ncontent = '{\"a\":{run}}'": "is not JSON",
		"[[transcript.entries]]\nkind = 'edit'":                        "needs call",
		"[[transcript.entries]]\nkind = 'todos'":                       "needs list, text and done",
		"[hooks]\nnested_variable = '$MINE'":                           "the name of a variable",
		"[transcript]\nfiles = ['~/x']":                                "must contain {session}",
	} {
		_, err := Parse("mine", "mine.toml", []byte(content))
		if !fault.Is(err, fault.Usage) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", content, err, want)
		}
	}
}

func TestAnEmptyProfilePromisesNothing(t *testing.T) {
	a := newAdapter(t, []byte("\ufefftitle = 'Mine'\r\n"))
	_, watches := a.(harness.Watcher)
	_, runsHeadless := a.(harness.Headless)
	if info := a.Info(); watches || runsHeadless || info.HasHooks || a.Ready(nil) || info.Command[0] != "mine" {
		t.Errorf("it watches: %v, runs headless: %v, and is %+v", watches, runsHeadless, info)
	}
}

func TestLaunchKeepsTheUsersChoicesAndTheFileThatItHides(t *testing.T) {
	theirs := writeFile(t, filepath.Join(t.TempDir(), "defaults.json"),
		`{"permissions": {"allow": ["Read"], "deny": ["Bash"]}, /* mine */ "ui": {"enableFollowupSuggestions": true}}`)
	launch, err := newAdapter(t, assets.ProfileQwen).Launch(harness.Spec{
		Command: []string{"/bin/mine"}, Args: []string{"-m", "theirs"}, Env: []string{"QWEN_CODE_SYSTEM_DEFAULTS_PATH=" + theirs},
		RunDir: t.TempDir(), Self: `/a "b"/stepseal`, Model: "ours", Prompt: "Say {run}", Resume: harness.NativeSession{ID: "7"},
	})
	if err != nil {
		t.Fatal(err)
	}
	if want := []string{"/bin/mine", "-m", "theirs", "--resume=7", "-i", "Say {run}"}; !slices.Equal(launch.Argv, want) {
		t.Errorf("the command is %q, want %q", launch.Argv, want)
	}
	settings, _ := os.ReadFile(env.Get(launch.Env, "QWEN_CODE_SYSTEM_DEFAULTS_PATH"))
	for _, want := range []string{`"allow":["Read","mcp__stepseal"],"deny":["Bash"]`, `Suggestions":true`, `"command":"/a \"b\"/stepseal"`, `"Stop":[`} {
		if !strings.Contains(string(settings), want) {
			t.Errorf("no %s in %s", want, settings)
		}
	}
}

func TestOnlyAConversationRunsInThePane(t *testing.T) {
	isPassthrough := newAdapter(t, assets.ProfileQwen).Info().IsPassthrough
	for args, want := range map[string]bool{
		"": false, "-m big": false, "-i hello --yolo": false, "--resume": false, "--new-option value": false,
		"mcp list": true, "new-command": true, "--yolo hello": true, "-p hello": true, "--model=big hello": true, "--help": true,
	} {
		if got := isPassthrough(strings.Fields(args)); got != want {
			t.Errorf("%q: got %v", args, got)
		}
	}
}

func TestPayloadsBecomeEvents(t *testing.T) {
	a := newAdapter(t, assets.ProfileCopilot, "HOME=/home")
	native := harness.NativeSession{ID: "7", Transcript: "/home/.copilot/session-state/7/events.jsonl"}
	tool := harness.Event{Kind: harness.BeforeTool, Name: "PreToolUse", Dir: "/repo", Native: native}
	for fields, change := range map[string]func(*harness.Event){
		`"tool_name": "Bash", "tool_input": {"command": "ls"}`:                       func(ev *harness.Event) { ev.Command = "ls" },
		`"tool_name": "Unheard", "tool_input": {"command": "ls"}`:                    func(ev *harness.Event) { ev.Command = "ls" },
		`"tool_name": "Write", "tool_input": {"path": "a"}`:                          func(ev *harness.Event) { ev.Paths = []string{"/repo/a"} },
		`"tool_name": "Edit", "tool_input": "*** Begin Patch\n*** Update File: b\n"`: func(ev *harness.Event) { ev.Paths = []string{"/repo/b"} },
		`"tool_name": "Read", "tool_input": {"path": "a"}`:                           func(*harness.Event) {},
		`"agent_id": "helper", "tool_input": 3`:                                      func(ev *harness.Event) { ev.Native = harness.NativeSession{} },
	} {
		want := tool
		change(&want)
		got, err := a.Parse([]byte(`{"hook_event_name": "PreToolUse", "session_id": "7", "cwd": "/repo", ` + fields + `}`))
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%s: %v (-want +got):\n%s", fields, err, diff)
		}
	}
	for _, payload := range []string{
		`[]`, `null`, `{"hook_event_name": "Stopped"}`, `{"hook_event_name": "Stop", "agent_id": "helper"}`,
		`{"hook_event_name": "UserPromptSubmit", "prompt": "<system_notification>\nDone"}`,
	} {
		if ev, err := a.Parse([]byte(payload)); ev.Kind != harness.Ignored || err != nil {
			t.Errorf("%s gave %+v, %v", payload, ev, err)
		}
	}
	reply := a.Reply(harness.Event{Kind: harness.Prompted}, harness.Answer{Context: "\"{event}\"\n"})
	if string(reply) != `{"additionalContext": "\"{event}\"\n"}` || a.Reply(tool, harness.Answer{}) != nil {
		t.Errorf("the reply is %s", reply)
	}
}

func TestWhatAnAgentPrintsDoesNotChangeItsState(t *testing.T) {
	a := newAdapter(t, assets.ProfileCopilot)
	const (
		idle    = "────\n❯\n────\n ? help\n"
		working = "────\n❯\n────\n ◉ Working esc interrupt\n"
		dialog  = "╭───╮\n│ ❯ 1. Yes │\n│ esc to cancel │\n╰───╯\n"
		loading = "────\n❯\n────\n ● Loading: 1 plugin\n"
		draft   = "────\n❯ half\n────\n @ files\n"
	)
	for bottom, want := range map[string]harness.State{idle: harness.Idle, working: harness.Working, dialog: harness.Blocked, draft: harness.Idle, loading: ""} {
		for _, printed := range []string{"", idle, working, dialog} {
			var lines []harness.Line
			for row := range strings.SplitSeq(" ● Look:\n"+printed+" /repo\n"+bottom, "\n") {
				lines = append(lines, harness.Line{Text: row})
			}
			state, _ := a.(harness.Watcher).Watch("", lines)
			if isReady := a.Ready(lines); state != want || (isReady && (bottom == dialog || bottom == draft)) {
				t.Errorf("%q under %q is %q, and ready: %v", bottom, printed, state, isReady)
			}
		}
	}
}

const (
	qwenPrompt = `{"uuid":"1","sessionId":"7","cwd":"DIR","type":"user","message":{"parts":[{"text":"Greet"},{"text":"from a hook"}]}}`
	qwenCalls  = `{"uuid":"2","type":"assistant","usageMetadata":{"totalTokenCount":900},"contextWindowSize":2000,"message":{"parts":[` +
		`{"text":"Hmm","thought":true},{"text":"Looking."},{"functionCall":{"id":"a","name":"run_shell_command","args":{"command":"ls x"}}},` +
		`{"functionCall":{"id":"b","name":"write_file","args":{"file_path":"/a"}}},{"functionCall":{"id":"c","name":"edit","args":{"file_path":"/b"}}}]}}`
)

func TestATranscriptFeedsTheRecordAndAdopt(t *testing.T) {
	home := filepath.Join(t.TempDir(), "[home]")
	dir := t.TempDir()
	path := writeFile(t, home+"/.qwen/projects/p/chats/7.jsonl", strings.Replace(qwenPrompt, "DIR", dir, 1), qwenCalls,
		`{"uuid":"3","type":"tool_result","toolCallResult":{"callId":"a","status":"error","executionStatus":"error","resultDisplay":{"output":"No x","exitCode":2}}}`,
		`{"uuid":"4","type":"tool_result","toolCallResult":{"callId":"b","status":"success","executionStatus":"success"}}`,
		`{"uuid":"5","message":{"parts":[{"functionResponse":{"response":{"error":"User did not allow it"}}}]},"toolCallResult":{"callId":"c","status":"cancelled"}}`,
		`{"uuid":"6","type":"user","subtype":"cron","message":{"parts":[{"text":"Wake up"}]}}`)
	writeFile(t, home+"/.qwen/projects/q/chats/8.jsonl", strings.Replace(qwenPrompt, "DIR", "/elsewhere", 1))
	a := newAdapter(t, assets.ProfileQwen)
	readertest.WantFile(t, a.(harness.TranscriptReader), path,
		"prompt Greet", "reply Looking.", "command [ls x] No x (exit 2)", "edit /a", "refusal [edit: /b]", "injected Wake up")

	list, err := a.(harness.SessionLister).Conversations(t.Context(), harness.Installation{Dir: dir, Env: []string{"HOME=" + home}})
	if err != nil || len(list) != 1 || list[0].Native.ID != "7" || list[0].FirstPrompt != "Greet" || !a.Resumable(list[0].Native) {
		t.Errorf("the conversations are %+v (%v)", list, err)
	}
}

func TestPlansAndListsAreRecorded(t *testing.T) {
	result := func(display string) string { return `{"toolCallResult":{"resultDisplay":{` + display + `}}}` }
	qwen := writeFile(t, filepath.Join(t.TempDir(), "qwen"),
		result(`"message":"Plan was rejected. Remaining in plan mode.","plan":"First"`),
		result(`"message":"Leader approved.","plan":"Another agent's choice"`),
		result(`"message":"User approved.","plan":"Second"`),
		result(`"type":"todo_list","todos":[{"content":"One","status":"completed"},{"content":"Two","status":"pending"}]`),
		result(`"type":"todo_list"`),
		result(`"type":"todo_list","todos":[]`))
	readertest.WantFile(t, newAdapter(t, assets.ProfileQwen).(harness.TranscriptReader), qwen,
		"plan [First] First", "plan [Second] Second (approved)", "todos {One true} {Two false}", "todos")

	response := func(id, actor, members string) string {
		return `{"id":"` + id + `","type":"human_response.recorded","data":{"toolCallId":"a","actor":"` + actor + `","response":{` + members + `}}}`
	}
	copilot := writeFile(t, filepath.Join(t.TempDir(), "copilot"),
		`{"type":"tool.execution_start","data":{"toolCallId":"a","toolName":"exit_plan_mode"}}`,
		response("1", "human_response", `"planContent":"First","approved":false,"feedback":"Shorter"`),
		response("2", "host_automation", `"planContent":"Nobody's choice","approved":true`),
		response("3", "host_automation", `"question":"Which?","answer":"Any"`),
		response("4", "human_response", `"planContent":"Second","approved":true`))
	readertest.WantFile(t, newAdapter(t, assets.ProfileCopilot).(harness.TranscriptReader), copilot,
		"plan [First] First", "refusal [exit_plan_mode] Shorter", "plan [Second] Second (approved)")
}

func TestEachResponseIsCountedOnce(t *testing.T) {
	const spent = `"type":"session.usage_record","data":{"usage":{"model":"m","inputTokens":100,"cacheReadTokens":30,"outputTokens":5}}}`
	native := harness.NativeSession{Transcript: writeFile(t, filepath.Join(t.TempDir(), "t"),
		`{"timestamp":"2026-01-01T00:00:00Z","type":"user.message","data":{"content":"Greet"}}`,
		`{"timestamp":"2026-01-01T00:00:02Z",`+spent, `{"timestamp":"2026-01-01T00:00:05Z",`+spent)}
	var got []string
	var cursor harness.Cursor
	for range 2 {
		var err error
		cursor, err = newAdapter(t, assets.ProfileCopilot).(harness.UsageReader).ReadUsage(native, cursor, func(u record.Usage) {
			got = append(got, fmt.Sprint(u.Model, " ", u.Tokens.Input, u.Tokens.Cached, u.Tokens.Output, time.Duration(u.Duration)))
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if want := []string{"m 70 30 5 2s", "m 70 30 5 3s"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAJobDropsTheConfiguredOptionsThatContradictIt(t *testing.T) {
	launch, err := newAdapter(t, assets.ProfileQwen).(harness.Headless).PlanJob(harness.Job{
		Command: strings.Fields("npx -y mine --yolo -m theirs --proxy p --approval-mode=auto"), Model: "ours", ReadOnly: true,
	})
	want := "npx -y mine --proxy p --output-format=stream-json --approval-mode=plan --model=ours"
	if got := strings.Join(launch.Argv, " "); got != want || err != nil {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
}

func TestARefusalIsALimitOnceItHasLasted(t *testing.T) {
	meter := newAdapter(t, assets.ProfileQwen).(harness.Meter)
	refusal := func(at time.Time) string {
		return `{"subtype":"ui_telemetry","timestamp":"` + at.Format(time.RFC3339) + `","systemPayload":{"uiEvent":{"status_code":429}}}`
	}
	old := refusal(time.Now().Add(-time.Hour))
	fresh := refusal(time.Now().Add(time.Hour))
	for name, c := range map[string]struct {
		rows    []string
		isLimit bool
	}{
		"it has lasted":     {[]string{qwenCalls, old, fresh}, true},
		"it has just begun": {[]string{qwenCalls, fresh}, false},
		"a retry worked":    {[]string{old, qwenCalls}, false},
		"a new turn began":  {[]string{qwenCalls, old, qwenPrompt}, false},
	} {
		reading := meter.Measure(harness.NativeSession{Transcript: writeFile(t, filepath.Join(t.TempDir(), "t"), c.rows...)})
		if (reading.Limit != nil) != c.isLimit || !cmp.Equal(reading.Usage, &harness.Usage{Used: 900, Window: 2000}) {
			t.Errorf("%s: the limit is %v, and the usage %v", name, reading.Limit, reading.Usage)
		}
	}
}

func TestAJobsOutputIsAddedUp(t *testing.T) {
	job := newAdapter(t, assets.ProfileQwen).(harness.Headless)
	const response = `{"type":"assistant","session_id":"7","message":{"usage":{"input_tokens":100,"cache_read_input_tokens":30,"output_tokens":5}}}`
	var got harness.Report
	for _, line := range []string{response, "a warning", response, `{"type":"result","is_error":false,"result":"Done."}`} {
		job.ParseLine([]byte(line), &got)
	}
	want := harness.Report{Session: "7", Answer: "Done.", Finished: true, Responded: true, Tokens: &harness.Tokens{Input: 140, Cached: 60, Output: 10}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
