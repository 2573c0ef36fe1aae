package catalog

import (
	"slices"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/session/config"
)

func TestTheUsersProfilesAddAndReplaceHarnesses(t *testing.T) {
	home := t.TempDir()
	environ := []string{"HOME=" + home}
	folder := home + "/.config/stepseal"
	writeFile(t, folder+"/harnesses/mine.toml", `title = "Mine"`, 0o600)
	writeFile(t, folder+"/harnesses/qwen.toml", `title = "My Qwen"`, 0o600)
	writeFile(t, folder+"/harnesses/.#mine.toml", "an editor's lock", 0o600)
	writeFile(t, folder+"/config.toml", "[harness.mine]\nmodels = [\"big\"]", 0o600)
	cfg, err := config.Load(environ, config.Repository{})
	if err != nil {
		t.Fatal(err)
	}
	c := New(environ, cfg)
	mine, _ := c.Find("mine")
	qwen, _ := c.Find("qwen")
	if len(c) != len(builtInAgents(nil))+2 || mine.Info().Title != "Mine" || !slices.Equal(mine.Models, []string{"big"}) || qwen.Info().Title != "My Qwen" {
		t.Errorf("the catalog has %d harnesses, with %+v and %+v", len(c), mine.Info(), qwen.Info())
	}

	writeFile(t, folder+"/harnesses/mine.toml", "\ntitel = 'Mine'", 0o600)
	if _, err := config.Load(environ, config.Repository{}); err == nil || !strings.Contains(err.Error(), "mine.toml:2") {
		t.Errorf("a misspelt key gave %v", err)
	}
}

func TestASecondLoginOfAProfileHasItsOwnTranscripts(t *testing.T) {
	c := New([]string{"HOME=/home"}, config.Config{Harness: map[string]config.Harness{
		"work": {Extends: "copilot", SetEnv: map[string]string{"COPILOT_HOME": "~/work"}},
	}})
	for name, folder := range map[string]string{"copilot": "/home/.copilot", "work": "/home/work"} {
		h, _ := c.Find(name)
		ev, err := h.Parse([]byte(`{"hook_event_name": "SessionStart", "session_id": "7"}`))
		if want := folder + "/session-state/7/events.jsonl"; ev.Native.Transcript != want {
			t.Errorf("the transcript of %s is %q (%v), want %q", name, ev.Native.Transcript, err, want)
		}
	}
}
