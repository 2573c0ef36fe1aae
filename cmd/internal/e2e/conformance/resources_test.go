//go:build conformance

package conformance

import (
	"fmt"
	"testing"
	"time"

	"github.com/stepseal/stepseal/cmd/internal/mockmodel"
	"github.com/stepseal/stepseal/session/api"
)

func TestALongTurnCompactsItselfAtAPercentage(t *testing.T) {
	forAgents(t, hookHarnesses, func(s *story, a *agent) {
		s.checkLongTurnCompacts(a, func(window int) int { return window / 2 })
	})
}

func TestALongTurnCompactsItselfAtANumberOfTokens(t *testing.T) {
	forAgents(t, hookHarnesses, func(s *story, a *agent) {
		s.Configure("[watchdog]\ncompact_at_tokens = 90000")
		s.checkLongTurnCompacts(a, func(int) int { return 90_000 })
	})
}

// checkLongTurnCompacts plays a turn in which the agent is never idle, so only the harness itself can compact.
func (s *story) checkLongTurnCompacts(a *agent, threshold func(window int) int) {
	s.plan()
	s.open(a)
	s.send(a, "Please begin")
	s.checkClaimSeals(a)
	check := func(tokens int) mockmodel.Step { return mockmodel.Shell("sh check.sh").WithContext(tokens) }
	a.Do(check(10_000))
	tokens := threshold(s.awaitContextUsed(a, 10_000).Window)
	a.Do(check(tokens * 9 / 10))
	if a.compactions() > 0 {
		s.t.Fatal("it compacted below the threshold")
	}

	a.Play(check(tokens * 11 / 10))
	next := a.Await(mockmodel.Summary)
	s.wantSection(packet(s.t, next), "Verified", "s1 English")
	s.wantSection(packet(s.t, next), "Next action", "s2")
	s.endTurnUsing(a, "That was a long one.", 9_000)
	s.awaitContextUsed(a, 9_000)
	s.await(a, "without a notice", func(v api.Session) bool { return v.Notice == nil || v.Notice.Kind == api.NoticeVersion })
	if n := a.compactions(); n != 1 {
		s.t.Errorf("it compacted %d times", n)
	}
}

// checkQuota checks the early warning, and then the usage limit with its reset time.
func (s *story) checkQuota(a *agent) {
	reset := time.Now().Add(2 * time.Hour).Truncate(time.Second)
	s.open(a)
	// A side request that was answered before the first turn's quota can still make Claude Code forget it.
	for turn := 1; turn <= 2; turn++ {
		s.send(a, fmt.Sprint("Please do part ", turn))
		a.Play(mockmodel.Say("Nearly spent.").WithQuota(85, reset).WithContext(turn * 2000))
		s.awaitContextUsed(a, turn*2000)
	}
	s.wantIn(s.awaitNotice(a, api.NoticeQuota).Notice.Text, "85%", "resets at")

	s.send(a, "Please go on")
	a.Play(mockmodel.Limited(reset))
	s.await(a, "limited until "+reset.String(), func(v api.Session) bool { return v.State == api.Limited && v.Reset.Equal(reset) })
}
