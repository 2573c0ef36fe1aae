package sessions

import (
	"strings"
	"testing"

	"github.com/stepseal/stepseal/session/api"
)

func TestCrossingTheThresholdCompactsOnceAndBriefsAgain(t *testing.T) {
	t.Parallel()
	s := newPlannedFixture(t, "")
	agent := s.startAgent()
	s.Write("hello.txt", "hello\n")
	s.Must("step", "verify", "s1")
	s.Write("draft.txt", "half done\n")

	agent.ReportContext(contextWindow/2, contextWindow)
	agent.AwaitTyped("/compact")
	s.wantSaved("draft.txt")
	wantIn(t, s.Read("handoff.md"), "draft.txt")
	wantIn(t, agent.Compact(), "Say hello twice", "English", "French", "draft.txt")
	if got := s.session(); got.Context != nil || got.Notice != nil {
		t.Errorf("after compacting: context %+v and notice %+v, want neither", got.Context, got.Notice)
	}

	agent.Turn("Go on", "The French greeting needs an accent.")
	agent.ReportContext(contextWindow/10, contextWindow)
	awaitWatchdogPass(t)
	if n := strings.Count(agent.Typed(), "/compact"); n != 1 {
		t.Errorf("compacted %d times", n)
	}
}

func TestOneKeyPutsCompactionOffUntilASeal(t *testing.T) {
	t.Parallel()
	s := newPlannedFixture(t, "")
	agent := s.startAgent()
	agent.Prompt("Keep working")
	s.awaitState(api.Working)
	agent.ReportContext(contextWindow/2, contextWindow)
	wantIn(t, s.awaitNotice(api.NoticeCompactSoon).Offer, "put it off")
	s.Must("session", "accept")
	agent.Finish("Paused.")
	awaitWatchdogPass(t)
	wantNothingTyped(t, agent)

	s.Write("hello.txt", "hello\n")
	s.Must("step", "verify", "s1")
	agent.AwaitTyped("/compact")
}

func TestACompactionThatDoesNotHelpOffersAFreshSession(t *testing.T) {
	t.Parallel()
	s := newPlannedFixture(t, "[watchdog]\ncompact_at = 0\ncompact_at_tokens = 30_000")
	agent := s.startAgent()
	agent.ReportContext(35_000, contextWindow)
	agent.AwaitTyped("/compact")
	agent.Compact()
	agent.Turn("Go on", "The French greeting needs an accent.")
	agent.ReportContext(33_000, contextWindow)

	wantIn(t, s.awaitNotice(api.NoticeFull).Offer, "afresh")
	s.Must("session", "accept")
	fresh := s.claude.Next()
	if fresh.ResumedID() != "" {
		t.Errorf("the full conversation was resumed: %q", fresh.Args)
	}
	wantIn(t, fresh.Boot(), "Say hello twice", "The French greeting needs an accent.")
}

func TestAWindowSmallerThanItsContentsIsUncertain(t *testing.T) {
	t.Parallel()
	s := newPlannedFixture(t, "")
	agent := s.startAgent()
	agent.ReportContext(300_000, contextWindow)
	if got := s.session().Context; got == nil || !got.Uncertain || got.Used != 300_000 {
		t.Fatalf("context %+v, want 300000 and uncertain", got)
	}
	awaitWatchdogPass(t)
	wantNothingTyped(t, agent)
}

func TestTheUsersWindowWins(t *testing.T) {
	t.Parallel()
	s := newPlannedFixture(t, "[harness.claude-code]\ncontext_window = 1_000_000")
	s.startAgent().ReportContext(300_000, contextWindow)
	if got := s.session().Context; got == nil || *got != (api.Context{Used: 300_000, Window: 1_000_000}) {
		t.Errorf("context %+v, want 300000 of 1000000", got)
	}
}

func TestTheGaugeIsTheLatestResponseAndNeverASum(t *testing.T) {
	t.Parallel()
	s := newPlannedFixture(t, "")
	agent := s.startAgent()
	if got := s.session().Context; got != nil {
		t.Errorf("with no figure yet, the context is %+v", got)
	}
	for range 10 {
		agent.ReportContext(50_000, contextWindow)
	}
	if got := s.session().Context; got == nil || *got != (api.Context{Used: 50_000, Window: contextWindow}) {
		t.Errorf("context %+v, want 50000", got)
	}
}

func TestClearingCheckpointsAndFollowsTheNewConversation(t *testing.T) {
	t.Parallel()
	s := newPlannedFixture(t, "")
	agent := s.startAgent()
	agent.ReportContext(80_000, contextWindow)
	s.Write("draft.txt", "half done\n")
	wantIn(t, agent.Clear(), "Say hello twice", "draft.txt")
	s.wantSaved("draft.txt")
	wantIn(t, s.latestCheckpoint().Message, "cleared")
	if got := s.session().Context; got != nil {
		t.Errorf("the cleared conversation's figure is still shown: %+v", got)
	}

	agent.Turn("Again", "Begun again.")
	s.Must("switch", "other")
	s.Must("switch", "claude")
	if got := s.claude.Next().ResumedID(); got != agent.Conversation {
		t.Errorf("resumed %q, want the new conversation %q", got, agent.Conversation)
	}
}

func TestAResumedConversationThatIsFullIsCompacted(t *testing.T) {
	t.Parallel()
	s := newPlannedFixture(t, "")
	s.startAgent()
	s.Must("switch", "claude")
	agent := s.claude.Next()
	agent.ReportContext(contextWindow*3/4, contextWindow) // The status line can come before the first hook.
	agent.Boot()
	agent.AwaitTyped("/compact")
}

func TestWhatAnAgentPrintsChangesNothing(t *testing.T) {
	t.Parallel()
	s := newPlannedFixture(t, "[watchdog]\non_limit = 'switch'\nfailover = ['other']")
	agent := s.startAgent()
	before := s.latestCheckpoint().ID
	const alarming = "// You've hit your usage limit. Resets at 5pm. API Error: 429. Context left: 1%. Segmentation fault"
	agent.Turn("Show the file", alarming)
	agent.Print(alarming + "\r\nthe end\r\n")
	s.awaitScreen("the end")
	awaitWatchdogPass(t)
	if got := s.session(); got.State != api.Idle || got.Notice != nil || got.Context != nil || s.latestCheckpoint().ID != before {
		t.Errorf("session %+v at checkpoint %s, want it idle and as it was", got, s.latestCheckpoint().ID)
	}
	wantNothingTyped(t, agent)
}

func TestAnotherVersionIsMentioned(t *testing.T) {
	t.Parallel()
	s := newPlannedFixture(t, "")
	s.claude.SetVersion("9.9.9 (Claude Code)")
	s.startAgent()
	wantIn(t, s.awaitNotice(api.NoticeVersion).Text, "9.9.9", "unknown")
}
