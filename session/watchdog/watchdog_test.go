package watchdog

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// run is a watchdog with a clock of its own.
type run struct {
	Watchdog
	Observation
}

func overThreshold() *run {
	return &run{Watchdog{Percent: 50}, Observation{Now: time.Unix(1e9, 0), Used: 60, Window: 100, Safe: true}}
}

// pass lets time go by, and returns what the watchdog did.
func (r *run) pass(d time.Duration) (actions []Action) {
	for end := r.Now.Add(d); r.Now.Before(end); r.Now = r.Now.Add(time.Second) {
		if action := r.See(r.Observation); action != Nothing {
			actions = append(actions, action)
		}
	}
	return actions
}

func (r *run) expect(t *testing.T, d time.Duration, phase Phase, want ...Action) {
	t.Helper()
	if got := r.pass(d); !slices.Equal(got, want) || r.Phase() != phase {
		t.Fatalf("in %v it did %v and ended in phase %d; want %v and %d", d, got, r.Phase(), want, phase)
	}
}

func TestThreshold(t *testing.T) {
	for name, c := range map[string]struct {
		dog          Watchdog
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
		if got := c.dog.See(Observation{Used: c.used, Window: c.window}) == Checkpoint; got != c.over {
			t.Errorf("%s: over is %v", name, got)
		}
	}
}

func TestItCheckpointsAtOnceAndCompactsAfterTheNotice(t *testing.T) {
	r := overThreshold()
	r.Safe = false
	r.expect(t, time.Hour, Due, Checkpoint)
	r.Safe = true
	r.expect(t, Notice, Due)
	r.expect(t, time.Second, Compacting, Compact)
	r.Compacted(r.Now)
	r.Used = 0
	r.expect(t, time.Hour, Judging)
	r.Used = 10
	r.expect(t, time.Hour, Calm)
}

func TestTypingStartsTheNoticeAgain(t *testing.T) {
	r := overThreshold()
	r.expect(t, Notice, Due, Checkpoint)
	r.Safe = false
	r.expect(t, time.Second, Due)
	r.Safe = true
	r.expect(t, Notice, Due)
}

func TestARejectedCompactionIsTriedTwiceAfterTheCheckpoint(t *testing.T) {
	r := overThreshold()
	r.expect(t, Cooldown, Due, Checkpoint, Compact)
	r.expect(t, 24*time.Hour, Failed, Compact)
}

func TestACompactionThatHangsCountsAsRefused(t *testing.T) {
	r := overThreshold()
	r.expect(t, Notice+time.Second, Compacting, Checkpoint, Compact)
	r.Safe = false
	r.expect(t, Patience-time.Second, Compacting)
	r.expect(t, time.Second, Due)
}

func TestACompactionThatDoesNotHelpIsNotRepeated(t *testing.T) {
	r := overThreshold()
	r.expect(t, Notice+time.Second, Compacting, Checkpoint, Compact)
	r.Compacted(r.Now)
	r.expect(t, 24*time.Hour, Useless)
	r.Used = 10
	r.expect(t, time.Second, Calm)
}

func TestAnOrderThatWasNeverGivenIsNoTry(t *testing.T) {
	r := overThreshold()
	r.pass(time.Second)
	for range MaxTries + 1 {
		if got := r.pass(Notice + time.Second); !slices.Equal(got, []Action{Compact}) {
			t.Fatalf("it did %v", got)
		}
		r.Withdrawn()
	}
}

func TestPuttingOffLastsUntilTheDelayOrASeal(t *testing.T) {
	for name, end := range map[string]func(*run){
		"delay": func(r *run) { r.pass(Delay / 2) },
		"seal":  func(r *run) { r.Sealed(r.Now) },
	} {
		t.Run(name, func(t *testing.T) {
			r := overThreshold()
			r.pass(time.Second)
			r.PutOff(r.Now)
			r.expect(t, Delay/2, Due)
			end(r)
			r.expect(t, Notice+time.Second, Compacting, Compact)
		})
	}
}

func TestItNeverLoopsAndNeverActsWhenUnsafe(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := overThreshold()
		orders := 0
		t.Repeat(map[string]func(*rapid.T){
			"compacted": func(*rapid.T) { r.Compacted(r.Now) },
			"refused":   func(*rapid.T) { r.Refused(r.Now) },
			"put off":   func(*rapid.T) { r.PutOff(r.Now) },
			"sealed":    func(*rapid.T) { r.Sealed(r.Now) },
			"time passes": func(t *rapid.T) {
				r.Safe = rapid.Bool().Draw(t, "safe")
				for _, action := range r.pass(time.Duration(rapid.IntRange(1, 900).Draw(t, "seconds")) * time.Second) {
					if action != Compact {
						continue
					}
					orders++
					if !r.Safe || orders > MaxTries {
						t.Fatalf("order %d at one crossing, with safe %v", orders, r.Safe)
					}
				}
			},
		})
	})
}
