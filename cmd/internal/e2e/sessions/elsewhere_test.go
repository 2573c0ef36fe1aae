package sessions

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/fakeagent"
	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/harness/hooks"
)

// addWorktree adds a worktree, and returns its root.
func (s *fixture) addWorktree() string {
	root := filepath.Join(s.Home, "second")
	s.Git("worktree", "add", "--quiet", root)
	return root
}

func TestASubAgentMayClaimOnlyFromTheSessionsWorktree(t *testing.T) {
	t.Parallel()
	s := newPlannedFixture(t, "")
	agent := s.startAgent()
	claim := fakeagent.Payload{Event: hooks.PreToolUse, Tool: "mcp__stepseal__claim_step", SubAgent: "helper"}
	if denial := agent.Hook(claim).Denial; denial != "" {
		t.Errorf("beside the main agent, it was told %q", denial)
	}

	agent.Dir = s.addWorktree()
	wantIn(t, agent.Hook(claim).Denial, agent.Dir, "leave the claim to the main agent")
	if now := s.session().Worktree; now != s.Dir {
		t.Errorf("the session followed a sub-agent to %s", now)
	}
}

func TestAnAgentIsFollowedIntoABusyWorktreeOnlyOnceItIsFree(t *testing.T) {
	t.Parallel()
	s := newPlannedFixture(t, "")
	agent := s.startAgent()
	second := s.addWorktree()
	s.Must("--workspace", second, "session", "start", "shell")
	s.Write("hello.txt", "The check would pass in the worktree that the agent has left.\n")

	agent.Dir = second
	agent.Prompt("Carry on over there")
	output, _ := agent.Run("stepseal step verify s1")
	wantIn(t, output, "another agent is at work there")
	if status := rig.JSON[view.Task](s.World, "task", "show").Steps[0].Status; status != contract.Pending {
		t.Errorf("the step is %s", status)
	}
	list := rig.JSON[[]api.Session](s.World, "session", "list")
	if !slices.ContainsFunc(list, func(v api.Session) bool { return v.Harness == "shell" && v.Worktree == second }) {
		t.Errorf("the other session was displaced: %+v", list)
	}

	s.Must("--workspace", second, "session", "stop")
	agent.Finish("I am over here.")
	if now := s.session().Worktree; now != second {
		t.Errorf("the session is still in %s", now)
	}
}

// A daemon has its session's variables, and is no descendant of the host. So is a process that the test starts.
func TestAnAgentThatOutlivesASwitchIsRefusedItsTools(t *testing.T) {
	t.Parallel()
	s := newPlannedFixture(t, "")
	variables, _ := s.startAgent().Run("env | grep ^STEPSEAL_")
	hookOfDaemon := func(payload string) string {
		t.Helper()
		cmd := exec.Command(filepath.Join(s.Bin, "stepseal"), "hook")
		cmd.Dir = s.Dir
		cmd.Env = slices.Concat(s.Env, strings.Split(strings.TrimSpace(variables), "\n"))
		cmd.Stdin = strings.NewReader(payload)
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return string(output)
	}
	const edit = `{"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": {"file_path": "hello.txt"}}`
	if reply := hookOfDaemon(edit); reply != "" {
		t.Errorf("during its session, it was told %s", reply)
	}

	s.Must("switch", "other")
	wantIn(t, hookOfDaemon(edit), `"deny"`, "your session has ended")
}

func TestASecondLoginsConversationIsAdoptedUnderThatLogin(t *testing.T) {
	t.Parallel()
	s := newFixture(t, "[harness.work]\nextends = 'claude-code'\nset_env = { CLAUDE_CONFIG_DIR = '~/work' }\n")
	id := s.claude.WritePastConversation("Write a greeting", "Which language?")
	if err := os.Rename(filepath.Join(s.Home, ".claude"), filepath.Join(s.Home, "work")); err != nil {
		t.Fatal(err)
	}
	if list := rig.JSON[[]api.Conversation](s.World, "adopt"); len(list) != 1 || list[0].Harness != "work" {
		t.Fatalf("the conversations are %+v", list)
	}

	s.Must("adopt", id)
	agent := s.claude.Next()
	folder, _ := agent.Run(`printf %s "$CLAUDE_CONFIG_DIR"`)
	if agent.ResumedID() != id || folder != filepath.Join(s.Home, "work") {
		t.Errorf("it resumed %q in %q", agent.ResumedID(), folder)
	}
}
