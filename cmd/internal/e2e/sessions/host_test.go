package sessions

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/fakeagent"
	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/doctor"
)

// killHost ends the host as a power cut would, once it has saved a screen that shows text.
func (s *fixture) killHost(agent *fakeagent.Agent, text string) {
	s.t.Helper()
	agent.Print(text + "\r\n")
	host := rig.JSON[api.Host](s.World, "host", "status")
	rig.Eventually(s.t, "the screen to be saved", func() bool { return anyFileContains(s.t, host.StateDir+"/worktrees", text) })
	if err := syscall.Kill(host.PID, syscall.SIGKILL); err != nil {
		s.t.Fatal(err)
	}
	rig.Eventually(s.t, "the host to die", func() bool { return s.Run("--json", "host", "status").Exit == 0 && isReaped(host.PID) })
}

func TestAfterAKilledHostTheScreenAndTheConversationComeBack(t *testing.T) {
	t.Parallel()
	s := newPlannedFixture(t, "")
	agent := s.startAgent()
	s.Write("draft.txt", "half done\n")
	s.killHost(agent, "last thing on the screen")

	wantIn(t, s.awaitNotice(api.NoticeLost).Offer, "resume Claude Code")
	wantIn(t, s.Must("session", "screen"), "last thing on the screen")
	s.wantSaved("draft.txt")
	if s.claude.PendingLaunches() > 0 {
		t.Fatal("an agent was started unasked")
	}
	s.Must("session", "accept")
	if got := s.claude.Next().ResumedID(); got != agent.Conversation {
		t.Errorf("resumed %q, want %s", got, agent.Conversation)
	}
}

func TestALostConversationThatIsGoneStartsAfreshFromThePacket(t *testing.T) {
	t.Parallel()
	s := newPlannedFixture(t, "")
	agent := s.startAgent()
	s.killHost(agent, "last thing on the screen")
	if err := os.Remove(agent.Transcript()); err != nil {
		t.Fatal(err)
	}
	wantIn(t, s.awaitNotice(api.NoticeLost).Offer, "afresh")
	s.Must("session", "accept")
	fresh := s.claude.Next()
	wantIn(t, fresh.Boot(), "Say hello twice", "Get going")
	if fresh.ResumedID() != "" {
		t.Errorf("launched with %q", fresh.Args)
	}
}

func TestAHookLetsTheAgentCarryOnWithoutAHost(t *testing.T) {
	t.Parallel()
	agent := newPlannedFixture(t, "").startAgent()
	const hook = `echo '{"hook_event_name": "PreToolUse"}' | STEPSEAL_SOCKET=$HOME/none.sock stepseal hook 2>/dev/null`
	if out, exit := agent.Run(hook); exit != 0 || out != "" {
		t.Errorf("exit %d, and it printed %q", exit, out)
	}
}

// An agent waits for every hook, so a hook must be answered before the libraries are initialised.
func TestAHookIsAnsweredEarlyAndItsErrorsAreStillExplained(t *testing.T) {
	t.Parallel()
	agent := newPlannedFixture(t, "").startAgent()
	out, _ := agent.Run(`echo '{"hook_event_name": "SessionStart", "session_id": "new"}' | GODEBUG=inittrace=1 stepseal hook 2>&1`)
	wantIn(t, out, "init os ", "Say hello")
	for _, late := range []string{"init reflect ", "init unicode ", "/termguard "} {
		if strings.Contains(out, late) {
			t.Errorf("%q came before the reply; see package earlyhook", late)
		}
	}

	for _, c := range []struct {
		command, want string
		exit          int
	}{
		{`echo | stepseal hook`, "is not JSON", 0},
		{`echo '{}}' | stepseal hook`, "is not JSON", 0},
		{`echo {} | STEPSEAL_ROLE=executor stepseal hook`, "inside a round", 0},
		{`printf %17000000s 1 | stepseal hook`, "16 MiB", 2},
	} {
		if out, exit := agent.Run(c.command + " 2>&1"); exit != c.exit || !strings.Contains(out, c.want) {
			t.Errorf("%s: exit %d, and it printed %q", c.command, exit, out)
		}
	}
}

func TestAdoptingNeedsOnlyATranscript(t *testing.T) {
	t.Parallel()
	s := newFixture(t, "")
	s.wantRefusal(2, "no native session", "adopt", "--switch", "other")
	conversation := s.claude.WritePastConversation("Port the parser", "The lexer is ported.", "Keep the old error codes", "Half of the parser is done.")
	s.Write("parser.txt", "half\n")
	wantIn(t, s.Must("adopt"), conversation, "Port the parser")

	s.Must("adopt", "--switch", "other")
	wantIn(t, s.awaitOtherPacket(), "Port the parser", "Keep the old error codes", "Half of the parser is done.", "parser.txt")
	s.Must("switch", "claude")
	if got := s.claude.Next().ResumedID(); got != conversation {
		t.Errorf("resumed %q, want %s", got, conversation)
	}
}

func TestAConversationThatBeganWithASwitchIsListedByTheUsersRequest(t *testing.T) {
	t.Parallel()
	s := newFixture(t, "")
	s.claude.WritePastConversation("[stepseal] You are taking over this task from Codex.", "I have read the packet.", "Port the parser", "It is ported.")
	wantIn(t, s.Must("adopt"), "Port the parser")
}

func TestASessionIsAdoptedInItsOwnWorktreeDespiteDamage(t *testing.T) {
	t.Parallel()
	s := newFixture(t, "")
	root := s.Dir
	linked := filepath.Join(filepath.Dir(root), "linked")
	s.Git("worktree", "add", "--quiet", "-b", "parser", linked)
	s.Dir = linked
	conversation := s.claude.WritePastConversation("Port the parser", "The lexer is ported.")
	s.Dir = root
	transcripts, _ := filepath.Glob(filepath.Join(s.Home, ".claude", "projects", "*", conversation+".jsonl"))
	s.Write(transcripts[0], s.Read(transcripts[0])+`{"type":"user","message":{"con`+"\n")

	wantIn(t, s.Must("adopt"), conversation, "../linked")
	s.wantRefusal(2, "name one", "adopt", "--switch", "other")
	adopted := s.Run("adopt", conversation)
	wantIn(t, adopted.Stdout, linked)
	wantIn(t, adopted.Stderr, "warning: ")
	wantIn(t, s.Must("task", "resume", "--workspace", linked), "Port the parser", "The lexer is ported.")
	s.wantRefusal(2, "no task here", "task", "show")
}

func TestDoctorTellsWhatIsProven(t *testing.T) {
	t.Parallel()
	s := newPlannedFixture(t, "")
	proofs := func(harness string, status doctor.Status) (found []doctor.Proof) {
		for _, report := range rig.JSON[[]doctor.Report](s.World, "doctor") {
			for _, f := range report.Findings {
				if report.Harness == harness && f.Status == status {
					found = append(found, f.Proof)
				}
				if f.Status != doctor.Proven && f.Fix == "" {
					t.Errorf("%s: %s comes with no fix", report.Harness, f.Proof)
				}
			}
		}
		return found
	}
	expect := func(harness string, status doctor.Status, want ...doctor.Proof) {
		t.Helper()
		if got := proofs(harness, status); !slices.Equal(got, want) {
			t.Errorf("%s, %s: %q, want %q", harness, status, got, want)
		}
	}
	expect("claude-code", doctor.Proven, doctor.Defined, doctor.Installed)
	expect("codex", doctor.Failed, doctor.Installed)

	s.Must("session", "start", "claude")
	s.claude.Next().Exit(1)
	s.awaitState(api.Exited)
	expect("claude-code", doctor.Failed, doctor.Launched)

	agent := s.startAgent()
	s.Write("hello.txt", "hello\n")
	agent.Run("stepseal step claim s1")
	s.Must("session", "stop")
	expect("claude-code", doctor.Unproven, doctor.MCPCalled)
	expect("claude-code", doctor.Failed)
}
