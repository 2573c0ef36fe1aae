//go:build conformance

package conformance

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/mockmodel"
	"github.com/stepseal/stepseal/cmd/internal/rig"
)

// agent is a real harness, and the mock model that it talks to.
type agent struct {
	*mockmodel.Server
	name      string // as stepseal knows it
	menuKey   string // its line in the harness menu
	compacted string // what it shows once it has compacted
	// risky is a tool call that it asks about, in a dialog that shows question.
	risky    mockmodel.Step
	question string
}

// riskyFile is made by an agent's risky call, if a person lets it run.
const riskyFile = "approved.txt"

func installClaude(t *testing.T, w *rig.World) *agent {
	const key = "dummy-key-0123456789"
	model := mockmodel.New(t)
	w.Link("claude", pinned(t, "STEPSEAL_TEST_CLAUDE"))
	w.Env = append(w.Env,
		"ANTHROPIC_BASE_URL="+model.URL, "ANTHROPIC_API_KEY="+key,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1",
		"CLAUDE_CODE_TMPDIR="+filepath.Join(w.Home, ".cache"),
		"CLAUDE_CODE_ENABLE_TODO_TOOLS=1", // The default models go without.
	)
	w.Write(filepath.Join(w.Home, ".claude.json"), fmt.Sprintf(`{"hasCompletedOnboarding": true,
		"customApiKeyResponses": {"approved": [%q]}, "projects": {%q: {"hasTrustDialogAccepted": true}}}`, key, w.Dir))
	// In its default mode, a model decides what may run.
	w.Write(filepath.Join(w.Home, ".config/stepseal/config.toml"), `[harness.claude-code]
command = ["claude", "--permission-mode", "manual", "--allowedTools", "Write", "Bash(sh check.sh)"]
`)
	return &agent{
		Server: model, name: "claude-code", menuKey: "1", compacted: "Compacted",
		risky: mockmodel.Shell("touch " + riskyFile), question: "Do you want to proceed?",
	}
}

func installCodex(t *testing.T, w *rig.World) *agent {
	model := mockmodel.New(t)
	w.Link("codex", pinned(t, "STEPSEAL_TEST_CODEX"))
	w.Write(codexConfig(w), fmt.Sprintf(`model_provider = "mock"
sandbox_mode = "workspace-write"
check_for_update_on_startup = false
analytics.enabled = false
tools.update_plan.enabled = true

# The whole world is in a temporary folder, which a real home is not.
[sandbox_workspace_write]
exclude_slash_tmp = true

[model_providers.mock]
name = "mock"
base_url = "%s/v1"
wire_api = "responses"

[projects.%q]
trust_level = "trusted"
`, model.URL, w.Dir))
	return &agent{
		Server: model, name: "codex", menuKey: "2", compacted: "Context compacted",
		risky: mockmodel.CallNative("exec_command",
			`{"cmd": "touch `+riskyFile+`", "sandbox_permissions": "require_escalated", "justification": "May I?"}`),
		question: "May I?",
	}
}

func codexConfig(w *rig.World) string { return filepath.Join(w.Home, ".codex/config.toml") }

// pinned never falls back to the PATH: a harness found there may be logged in.
func pinned(t *testing.T, variable string) string {
	path := os.Getenv(variable)
	if !filepath.IsAbs(path) {
		t.Fatalf("%s names no pinned harness; run `make conformance`", variable)
	}
	return path
}

// awaitTools lets Claude Code finish connecting to an MCP server, which it
// does in the background. A search for tools is how its own model waits.
func awaitTools(claude *agent, server string) {
	claude.Do(mockmodel.CallNative("ToolSearch", `{"query": "select:mcp__`+server+`__resume"}`))
}

// packet is the latest packet in a request.
func packet(t *testing.T, r mockmodel.Request) string {
	t.Helper()
	const heading = "# stepseal packet"
	_, text, found := strings.Cut(r.Latest(heading), heading)
	if !found {
		t.Fatalf("the model received no packet, only:\n%s", r.Text(mockmodel.User))
	}
	return text
}
