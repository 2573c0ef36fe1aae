package route

import (
	"testing"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
)

func TestOnlyJudgedWorkAndMeasuredCostsAreObserved(t *testing.T) {
	turn := func(name contract.Route, dollars *float64, problem string) contract.Turn {
		return contract.Turn{Role: contract.Executor, Route: name, Duration: contract.Duration(time.Minute), Dollars: dollars, Problem: problem}
	}
	round := func(outcome contract.RoundOutcome, tree string, turns ...contract.Turn) contract.Ticket {
		return contract.Ticket{Round: &contract.Round{Step: 1, Tree: tree, Outcome: outcome, Turns: turns}}
	}
	worked := turn("a", new(1.0), "")
	overloaded := turn("a", nil, "529 overloaded")
	audit := contract.Turn{Role: contract.Auditor, Route: "a", Dollars: new(9.0)}
	const sealed, rejected, stopped = contract.RoundSealed, contract.RoundRejected, contract.RoundStopped

	for _, c := range []struct {
		name    string
		tickets []contract.Ticket
		want    string
	}{
		{"an outage is no failure", []contract.Ticket{round(rejected, "base", overloaded), round(sealed, "x", overloaded, worked, audit)},
			"1 of 1 round sealed, 1.0 min each, $1.00 each"},
		{"the turns of one attempt add up", []contract.Ticket{round(rejected, "x", turn("a", new(2.0), "budget"), worked)},
			"0 of 1 round sealed, 2.0 min each, $3.00 each"},
		{"the route that took over is judged", []contract.Ticket{round(sealed, "x", turn("b", new(2.0), "limit"), worked)},
			"1 of 1 round sealed, 1.0 min each, $1.00 each"},
		{"work counts once it is judged", []contract.Ticket{round(stopped, "y", worked), round(stopped, "x", worked), round(sealed, "x")},
			"1 of 1 round sealed, 1.0 min each, $1.00 each"},
		{"an unknown cost is not zero", []contract.Ticket{round(rejected, "x", turn("a", nil, "")), round(sealed, "y", worked)},
			"1 of 2 rounds sealed, 1.0 min each, $1.00 each (known for 1)"},
	} {
		advice := Default().Pin(contract.Executor, "a").Advise(Request{Role: contract.Executor}, nil)
		advice.AddObserved(AttemptsIn(c.tickets))
		if got := advice.Options[0].Observed; got == nil || got.String() != c.want || len(advice.AlsoTried) > 0 {
			t.Errorf("%s: got %v and %v, want %s", c.name, got, advice.AlsoTried, c.want)
		}
	}
}
