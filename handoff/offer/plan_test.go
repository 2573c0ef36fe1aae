package offer

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control/controltest"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/handoff/view"
)

func (f *fixture) approve(lines ...string) {
	f.add(record.Entry{Kind: record.Plan, Text: "# Greet\n\n" + strings.Join(lines, "\n"), Approved: true})
}

// wantSteps checks each step's title, status and checks.
func (f *fixture) wantSteps(want ...string) {
	f.t.Helper()
	var got []string
	for _, step := range f.Contract().Steps {
		got = append(got, fmt.Sprintf("%s, %s %v", step.Title, step.Status, step.Checks))
	}
	if !slices.Equal(got, want) {
		f.t.Fatalf("the steps are\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestAPlanThatIsApprovedAgainUpdatesItsSteps(t *testing.T) {
	f := newFixture(t)
	first := []string{"## Steps", "### 1. Write English", "### 2. Write French", "### 3. Write Klingon"}
	f.approve(first...)
	f.accept(view.OfferPlan)
	f.Sh("mkdir src; touch src/ok")
	f.list("x Write English")
	f.follow(true, contract.Verified, contract.Pending, contract.Pending)
	f.approve(first...)
	if offer := f.offer(view.OfferPlan); offer != nil {
		t.Fatalf("the same plan is offered again: %+v", offer)
	}

	f.approve("## Steps", "### 1. Write English", "### 2. Write the French", "Check: `make french`", "### 3. Write Welsh")
	offer := f.offer(view.OfferPlan)
	if offer.Question() != "Make 1 step of the approved plan, checked by `make french`?" || len(offer.Warnings) != 1 || !strings.Contains(offer.Warnings[0], "s3 (Write Klingon)") {
		t.Fatalf("the offer is %+v", offer)
	}
	_, err := Accept(t.Context(), f.Controller, f.Person, view.OfferPlan, offer, contract.Correction{Command: "make french", With: "make fr"})
	controltest.Must(t, err)
	f.wantSteps("Write English, verified ["+suite+"]", "Write the French, pending [make fr]",
		"Write Klingon, dropped ["+suite+"]", "Write Welsh, pending ["+suite+"]")
	if offer := f.offer(view.OfferPlan); offer != nil {
		t.Errorf("the plan is still on offer: %+v", offer)
	}
}

func TestAnotherPlanDoesNotRepeatAStepThatIsStillToDo(t *testing.T) {
	f := newFixture(t)
	f.list("Write English", "Proofread")
	f.accept(view.OfferList)
	f.approve("- [ ] Write Welsh", "- [ ] Proofread")
	f.accept(view.OfferPlan)
	f.follow(false, contract.Pending, contract.Pending, contract.Pending)
}

func TestACommandCanBeLeftOutOfAnOffer(t *testing.T) {
	f := newFixture(t)
	if _, err := Accept(t.Context(), f.Controller, f.Person, view.OfferCheck, nil, contract.Correction{Command: suite}); !fault.Is(err, fault.Usage) {
		t.Errorf("a check with no command gave %v", err)
	}
	f.approve("- [ ] English", "  - Check: `make wrong`", "- [ ] French", "  - Check: `make french`", "- [ ] Welsh", "  - Check: `TOKEN=[redacted] make test`")
	offer := f.offer(view.OfferPlan)
	if !slices.Equal(offer.Commands, []string{suite, "make wrong", "make french"}) || !strings.Contains(strings.Join(offer.Warnings, ""), "held a secret") {
		t.Fatalf("the offer is %+v", offer)
	}
	accepted, err := Accept(t.Context(), f.Controller, f.Person, view.OfferPlan, offer,
		contract.Correction{Command: "make wrong"}, contract.Correction{Command: suite, With: "make test"})
	controltest.Must(t, err)
	f.wantSteps("English, pending [make test]", "French, pending [make french]", "Welsh, pending [make test]")
	if !slices.Equal(accepted.Offer.Commands, []string{"make test", "make french"}) {
		t.Errorf("the commands that were accepted are %q", accepted.Offer.Commands)
	}
}
