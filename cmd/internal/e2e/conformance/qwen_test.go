//go:build conformance

package conformance

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/mockmodel"
	"github.com/stepseal/stepseal/cmd/internal/rig"
)

func init() { installers["qwen"] = installQwen }

func installQwen(t *testing.T, w *rig.World) *agent {
	model := mockmodel.New(t)
	w.Link("qwen", pinnedPath(t, "STEPSEAL_TEST_QWEN"))
	linkNode(t, w)
	linkBash(w)
	file := func(name string) string { return filepath.Join(w.Home, ".qwen", name) }
	// Other harnesses read these variables too, so they are in Qwen Code's own file.
	w.Write(file(".env"), "OPENAI_BASE_URL="+model.URL+"/v1\nOPENAI_API_KEY=dummy\nOPENAI_MODEL=m1\n")
	settings := func(more string) string {
		return `{` + more + `
			"security": {"auth": {"selectedType": "openai"}},
			"general": {"enableAutoUpdate": false},
			"privacy": {"usageStatisticsEnabled": false},
			"memory": {"enableManagedAutoMemory": false, "enableManagedAutoDream": false},
			"tools": {"approvalMode": "auto-edit", "useRipgrep": false, "todoWrite": {"enabled": true}},
			"permissions": {"allow": ["Bash(sh check.sh)"]},
			"model": {"generationConfig": {"contextWindowSize": 200000, "maxRetries": 0}}}`
	}
	w.Write(file("settings.json"), settings(""))
	a := &agent{
		Server: model, name: "qwen", menuKey: "8",
		standaloneCommand: func(prompt string) []string { return []string{"qwen", "-i", prompt} },
		personalise: func() []string {
			w.Write(file("QWEN.md"), "my own instructions\n")
			w.Write(file("hook.json"), `{"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": "my own hook"}}`)
			w.Write(file("settings.json"), settings(`"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "cat ~/.qwen/hook.json"}]}]},`))
			return []string{"my own instructions", "my own hook"}
		},
		settings: []string{file("settings.json")},
		risky:    mockmodel.Shell("touch " + riskyFile), question: "Allow execution of",
		clear: "/clear", summaries: 1,
	}
	// It shows nothing at a limit.
	a.awaitLimit = func(s *story) { s.awaitFile(file("projects/*/chats/*.jsonl"), mockmodel.LimitText) }
	a.refuse = func(s *story) { s.refuseAndExplain(a) }
	a.answerQuestion = func(s *story) { s.answerWithKey(a, "ask_user_question", `"multiSelect": false`) }
	return a
}

func TestAQwenThatTheAgentStartsIsNotTheSession(t *testing.T) {
	s := newStory(t, "qwen")
	a := s.agents["qwen"]
	s.plan()
	s.open(a, "--yolo")
	s.send(a, "Please begin")
	a.Play(mockmodel.Shell("qwen -p 'Asked of another process' </dev/null"))
	s.wantNotIn(a.AwaitFunc("from the other process", func(r mockmodel.Request) bool {
		return !r.IsSide && strings.Contains(r.Text(mockmodel.User), "Asked of another process")
	}).Text(), objective)
	a.Play(mockmodel.Say("Answered by the other."))
	s.endTurn(a, "Both have answered.")

	brief := s.Must("task", "resume")
	s.wantSection(brief, agentsHalf, "Both have answered.")
	s.wantNotIn(section(brief, usersHalf), "Asked of")
}
