package cleanup_test

import (
	"fmt"
	"testing"

	"github.com/stepseal/stepseal/handoff/cleanup"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/control/controltest"
	"github.com/stepseal/stepseal/handoff/promote"
)

func TestMain(m *testing.M) { controltest.Main(m) }

var must = controltest.Must

func TestAfterCrashFinishesWhatWasLeft(t *testing.T) {
	t.Parallel()
	r := controltest.WithSteps(t, "true")
	_, err := r.Checkpoint(t.Context(), r.Person, "")
	must(t, err)
	_, err = r.Update(t.Context(), r.Person, func(txn *control.Txn) error {
		txn.Tickets = []contract.Ticket{{ID: 1, Status: contract.Launched}}
		return nil
	})
	must(t, err)
	_, err = promote.OpenRound(t.Context(), r.Controller, r.Person, promote.Assignment{Step: 1, Role: contract.Executor})
	must(t, err)
	const describe = "git for-each-ref; cat handoff.md"
	whole := r.Sh(describe)

	c := r.Contract()
	r.Sh(fmt.Sprintf("git update-ref -d %sc2; git update-ref %[1]sc4 HEAD; rm handoff.md", control.RefPrefix(&c)))
	must(t, cleanup.AfterCrash(t.Context(), r.Controller, r.Person))
	if got := r.Sh(describe); got != whole {
		t.Errorf("got\n%s\nwant\n%s", got, whole)
	}
	tickets, err := r.Records.Tickets(1)
	must(t, err)
	if tickets[0].Status != contract.TicketFailed || tickets[1].Round.Outcome != contract.RoundStopped {
		t.Errorf("the handoff is %s, and the round %s", tickets[0].Status, tickets[1].Round.Outcome)
	}
}

func TestPruningMoreThanOneTransactionHolds(t *testing.T) {
	t.Parallel()
	const last = 7000
	r := controltest.WithSteps(t)
	for id := contract.CheckpointID(2); id <= last; id++ {
		must(t, r.Store.Commit(control.Write{Task: 1, Checkpoint: &contract.Checkpoint{ID: id, Ref: "refs/stepseal/old/" + id.String()}}))
	}
	pruned, err := cleanup.Prune(t.Context(), r.Controller, r.Person, 1)
	must(t, err)
	if left, err := r.Records.Checkpoints(1); err != nil || len(left) != 2 || len(pruned) != last-2 {
		t.Errorf("%d went and %d are left (%v)", len(pruned), len(left), err)
	}
}
