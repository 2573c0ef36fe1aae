package forget_test

import (
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/changes"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/control/controltest"
	"github.com/stepseal/stepseal/handoff/forget"
	"github.com/stepseal/stepseal/handoff/fsck"
	"github.com/stepseal/stepseal/handoff/task"
	"github.com/stepseal/stepseal/handoff/verify"
	"github.com/stepseal/stepseal/handoff/view"
)

func TestMain(m *testing.M) { controltest.Main(m) }

// secret is a text that the redactor misses.
const secret = "wombat-lantern"

func forgetSecret(t *testing.T, r *controltest.Repo) view.Forgotten {
	t.Helper()
	result, err := forget.Run(t.Context(), r.Controller, r.Person, forget.Request{Text: secret, Drop: true})
	controltest.Must(t, err)
	return result
}

func TestParkedWorkAndOtherTurnsOutliveTheText(t *testing.T) {
	t.Parallel()
	r := controltest.WithSteps(t, "true")
	for _, script := range []string{"echo first >file", `printf 'key ` + secret + `\r\n' >key; chmod 600 key`} {
		turn, err := changes.BeginTurn(t.Context(), r.Controller, r.Agent)
		controltest.Must(t, err)
		r.Sh(script)
		controltest.Must(t, turn.End(t.Context(), r.Controller, r.Agent))
	}
	parked, err := task.Park(t.Context(), r.Controller, r.Person)
	controltest.Must(t, err)

	forgetSecret(t, r)
	if objects := r.Sh("git cat-file --batch-all-objects --batch"); strings.Contains(objects, secret) {
		t.Error("git still has the text")
	}
	turns, err := changes.Turns(r.Controller, r.Person)
	controltest.Must(t, err)
	if len(turns) != 1 || turns[0].Number != 1 {
		t.Errorf("the turns are %+v", turns)
	}
	_, err = task.Restore(t.Context(), r.Controller, r.Person, parked)
	controltest.Must(t, err)
	if got := r.Sh(`cat file; tr '\r' R <key; ls -l key | cut -c 1-10`); got != "first\nkey [forgotten]R\n-rw-------" {
		t.Errorf("the parked work came back as %q", got)
	}
}

func TestOnlyTheRoundThatWaitsKeepsItsWork(t *testing.T) {
	t.Parallel()
	r := controltest.WithSteps(t, "true")
	c, err := r.Task(r.Person)
	controltest.Must(t, err)
	var round *contract.Round
	for _, id := range []contract.TicketID{1, 2} {
		tree := r.Sh(`printf '100644 blob %s\tkey\n' "$(echo ` + secret + id.String() + ` | git hash-object -w --stdin)" | git mktree`)
		commit, err := r.Worktree.Commit(t.Context(), tree, "", "a round")
		controltest.Must(t, err)
		round = &contract.Round{Step: 1, Tree: tree, Ref: control.RoundRef(&c, id)}
		controltest.Must(t, r.Worktree.SetRef(t.Context(), round.Ref, commit))
		ticket := contract.Ticket{ID: id, Status: contract.TicketFailed, Round: round}
		controltest.Must(t, r.Store.Commit(control.Write{Task: c.ID, Tickets: []contract.Ticket{ticket}}))
	}
	// The second round's executor stopped to ask a question.
	run := *r.Person
	run.Actor = contract.Actor{Role: contract.Controller}
	left := &contract.BlockedRound{Files: []contract.FileVersion{{Path: "key"}}, From: round.Tree, To: round.Tree}
	_, err = r.Apply(t.Context(), &run, &contract.Block{Step: 1, Why: "Which key?", Ask: true, Round: left})
	controltest.Must(t, err)

	result := forgetSecret(t, r)
	if !strings.Contains(strings.Join(result.Remaining, "\n"), "waits in the inbox as i1") {
		t.Errorf("it is said to remain in %q", result.Remaining)
	}
	tickets, err := r.Records.Tickets(c.ID)
	controltest.Must(t, err)
	refs := r.Sh("git for-each-ref --format='%(refname)' " + control.RefPrefix(&c) + "rounds")
	if refs != round.Ref || tickets[0].Round.Ref != "" || tickets[1].Round.Ref != round.Ref {
		t.Errorf("git has %q, and the tickets name %q and %q", refs, tickets[0].Round.Ref, tickets[1].Round.Ref)
	}
}

// A seal's old tree outlives `forget` if git has packed it, or if the host is killed before it is erased.
func TestARepairDoesNotKeepAForgottenTree(t *testing.T) {
	t.Parallel()
	r := controltest.WithSteps(t, "true")
	r.Sh("echo " + secret + " >key")
	verifier := verify.New(r.Controller)
	defer verifier.Close()
	verdict, err := verifier.Verify(t.Context(), r.Person, verify.Request{})
	controltest.Must(t, err)
	controltest.Must(t, verdict.Err())
	verifier.AwaitProofs()
	r.Sh("rm key; git repack -adq")

	forgetSecret(t, r)
	health, err := fsck.Run(t.Context(), r.Controller, r.Person, true)
	controltest.Must(t, err)
	if len(health.Findings) > 0 {
		t.Errorf("fsck found %+v", health.Findings)
	}
	if objects := r.Sh("git gc --quiet --prune=now; git cat-file --batch-all-objects --batch"); strings.Contains(objects, secret) {
		t.Error("git still has the text after pruning")
	}
}
