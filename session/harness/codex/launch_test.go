package codex

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session/harness"
)

func newSpec(args ...string) harness.Spec {
	return harness.Spec{Command: []string{"codex"}, Args: args, Self: "/R&D bin/stepseal", ForwardEnv: []string{"SOCKET"}}
}

func launch(t *testing.T, spec harness.Spec) []string {
	t.Helper()
	l, err := New().Launch(spec)
	if err != nil {
		t.Fatal(err)
	}
	return l.Argv
}

// effectiveValue is the value that Codex ends up with for a key.
func effectiveValue[T any](t *testing.T, argv []string, key string) T {
	t.Helper()
	value, err := lookupOverride[T](grammar.Parse(argv[1:]).Values("-c", "--config"), key)
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func TestLaunchAddsToTheUsersArguments(t *testing.T) {
	for _, c := range []struct{ args, resume, want string }{
		{"", "", "--no-daemon --model=sol -- Continue."},
		{"-i a.png b.png", "", "-i a.png b.png --no-daemon --model=sol -- Continue."},
		{"--no-daemon -m luna fix", "", "--no-daemon -m luna fix"},
		{"-s read-only", "id", "resume id -s read-only --no-daemon --model=sol -- Continue."},
		{"fix", "id", "resume id fix --no-daemon --model=sol"},
		{"resume theirs", "id", "resume theirs --no-daemon --model=sol -- Continue."},
		{"resume --last", "", "resume --last --no-daemon --model=sol -- Continue."},
		{"--search fork", "", "--search fork --no-daemon --model=sol"},
	} {
		spec := newSpec(strings.Fields(c.args)...)
		spec.Model = "sol"
		spec.Prompt = "Continue."
		spec.Resume.ID = c.resume
		argv := launch(t, spec)
		for i := slices.Index(argv, "-c"); i >= 0; i = slices.Index(argv, "-c") {
			argv = slices.Delete(argv, i, i+2)
		}
		if got := strings.Join(argv[1:], " "); got != c.want {
			t.Errorf("%q resuming %q: got %q, want %q", c.args, c.resume, got, c.want)
		}
	}
}

func TestLaunchOffersTheServer(t *testing.T) {
	spec := newSpec()
	want := server{Command: spec.Self, Args: []string{"mcp"}, Forward: spec.ForwardEnv, Approval: "approve", TimeoutSeconds: 120}
	if diff := cmp.Diff(want, effectiveValue[server](t, launch(t, spec), "mcp_servers.stepseal")); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestLaunchTrustsOurHooksAndKeepsTheUsers(t *testing.T) {
	argv := launch(t, newSpec(
		"-c", `hooks.Stop=[{hooks=[{type="command",command="ring"}]}]`,
		`--config=hooks.state={theirs={trusted_hash="sha256:0"}}`,
	))
	want := []hookGroup{
		{[]hook{{Type: "command", Command: "ring"}}},
		{[]hook{{Type: "command", Command: "'/R&D bin/stepseal' hook", TimeoutSeconds: 60}}},
	}
	if diff := cmp.Diff(want, effectiveValue[[]hookGroup](t, argv, "hooks.Stop")); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}

	state := effectiveValue[map[string]trustRecord](t, argv, "hooks.state")
	const identity = `{"event_name":"stop","hooks":[{"async":false,"command":"'/R&D bin/stepseal' hook","timeout":60,"type":"command"}]}`
	for key, want := range map[string]string{
		"theirs":                                "sha256:0",
		"/<session-flags>/config.toml:stop:0:0": "",
		"/<session-flags>/config.toml:stop:1:0": fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(identity))),
	} {
		if got := state[key].Hash; got != want {
			t.Errorf("trust in %s = %q, want %q", key, got, want)
		}
	}
}

func TestLaunchRefusesBrokenHooks(t *testing.T) {
	if _, err := New().Launch(newSpec("-c", "hooks.Stop=[{")); !fault.Is(err, fault.Usage) {
		t.Errorf("got %v, want a usage error", err)
	}
}

func TestDirect(t *testing.T) {
	for args, want := range map[string]bool{
		"": false, "fix it": false, "resume --last": false, "-p exec": false, "-- review": false,
		"exec hi": true, "-c a=b e hi": true, "login": true, "-V": true, "resume --help": true, "--cloud": true, "-m big --cloud fix": true,
	} {
		if got := New().Info().IsPassthrough(strings.Fields(args)); got != want {
			t.Errorf("Direct(%q) = %v", args, got)
		}
	}
}
