package sessions

import (
	"strings"
	"testing"

	"github.com/stepseal/stepseal/session/api"
)

func TestNothingIsTypedAfterADraftOrIntoADialog(t *testing.T) {
	t.Parallel()
	drafting := newPlannedFixture(t, "")
	asking := newPlannedFixture(t, "")
	drafter := drafting.startAgent()
	asker := asking.startAgent()
	drafter.DrawPrompt("half a sent")
	drafting.awaitScreen("half a sent")
	asker.ShowDialog("Do you want to proceed?")
	asking.awaitState(api.Blocked)

	drafter.ReportContext(contextWindow*3/4, contextWindow)
	asker.ReportContext(contextWindow*3/4, contextWindow)
	drafting.wantRefusal(3, "draft", "session", "send", "hello")
	asking.wantRefusal(3, "dialog", "session", "compact")
	awaitWatchdogPass(t)
	wantNothingTyped(t, drafter)
	wantNothingTyped(t, asker)

	drafter.DrawPrompt("")
	drafter.AwaitTyped("/compact")
}

func TestADimSuggestionIsNoDraft(t *testing.T) {
	t.Parallel()
	s := newPlannedFixture(t, "")
	agent := s.startAgent()
	agent.DrawPrompt("run the tests")
	s.awaitScreen("run the tests")
	s.wantRefusal(3, "draft", "session", "send", "hello")

	agent.DrawPrompt("\x1b[2mrun the tests again\x1b[m")
	s.awaitScreen("run the tests again")
	sent := s.Start("session", "send", "hello")
	agent.AwaitTyped("hello")
	agent.Prompt("hello")
	if r := sent(); r.Exit != 0 {
		t.Errorf("exit %d: %s", r.Exit, r.Stderr)
	}
}

func TestTextThatIsNeverReportedIsNotSentAgain(t *testing.T) {
	t.Parallel()
	s := newPlannedFixture(t, "")
	agent := s.startAgent()
	sent := s.Start("session", "send", "hello")
	agent.AwaitTyped("\r")
	agent.DrawPrompt("hello") // It took the Enter for part of the paste.
	if r := sent(); r.Exit != 1 || !strings.Contains(r.Stderr, "not sent again") {
		t.Errorf("exit %d: %s", r.Exit, r.Stderr)
	}
	if got, want := agent.Typed(), "\x1b[200~hello\x1b[201~\r"; got != want {
		t.Errorf("the agent read %q, want %q", got, want)
	}
}

func TestATrustDialogIsNeverAnsweredAndTheBriefComesOnce(t *testing.T) {
	t.Parallel()
	s := newPlannedFixture(t, "")
	s.Must("switch", "claude")
	agent := s.claude.Next()
	s.wantRefusal(3, "has not said that it is idle", "session", "send", "hello")
	agent.Print("Do you trust the files in this folder?\r\n❯ 1. Yes\r\n")
	s.awaitScreen("Do you trust")
	awaitWatchdogPass(t)

	wantIn(t, agent.Boot(), "Say hello twice")
	if again := agent.Prompt(agent.Args[len(agent.Args)-1]); again != "" {
		t.Errorf("the first prompt brought a second brief:\n%s", again)
	}
	wantNothingTyped(t, agent)
}

func TestAnAgentMayNotDriveSessions(t *testing.T) {
	t.Parallel()
	s := newPlannedFixture(t, "")
	agent := s.startAgent()
	for _, command := range []string{"session send hi", "session compact", "session stop", "switch other", "host stop --force"} {
		if out, exit := agent.Run("stepseal " + command); exit != 5 {
			t.Errorf("%s: exit %d, want 5\n%s", command, exit, out)
		}
	}
	wantNothingTyped(t, agent)
}

func TestAnAgentWithoutItsVariablesMayNotConnectAHarness(t *testing.T) {
	t.Parallel()
	agent := newPlannedFixture(t, "").startAgent()
	if out, exit := agent.Run("unset STEPSEAL_AGENT CLAUDECODE; stepseal connect zed --yes"); exit != 5 {
		t.Errorf("exit %d, want 5\n%s", exit, out)
	}
}
