package opencode

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/stepseal/stepseal/session/harness"
)

var fixture, _ = filepath.Abs("testdata/opencode.db")

func native(id string) harness.Native { return harness.Native{ID: id, Transcript: fixture} }

func TestConversationsAreThoseOfTheDirectory(t *testing.T) {
	updated := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for dir, want := range map[string][]harness.Conversation{
		"/repo":  {{Native: native("ses_main"), Updated: updated, Opening: "Fix the login"}},
		"/other": {{Native: native("ses_elsewhere"), Updated: updated, Opening: "Only a title"}},
		"/none":  nil,
	} {
		got, err := adapter{}.Conversations(t.Context(), harness.Where{Dir: dir, Env: []string{"OPENCODE_DB=" + fixture}})
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v (-want +got):\n%s", dir, err, diff)
		}
	}
}

func TestNoDatabaseIsNoErrorButABadOneIs(t *testing.T) {
	if list, err := (adapter{}).Conversations(t.Context(), harness.Where{Env: []string{"HOME=" + t.TempDir()}}); list != nil || err != nil {
		t.Errorf("got %v, %v", list, err)
	}
	notOne := filepath.Join(filepath.Dir(fixture), "opencode.sql")
	if _, err := (adapter{}).Conversations(t.Context(), harness.Where{Env: []string{"OPENCODE_DB=" + notOne}}); err == nil {
		t.Error("a file that is no database is no error")
	}
}

func TestReplayLeavesOutWhatOpenCodeWrote(t *testing.T) {
	want := harness.Memory{
		LastWords:   "One test is left.",
		Todos:       []harness.Todo{{Text: "Find the bug", Done: true}, {Text: "Mend the test"}},
		LastFailure: &harness.Failure{Command: "make test", Exit: 2},
	}
	prompts, memory, err := adapter{}.Replay(t.Context(), harness.Where{}, native("ses_main"))
	diff := cmp.Diff([]string{"Fix the login", "Keep the cookie"}, prompts) + cmp.Diff(want, memory) + cmp.Diff(want, New().Recall(native("ses_main")))
	if err != nil || diff != "" {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
}

func TestResumableLooksForTheSessionItself(t *testing.T) {
	for n, want := range map[harness.Native]bool{native("ses_main"): true, native("ses_deleted"): false, native(""): false, {ID: "ses_main"}: false} {
		if got := New().Resumable(n); got != want {
			t.Errorf("%+v: got %t", n, got)
		}
	}
}
