//go:build conformance

package conformance

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/mockmodel"
	"github.com/stepseal/stepseal/cmd/internal/rig"
)

func init() { installers["gemini"] = installGemini }

func installGemini(t *testing.T, w *rig.World) *agent {
	model := mockmodel.New(t)
	w.Link("gemini", pinnedPath(t, "STEPSEAL_TEST_GEMINI"))
	linkNode(t, w)
	linkBash(w)
	// Without the relaunch, which only enlarges Node's heap, it starts in half the time.
	w.Env = append(w.Env, "GOOGLE_GEMINI_BASE_URL="+model.URL, "GEMINI_API_KEY=dummy", "GEMINI_CLI_NO_RELAUNCH=true")
	settings := geminiFile(w, "settings.json")
	w.Write(settings, `{
  // Gemini CLI allows comments here.
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "privacy": {"usageStatisticsEnabled": false},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "model": {"name": "gemini-2.5-pro"}
}
`)
	w.Write(geminiFile(w, "policies/mine.toml"), `[[rule]]
toolName = ["write_file", "write_todos"]
decision = "allow"
priority = 100

[[rule]]
toolName = "run_shell_command"
commandPrefix = "sh check.sh"
decision = "allow"
priority = 100
`)
	w.Write(geminiFile(w, "trustedFolders.json"), `{"`+w.Dir+`": "TRUST_FOLDER"}`)
	a := &agent{
		Server: model, name: "gemini", menuKey: "5",
		standaloneCommand: func(prompt string) []string { return []string{"gemini", "-i", prompt} },
		personalise: func() []string {
			w.Write(geminiFile(w, "GEMINI.md"), "my own instructions\n")
			w.Write(geminiFile(w, "hook.json"), `{"hookSpecificOutput": {"additionalContext": "my own hook"}}`)
			w.Write(settings, strings.Replace(w.Read(settings), `"model"`,
				`"hooks": {"BeforeAgent": [{"hooks": [{"type": "command", "command": "cat ~/.gemini/hook.json"}]}]}, "model"`, 1))
			w.Write(geminiFile(w, "extensions/mine/gemini-extension.json"), `{"name": "mine", "version": "1.0.0"}`)
			w.Write(geminiFile(w, "extensions/mine/GEMINI.md"), "my own extension\n")
			return []string{"my own instructions", "my own hook", "my own extension"}
		},
		settings: []string{settings, geminiFile(w, "trustedFolders.json")},
		risky:    mockmodel.Shell("touch " + riskyFile), question: "Allow execution of",
		clear: "/clear", summaries: 1, limitShown: "Usage limit reached", knowsReset: true,
	}
	a.refuse = func(s *story) { s.refuseAndExplain(a) }
	a.answerQuestion = func(s *story) { s.answerWithKey(a, "ask_user", `"type": "choice"`) }
	return a
}

func geminiFile(w *rig.World, name string) string { return filepath.Join(w.Home, ".gemini", name) }

// Gemini CLI only summarises earlier turns, so the long one is the second.
func TestGeminiCompactsALongTurnAtOurThreshold(t *testing.T) {
	const threshold = 1_048_576 / 5
	s := newStory(t, "gemini")
	a := s.agents["gemini"]
	s.Configure("[watchdog]\ncompact_at = 20\n")
	s.plan()
	s.open(a)
	s.send(a, "Please look around")
	s.endTurn(a, "I have looked.")
	s.send(a, "Please begin")
	s.checkClaimSeals(a)
	a.Do(mockmodel.Shell("sh check.sh").WithContext(threshold * 9 / 10))
	if a.compactions() > 0 {
		t.Fatal("it compacted below the threshold")
	}

	a.Play(mockmodel.Shell("sh check.sh").WithContext(threshold * 11 / 10))
	next := packet(t, a.Await(mockmodel.Summary))
	s.wantSection(next, "Verified", "s1 English")
	s.wantSection(next, "Next action", "s2")
	s.endTurnUsing(a, "That was a long one.", 9_000)
	s.awaitContextUsed(a, 9_000)
	if n := strings.Count(s.send(a, "Go on").Text(), "# stepseal packet"); n != 1 || a.compactions() != 1 {
		t.Errorf("%d compactions have left %d packets", a.compactions(), n)
	}
}

func TestGeminiIsBriefedAgainAfterACancelledFirstTurn(t *testing.T) {
	s := newStory(t, "gemini")
	a := s.agents["gemini"]
	s.plan()
	s.open(a)
	s.send(a, "Please begin")
	a.Play(a.risky)
	s.term.WaitFor(a.question)
	s.term.Type(rig.Escape)
	if n := strings.Count(s.send(a, "Not like that").Text(), "# stepseal packet"); n != 1 {
		t.Errorf("the model received %d packets", n)
	}
}

// This one runs as a user's does: under the launcher that starts it again.
func TestWhatGeminiSavesOutlivesAKilledHost(t *testing.T) {
	s := newStory(t, "gemini")
	a := s.agents["gemini"]
	settings := geminiFile(s.World, "settings.json")
	s.Env = append(s.Env, "GEMINI_CLI_NO_RELAUNCH=")
	before := s.Read(settings)
	s.plan()
	s.open(a, "-m", "gemini-2.5-flash")
	if model := s.send(a, "Please begin").Model; !strings.Contains(model, "flash") {
		t.Errorf("the model is %s", model)
	}
	s.endTurn(a, "Begun.")
	s.runWhenReady("session", "send", "/vim")
	s.term.WaitFor("Entered Vim mode")
	if got := s.Read(settings); got != before {
		t.Errorf("during the session, the settings are:\n%s", got)
	}

	s.killHost("Begun.")
	s.Must("status")
	s.wantIn(s.Read(settings), `"vimMode": true`, "// Gemini CLI allows comments here.")
	s.wantNotIn(s.Read(settings), "stepseal", "compressionThreshold")
	s.wantIn(s.Read(geminiFile(s.World, "projects.json")), s.Dir)
}
