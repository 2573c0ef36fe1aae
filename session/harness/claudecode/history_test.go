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

func TestConversationsBelowTheDirectoryAreListedWithTheirFolders(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	repo := filepath.Join(root, "repo")
	worktree := filepath.Join(repo, ".claude/worktrees/export")
	writeLines(t, filepath.Join(worktree, ".git"))
	// Each session is filed under its last directory.
	save := func(id, text string, dirs ...string) {
		var lines []string
		for _, dir := range dirs {
			lines = append(lines, fmt.Sprintf(`{"type":"user","cwd":%q,"message":{"content":%q}}`, dir, text))
		}
		folder := strings.Replace(folderPattern(dirs[len(dirs)-1]), "*", "hash", 1)
		writeLines(t, filepath.Join(root, ".claude/projects", folder, id+".jsonl"), lines...)
	}
	save("below", planPromptOpening+plan, filepath.Join(repo, "tide"))
	save("beside", "Elsewhere", repo+"-other")
	save("moved", request, repo, worktree)

	for dir, want := range map[string][]string{
		repo:     {"below", filepath.Join(repo, "tide"), "Stream readings straight to CSV"},
		worktree: {"moved", worktree, request},
	} {
		list, err := adapter{}.Conversations(t.Context(), harness.Installation{Dir: dir, Env: []string{"HOME=" + root}})
		var got []string
		for _, c := range list {
			got = append(got, c.Native.ID, c.Dir, c.FirstPrompt)
		}
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("in %s: %v (-want +got):\n%s", dir, err, diff)
		}
	}
}
