package tui

import (
	"slices"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

// withListOffer returns a board whose task has no steps, and whose agent keeps a list.
func withListOffer(b api.Board) api.Board {
	task := *b.Task
	items := []view.OfferedStep{{Title: "Read the session code", Ticked: true}, {Title: task.Steps[2].Title}, {Title: "Run the tests"}}
	task.Steps = nil
	b.Task = &task
	b.Inbox = nil
	b.Offers.Offers = []view.Offer{
		{Kind: view.OfferList, State: view.OfferShown, Steps: items, Commands: []string{"go test ./..."}},
		{Kind: view.OfferCheck, State: view.OfferShown, Commands: []string{"go test ./..."}},
	}
	return b
}

func TestAnOfferIsReportedOnceAndTakesNoTyping(t *testing.T) {
	shown := withListOffer(busyBoard())
	shown.Offers.Offers[0].State = view.OfferNew
	f := newFixture(t, 80, 24, shown)
	if kind := answerCall(f, api.OfferShown, view.Offer{}, nil); kind != view.OfferList {
		t.Errorf("the %s was reported as shown", kind)
	}
	if f.topLayer() != nil {
		t.Error("the offer took the keyboard")
	}

	f.press("leader x")
	answerCall(f, api.OfferDecline, view.Offer{Kind: view.OfferList, State: view.OfferDeclined}, nil)
	f.wantNoText("Make 3 steps")
	f.wantText("The agent's list, 1 of 3 ticked")
}

func TestNoCommandIsAcceptedUnseen(t *testing.T) {
	f := newFixture(t, 80, 24, withListOffer(busyBoard()))
	f.wantText("checked by `go test ./...`?")
	f.press("leader y")
	if sent := answerCall(f, api.OfferAccept, view.Accepted{Task: *f.board.Task}, nil); sent.Seen.Commands[0] != "go test ./..." {
		t.Errorf("the host was sent %+v", sent)
	}

	shown := withListOffer(busyBoard())
	shown.Offers.Offers[0].Commands = []string{"go test" + strings.Repeat(" ./cart", 6) + " && tail-end"}
	f = newFixture(t, 80, 24, shown)
	f.wantNoText("tail-end")
	f.press("leader y")
	f.wantText("stepseal will run these commands", "tail-end")
}

func TestADoubtIsShownBeforeAPlanIsAdopted(t *testing.T) {
	shown := withListOffer(busyBoard())
	shown.Offers.Offers[0].Kind = view.OfferPlan
	shown.Offers.Offers[0].Warnings = []string{"The plan can be read in two ways."}
	f := newFixture(t, 80, 24, shown)
	f.press("leader y")
	f.wantText("can be read in two ways", "[x] go test ./...", "Read the session code")
}

func TestACheckIsOfferedOnlyBetweenTurnsWithWork(t *testing.T) {
	shown := withListOffer(busyBoard())
	shown.Offers.Offers = shown.Offers.Offers[1:]
	shown.Session.State = api.Working
	shown.Drift.Unverified = shown.Drift.Files
	newFixture(t, 80, 24, shown).wantNoText("Verify this")
	shown.Session.State = api.Idle
	newFixture(t, 80, 24, shown).wantText("Verify this task's work with `go test ./...`?")
	shown.Drift.Unverified = nil
	newFixture(t, 80, 24, shown).wantNoText("Verify this")
}

func TestAnOfferedCommandIsLeftOutOrEditedBeforeItIsAccepted(t *testing.T) {
	shown := withListOffer(busyBoard())
	shown.Offers.Offers[0].Commands = []string{"make a", "make b", "make c"}
	f := newFixture(t, 80, 24, shown)
	f.wantText("A edit checks")
	f.press("leader A x down e 2 enter y")
	sent := answerCall(f, api.OfferAccept, view.Accepted{Task: *f.board.Task}, nil)
	if want := []contract.Correction{{Command: "make a"}, {Command: "make b", With: "make b2"}}; !slices.Equal(sent.Corrections, want) {
		t.Errorf("the host was sent %+v", sent.Corrections)
	}
	if f.topLayer() != nil {
		t.Error("the dialog is still open")
	}
}
