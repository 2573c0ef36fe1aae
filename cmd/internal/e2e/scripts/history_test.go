package scripts

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff"
)

func TestAMegabyteOfHistoryIsHandedOverInASmallFile(t *testing.T) {
	w := withTask(t)
	w.Must("task", "edit", "--constraint", "Be brief")
	for n := range 20 {
		payload, err := json.Marshal(map[string]string{
			"hook_event_name": "UserPromptSubmit", "session_id": "one", "prompt": fmt.Sprint(strings.Repeat("history ", 7000), "wish ", n),
		})
		if err != nil {
			t.Fatal(err)
		}
		hook := exec.Command(filepath.Join(w.Bin, "stepseal"), "hook", "--harness", "claude-code")
		hook.Dir = w.Dir
		hook.Env = w.Env
		hook.Stdin = strings.NewReader(string(payload))
		if out, err := hook.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	w.Write(filepath.Join(w.Home, ".config/stepseal/config.toml"), `[harness.reader]
command = ["sh", "-c", "cp \"$0\" .git/copy && mv .git/copy .git/read; cat", "{packet}"]
`)
	w.Must("switch", "reader")
	rig.Eventually(t, "the target to read its packet", func() bool { return w.Exists(".git/read") })

	packet := w.Read(".git/read")
	for _, want := range []string{"Say hello", "Be brief", "wish 19"} {
		if !strings.Contains(packet, want) || len(packet) > handoff.DefaultBudget {
			t.Errorf("want %q within the budget, in these %d bytes:\n%s", want, len(packet), packet)
		}
	}
}
