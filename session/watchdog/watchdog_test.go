package watchdog

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// simulation is a watchdog with a clock of its own.
type simulation struct {
	Watchdog
	Observation
}

func overThreshold() *simulation {
	return &simulation{Watchdog{Percent: 50}, Observation{Now: time.Unix(1e9, 0), Used: 60, Window: 100, Safe: true}}
}

// advance moves the clock a second at a time, and returns what the watchdog did.
func (sim *simulation) advance(d time.Duration) (actions []Action) {
	end := sim.Now.Add(d)
	for sim.Now.Before(end) {
		if action := sim.Observe(sim.Observation); action != Nothing {
			actions = append(actions, action)
		}
		sim.Now = sim.Now.Add(time.Second)
	}
	return actions
}

func (sim *simulation) expect(t *testing.T, d time.Duration, phase Phase, want ...Action) {
	t.Helper()
	if got := sim.advance(d); !slices.Equal(got, want) || sim.Phase() != phase {
		t.Fatalf("in %v it did %v and ended in phase %d; want %v and %d", d, got, sim.Phase(), want, phase)
	}
}

func TestThreshold(t *testing.T) {
	for name, c := range map[string]struct {
		watchdog     Watchdog
		used, window int
		over         bool
	}{
		"just under":                    {Watchdog{Percent: 50}, 49, 100, false},
		"exactly at":                    {Watchdog{Percent: 50}, 50, 100, true},
		"turned off":                    {Watchdog{}, 99, 100, false},
		"no figure":                     {Watchdog{Percent: 50, Tokens: 1}, 0, 100, false},
		"no window":                     {Watchdog{Percent: 50}, 99, 0, false},
		"more than the window holds":    {Watchdog{Percent: 50}, 150, 100, false},
		"tokens come first":             {Watchdog{Percent: 50, Tokens: 10}, 10, 100, true},
		"tokens need no trusted window": {Watchdog{Tokens: 120}, 150, 100, true},
	} {
		got := c.watchdog.Observe(Observation{Used: c.used, Window: c.window}) == Checkpoint
		if got != c.over {
			t.Errorf("%s: over is %v", name, got)
		}
	}
}

func TestWatchdogCheckpointsAtOnceAndCompactsAfterTheNotice(t *testing.T) {
	sim := overThreshold()
	sim.Safe = false
	sim.expect(t, time.Hour, Due, Checkpoint)
	sim.Safe = true
	sim.expect(t, NoticePeriod, Due)
	sim.expect(t, time.Second, Compacting, Compact)
	sim.MarkCompacted(sim.Now)
	sim.Used = 0
	sim.expect(t, time.Hour, Measuring)
	sim.Used = 10
	sim.expect(t, time.Hour, UnderThreshold)
}

func TestTypingStartsTheNoticeAgain(t *testing.T) {
	sim := overThreshold()
	sim.expect(t, NoticePeriod, Due, Checkpoint)
	sim.Safe = false
	sim.expect(t, time.Second, Due)
	sim.Safe = true
	sim.expect(t, NoticePeriod, Due)
}

func TestARejectedCompactionIsTriedTwiceAfterTheCheckpoint(t *testing.T) {
	sim := overThreshold()
	sim.expect(t, cooldown, Due, Checkpoint, Compact)
	sim.expect(t, 24*time.Hour, Failed, Compact)
}

func TestACompactionThatHangsCountsAsRefused(t *testing.T) {
	sim := overThreshold()
	sim.expect(t, NoticePeriod+time.Second, Compacting, Checkpoint, Compact)
	sim.Safe = false
	sim.expect(t, compactTimeout-time.Second, Compacting)
	sim.expect(t, time.Second, Due)
}

func TestACompactionThatDoesNotHelpIsNotRepeated(t *testing.T) {
	sim := overThreshold()
	sim.expect(t, NoticePeriod+time.Second, Compacting, Checkpoint, Compact)
	sim.MarkCompacted(sim.Now)
	sim.expect(t, 24*time.Hour, StillOverThreshold)
	sim.Used = 10
	sim.expect(t, time.Second, UnderThreshold)
}

func TestARequestThatWasNeverSentIsNotAnAttempt(t *testing.T) {
	sim := overThreshold()
	sim.advance(time.Second)
	for range maxAttempts + 1 {
		if got := sim.advance(NoticePeriod + time.Second); !slices.Equal(got, []Action{Compact}) {
			t.Fatalf("it did %v", got)
		}
		sim.MarkWithdrawn()
	}
}

func TestAPostponementEndsAfterItsDelayOrAtASeal(t *testing.T) {
	for name, end := range map[string]func(*simulation){
		"delay": func(sim *simulation) { sim.advance(postponement / 2) },
		"seal":  func(sim *simulation) { sim.MarkSealed(sim.Now) },
	} {
		t.Run(name, func(t *testing.T) {
			sim := overThreshold()
			sim.advance(time.Second)
			sim.Postpone(sim.Now)
			sim.expect(t, postponement/2, Due)
			end(sim)
			sim.expect(t, NoticePeriod+time.Second, Compacting, Compact)
		})
	}
}

func TestWatchdogNeverLoopsAndNeverActsWhenUnsafe(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sim := overThreshold()
		requests := 0
		t.Repeat(map[string]func(*rapid.T){
			"compacted": func(*rapid.T) { sim.MarkCompacted(sim.Now) },
			"refused":   func(*rapid.T) { sim.MarkRefused(sim.Now) },
			"put off":   func(*rapid.T) { sim.Postpone(sim.Now) },
			"sealed":    func(*rapid.T) { sim.MarkSealed(sim.Now) },
			"time passes": func(t *rapid.T) {
				sim.Safe = rapid.Bool().Draw(t, "safe")
				for _, action := range sim.advance(time.Duration(rapid.IntRange(1, 900).Draw(t, "seconds")) * time.Second) {
					if action != Compact {
						continue
					}
					requests++
					if !sim.Safe || requests > maxAttempts {
						t.Fatalf("request %d at one crossing, with safe %v", requests, sim.Safe)
					}
				}
			},
		})
	})
}
