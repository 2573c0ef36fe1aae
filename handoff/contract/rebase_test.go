package contract

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// extendLog adds random events to a log, as one clone would.
func extendLog(t *rapid.T, log []Event, clock int64, most int) []Event {
	var c Contract
	if len(log) > 0 {
		c = replay(t, toJSON(t, log))
	}
	log = slices.Clone(log)
	for n := rapid.IntRange(0, most).Draw(t, "events"); n > 0 || len(log) == 0; n-- {
		ev := generator{t, &c}.event()
		ev.At = ev.At.Add(time.Duration(clock) * time.Hour)
		if next, err := Apply(c, ev); err == nil {
			c = next
			log = append(log, ev)
		}
	}
	return log
}

func TestAnyTwoLogsOfATaskJoinIntoOneThatReplays(t *testing.T) {
	skipped := 0
	replayed := 0
	rapid.Check(t, func(t *rapid.T) {
		shared := extendLog(t, nil, 0, 20)
		ours := extendLog(t, shared, 1, 20)
		theirs := extendLog(t, shared, 2, 20)
		joined, err := Rebase{Ours: ours, Theirs: theirs, Task: 1, NextItem: 100}.Run()
		if err != nil {
			t.Fatal(err)
		}
		log := slices.Concat(shared, joined.Pulled, joined.Replayed)
		if len(log) != len(ours)+len(theirs)-len(shared) {
			t.Fatalf("%d and %d events, of which %d are shared, became %d", len(ours), len(theirs), len(shared), len(log))
		}
		if got, want := toJSON(t, replay(t, toJSON(t, log))), toJSON(t, joined.Contract); got != want {
			t.Fatalf("the log replays to\n%s\nwant\n%s", got, want)
		}
		if broken := invariantViolations(&joined.Contract); len(broken) > 0 {
			t.Fatal(broken)
		}
		// The other clone finds its own log at the start, whatever the ids are.
		back, err := Rebase{Ours: theirs, Theirs: log, Task: 1, NextItem: 200}.Run()
		if err != nil || len(back.Replayed) > 0 || toJSON(t, back.Contract.Notes) != toJSON(t, joined.Contract.Notes) {
			t.Fatalf("pulling it back replayed %d events (%v)", len(back.Replayed), err)
		}
		for _, ev := range joined.Replayed {
			if _, ok := ev.Change.Op.(*SkippedChange); ok {
				skipped++
			} else {
				replayed++
			}
		}
	})
	if skipped == 0 || replayed == 0 {
		t.Errorf("%d events were skipped and %d were replayed; want some of each", skipped, replayed)
	}
}

func TestAReplayedChangeKeepsToItsOwnStepAndItem(t *testing.T) {
	logOf := func(clock int64, from []Event, ops ...Op) []Event {
		log := slices.Clone(from)
		for _, op := range ops {
			by := person
			if _, proposes := op.(*AddNote); proposes {
				by = agent
			}
			log = append(log, Event{Version: int64(len(log) + 1), At: time.Unix(clock, 0), Actor: by, Change: Change{op}})
		}
		return log
	}
	decision := func(text string) Op { return &AddNote{NoteSpec: NoteSpec{Kind: Decision, Text: text}} }
	shared := logOf(0, nil, &Create{ID: 1, Plan: Plan{Title: "t", Objective: "o"}})
	theirs := logOf(1, shared, &AddPlan{Plan{Steps: []StepSpec{{Title: "theirs"}}}}, decision("theirs"))
	ours := logOf(2, shared, &AddPlan{Plan{Steps: []StepSpec{{Title: "first"}, {Title: "second", After: []StepID{1}}}}},
		&Start{Step: 1}, decision("ours"), &DecideItems{Items: []ItemID{1}, Approve: true})
	joined, err := Rebase{Ours: ours, Theirs: theirs, Task: 1, NextItem: 5}.Run()
	if err != nil {
		t.Fatal(err)
	}
	c := joined.Contract
	if c.StartedStep().Title != "first" || !slices.Equal(c.Steps[2].After, []StepID{2}) ||
		c.Notes[0].Status != NoteProposed || c.Notes[1].Status != NoteOpen {
		t.Errorf("got %s", toJSON(t, c))
	}
}

func TestAnEventThatCameThroughTwoRemotesIsKeptOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shared := extendLog(t, nil, 0, 10)
		a, b := extendLog(t, shared, 1, 10), extendLog(t, shared, 2, 10)
		first, err := Rebase{Ours: a, Theirs: b, Task: 1, NextItem: 100}.Run()
		if err != nil {
			t.Fatal(err)
		}
		ours := slices.Concat(shared, first.Pulled, first.Replayed)
		theirs := extendLog(t, a, 3, 10)
		joined, err := Rebase{Ours: ours, Theirs: theirs, Task: 1, NextItem: 200}.Run()
		if err != nil {
			t.Fatal(err)
		}
		if len(joined.Pulled) == 0 {
			if len(theirs) > len(a) {
				t.Fatal("their new events were not taken")
			}
			return
		}
		log := slices.Concat(ours[:len(theirs)-len(joined.Pulled)], joined.Pulled, joined.Replayed)
		if len(log) != len(theirs)+len(b)-len(shared) || !ContainsEvents(log, ours) || !ContainsEvents(log, theirs) {
			t.Fatalf("logs of %d and %d events became one of %d", len(ours), len(theirs), len(log))
		}
		if got, want := toJSON(t, replay(t, toJSON(t, log))), toJSON(t, joined.Contract); got != want {
			t.Fatalf("the log replays to\n%s\nwant\n%s", got, want)
		}
	})
}
