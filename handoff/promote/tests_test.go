package promote_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control/controltest"
	"github.com/stepseal/stepseal/handoff/promote"
)

// withGoldenFile returns a repository whose one step compares a file with what is expected of it.
func withGoldenFile(t *testing.T, content string) *controltest.Repo {
	r := controltest.New(t)
	r.Sh("mkdir tests; echo right >tests/expected; echo " + content + " >answer; git add -A")
	r.CreateTask(r.Person, contract.Plan{Steps: []contract.StepSpec{{Title: "answer", Checks: []string{"cmp answer tests/expected"}}}})
	return r
}

func TestTheAuditorDecidesOnChangedTests(t *testing.T) {
	t.Parallel()
	for verdict, want := range map[string]contract.RoundOutcome{
		"no auditor": contract.RoundHeld, "pass": contract.RoundSealed, "fail": contract.RoundRejected,
	} {
		t.Run(verdict, func(t *testing.T) {
			t.Parallel()
			r := withGoldenFile(t, "wrong")
			verifiers := inCopies(t, r)
			if verdict != "no auditor" {
				verifiers.Audit = func(_ context.Context, _ *promote.Round, input promote.AuditInput) (contract.Audit, error) {
					if input.Tests == nil || contract.FileNames(input.Tests.Files) != "tests/expected" {
						t.Errorf("the auditor is told of %+v", input.Tests)
					}
					return contract.Audit{Route: "judge", Pass: verdict == "pass"}, nil
				}
			}
			round := submit(t, r, "echo wrong >tests/expected")
			must(t, round.Judge(t.Context(), verifiers))
			if got := round.Ticket.Round.Outcome; got != want {
				t.Fatalf("the round is %s: %s", got, round.Ticket.Reason)
			}
			if seal := r.Contract().Steps[0].Seal; seal != nil && !strings.Contains(strings.Join(seal.Caveats, ""), "accepted by the auditor") {
				t.Errorf("the caveats are %q", seal.Caveats)
			}
		})
	}
}

func TestARoundThatChangesNothingWaits(t *testing.T) {
	t.Parallel()
	r := withGoldenFile(t, "right")
	round := submit(t, r, "true")
	must(t, round.Judge(t.Context(), inCopies(t, r)))
	if got := round.Ticket.Round.Outcome; got != contract.RoundHeld {
		t.Errorf("the round is %s: %s", got, round.Ticket.Reason)
	}
}

func TestARoundsSealIsProven(t *testing.T) {
	t.Parallel()
	r := withGoldenFile(t, "wrong")
	must(t, submit(t, r, "echo right >answer").Judge(t.Context(), inCopies(t, r)))
	state, err := r.ReadState(t.Context(), r.Person)
	must(t, err)
	if proof := state.Task.Steps[0].Proof; proof != contract.Proven {
		t.Errorf("the seal is %q", proof)
	}
}
