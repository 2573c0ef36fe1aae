//go:build conformance

package conformance

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/mockmodel"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/session/api"
)

// planWithEnglishDone creates a task whose first check passes in the main worktree, and in any new one.
func (s *story) planWithEnglishDone() {
	s.Write("english.txt", "Hello\n")
	s.Commit("Greet")
	s.plan()
}

// awaitMove waits until the session is in another worktree than the main one, and returns its root.
func (s *story) awaitMove(a *agent) string {
	s.t.Helper()
	return s.await(a, "in another worktree", func(v api.Session) bool { return v.Worktree != s.Dir }).Worktree
}

// checkClaimIsJudgedIn breaks the code in another worktree only, and wants the agent's claim to fail.
func (s *story) checkClaimIsJudgedIn(a *agent, root string) {
	s.t.Helper()
	s.Write(filepath.Join(root, "english.txt"), "Broken\n")
	s.wantIn(s.claim(a, "s1"), "sh check.sh")
	if status := s.task().Steps[0].Status; status == contract.Verified {
		s.t.Fatal("a check in the main worktree sealed the step")
	}
}

func TestAnAgentStartedInAWorktreeOfItsOwnIsFollowed(t *testing.T) {
	options := map[string][]string{"claude-code": {"-w", "feat"}, "codex": {"--worktree"}}
	forAgents(t, hookHarnesses, func(s *story, a *agent) {
		s.planWithEnglishDone()
		s.open(a, options[a.name]...)
		s.wantSection(packet(s.t, s.send(a, "Please begin")), "Objective", objective)
		root := s.awaitMove(a)
		s.checkClaimIsJudgedIn(a, root)
		s.endTurn(a, "It is broken.")
		s.term.WaitFor("+1 −1") // The workbench shows that worktree's drift.

		// The next agent goes there too, and so does the first one when it comes back.
		s.Must("switch", "shell")
		s.Must("session", "send", "echo Hello there >english.txt")
		s.awaitFile(filepath.Join(root, "english.txt"), "Hello there")
		s.Must("switch", a.name)
		s.wantIn(a.Await(takeOver).Text(mockmodel.Assistant), "It is broken.")
		s.wantIn(s.claim(a, "s1"), "sealed")
		s.endTurn(a, "It is mended.")
		if now := s.awaitMove(a); now != root {
			s.t.Errorf("it came back in %s, and its work is in %s", now, root)
		}
	})
}

func TestOpenCodeAndGeminiAreFollowedIntoAWorktree(t *testing.T) {
	forAgents(t, []string{"gemini", "opencode"}, func(s *story, a *agent) {
		s.planWithEnglishDone()
		if a.name == "gemini" {
			settings := geminiFile(s.World, "settings.json")
			s.Write(settings, strings.Replace(s.Read(settings), `"model"`, `"experimental": {"worktrees": true}, "model"`, 1))
			s.open(a, "--worktree", "feat")
		} else {
			other := filepath.Join(s.Home, "feat")
			s.Git("worktree", "add", "--quiet", other)
			s.open(a, other)
		}
		s.wantSection(packet(s.t, s.send(a, "Please begin")), "Objective", objective)
		s.checkClaimIsJudgedIn(a, s.awaitMove(a))
	})
}

func TestClaudeIsFollowedIntoAWorktreeAndBack(t *testing.T) {
	s := newStory(t)
	s.planWithEnglishDone()
	s.open(s.claude, "--allowedTools", "EnterWorktree", "ExitWorktree")
	s.send(s.claude, "Please begin")
	s.claude.Do(mockmodel.CallNative("EnterWorktree", `{"name": "feat"}`))
	s.checkClaimIsJudgedIn(s.claude, s.awaitMove(s.claude))

	s.claude.Do(mockmodel.CallNative("ExitWorktree", `{"action": "remove", "discard_changes": true}`))
	s.await(s.claude, "back", func(v api.Session) bool { return v.Worktree == s.Dir })
	s.write(s.claude, "english.txt", "Hello again\n")
	s.wantIn(s.claim(s.claude, "s1"), "sealed")
	s.endTurn(s.claude, "I am back.")
}

func TestCodexInAnotherRepositoryGetsNoPacketAndSealsNothing(t *testing.T) {
	s := newStory(t)
	s.planWithEnglishDone()
	other := filepath.Join(s.Home, "other")
	s.Git("init", "--quiet", other)
	s.Write(codexConfig(s.World), s.Read(codexConfig(s.World))+fmt.Sprintf("[projects.%q]\ntrust_level = \"trusted\"\n", other))

	s.open(s.codex, "--cd", other)
	s.wantNotIn(s.send(s.codex, "Please begin").Text(), objective)
	s.wantIn(s.claim(s.codex, "s1"), "outside this repository")
	s.wantIn(s.awaitNotice(s.codex, api.NoticeUnwatched).Notice.Text, other)
}

// The agent view moves a conversation to a daemon that a switch cannot stop. Claude Code itself says that it is off.
func TestClaudesAgentViewIsOffInASession(t *testing.T) {
	s := newStory(t)
	s.open(s.claude, "--allowedTools", "Bash(claude agents --json)")
	s.send(s.claude, "Please begin")
	s.wantIn(s.claude.Do(mockmodel.Shell("claude agents --json")), "disabled by CLAUDE_CODE_DISABLE_AGENT_VIEW")
}
