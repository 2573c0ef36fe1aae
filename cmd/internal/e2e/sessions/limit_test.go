package sessions

import (
	"strings"
	"testing"
	"time"

	"github.com/stepseal/stepseal/session/api"
)

func TestALimitSavesTheWorkAndOffersASwitch(t *testing.T) {
	t.Parallel()
	s := newPlannedFixture(t, "")
	agent := s.startAgent()
	reset := time.Now().Add(3 * time.Hour).Truncate(time.Second)
	agent.ReportQuota(85, reset)
	wantIn(t, s.awaitNotice(api.NoticeQuota).Text, "85%")

	agent.Prompt("Now the English one")
	s.Write("hello.txt", "hel\n")
	agent.Say("Halfway through the greeting.")
	agent.HitLimit(reset)
	notice := s.awaitNotice(api.NoticeLimit)
	wantIn(t, notice.Text+notice.Offer, "resets at", "switch to other")
	if got := s.session(); got.State != api.Limited || !got.Reset.Equal(reset) {
		t.Errorf("state %s until %s, want limited until %s", got.State, got.Reset, reset)
	}
	s.wantSaved("hello.txt")
	wantIn(t, s.Read("handoff.md"), "hello.txt")

	s.Must("session", "accept")
	wantIn(t, s.awaitOtherPacket(), "Now the English one", "Halfway through the greeting.", "hello.txt")
}

func TestOnlyAUserWhoOptedInIsCarriedOnAfterTheReset(t *testing.T) {
	t.Parallel()
	stopping := newPlannedFixture(t, "")
	waiting := newPlannedFixture(t, "[watchdog]\non_limit = 'wait'")
	stopper := stopping.startAgent()
	waiter := waiting.startAgent()
	stopper.Prompt("More")
	waiter.Prompt("More")
	stopper.HitLimit(time.Now().Add(2 * time.Second))
	waiter.HitLimit(time.Now().Add(4 * time.Second))

	waiter.AwaitTyped("The usage limit has reset")
	wantNothingTyped(t, stopper)
	if got := stopping.session(); got.State != api.Limited || stopping.claude.PendingLaunches() > 0 {
		t.Errorf("by default the session should be left alone: %+v", got)
	}

	waiter.Prompt("[stepseal] The usage limit has reset. Continue where you stopped.")
	waiting.awaitState(api.Working)
	if packet := waiting.Must("task", "resume"); strings.Contains(packet, "limit has reset") {
		t.Errorf("our prompt was taken for the user's:\n%s", packet)
	}
}

func TestFailoverPassesOverWhatIsNotInstalled(t *testing.T) {
	t.Parallel()
	s := newPlannedFixture(t, "[watchdog]\non_limit = 'switch'\nfailover = ['claude', 'codex', 'other']")
	agent := s.startAgent()
	agent.Prompt("More")
	s.Write("hello.txt", "hel\n")
	agent.ReportQuota(100, time.Now().Add(time.Hour))
	// The agent is ended in the middle of this hook, so nothing waits for its answer.
	agent.Run(`echo '{"hook_event_name": "StopFailure", "error": "rate_limit"}' | stepseal hook >/dev/null 2>&1 &`)

	wantIn(t, s.awaitOtherPacket(), "Say hello twice", "hello.txt")
	if !isReaped(agent.PID) || s.Read("hello.txt") != "hel\n" {
		t.Error("the limited agent should be gone, and its work carried over")
	}
}
