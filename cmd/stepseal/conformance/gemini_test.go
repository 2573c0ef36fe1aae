//go:build conformance

package conformance

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/mockmodel"
	"github.com/stepseal/stepseal/cmd/internal/rig"
)

// installGemini may write files and run `sh check.sh` without asking. Its
// models have a window of 1,048,576 tokens, and it compacts by itself at half.
func installGemini(t *testing.T, w *rig.World) *agent {
	model := mockmodel.New(t)
	w.Link("gemini", pinned(t, "STEPSEAL_TEST_GEMINI"))
	if !w.Exists(filepath.Join(w.Bin, "node")) {
		w.Link("node", pinned(t, "STEPSEAL_TEST_NODE"))
	}
	if !w.Exists(filepath.Join(w.Bin, "bash")) {
		bash, err := exec.LookPath("bash")
		if err != nil {
			t.Fatalf("Gemini CLI runs hooks and commands with bash: %v", err)
		}
		w.Link("bash", bash)
	}
	// Without the relaunch, which only enlarges Node's heap, it starts in half the time.
	w.Env = append(w.Env, "GOOGLE_GEMINI_BASE_URL="+model.URL, "GEMINI_API_KEY=dummy", "GEMINI_CLI_NO_RELAUNCH=true")
	w.Write(geminiFile(w, "settings.json"), `{
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "privacy": {"usageStatisticsEnabled": false},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "model": {"name": "gemini-2.5-pro"},
  "tools": {"allowed": ["write_file", "run_shell_command(sh check.sh)"]}
}
`)
	w.Write(geminiFile(w, "trustedFolders.json"), `{"`+w.Dir+`": "TRUST_FOLDER"}`)
	return &agent{
		Server: model, name: "gemini", menuKey: "5", compacted: "Chat history compressed",
		risky: mockmodel.Shell("touch " + riskyFile), question: "Allow execution of",
	}
}

func geminiFile(w *rig.World, name string) string { return filepath.Join(w.Home, ".gemini", name) }
