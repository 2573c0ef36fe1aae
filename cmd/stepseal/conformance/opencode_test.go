//go:build conformance

package conformance

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/mockmodel"
	"github.com/stepseal/stepseal/cmd/internal/rig"
)

func init() { installers["opencode"] = installOpenCode }

// installOpenCode offers the models mock/m1, the default, and mock/m2. Each has
// a window of 200,000 tokens.
func installOpenCode(t *testing.T, w *rig.World) *agent {
	model := mockmodel.New(t)
	w.Link("opencode", pinned(t, "STEPSEAL_TEST_OPENCODE"))
	w.Env = append(w.Env,
		"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1", "OPENCODE_DISABLE_SHARE=1",
		"npm_config_offline=true", // Else it waits a minute for a package that plugins may import.
	)
	// It would add the schema to a file that had none.
	w.Write(openCodeFile(w, "opencode.json"), fmt.Sprintf(`{"$schema": "https://opencode.ai/config.json", "model": "mock/m1",
		"permission": {"bash": {"*": "allow", "touch %s": "ask"}},
		"provider": {"mock": {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "%s/v1", "apiKey": "dummy"},
			"models": {"m1": %[3]s, "m2": %[3]s}}}}`, riskyFile, model.URL, `{"limit": {"context": 200000, "output": 8000}}`))
	return &agent{
		Server: model, name: "opencode", menuKey: "3",
		alone: func(prompt string) []string { return []string{"opencode", "--prompt", prompt} },
		personalise: func() []string {
			w.Write(openCodeFile(w, "AGENTS.md"), "my own instructions\n")
			w.Write(openCodeFile(w, "plugins/mine.js"), `export const Mine = async () => ({
				"experimental.chat.system.transform": async (_, output) => { output.system.push("my own plugin") }})`)
			return []string{"my own instructions", "my own plugin"}
		},
		settings: []string{openCodeFile(w, "opencode.json")},
		risky:    mockmodel.Shell("touch " + riskyFile), question: "Permission required",
		clear: "/new", summaries: 1, limitShown: mockmodel.LimitText, knowsReset: true,
	}
}

func openCodeFile(w *rig.World, name string) string {
	return filepath.Join(w.Home, ".config/opencode", name)
}
