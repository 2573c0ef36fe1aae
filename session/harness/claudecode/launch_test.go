package claudecode

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/hooks"
)

func newSpec(t *testing.T, args ...string) harness.Spec {
	return harness.Spec{Command: []string{"claude"}, Args: args, Dir: t.TempDir(), RunDir: t.TempDir(), Self: "/my bin/stepseal"}
}

func launch(t *testing.T, spec harness.Spec) []string {
	t.Helper()
	l, err := New().Launch(spec)
	if err != nil {
		t.Fatal(err)
	}
	return l.Argv
}

func readJSON[T any](t *testing.T, dir, name string) (value T) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, name))
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func TestLaunchAddsToTheUsersArguments(t *testing.T) {
	for args, want := range map[string]string{
		"":                   "OURS --model=opus --resume=id -- Continue.",
		"--add-dir a b":      "--add-dir a b OURS --model=opus --resume=id -- Continue.",
		"fix --model haiku":  "fix --model haiku OURS --resume=id",
		"--resume":           "--resume OURS --model=opus -- Continue.",
		"-c -- --not-a-flag": "-c OURS --model=opus -- --not-a-flag",
	} {
		spec := newSpec(t, strings.Fields(args)...)
		spec.Model = "opus"
		spec.Prompt = "Continue."
		spec.Resume.ID = "id"
		spec.Command = []string{"claude", "--tools", "Read"}
		want = "claude --tools Read --mcp-config=" + spec.RunDir + "/mcp.json " +
			strings.Replace(want, "OURS", "--settings "+spec.RunDir+"/settings.json", 1)
		if got := strings.Join(launch(t, spec), " "); got != want {
			t.Errorf("%q: got %q, want %q", args, got, want)
		}
	}
}

func TestLaunchOffersTheServer(t *testing.T) {
	spec := newSpec(t)
	spec.Env = []string{"SOCKET=/s", "KEY=secret"}
	spec.ForwardEnv = []string{"SOCKET", "UNSET"}
	launch(t, spec)
	want := serverList{map[string]server{"stepseal": {
		Command: spec.Self, Args: []string{"mcp"}, Env: map[string]string{"SOCKET": "${SOCKET}"},
		AlwaysLoad: true, TimeoutMillis: 120_000,
	}}}
	if diff := cmp.Diff(want, readJSON[serverList](t, spec.RunDir, "mcp.json")); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestLaunchKeepsTheUsersSettings(t *testing.T) {
	const userSettings = `{"theme":"light","permissions":{"allow":["Read"],"deny":["Bash"]},
		"hooks":{"Stop":[{"hooks":[{"type":"command","command":"ring"}]}],"PreCompact":null}}`
	type settings struct {
		Theme       string
		Permissions map[string][]string
		Hooks       map[string][]hookGroup
	}
	want := settings{
		Theme:       "light",
		Permissions: map[string][]string{"allow": {"Read", "mcp__stepseal"}, "deny": {"Bash"}},
		Hooks:       map[string][]hookGroup{hooks.Stop: {{[]hook{{Type: "command", Command: "ring"}}}}},
	}
	for _, event := range hookEvents {
		want.Hooks[event] = append(want.Hooks[event], hookGroup{[]hook{{"command", "'/my bin/stepseal' hook", 60}}})
	}

	configured := newSpec(t)
	configured.Command = []string{"claude", "--settings", "mine.json"}
	for name, spec := range map[string]harness.Spec{
		"inline":     newSpec(t, "--settings", userSettings),
		"last file":  newSpec(t, "--settings", "{}", "--settings=mine.json"),
		"configured": configured,
	} {
		if err := os.WriteFile(filepath.Join(spec.Dir, "mine.json"), []byte(userSettings), 0o400); err != nil {
			t.Fatal(err)
		}
		launch(t, spec)
		if diff := cmp.Diff(want, readJSON[settings](t, spec.RunDir, "settings.json")); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestLaunchRefusesBrokenSettings(t *testing.T) {
	for _, value := range []string{"missing.json", `{"hooks":`, `{"hooks":[]}`, `{"permissions":{"allow":"Read"}}`} {
		if _, err := New().Launch(newSpec(t, "--settings", value)); !fault.Is(err, fault.Usage) {
			t.Errorf("--settings %s: got %v, want a usage error", value, err)
		}
	}
}

func TestDirect(t *testing.T) {
	for args, want := range map[string]bool{
		"": false, "fix it": false, "--resume": false, "--name mcp": false, "-- -p": false, "--append-system-prompt -p": false,
		"-p hi": true, "-cp hi": true, "hi --print": true, "--version": true, "-h": true, "mcp list": true, "--verbose update": true,
	} {
		if got := New().Info().IsPassthrough(strings.Fields(args)); got != want {
			t.Errorf("Direct(%q) = %v", args, got)
		}
	}
}

func TestLaunchSaysWhetherToGoOnAfterALimit(t *testing.T) {
	for stops, want := range map[bool]string{true: "false", false: ""} {
		spec := newSpec(t)
		spec.StopAtLimit = stops
		launch(t, spec)
		if got := string(readJSON[rawObject](t, spec.RunDir, "settings.json")["autoContinueAtUsageLimit"]); got != want {
			t.Errorf("with StopAtLimit %v, autoContinueAtUsageLimit is %q", stops, got)
		}
	}
}
