package round

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/session/harness"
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

func TestAnUnknownCostEndsARunWithABudget(t *testing.T) {
	unknown := turnResult{Turn: contract.Turn{Route: "mine"}}
	limited := turnResult{Turn: unknown.Turn, usageLimit: &harness.Limit{}}
	for name, c := range map[string]struct {
		limit    float64
		turn     turnResult
		wantStop bool
	}{
		"with a budget":    {1, unknown, true},
		"without a budget": {0, unknown, false},
		"at a usage limit": {1, limited, false},
	} {
		b := newBudget(c.limit)
		b.finishTurn(1, c.turn)
		if err := b.checkCanContinue(); (err != nil) != c.wantStop {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
