package claudecode

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/stepseal/stepseal/session/harness"
)

func writeLines(t *testing.T, path string, lines ...string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestParseStatus(t *testing.T) {
	measured := func(used, window int, quota *harness.Quota) harness.Event {
		usage := &harness.Usage{Used: used, Window: window}
		return harness.Event{Kind: harness.Measured, Reading: harness.Reading{Usage: usage, Quota: quota}}
	}
	for name, c := range map[string]struct {
		payload string
		want    harness.Event
	}{
		"the cache counts, and totals do not": {`{"session_id":"id","context_window":{"context_window_size":200000,"total_input_tokens":999999,
			"current_usage":{"input_tokens":1,"cache_creation_input_tokens":20,"cache_read_input_tokens":300,"output_tokens":4000}}}`,
			measured(321, 200_000, nil)},
		"before any response": {`{"context_window":{"context_window_size":200000,"current_usage":null}}`, measured(0, 200_000, nil)},
		"the tightest allowance": {`{"context_window":{},"rate_limits":{"five_hour":{"used_percentage":12,"resets_at":100},
			"seven_day":{"used_percentage":91.5,"resets_at":900}}}`, measured(0, 0, &harness.Quota{Percent: 91.5, Reset: time.Unix(900, 0)})},
		"two spent allowances": {`{"context_window":{},"rate_limits":{"five_hour":{"used_percentage":103,"resets_at":100},
			"seven_day":{"used_percentage":100,"resets_at":900}}}`, measured(0, 0, &harness.Quota{Percent: 100, Reset: time.Unix(900, 0)})},
		"fields of other types": {`{"context_window":{"context_window_size":"1M","current_usage":[5]},"rate_limits":7}`, measured(0, 0, nil)},
		"something else":        {`{"session_id":"id","context":{"used":5}}`, harness.Event{}},
		"a hook":                {`{"hook_event_name":"Stop","context_window":{}}`, harness.Event{Kind: harness.TurnEnded, Name: "Stop"}},
	} {
		got, err := New().Parse([]byte(c.payload))
		if diff := cmp.Diff(c.want, got); err != nil || diff != "" {
			t.Errorf("%s: %v (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestTheStatusLineIsRelayedAndStillShown(t *testing.T) {
	const input = `{"cwd":"it's 100%s \n $HOME"}`
	line := func(command string) string {
		return `{"statusLine":{"type":"command","padding":2,"command":"` + command + `"}}`
	}
	for name, c := range map[string]struct {
		user, project, local string
		args                 []string
		want                 string
	}{
		"none":              {},
		"the user's":        {user: line(`printf 'mine '; cat # a comment`), want: "mine " + input + "\n"},
		"the project's":     {user: line("echo user"), project: line("echo project"), want: "project\n"},
		"the root's local":  {project: line("echo project"), local: line("echo local"), want: "local\n"},
		"a broken project":  {user: "\uFEFF" + line("echo user"), project: `{"statusLine":`, want: "user\n"},
		"a source left out": {user: line("echo user"), project: line("echo project"), args: []string{"--setting-sources", "user"}, want: "user\n"},
		"today's":           {project: line("echo project"), args: []string{"--settings", line("echo today")}, want: "today\n"},
	} {
		spec := newSpec(t, c.args...)
		config := t.TempDir()
		spec.Env = []string{"CLAUDE_CONFIG_DIR=" + config}
		spec.Self = writeLines(t, filepath.Join(spec.RunDir, "my bin/stepseal"), "#!/bin/sh", `cat >"$0.$1"; echo noise; exit 0`)
		writeLines(t, filepath.Join(spec.Dir, ".git"))
		writeLines(t, filepath.Join(spec.Dir, ".claude/settings.local.json"), c.local)
		spec.Dir = filepath.Join(spec.Dir, "sub")
		writeLines(t, filepath.Join(config, "settings.json"), c.user)
		writeLines(t, filepath.Join(spec.Dir, ".claude/settings.json"), c.project)
		launch(t, spec)

		setting := readJSON[struct {
			StatusLine struct {
				Type, Command string
				Padding       int
			}
		}](t, spec.RunDir, "settings.json").StatusLine
		cmd := exec.Command("sh", "-c", setting.Command)
		cmd.Stdin = strings.NewReader(input + "\n")
		if shown, err := cmd.Output(); err != nil || string(shown) != c.want {
			t.Errorf("%s: it shows %q (%v), want %q", name, shown, err, c.want)
		}
		if relayed, _ := os.ReadFile(spec.Self + ".hook"); string(relayed) != input+"\n" {
			t.Errorf("%s: it relayed %q", name, relayed)
		}
		if setting.Type != "command" || c.want != "" && setting.Padding != 2 {
			t.Errorf("%s: the setting is %+v", name, setting)
		}
	}
}

func TestMeasureFindsTheEndOfALimit(t *testing.T) {
	const limit = `{"type":"assistant","error":"rate_limit","quotaLimits":{"resetsAt":900}}`
	for name, c := range map[string]struct {
		rows []string
		want *harness.Limit
	}{
		"the latest row": {
			[]string{limit, `{"type":"blob","body":{"type":"user"}}`, `{"type":"user","isSidechain":true}`},
			&harness.Limit{Reset: time.Unix(900, 0)},
		},
		"an earlier turn":  {[]string{limit, `{"type":"user","message":{"content":"Again"}}`}, nil},
		"words of a limit": {[]string{`{"type":"assistant","message":{"content":"\"error\":\"rate_limit\""}}`}, nil},
	} {
		native := harness.NativeSession{Transcript: writeLines(t, filepath.Join(t.TempDir(), "id.jsonl"), c.rows...)}
		if diff := cmp.Diff(harness.Reading{Limit: c.want}, adapter{}.Measure(native)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
