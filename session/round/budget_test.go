package round

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
)

func turnCosting(dollars float64) turnResult {
	return turnResult{Turn: contract.Turn{Route: "mine", Dollars: &dollars}}
}

func TestParallelTurnsShareTheBudgetAndPassOnWhatTheyLeave(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBudget(4)
		b.setConcurrency(2)
		for _, round := range []contract.TicketID{1, 2} {
			if share, err := b.reserve(t.Context(), round, false); err != nil || share != 2 {
				t.Fatalf("round %s got $%g (%v), want half of the budget", round, share, err)
			}
		}

		third := make(chan float64, 1)
		go func() {
			share, _ := b.reserve(t.Context(), 3, false)
			third <- share
		}()
		synctest.Wait()
		if len(third) > 0 {
			t.Fatal("a third turn did not wait while the whole budget was reserved")
		}
		b.finishTurn(1, turnCosting(0.5))
		b.release(1)
		if share := <-third; share != 1.5 {
			t.Errorf("the third turn got $%g, want the $1.5 that the first left", share)
		}

		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := b.reserve(ctx, 4, false); !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled wait gave %v", err)
		}
	})
}

func TestTurnsInProgressCountAgainstTheBudgetOnce(t *testing.T) {
	b := newBudget(1)
	b.setRunningCost(1, 0.6)
	b.finishTurn(1, turnCosting(0.6))
	must(t, b.checkNotSpent())

	b.setRunningCost(2, 0.4)
	if b.checkNotSpent() == nil {
		t.Error("$0.60 finished and $0.40 in progress did not spend $1")
	}
	if share, err := b.reserve(t.Context(), 3, true); err == nil {
		t.Errorf("a spent budget gave an allowance of $%g", share)
	}
}

func TestAnEstimateCountsAgainstTheBudgetAndIsNamed(t *testing.T) {
	b := newBudget(1)
	unknown := turnResult{Turn: contract.Turn{Estimate: 0.5}}
	b.finishTurn(1, unknown)
	must(t, b.checkNotSpent())
	b.finishTurn(2, unknown)
	if err := b.checkNotSpent(); err == nil || !strings.Contains(err.Error(), "an estimated $1.00") {
		t.Errorf("got %v", err)
	}
}

func TestASessionsTotalReplacesTheEstimatesOfItsInterruptedTurns(t *testing.T) {
	before := []contract.Turn{
		{Session: "other", Estimate: 0.25},
		{Session: "resumed", Dollars: new(2.0)},
		{Session: "resumed", Estimate: 1},
	}
	after, change := coverInterruptedTurns(before, "resumed")
	want := contract.Spend{Dollars: 2, Known: 2, Unknown: 1, Estimate: 0.25}
	if got := (contract.Spend{}).Add(after...); got != want {
		t.Errorf("the turns add up to %+v", got)
	}
	if got := change.Add(before...); got != want {
		t.Errorf("the changed sum is %+v", got)
	}

	b := newBudget(1)
	b.finishTurn(1, turnResult{Turn: before[2]})
	b.dropEstimate(-change.Estimate)
	must(t, b.checkNotSpent())
}

func TestAnEstimateFollowsTheDearestLikeTurnAndTheTimeTaken(t *testing.T) {
	tickets := []contract.Ticket{{}, {Round: &contract.Round{Turns: []contract.Turn{
		{Route: "mine", Role: contract.Executor, Dollars: new(0.3)},
		{Route: "mine", Role: contract.Executor, Dollars: new(0.1)},
		{Route: "mine", Role: contract.Planner, Dollars: new(9.0)},
		{Route: "new", Role: contract.Executor, Estimate: 5},
	}}}}
	for _, c := range []struct {
		route        contract.Route
		minutes      time.Duration
		budget, want float64
	}{
		{"mine", 0, 50, 0.6},
		{"mine", 11, 50, 1.2},
		{"new", 25, 50, 3},
		{"new", 25, 2, 0.5},
	} {
		turn := contract.Turn{Route: c.route, Role: contract.Executor, Duration: contract.Duration(c.minutes * time.Minute)}
		if got := cautiousEstimate(turn, tickets, c.budget); got != c.want {
			t.Errorf("%+v: got $%g", c, got)
		}
	}
}

func TestAnOutageIsWaitedOutForANightAndNoLonger(t *testing.T) {
	var outage outageWait
	var waits []time.Duration
	for wait, ok := outage.next(); ok; wait, ok = outage.next() {
		waits = append(waits, wait)
	}
	if !slices.IsSorted(waits) || waits[1] != 2*waits[0] || slices.Max(waits) != longestOutageWait || outage.total < longestOutage {
		t.Errorf("the waits are %v", waits)
	}
}
