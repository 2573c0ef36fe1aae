package tui

import (
	"testing"
	"time"

	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

// sampleEntries returns a short conversation. Its first prompt is the fixture's objective.
func sampleEntries(f *fixture) []view.Entry {
	var entries []view.Entry
	for i, e := range []record.Entry{
		{Kind: record.Prompt, Text: f.board.Task.Objective},
		{Kind: record.Prompt, Text: "Never edit the migrations by hand", Pinned: true},
		{Kind: record.Answer, About: "Where do tokens live?", Text: "In the database"},
		{Kind: record.Prompt, Text: "Skip the migration tests for now", Struck: true},
		{Kind: record.Refusal, About: "Bash: make migrate", Text: "not against staging"},
		{Kind: record.Command, About: f.board.next.Checks[0], Text: "--- FAIL: TestMigration\n\t" + f.board.next.Title, Exit: new(1)},
	} {
		e.ID = record.ID(i + 1)
		e.Harness = f.session.Harness
		e.At = noon.Add(time.Duration(i-10) * time.Minute)
		entries = append(entries, view.Entry{Entry: e, Task: 1})
	}
	return entries
}

func TestRecallSearchesWithWhatIsTypedAndChosen(t *testing.T) {
	f := newFixture(t, 80, 24, busyBoard())
	f.press("leader /")
	answerCall(f, api.Recall, view.Recalled{}, nil)
	f.wantText("Nothing has been recorded yet.")

	// The start of a flag has no letter to search for yet. The later keys wait for each result.
	f.press("- q tab enter")
	if got := answerCall(f, api.Recall, view.Recalled{}, nil); got.Words != "" {
		t.Errorf("asked for %+v", got)
	}
	answerCall(f, api.Recall, view.Recalled{}, nil)
	found := view.Recalled{Entries: sampleEntries(f)[2:3]}
	if got := answerCall(f, api.Recall, found, nil); got.Words != "-q" || got.Kind != "user" {
		t.Errorf("asked for %+v", got)
	}
	if got := answerCall(f, api.Recall, found, nil); got.ID == nil || *got.ID != 3 {
		t.Errorf("asked for %+v", got)
	}
	f.wantText("Recall › m3", "Asked: Where do tokens live?")
}

func TestOnlyARequestCanBecomeTheObjective(t *testing.T) {
	f := newFixture(t, 80, 24, busyBoard())
	f.press("leader g")
	answerCall(f, api.PromptList, sampleEntries(f), nil)
	f.press("enter")
	if got := answerCall(f, api.TaskObjective, *f.board.Task, nil); got != (api.ObjectiveParams{Entry: 2}) {
		t.Errorf("asked for %+v, want the latest prompt that is not struck", got)
	}
}
