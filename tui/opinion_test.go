package tui

import (
	"slices"
	"testing"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func sampleOpinion(f *fixture) view.Opinion {
	return view.Opinion{Ticket: 4, Spend: contract.Spend{Dollars: 0.21, Known: 1}, Opinion: contract.Opinion{
		Route: "codex", Summary: "The claim is sound, but it can be made twice.",
		Findings: []contract.Finding{
			{Number: 1, Path: "auth/claim.go", Line: 41, Severity: "high", Text: "The row is read and then written with no lock, so two requests at once both get the token."},
			{Number: 2, Severity: "low", Text: f.board.next.Title, Sent: true},
			{Number: 3, Path: "auth/claim_test.go", Severity: "medium", Text: "No test has an expired token."},
		},
	}}
}

func TestOnlyChosenFindingsAreSentAndARefusalKeepsTheChoice(t *testing.T) {
	f := newFixture(t, 80, 24, busyBoard())
	f.press("leader O")
	answerCall(f, api.OpinionShow, view.Opinion{}, fault.New(fault.NotFound, "none"))
	f.press("codex enter")
	if reviewer := answerCall(f, api.OpinionAsk, sampleOpinion(f), nil); reviewer != "codex" || f.topLayer() != nil {
		t.Fatalf("%q was asked, and %T opened by itself", reviewer, f.topLayer())
	}
	f.wantText("codex has 3 findings")

	f.press("leader O")
	answerCall(f, api.OpinionShow, sampleOpinion(f), nil)
	f.press("s")
	f.wantText("Choose the findings")
	f.press("a x s")
	answerCall(f, api.OpinionSend, view.Opinion{}, fault.New(fault.Conflict, "it is working"))
	f.press("s")
	if sent := answerCall(f, api.OpinionSend, view.Opinion{}, nil); sent.Ticket != 4 || !slices.Equal(sent.Numbers, []int{3}) {
		t.Errorf("sent %+v", sent)
	}
	f.wantText("Sent 1 finding.")
}
