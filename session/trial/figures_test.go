package trial

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/stepseal/stepseal/handoff/contract"
)

// roundTicket returns the ticket of a round that was open between two Unix times.
func roundTicket(from, to int64, round contract.Round) contract.Ticket {
	return contract.Ticket{Round: &round, Transitions: []contract.Transition{{At: time.Unix(from, 0)}, {At: time.Unix(to, 0)}}}
}

func TestFiguresAreComputedFromTickets(t *testing.T) {
	turn := func(role contract.AgentRole, route contract.Route) contract.Turn {
		return contract.Turn{Role: role, Route: route, Dollars: new(0.25), Tokens: &contract.Tokens{Input: 10, Cached: 30, Output: 5}}
	}
	cold := turn(contract.Executor, "a")
	warm := turn(contract.Executor, "a")
	other := turn(contract.Executor, "b")
	auditor := turn(contract.Auditor, "c")
	cold.FirstEdit = &contract.TurnUsage{Duration: contract.Duration(4 * time.Second), Tokens: &contract.Tokens{Input: 7}}
	warm.Resumed = true
	fail := []contract.Audit{{}}
	pass := []contract.Audit{{Pass: true}}
	f := Measure([]contract.Ticket{
		{Source: "a", Target: "b", Transitions: []contract.Transition{{Status: contract.Acknowledged}}},
		{Source: "b", Target: "a", Transitions: []contract.Transition{{Status: contract.Requested}}}, // Nobody took it up.
		roundTicket(0, 10, contract.Round{
			Step: 1, Tree: "1", Turns: []contract.Turn{cold, auditor}, Audits: fail, Outcome: contract.RoundRejected,
		}),
		roundTicket(10, 20, contract.Round{
			Step: 1, Tree: "2", Turns: []contract.Turn{warm}, Outcome: contract.RoundRejected, Cause: contract.ByScope,
		}),
		roundTicket(15, 30, contract.Round{
			Step: 2, Slot: 1, Tree: "3", Turns: []contract.Turn{other, auditor}, Audits: fail, Outcome: contract.RoundRejected,
		}),
		roundTicket(20, 25, contract.Round{
			Step: 1, Tree: "4", Turns: []contract.Turn{other}, Outcome: contract.RoundHeld,
		}),
		roundTicket(900, 905, contract.Round{
			Step: 1, Tree: "4", Turns: []contract.Turn{auditor}, Audits: pass, Outcome: contract.RoundSealed,
		}),
	}, make([]contract.Item, 1))

	if want := (Counts{Switches: 2, AuditRejections: 2, AcceptedRetries: 1, ScopeViolations: 1, Escalations: 1}); f.Counts != want {
		t.Errorf("got %+v, want %+v", f.Counts, want)
	}
	if f.Seconds != 35 || *f.Dollars != 1.75 {
		t.Errorf("it took %g s and $%g", f.Seconds, *f.Dollars)
	}
	wantTokens := contract.Tokens{Input: 30, Cached: 90, Output: 15}
	if u := f.Models[2]; len(f.Models) != 3 || u.Route != "c" || *u.Tokens != wantTokens || *u.CacheHits != 0.75 {
		t.Errorf("the models are %+v", f.Models)
	}
	if last := f.Attempts[3]; len(f.Attempts) != 4 || last.Route != "b" || !last.Sealed {
		t.Errorf("work that was held and then sealed is not one attempt: %+v", f.Attempts)
	}
	wantStarts := []ColdStartSummary{
		{Route: "a", Starts: 1, Seconds: new(4.0), WithSeconds: 1, Tokens: new(7.0), WithTokens: 1},
		{Route: "b", Starts: 2},
	}
	if diff := cmp.Diff(wantStarts, summarizeColdStarts(f.ColdStarts)); diff != "" {
		t.Errorf("the cold starts differ (-want +got):\n%s", diff)
	}
}
