//go:build conformance

package conformance

import (
	"path/filepath"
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
			"tools": {"approvalMode": "auto-edit", "useRipgrep": false},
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
