//go:build conformance

package conformance

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/mockmodel"
	"github.com/stepseal/stepseal/cmd/internal/rig"
)

func init() { installers["copilot"] = installCopilot }

func installCopilot(t *testing.T, w *rig.World) *agent {
	model := mockmodel.New(t)
	program := pinnedPath(t, "STEPSEAL_TEST_COPILOT")
	w.Link("copilot", program)
	linkBash(w)
	w.Env = append(w.Env, "COPILOT_OFFLINE=true", "COPILOT_PROVIDER_BASE_URL="+model.URL+"/v1", "COPILOT_PROVIDER_API_KEY=dummy",
		"COPILOT_MODEL=m1", "COPILOT_PROVIDER_MAX_PROMPT_TOKENS=200000",
		// At its first start it unpacks 235 MB of its own code. All the tests share one copy.
		"COPILOT_PKG_CACHE_HOME="+filepath.Join(filepath.Dir(program), "unpacked"))
	file := func(name string) string { return filepath.Join(w.Home, ".copilot", name) }
	w.Write(file("config.json"), fmt.Sprintf(`{"trustedFolders": [%q]}`, w.Dir))
	w.Write(file("settings.json"), `{"banner": "never"}`)
	w.Write(file("permissions-config.json"), fmt.Sprintf(
		`{"locations": {%q: {"tool_approvals": [{"kind": "write"}, {"kind": "commands", "commandIdentifiers": ["sh", "sh check.sh"]}]}}}`, w.Dir))
	a := &agent{
		Server: model, name: "copilot", menuKey: "7",
		standaloneCommand: func(prompt string) []string { return []string{"copilot", "-i", prompt} },
		personalise: func() []string {
			w.Write(file("copilot-instructions.md"), "my own instructions\n")
			w.Write(file("hook.json"), `{"additionalContext": "my own hook"}`)
			w.Write(file("hooks/mine.json"), `{"version": 1, "hooks": {"sessionStart": [{"type": "command", "bash": "cat ~/.copilot/hook.json"}]}}`)
			return []string{"my own instructions", "my own hook"}
		},
		settings: []string{file("settings.json"), file("permissions-config.json")},
		risky:    mockmodel.Shell("touch " + riskyFile), question: "Do you want to run this command?",
		clear: "/clear", summaries: 1, limitShown: mockmodel.LimitText,
	}
	a.refuse = func(s *story) {
		a.Play(a.risky)
		s.term.WaitFor(a.question)
		s.pressUntil(downArrow+downArrow, "❯ 3.")
		s.submit(refusalWords)
	}
	a.answerQuestion = func(s *story) {
		a.Play(mockmodel.CallNative("ask_user", fmt.Sprintf(
			`{"message": %q, "requestedSchema": {"properties": {"tone": {"type": "string", "enum": ["Casual", "Formal"]}}}}`, toneQuestion)))
		s.term.WaitFor("❯ Casual")
		s.pressUntil(downArrow, "❯ Formal")
		s.term.Type(rig.Enter)
		a.AwaitFunc("with the answer", hasAnswer)
	}
	return a
}

const downArrow = "\x1b[B"
