package session

import (
	"testing"
	"time"

	"github.com/stepseal/stepseal/handoff/record"
)

func TestWhenANewTaskIsOnOffer(t *testing.T) {
	started := time.Date(2026, time.March, 4, 9, 0, 0, 0, time.UTC)
	at := func(seconds int) time.Time { return started.Add(time.Duration(seconds) * time.Second) }
	withPrompt := func(b record.Break, seconds int) record.Break {
		b.First = 7
		b.FirstAt = at(seconds)
		return b
	}
	cleared := record.Break{Reason: record.Cleared, At: at(100)}
	idle := record.Break{Reason: record.Idle, At: at(-40_000)}

	// A moment's times are in seconds from the session's start.
	type moment struct {
		now, lastKey int
		latest       record.Break
		isOffered    bool
	}
	for name, moments := range map[string][]moment{
		"once, and briefly": {
			{now: 99}, {100, 99, cleared, true}, {159, 99, cleared, true}, {160, 99, cleared, false},
			{200, 200, cleared, false}, {210, 209, withPrompt(cleared, 210), false},
		},
		"while the new job is typed, and a little after": {
			{100, 99, cleared, true}, {150, 150, cleared, true}, {200, 200, cleared, true},
			{205, 204, withPrompt(cleared, 205), true}, {264, 260, withPrompt(cleared, 205), true},
			{265, 264, withPrompt(cleared, 205), false},
		},
		"again at another /clear": {
			{100, 99, cleared, true}, {500, 99, cleared, false},
			{600, 599, record.Break{Reason: record.Cleared, At: at(600)}, true},
		},
		"not once the task is split":        {{100, 99, cleared, true}, {now: 101}},
		"not for an earlier session's":      {{1, 0, record.Break{Reason: record.Cleared, At: at(-5)}, false}, {2, 0, withPrompt(idle, -9), false}},
		"on starting in an old task":        {{1, -99, idle, true}},
		"when the user is back, not before": {{5000, 10, idle, false}, {9000, 9000, idle, true}},
		"at a prompt that ends a pause":     {{5000, 10, withPrompt(idle, 5000), true}},
	} {
		var offer newTaskOffer
		for _, m := range moments {
			offer.observe(offerFacts{now: at(m.now), latest: m.latest, started: started, lastKey: at(m.lastKey)})
			if got := offer.isOpen(at(m.now)); got != m.isOffered {
				t.Errorf("%s: at %d s, on offer is %t", name, m.now, got)
			}
		}
	}
}
