package sessions

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/rig"
)

func TestASlowSessionStartDoesNotBlockOtherWorktrees(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Write(".gitattributes", "*.slow filter=slow\n")
	w.Commit("Begin")
	second := filepath.Join(w.Home, "second")
	w.Git("worktree", "add", "--quiet", second)
	w.Must("task", "list")

	// Starting a session takes a snapshot, and this filter holds the snapshot until the test releases it.
	entered := filepath.Join(w.Home, "entered")
	release := filepath.Join(w.Home, "release")
	w.Git("config", "filter.slow.clean", fmt.Sprintf("touch %s; until test -e %s; do sleep 0.05; done; cat", entered, release))
	w.Write("file.slow", "content\n")
	t.Cleanup(func() { w.Write(release, "") })
	awaitStart := w.Start("session", "start", "shell")
	rig.Eventually(t, "the snapshot to begin", func() bool { return w.Exists(entered) })

	w.Must("--workspace", second, "task", "list")

	w.Write(release, "")
	if r := awaitStart(); r.Exit != 0 {
		t.Errorf("the session did not start: exit %d\n%s", r.Exit, r.Stderr)
	}
}

func TestEveryConversationOfAConnectedHarnessIsToldOfADecision(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Must("task", "create", "--title", "Greet", "--objective", "Say hello")
	hook := func(event, conversation string) string {
		t.Helper()
		cmd := exec.Command(filepath.Join(w.Bin, "stepseal"), "hook", "--harness", "claude-code")
		cmd.Dir = w.Dir
		cmd.Env = w.Env
		cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"hook_event_name": %q, "session_id": %q}`, event, conversation))
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return string(out)
	}

	hook("SessionStart", "A")
	hook("SessionStart", "B")
	w.Must("note", "decision", "Use plain text")
	for _, conversation := range []string{"B", "A"} {
		if reply := hook("PostToolUse", conversation); !strings.Contains(reply, "Use plain text") {
			t.Errorf("conversation %s was told %q", conversation, reply)
		}
	}
}
