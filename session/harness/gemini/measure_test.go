package gemini

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stepseal/stepseal/session/harness"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// tempDir returns a temporary folder whose path has no symbolic links.
func tempDir(t *testing.T) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	return dir
}

func write(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o600))
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

// writeTranscript copies the recorded conversation into home, up to the first line that
// contains until. It marks home as the directory in which the conversation took place.
func writeTranscript(t *testing.T, home, until string) harness.NativeSession {
	t.Helper()
	const id = "ecc024df-4e7a-48ff-a691-e107f28afd4d"
	before, after, found := strings.Cut(read(t, "testdata/conversation.jsonl"), until)
	if !found {
		t.Fatalf("the conversation has no %q", until)
	}
	rest, _, _ := strings.Cut(after, "\n")
	project := filepath.Join(home, configFolder, "tmp", "repo")
	path := filepath.Join(project, "chats", "session-2026-12-25T07-39-"+id[:8]+".jsonl")
	write(t, path, before+until+rest+"\n")
	write(t, filepath.Join(project, ".project_root"), home)
	return harness.NativeSession{ID: id, Transcript: path}
}

func TestMeasure(t *testing.T) {
	using := func(tokens int) *harness.Usage { return &harness.Usage{Used: tokens, Window: 1_048_576} }
	for until, want := range map[string]harness.Reading{
		"Write the greetings":             {},
		"English is written.":             {Usage: using(12_000)},
		`"$set":{"messages":[{"id":"98d2`: {Usage: using(13_000)}, // A cancelled turn is no compaction.
		"Mock summary.":                   {Usage: &harness.Usage{}},
		"Big now.":                        {Usage: using(600_000)},
		"Context compressed from":         {Usage: &harness.Usage{}},
		"This request failed":             {Usage: using(9_500), Limit: &harness.Limit{}},
		"Back again":                      {Usage: using(9_500)}, // Nor is a resume.
	} {
		if diff := cmp.Diff(want, (adapter{}).Measure(writeTranscript(t, t.TempDir(), until))); diff != "" {
			t.Errorf("up to %q:\n%s", until, diff)
		}
	}
}

func TestOnlyAConversationWithAPromptIsListedOrResumed(t *testing.T) {
	home := t.TempDir()
	list := func(dir string) []harness.Conversation {
		found, err := adapter{}.Conversations(t.Context(), harness.Installation{Dir: dir, Env: []string{"HOME=" + home}})
		must(t, err)
		return found
	}
	if got := list(home); got != nil {
		t.Errorf("before its first run: %+v", got)
	}
	if native := writeTranscript(t, home, "CTX"); New().Resumable(native) || list(home) != nil {
		t.Error("what a hook added was taken for a prompt")
	}
	native := writeTranscript(t, home, "Write the greetings")
	got := list(home)
	if len(got) != 1 || got[0].Native != native || got[0].FirstPrompt != "Write the greetings" || !New().Resumable(native) {
		t.Errorf("got %+v, want %+v", got, native)
	}
	if got := list(t.TempDir()); got != nil {
		t.Errorf("in another directory: %+v", got)
	}
	must(t, os.Remove(native.Transcript))
	if New().Resumable(native) {
		t.Error("a deleted conversation can be resumed")
	}
}
