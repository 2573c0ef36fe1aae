//go:build conformance

package conformance

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/mockmodel"
	"github.com/stepseal/stepseal/cmd/internal/rig"
)

func init() { installers["codex"] = installCodex }

func installCodex(t *testing.T, w *rig.World) *agent {
	model := mockmodel.New(t)
	settings := codexConfig(w)
	w.Link("codex", pinnedPath(t, "STEPSEAL_TEST_CODEX"))
	w.Write(settings, fmt.Sprintf(`model_provider = "mock"
sandbox_mode = "workspace-write"
check_for_update_on_startup = false
analytics.enabled = false
tools.update_plan.enabled = true
features.default_mode_request_user_input = true
# It would otherwise keep its own notes on these in this file.
tui.show_tooltips = false
tui.screen_reader_detection_done = true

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
	a := &agent{
		Server: model, name: "codex", menuKey: "2", settings: []string{settings},
		standaloneCommand: func(prompt string) []string { return []string{"codex", "--no-daemon", prompt} },
		personalise:       func() []string { return personaliseCodex(w) },
		risky: mockmodel.CallNative("exec_command",
			`{"cmd": "touch `+riskyFile+`", "sandbox_permissions": "require_escalated", "justification": "May I?"}`),
		question: "May I?",
		clear:    "/clear", summaries: 1, limitShown: "hit your usage limit", knowsReset: true,
	}
	a.refuse = func(s *story) { s.refuseAndExplain(a) }
	a.answerQuestion = func(s *story) { s.answerWithKey(a, "request_user_input", `"id": "tone"`) }
	return a
}

func codexConfig(w *rig.World) string { return filepath.Join(w.Home, ".codex/config.toml") }

func personaliseCodex(w *rig.World) []string {
	path := codexConfig(w)
	// The user has reviewed this hook, so Codex has its hash on record.
	hash := sha256.Sum256([]byte(`{"event_name":"user_prompt_submit",` +
		`"hooks":[{"async":false,"command":"echo my own hook","timeout":60,"type":"command"}]}`))
	w.Write(path, w.Read(path)+fmt.Sprintf(`
[[hooks.UserPromptSubmit]]
hooks = [{type = "command", command = "echo my own hook", timeout = 60}]

[hooks.state."%s:user_prompt_submit:0:0"]
trusted_hash = "sha256:%x"
`, path, hash))
	w.Write(filepath.Join(w.Home, ".codex/AGENTS.md"), "my own instructions\n")
	return []string{"my own hook", "my own instructions"}
}

func TestCodexKeepsTheUsersArguments(t *testing.T) {
	s := newStory(t)
	s.plan()
	own := s.codex.personalise()

	s.term = s.Open("codex", "-c", `developer_instructions="my rule for today"`, "my own prompt", "-m", "my-own-model")
	first := s.codex.Await("my own prompt")
	s.wantIn(first.Text(), append(own, "my rule for today")...)
	s.wantIn(first.Model, "my-own-model")
	s.wantSection(packet(t, first), "Objective", objective)
	s.endTurn(s.codex, "All present.")

	s.Must("session", "stop")
	s.wantNotIn(s.Read(codexConfig(s.World)), "stepseal", "session-flags")
	s.wantStatus()
}

func TestCodexReportsItsQuota(t *testing.T) {
	s := newStory(t)
	s.checkQuota(s.codex)
}

func TestATrustDialogIsLeftToTheUser(t *testing.T) {
	s := newStory(t)
	path := codexConfig(s.World)
	s.Write(path, strings.Replace(s.Read(path), `trust_level = "trusted"`, "", 1))
	s.plan()
	s.open(s.claude)
	s.Must("switch", "codex")
	s.term.WaitFor("Trust this folder")
	s.wantRefusal("Codex")
	if n := len(s.codex.Requests()); n > 0 {
		t.Fatalf("Codex made %d requests before the user answered", n)
	}

	s.term.Type(rig.Enter)
	first := s.codex.Await(takeOver)
	s.wantSection(packet(t, first), "Objective", objective)
	if n := strings.Count(first.Text(), takeOver); n != 1 {
		t.Errorf("the prompt arrived %d times", n)
	}
}
