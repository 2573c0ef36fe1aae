package task_test

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/control/controltest"
	"github.com/stepseal/stepseal/handoff/task"
	"github.com/stepseal/stepseal/handoff/verify"
	"github.com/stepseal/stepseal/handoff/view"
)

// TestMain fixes the seed of the property tests. The rapid flags override it,
// and can ask for more or longer runs.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "10", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	controltest.Main(m)
}

var must = controltest.Must

func TestParkedWorkLeavesTheTreeAndComesBack(t *testing.T) {
	t.Parallel()
	r := controltest.WithSteps(t)
	r.Sh("echo draft >draft")
	parked, err := task.Park(t.Context(), r.Controller, r.Person)
	must(t, err)
	r.Sh("test ! -e draft; grep 'parked in c2' handoff.md")
	_, err = task.Restore(t.Context(), r.Controller, r.Person, parked)
	must(t, err)
	r.Sh(`grep draft draft; test -z "$(grep parked handoff.md)"`)
}

func TestAnApprovalSealsTheStepWhereItsWorkIs(t *testing.T) {
	t.Parallel()
	r := controltest.WithSteps(t, "sh check.sh a")
	verifier := verify.New(r.Controller)
	t.Cleanup(verifier.Close)
	r.Sh("echo 'exit 0' >check.sh")
	verdict, err := verifier.Verify(t.Context(), r.Person, verify.Request{})
	if err != nil || verdict.Outcome != view.Waiting {
		t.Fatalf("the verdict is %q (%v)", verdict.Outcome, err)
	}

	decision := task.Decision{Items: []contract.ItemID{verdict.Waiting[0].ID}, Approve: true}
	_, err = task.Decide(t.Context(), r.Controller, verifier, r.AddWorktree("elsewhere"), decision)
	must(t, err)
	want := control.StepSealed{Source: control.Source{Task: 1, Worktree: r.Worktree.ID}, Step: 1, By: r.Person.Actor}
	if events := r.TakeEvents(); !slices.Contains(events, control.Event(want)) {
		t.Errorf("no seal is among %+v", events)
	}
}

func TestARepeatedHandoffFindsItsTicketUntilSomethingChanges(t *testing.T) {
	t.Parallel()
	r := controltest.WithSteps(t)
	var got []contract.TicketID
	for _, script := range []string{"true", "true", "echo >draft"} {
		r.Sh(script)
		handoff, err := task.Handoff(t.Context(), r.Controller, r.Person, "codex", "")
		must(t, err)
		got = append(got, handoff.ID)
	}
	tickets, err := task.Tickets(r.Controller, r.Person)
	must(t, err)
	if !slices.Equal(got, []contract.TicketID{1, 1, 2}) || tickets[0].Status != contract.TicketFailed {
		t.Errorf("the tickets are %v, and the first is %s", got, tickets[0].Status)
	}
}

func TestWorkThatIsParkedTwiceIsNamedUntilEachPartIsBack(t *testing.T) {
	t.Parallel()
	r := controltest.WithSteps(t)
	for _, name := range []string{"first", "second"} {
		r.Sh("echo draft >" + name)
		_, err := task.Park(t.Context(), r.Controller, r.Person)
		must(t, err)
	}
	r.Sh("grep 'parked in c2' handoff.md; grep 'parked in c3' handoff.md")

	_, err := task.Restore(t.Context(), r.Controller, r.Person, 3)
	must(t, err)
	r.Sh(`grep 'parked in c2' handoff.md; test -z "$(grep 'parked in c3' handoff.md)"`)
	if work, err := task.UnsavedWork(r.Controller); err != nil || len(work) != 1 || !strings.Contains(work[0], "parked in c2 of task t1") {
		t.Errorf("a purge would name %q (%v)", work, err)
	}
}
