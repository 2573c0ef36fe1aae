package claudecode

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stepseal/stepseal/session/harness"
)

func TestConversationsAreThoseOfOneDirectory(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	here := filepath.Join(root, "a-b")
	sameFolderDir := filepath.Join(root, "a.b")
	writeLines(t, filepath.Join(here, "file"))
	writeLines(t, filepath.Join(sameFolderDir, "file"))
	where := harness.Installation{Dir: here, Env: []string{"HOME=" + filepath.Join(root, "ho[me")}}
	if list, err := (adapter{}).Conversations(t.Context(), where); err != nil || len(list) > 0 {
		t.Errorf("before its first run: %v, %v", list, err)
	}

	folder := filepath.Join(root, "ho[me/.claude/projects", strings.Replace(folderPattern(here), "*", "hash", 1))
	userRow := func(dir, text string) string {
		return fmt.Sprintf(`{"type":"user","cwd":%q,"message":{"content":%q}}`, dir, text)
	}
	path := writeLines(t, filepath.Join(folder, "mine.jsonl"), `{"type":"mode"}`, userRow(here, "First"), userRow(sameFolderDir, "Second"))
	writeLines(t, filepath.Join(folder, "twin.jsonl"), userRow(sameFolderDir, "Elsewhere"))
	writeLines(t, filepath.Join(folder, "cleared.jsonl"), userRow(here, "<command-name>/clear</command-name>"))
	writeLines(t, filepath.Join(folder, "broken.jsonl"), `{"type":"user"`)
	writeLines(t, filepath.Join(folder, "mine/subagents/agent-1.jsonl"), userRow(here, "Delegated"))
	list, err := adapter{}.Conversations(t.Context(), where)
	if err != nil || len(list) != 1 || list[0].Native != (harness.NativeSession{ID: "mine", Transcript: path}) || list[0].FirstPrompt != "First" {
		t.Errorf("got %+v, %v", list, err)
	}
}

func TestFolderPattern(t *testing.T) {
	long := strings.Repeat("x", maxFolderName-1)
	for dir, want := range map[string]string{
		"/my code/é_1.2": "-my-code---1-2", "/🙂": "---", "/" + long: "-" + long, "/" + long + "y": "-" + long + "-*",
	} {
		if got := folderPattern(dir); got != want {
			t.Errorf("%s: got %q, want %q", dir, got, want)
		}
	}
}

func TestReplayKeepsOnlyTheUsersWords(t *testing.T) {
	path := writeLines(t, filepath.Join(t.TempDir(), "id.jsonl"),
		`{"type":"user","origin":{"kind":"human"},"message":{"content":"Fix the login"}}`,
		`{"type":"user","message":{"content":[{"type":"tool_result","content":"output"}]}}`,
		`{"type":"attachment","attachment":{"type":"queued_command","prompt":"Not that one"}}`,
		`{"type":"attachment","attachment":{"type":"queued_command","prompt":"Done","origin":{"kind":"task-notification"}}}`,
		`{"type":"user","message":{"content":[{"type":"text","text":"[Request interrupted by user]"}]}}`,
		`{"type":"user","isCompactSummary":true,"message":{"content":"A summary"}}`,
		`{"type":"user","isMeta":true,"message":{"content":"A skill's text"}}`,
		`{"type":"user","isSidechain":true,"message":{"content":"A sub-agent's brief"}}`,
		`{"type":"user","message":{"content":"<command-name>/model</command-name>\n<command-message>model</command-message>"}}`,
		`{"type":"user","message":{"content":"<command-message>fix</command-message>\n<command-name>/fix</command-name>\n<command-args>12</command-args>"}}`,
		`{"type":"user","message":{"content":[{"type":"image"},{"type":"text","text":"<div> is off"}]}}`,
		`{"type":"assistant","message":{"content":"Fixed."}}`)
	prompts, memory, err := adapter{}.Replay(t.Context(), harness.Installation{}, harness.NativeSession{Transcript: path})
	if diff := cmp.Diff([]string{"Fix the login", "Not that one", "/fix 12", "<div> is off"}, prompts); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if err != nil || memory.LastMessage != "Fixed." {
		t.Errorf("got %+v, %v", memory, err)
	}
}
