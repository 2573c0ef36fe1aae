package session

import (
	"testing"
	"time"

	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/config"
	"github.com/stepseal/stepseal/session/harness"
)

func usage(used int) harness.Reading {
	return harness.Reading{Usage: &harness.Usage{Used: used, Window: 1000}}
}

func TestAReportedStateOverridesWhatHooksImply(t *testing.T) {
	var st status
	st.applyEvent(harness.Event{Kind: harness.Prompted}, false)
	if st.state != api.Working {
		t.Errorf("after a prompt the state is %s", st.state)
	}
	st.setReportedState("blocked")
	st.applyEvent(harness.Event{Kind: harness.TurnEnded}, false)
	if st.state != api.Blocked {
		t.Errorf("a hook changed the reported state to %s", st.state)
	}
}

func TestALargeDropInUsageCountsAsACompaction(t *testing.T) {
	for used, want := range map[int]bool{950: false, 600: false, 599: true} {
		var st status
		st.applyReading(usage(900))
		st.applyReading(usage(used))
		if st.pending.compacted != want {
			t.Errorf("from 900 to %d: compacted is %t, want %t", used, st.pending.compacted, want)
		}
	}
}

func TestTheUsageFromBeforeACompactionIsNotShownAgain(t *testing.T) {
	var st status
	st.applyReading(usage(900))
	st.applyEvent(harness.Event{Kind: harness.Compacted}, false)
	st.applyReading(usage(900))
	if got := st.contextUsage(0); got != nil {
		t.Errorf("the old figure is shown: %+v", got)
	}

	st.applyReading(usage(200))
	if got, want := *st.contextUsage(100), (api.Context{Used: 200, Window: 100, Uncertain: true}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestALimitCountsOnlyAfterANewTurn(t *testing.T) {
	reset := time.Now().Add(time.Hour)
	limited := harness.Reading{Limit: &harness.Limit{}, Quota: &harness.Quota{Percent: 100, Reset: reset}}
	var st status
	st.applyReading(limited)
	if st.limit != nil {
		t.Fatal("a limit at the end of a resumed transcript was counted")
	}

	st.applyEvent(harness.Event{Kind: harness.Prompted}, false)
	st.applyReading(limited)
	if !st.pending.limitHit || !st.limit.Reset.Equal(reset) {
		t.Errorf("the limit is %+v, want one with the quota's reset time", st.limit)
	}
}

func TestNotices(t *testing.T) {
	now := time.Now()
	reset := now.Add(time.Hour)
	exited := api.Session{ExitCode: new(1)}
	untested := noticeFacts{status: status{version: "2", versionSeen: now}, testedVersion: "1"}
	seenEarlier := noticeFacts{status: status{version: "2", versionSeen: now.Add(-time.Minute)}, testedVersion: "1"}
	quota := func(percent float64, reset time.Time) noticeFacts {
		return noticeFacts{status: status{quota: &harness.Quota{Percent: percent, Reset: reset}}}
	}

	for name, test := range map[string]struct {
		facts noticeFacts
		view  api.Session
		want  string
	}{
		"a requested stop": {noticeFacts{stopRequested: true}, exited, ""},
		"an exit":          {noticeFacts{}, exited, "Pi exited with code 1."},
		"a failed switch":  {noticeFacts{isSwitch: true}, exited, "Pi exited with code 1 before its first turn."},
		"a limit":          {noticeFacts{}, api.Session{State: api.Limited}, "Pi hit its usage limit."},
		"a limit to wait out": {
			noticeFacts{onLimit: config.WaitOnLimit}, api.Session{State: api.Limited, Reset: reset},
			"Pi hit its usage limit, and carries on at " + reset.Format("15:04") + ".",
		},
		"enough quota":           {quota(79, reset), api.Session{}, ""},
		"a low quota":            {quota(80, time.Time{}), api.Session{}, "Pi has used 80% of its quota."},
		"a quota that has reset": {quota(99, now.Add(-time.Second)), api.Session{}, ""},
		"an untested version":    {untested, api.Session{Started: now.Add(-time.Hour)}, "Pi 2 is not the tested 1; some state may show as unknown."},
		"that version, later":    {seenEarlier, api.Session{}, ""},
	} {
		test.view.Title = "Pi"
		var got string
		if notice := test.facts.notice(&test.view, now); notice != nil {
			got = notice.Text
		}
		if got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestAScreenThatLooksIdleForAMomentDoesNotEndATurn(t *testing.T) {
	var st status
	start := time.Now()
	show := func(seconds time.Duration, state harness.State, want api.State) {
		t.Helper()
		st.applyScreenState(state, start.Add(seconds*time.Second))
		if st.state != want {
			t.Errorf("after %d s the screen shows %s and the state is %s, want %s", seconds, state, st.state, want)
		}
	}
	st.applyEvent(harness.Event{Kind: harness.Prompted}, false)
	show(0, harness.Working, api.Working)
	show(1, harness.Idle, api.Working)
	show(2, harness.Working, api.Working)
	// No hook reports an interrupted turn.
	show(3, harness.Idle, api.Working)
	show(5, harness.Idle, api.Idle)

	st.applyEvent(harness.Event{Kind: harness.Prompted}, false)
	show(6, harness.Working, api.Working)
	st.applyEvent(harness.Event{Kind: harness.TurnEnded}, false)
	show(7, harness.Idle, api.Idle)
}
