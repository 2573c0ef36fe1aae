package sessions

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/session/api"
)

func TestWithNoCeremonyADeadAgentsWorkIsHandedOver(t *testing.T) {
	t.Parallel()
	s := newFixture(t, "")
	s.Must("session", "start", "claude")
	agent := s.claude.Next()
	agent.Boot()
	agent.Turn("Write a greeting", "Which language?")
	agent.Prompt("In Welsh, I meant")
	s.Write("helo.txt", "helo\n")
	agent.Say("The greeting is all but done.")
	agent.Exit(139)

	wantIn(t, s.awaitNotice(api.NoticeExited).Offer, "switch to other")
	s.wantSaved("helo.txt")
	s.Must("session", "accept")
	wantIn(t, s.awaitOtherPacket(), "Write a greeting", "In Welsh, I meant", "helo.txt", "The greeting is all but done.")
	if got := s.Git("status", "--short"); got != "?? helo.txt" {
		t.Errorf("git status shows %q", got)
	}
}

func TestThereAndBackKeepsTheFilesAndResumesTheConversation(t *testing.T) {
	t.Parallel()
	s := newPlannedFixture(t, "")
	first := s.startAgent()
	s.Write("notes.txt", "edited\n")
	s.wantRefusal(1, "npm install", "switch", "codex")
	if got := s.session(); got.PID != first.PID || got.State != api.Idle || len(s.tickets()) > 0 {
		t.Fatalf("a switch that cannot be made disturbed the session: %+v", got)
	}

	s.Must("switch", "other")
	s.Write("meanwhile.txt", "by the other\n")
	s.Must("switch", "claude")
	back := s.claude.Next()
	if back.ResumedID() != first.Conversation {
		t.Errorf("launched with %q, want it to resume %s", back.Args, first.Conversation)
	}
	wantIn(t, back.Boot(), "notes.txt", "meanwhile.txt")
	wantIn(t, s.Must("ticket", "list"), "other", "claude-code")
	if s.Read("notes.txt") != "edited\n" || len(s.tickets()) != 2 {
		t.Errorf("notes.txt is %q, with tickets %+v", s.Read("notes.txt"), s.tickets())
	}

	s.Must("switch", "claude", "--fresh")
	if got := s.claude.Next().ResumedID(); got != "" {
		t.Errorf("--fresh resumed %s", got)
	}
}

func TestATicketClimbsOnlyOnWhatIsObserved(t *testing.T) {
	t.Parallel()
	s := newPlannedFixture(t, "")
	expect := func(want contract.TicketStatus) {
		t.Helper()
		if got := s.tickets()[0].Status; got != want {
			t.Fatalf("the ticket is %s, want %s", got, want)
		}
	}
	s.Must("switch", "claude")
	agent := s.claude.Next()
	expect(contract.Launched)
	agent.Boot()
	expect(contract.Delivered)
	agent.Turn(agent.Args[len(agent.Args)-1], "On it.")
	expect(contract.Acknowledged)
	s.Write("hello.txt", "hello\n")
	if out, exit := agent.Run("stepseal step claim s1"); exit != 0 {
		t.Fatalf("claim: exit %d\n%s", exit, out)
	}
	expect(contract.TicketClosed)
}

func TestRedWorkCancelsASwitchThatVerifiesFirst(t *testing.T) {
	t.Parallel()
	s := newPlannedFixture(t, "")
	agent := s.startAgent()
	s.Write("wrong.txt", "not it\n")
	s.wantRefusal(1, "the switch is cancelled", "switch", "other", "--work", "verify")
	if isReaped(agent.PID) {
		t.Fatal("the agent was stopped")
	}
	s.Write("hello.txt", "hello\n")
	s.Must("switch", "other", "--work", "verify")
	wantIn(t, s.Must("task", "show"), "1/2")
}

func TestParkingTakesEvenTheAgentsLastEdit(t *testing.T) {
	t.Parallel()
	s := newPlannedFixture(t, "")
	agent := s.startAgent()
	agent.Prompt("More")
	s.awaitState(api.Working)
	s.Write("draft.txt", "half done\n")
	agent.Run(`(trap 'echo late > late.txt; exit' HUP TERM; : > "$HOME/armed"; while sleep 0.05; do :; done) >/dev/null 2>&1 &`)
	rig.Eventually(t, "the trap to be set", func() bool { return s.Exists(s.Home + "/armed") })

	parked := rig.JSON[api.Switched](s.World, "switch", "other", "--work", "park").Parked
	if got := s.Git("status", "--short"); got != "" {
		t.Errorf("the next agent starts with %q", got)
	}
	s.Must("checkpoint", "restore", parked.String())
	if !s.Exists("draft.txt") || !s.Exists("late.txt") {
		t.Errorf("restoring %s brings back only %q", parked, s.Git("status", "--short"))
	}
}

func TestThePacketHasWhatTheAgentWroteAsItWasStopped(t *testing.T) {
	t.Parallel()
	s := newPlannedFixture(t, "")
	s.startAgent().Run(`(trap 'echo late > late.txt; exit' HUP TERM; : > "$HOME/armed"; while sleep 0.05; do :; done) >/dev/null 2>&1 &`)
	rig.Eventually(t, "the trap to be set", func() bool { return s.Exists(s.Home + "/armed") })
	s.Must("switch", "other")
	wantIn(t, s.awaitOtherPacket(), "late.txt")
}

func TestTheOldProcessTreeIsGoneAndNoOther(t *testing.T) {
	t.Parallel()
	s := newPlannedFixture(t, "")
	bystander := exec.CommandContext(t.Context(), "sleep", "600")
	if err := bystander.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = bystander.Wait() })
	s.startAgent().Run(`sh -c 'trap "" HUP TERM; echo $$ > "$HOME/stubborn"; while :; do sleep 1; done' >/dev/null 2>&1 &`)
	var stubborn int
	rig.Eventually(t, "the grandchild to start", func() bool {
		stubborn, _ = strconv.Atoi(strings.TrimSpace(s.Read(s.Home + "/stubborn")))
		return stubborn != 0
	})

	s.Must("switch", "other")
	rig.Eventually(t, "the grandchild to be reaped", func() bool { return isReaped(stubborn) })
	if isReaped(bystander.Process.Pid) {
		t.Error("an unrelated process was ended")
	}
}

func TestAFailedLaunchOffersTheWayBack(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{"it exits": "#!/bin/sh\nexit 7\n", "it cannot be run": "#!/no/such/shell\n"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newPlannedFixture(t, "[harness.broken]\ncommand = ['broken']")
			if err := os.WriteFile(s.Bin+"/broken", []byte(script), 0o755); err != nil {
				t.Fatal(err)
			}
			first := s.startAgent()
			s.Run("switch", "broken")
			wantIn(t, s.awaitNotice(api.NoticeFailedLaunch).Offer, "go back to Claude Code")
			if got := s.tickets()[0].Status; got != contract.TicketFailed {
				t.Errorf("the ticket is %s", got)
			}
			s.Must("session", "accept")
			if got := s.claude.Next().ResumedID(); got != first.Conversation {
				t.Errorf("resumed %q, want %s", got, first.Conversation)
			}
		})
	}
}

func TestThePacketNamesInstructionsThatTheTargetWouldMiss(t *testing.T) {
	t.Parallel()
	s := newPlannedFixture(t, "")
	s.Write("CLAUDE.md", "Use tabs.\n")
	s.Write("GEMINI.md", "Never touch the lock file.\n")
	s.Commit("Instruct")
	s.Must("task", "checkpoint")
	s.Must("switch", "claude")
	wantIn(t, s.claude.Next().Boot(), "GEMINI.md")
}

func TestParkingThatFailsOffersTheWayBack(t *testing.T) {
	t.Parallel()
	s := newPlannedFixture(t, "")
	s.startAgent().Prompt("Keep going")
	s.awaitState(api.Working)
	s.Write("draft.txt", "half done\n")
	if err := os.RemoveAll(s.Path(".git/refs/stepseal")); err != nil {
		t.Fatal(err)
	}
	s.Write(".git/refs/stepseal", "no folder\n")
	if r := s.Run("switch", "other", "--work", "park"); r.Exit == 0 || !s.Exists("draft.txt") {
		t.Fatalf("with nowhere to park, the switch gave %+v", r)
	}
	wantIn(t, s.awaitNotice(api.NoticeFailedLaunch).Offer, "go back to Claude Code")
}
