package pi

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stepseal/stepseal/session/harness"
)

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestConversationsAreFoundWhereverTheyAreKept(t *testing.T) {
	const prompt = `{"type":"message","id":"1","parentId":null,"message":{"role":"user","content":"Hello"}}`
	for _, c := range []struct{ env, command, settings, folder string }{
		{folder: ".pi/agent/sessions/REPO"},
		{env: "PI_CODING_AGENT_DIR=~/moved", folder: "moved/sessions/REPO"},
		{settings: `{"sessionDir": "talks"}`, folder: "repo/talks"},
		{env: "PI_CODING_AGENT_SESSION_DIR=~/all", settings: `{"sessionDir": "talks"}`, folder: "all"},
		{env: "PI_CODING_AGENT_SESSION_DIR=~/all", command: "pi --session-dir ../flag", folder: "flag"},
	} {
		user, _ := filepath.EvalSymlinks(t.TempDir())
		where := harness.Installation{Dir: user + "/repo", Env: []string{"HOME=" + user, c.env}, Command: strings.Fields(c.command)}
		write(t, where.Dir+"/README", "")
		write(t, user+"/.pi/agent/settings.json", c.settings)
		if list, err := (adapter{}).Conversations(t.Context(), where); list != nil || err != nil {
			t.Errorf("before any session: %v, %v", list, err)
		}

		folder := filepath.Join(user, strings.Replace(c.folder, "REPO", "-"+strings.ReplaceAll(where.Dir, "/", "-")+"--", 1))
		header := func(id, dir string) string { return fmt.Sprintf(`{"type":"session","id":%q,"cwd":%q}`+"\n", id, dir) }
		write(t, folder+"/a.jsonl", header("ours", where.Dir)+prompt)
		write(t, folder+"/b.jsonl", header("elsewhere", user)+prompt)
		write(t, folder+"/c.jsonl", header("unprompted", where.Dir))
		write(t, folder+"/d.jsonl", prompt)
		list, err := adapter{}.Conversations(t.Context(), where)
		want := harness.NativeSession{ID: "ours", Transcript: folder + "/a.jsonl"}
		if err != nil || len(list) != 1 || list[0].Native != want || list[0].FirstPrompt != "Hello" {
			t.Errorf("%+v: got %+v, %v", c, list, err)
		}
	}
}

func TestConversationsInSubfoldersAreListed(t *testing.T) {
	user, _ := filepath.EvalSymlinks(t.TempDir())
	for _, name := range []string{"repo", "repo/tide", "repo-other"} {
		dir := filepath.Join(user, name)
		write(t, dir+"/README", "")
		write(t, filepath.Join(user, ".pi/agent/sessions", defaultFolderName(dir), "a.jsonl"),
			fmt.Sprintf(`{"type":"session","id":%q,"cwd":%q}`+"\n", name, dir)+promptRow("", "Hello"))
	}
	where := harness.Installation{Dir: user + "/repo", Env: []string{"HOME=" + user}}
	list, err := adapter{}.Conversations(t.Context(), where)
	var dirs []string
	for _, c := range list {
		dirs = append(dirs, strings.TrimPrefix(c.Dir, user))
		if !New().Resumable(c.Native) {
			t.Errorf("%+v cannot be resumed", c)
		}
	}
	if diff := cmp.Diff([]string{"/repo", "/repo/tide"}, dirs); err != nil || diff != "" {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
}
