//go:build conformance

package conformance

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/mockmodel"
	"github.com/stepseal/stepseal/cmd/internal/rig"
)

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
	w.Write(openCodeConfig(w), fmt.Sprintf(`{"$schema": "https://opencode.ai/config.json", "model": "mock/m1",
		"permission": {"bash": {"*": "allow", "touch %s": "ask"}},
		"provider": {"mock": {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "%s/v1", "apiKey": "dummy"},
			"models": {"m1": %[3]s, "m2": %[3]s}}}}`, riskyFile, model.URL, `{"limit": {"context": 200000, "output": 8000}}`))
	return &agent{
		Server: model, name: "opencode", menuKey: "3", compacted: "Compaction",
		risky: mockmodel.Shell("touch " + riskyFile), question: "Permission required",
	}
}

func openCodeConfig(w *rig.World) string {
	return filepath.Join(w.Home, ".config/opencode/opencode.json")
}
