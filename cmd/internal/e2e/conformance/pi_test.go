//go:build conformance

package conformance

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/mockmodel"
	"github.com/stepseal/stepseal/cmd/internal/rig"
)

func init() { installers["pi"] = installPi }

// installPi offers the models mock/m1, the default, and mock/m2. Each has a
// window of 200,000 tokens.
func installPi(t *testing.T, w *rig.World) *agent {
	const question = "May it run?"
	model := mockmodel.New(t)
	w.Link("pi", pinnedPath(t, "STEPSEAL_TEST_PI"))
	linkNode(t, w)
	w.Env = append(w.Env, "PI_OFFLINE=1")
	w.Write(piFile(w, "models.json"), fmt.Sprintf(`{"providers": {"mock": {
		"baseUrl": "%s/v1", "apiKey": "dummy", "api": "openai-completions",
		"models": [{"id": "m1", %[2]s}, {"id": "m2", %[2]s}]}}}`, model.URL, `"contextWindow": 200000, "maxTokens": 8000`))
	// By default pi keeps the latest 20,000 tokens of text, so it would find nothing to compact in a test.
	w.Write(piFile(w, "settings.json"), `{"defaultProvider": "mock", "defaultModel": "m1", "compaction": {"keepRecentTokens": 1}}`)
	// pi never asks for permission unless an extension does.
	w.Write(piFile(w, "extensions/ask.js"), fmt.Sprintf(`export default (pi) => pi.on("tool_call", async (event, ctx) => {
		if (event.input.command === %q && !(await ctx.ui.confirm(%q, ""))) return {block: true, reason: "Blocked by user", terminate: true}
	})`, "touch "+riskyFile, question))
	// It asks questions only through an extension too. This is the one among its examples.
	program, err := filepath.EvalSymlinks(pinnedPath(t, "STEPSEAL_TEST_PI"))
	if err != nil {
		t.Fatal(err)
	}
	packageDir, _, _ := strings.Cut(program, "/dist/")
	w.Write(piFile(w, "extensions/question.ts"), w.Read(filepath.Join(packageDir, "examples/extensions/question.ts")))
	a := &agent{
		Server: model, name: "pi", menuKey: "4",
		standaloneCommand: func(prompt string) []string { return []string{"pi", prompt} },
		personalise: func() []string {
			w.Write(piFile(w, "APPEND_SYSTEM.md"), "my own instructions\n")
			w.Write(piFile(w, "extensions/mine.js"),
				`export default (pi) => pi.on("before_agent_start", (event) => ({systemPrompt: event.systemPrompt + "my own extension"}))`)
			return []string{"my own instructions", "my own extension"}
		},
		settings: []string{piFile(w, "settings.json"), piFile(w, "models.json")},
		risky:    mockmodel.Shell("touch " + riskyFile), question: question,
		clear: "/new", summaries: 2, limitShown: mockmodel.LimitText, knowsReset: true,
	}
	a.refuse = func(s *story) { s.refuseAndExplain(a) }
	a.answerQuestion = func(s *story) {
		a.Play(mockmodel.CallNative("question", fmt.Sprintf(`{"question": %q, "options": %s}`, toneQuestion, toneOptions)))
		s.term.WaitFor("As to a judge")
		s.term.Type(rig.Down + rig.Enter)
		a.AwaitFunc("with the answer", hasAnswer)
	}
	return a
}

func piFile(w *rig.World, name string) string { return filepath.Join(w.Home, ".pi/agent", name) }
