//go:build conformance

package conformance

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/mockmodel"
	"github.com/stepseal/stepseal/cmd/internal/rig"
)

func TestClaudeKeepsTheUsersSetup(t *testing.T) {
	const hook = `"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "echo %s"}]}]}`
	s := newStory(t)
	s.plan()
	path := filepath.Join(s.Home, ".claude/settings.json")
	s.Write(path, fmt.Sprintf(`{"statusLine": {"type": "command", "command": "echo my status line"}, `+hook+`}`, "my own hook"))
	s.Write(filepath.Join(s.Home, ".claude/CLAUDE.md"), "my own instructions\n")

	s.term = s.Open("claude", "my own prompt", "--model", "haiku",
		"--settings", fmt.Sprintf("{"+hook+"}", "my hook for today"),
		// Any server would do for the user's own, and this one is at hand.
		"--mcp-config", `{"mcpServers": {"mine": {"command": "stepseal", "args": ["mcp"], "alwaysLoad": true}}}`,
		"--allowedTools", "mcp__mine")
	first := s.claude.Await("my own prompt")
	s.wantIn(first.Text(), "my own hook", "my hook for today", "my own instructions")
	s.wantIn(first.Model, "haiku")
	s.wantSection(packet(t, first), "Objective", objective)
	for _, server := range []string{"mine", "stepseal"} {
		awaitTools(s.claude, server)
		s.wantIn(s.claude.Do(mockmodel.CallNative("mcp__"+server+"__resume", "{}")), objective)
	}
	s.endTurn(s.claude, "All present.")
	s.term.WaitFor("my status line")

	s.Must("session", "stop")
	s.wantNotIn(s.Read(path)+s.Read(filepath.Join(s.Home, ".claude.json")), "stepseal")
	s.wantStatus()
}

func TestCodexKeepsTheUsersSetup(t *testing.T) {
	s := newStory(t)
	s.plan()
	path := codexConfig(s.World)
	// The user has reviewed this hook, so Codex has its hash on record.
	hash := sha256.Sum256([]byte(`{"event_name":"user_prompt_submit",` +
		`"hooks":[{"async":false,"command":"echo my own hook","timeout":60,"type":"command"}]}`))
	s.Write(path, s.Read(path)+fmt.Sprintf(`
[[hooks.UserPromptSubmit]]
hooks = [{type = "command", command = "echo my own hook", timeout = 60}]

[hooks.state."%s:user_prompt_submit:0:0"]
trusted_hash = "sha256:%x"
`, path, hash))
	s.Write(filepath.Join(s.Home, ".codex/AGENTS.md"), "my own instructions\n")

	s.term = s.Open("codex", "-c", `developer_instructions="my rule for today"`, "my own prompt", "-m", "my-own-model")
	first := s.codex.Await("my own prompt")
	s.wantIn(first.Text(), "my own hook", "my rule for today", "my own instructions")
	s.wantIn(first.Model, "my-own-model")
	s.wantSection(packet(t, first), "Objective", objective)
	s.endTurn(s.codex, "All present.")

	s.Must("session", "stop")
	s.wantNotIn(s.Read(path), "stepseal", "session-flags")
	s.wantStatus()
}

func TestTheUsersOwnResumeIsBriefed(t *testing.T) {
	resume := map[string][]string{"claude-code": {"claude", "--continue"}, "codex": {"codex", "resume", "--last"}}
	forEachAgent(t, func(s *story, a *agent) {
		s.open(a)
		s.prompt(a, "Write some greetings")
		s.endTurn(a, "Which languages?")
		s.Must("session", "stop")
		s.term.Hangup()

		s.term = s.Open(append(resume[a.name], "French, please")...)
		request := a.Await("French, please")
		s.wantIn(request.Text(mockmodel.Assistant), "Which languages?")
		s.wantSection(packet(s.t, request), "Objective", "Write some greetings")
	})
}

func TestOtherUsesRunTheHarnessAlone(t *testing.T) {
	headless := map[string][]string{"claude-code": {"claude", "-p", "Hello"}, "codex": {"codex", "exec", "Hello"}}
	forEachAgent(t, func(s *story, a *agent) {
		s.plan()
		a.Play(mockmodel.Say("Hello yourself."))
		s.term = s.Open(headless[a.name]...)
		if exit := s.term.Wait(); exit != 0 {
			s.t.Errorf("exit %d, want 0", exit)
		}
		s.wantIn(s.term.Text(), "Hello yourself.")
		s.wantNotIn(a.Await("Hello").Text(), objective)
		if sessions := rig.JSON[[]struct{}](s.World, "session", "list"); len(sessions) > 0 {
			s.t.Errorf("%d sessions were started", len(sessions))
		}
	})
}
