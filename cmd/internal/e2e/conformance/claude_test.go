//go:build conformance

package conformance

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/mockmodel"
	"github.com/stepseal/stepseal/cmd/internal/rig"
)

func init() { installers["claude-code"] = installClaude }

// claudeHook is a member of Claude Code's settings that tells the model a text.
const claudeHook = `"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "echo %s"}]}]}`

func installClaude(t *testing.T, w *rig.World) *agent {
	const key = "dummy-key-0123456789"
	model := mockmodel.New(t)
	w.Link("claude", pinnedPath(t, "STEPSEAL_TEST_CLAUDE"))
	w.Env = append(w.Env,
		"ANTHROPIC_BASE_URL="+model.URL, "ANTHROPIC_API_KEY="+key,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1",
		"CLAUDE_CODE_TMPDIR="+filepath.Join(w.Home, ".cache"),
		"CLAUDE_CODE_ENABLE_TODO_TOOLS=1", // The default models do not get these tools otherwise.
	)
	w.Write(filepath.Join(w.Home, ".claude.json"), fmt.Sprintf(`{"hasCompletedOnboarding": true,
		"customApiKeyResponses": {"approved": [%q]}, "projects": {%q: {"hasTrustDialogAccepted": true}}}`, key, w.Dir))
	// In Claude Code's default mode, a model decides what may run. This table uses the alias,
	// so that a test can still add [harness.claude-code].
	w.Configure(`[harness.claude]
command = ["claude", "--permission-mode", "manual", "--allowedTools", "Write", "Bash(sh check.sh)"]`)

	settings := filepath.Join(w.Home, ".claude/settings.json")
	a := &agent{
		Server: model, name: "claude-code", menuKey: "1", settings: []string{settings},
		risky: mockmodel.Shell("touch " + riskyFile), question: "Do you want to proceed?",
		clear: "/clear", summaries: 1, limitShown: mockmodel.LimitText,
	}
	a.standaloneCommand = func(prompt string) []string {
		return []string{"claude", prompt, "--permission-mode", "manual", "--allowedTools", "Bash(sh check.sh)"}
	}
	a.personalise = func() []string {
		w.Write(settings, fmt.Sprintf(`{"statusLine": {"type": "command", "command": "grep -q session_id && echo my status line"}, `+
			claudeHook+`}`, "my own hook"))
		w.Write(filepath.Join(w.Home, ".claude/CLAUDE.md"), "my own instructions\n")
		return []string{"my own hook", "my own instructions"}
	}
	a.awaitTools = func() { awaitTools(a, "stepseal") }
	a.refuse = func(s *story) {
		a.Play(a.risky)
		s.term.WaitFor(a.question)
		s.term.Type(rig.Up)
		s.pressUntil(rig.Tab, "tell Claude what to do differently")
		s.submit(refusalWords)
	}
	a.answerQuestion = func(s *story) { s.answerWithKey(a, "AskUserQuestion", `"multiSelect": false`) }
	return a
}

// awaitTools lets Claude Code finish connecting to an MCP server, which it
// does in the background. A search for tools is how its own model waits.
func awaitTools(claude *agent, server string) {
	claude.Do(mockmodel.CallNative("ToolSearch", `{"query": "select:mcp__`+server+`__resume"}`))
}

func TestClaudeKeepsTheUsersArguments(t *testing.T) {
	s := newStory(t)
	s.plan()
	own := s.claude.personalise()

	s.term = s.Open("claude", "my own prompt", "--model", "haiku",
		"--settings", fmt.Sprintf("{"+claudeHook+"}", "my hook for today"),
		// Any MCP server could stand in for the user's own, and this one is available.
		"--mcp-config", `{"mcpServers": {"mine": {"command": "stepseal", "args": ["mcp"], "alwaysLoad": true}}}`,
		"--allowedTools", "mcp__mine")
	first := s.claude.Await("my own prompt")
	s.wantIn(first.Text(), append(own, "my hook for today")...)
	s.wantIn(first.Model, "haiku")
	s.wantSection(packet(t, first), "Objective", objective)
	for _, server := range []string{"mine", "stepseal"} {
		awaitTools(s.claude, server)
		s.wantIn(s.claude.Do(mockmodel.CallNative("mcp__"+server+"__resume", "{}")), objective)
	}
	s.endTurnUsing(s.claude, "All present.", 12_000)
	s.term.WaitFor("my status line")
	s.awaitContextUsed(s.claude, 12_000)

	s.Must("session", "stop")
	s.wantNotIn(s.Read(filepath.Join(s.Home, ".claude.json")), "stepseal")
	s.wantStatus()
}

// Only a subscription has a quota, and a time at which its limit ends.
func TestClaudeReportsASubscriptionsQuota(t *testing.T) {
	s := newStory(t)
	s.Env = append(s.Env, "ANTHROPIC_API_KEY=", "CLAUDE_CODE_OAUTH_TOKEN=dummy-token")
	s.checkQuota(s.claude)
}

func TestAdoptingClaudeKeepsWhatWasTypedDuringATurn(t *testing.T) {
	const opening, correction = "Greet in German", "Sorry, I meant French"
	s := newStory(t)
	s.term = s.openStandalone(s.claude, opening)
	s.claude.Await(opening)
	s.term.Paste(correction)
	s.term.WaitFor(correction)
	s.term.Type(rig.Enter)
	s.term.WaitFor("queued message")
	s.claude.Play(mockmodel.Shell("sh check.sh"), mockmodel.Say("French it is."))
	s.awaitFile(s.Home+"/.claude/projects/*/*.jsonl", "French it is.")
	s.term.Hangup()

	s.Must("adopt", "--switch", "codex")
	brief := packet(t, s.codex.Await(takeOver))
	s.wantSection(brief, "Objective", opening)
	s.wantSection(brief, "What the user said", correction)
	s.wantSection(brief, "Claims", "French it is.", "failing command: `sh check.sh`")
}
