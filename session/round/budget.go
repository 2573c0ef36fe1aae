package round

import (
	"context"
	"sync"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
)

const (
	// epsilon is the tolerance for the floating-point error from adding up cents.
	epsilon = 1e-9
	// minAllowance is the smallest amount that does not print as zero on a harness's command line.
	minAllowance = 1e-6
)

// budget tracks a run's spending against --budget-usd. A round has one turn at a
// time, so a turn is identified by its round's ticket. It is safe for concurrent use.
type budget struct {
	limit float64 // in dollars; zero means no limit

	// mu guards the fields below. Take no other lock while holding it.
	mu          sync.Mutex
	spent       float64                       // by finished turns
	estimated   float64                       // the part of spent that stands for turns of unknown cost
	running     map[contract.TicketID]float64 // what each turn in progress has cost so far
	reserved    map[contract.TicketID]float64 // the allowance of each turn that reports its cost only at the end
	concurrency int                           // how many rounds may be in progress at once
	freed       chan struct{}                 // closed and replaced when reserve should try again
}

func newBudget(limit float64) *budget {
	return &budget{
		limit:    limit,
		running:  map[contract.TicketID]float64{},
		reserved: map[contract.TicketID]float64{},
		freed:    make(chan struct{}),
	}
}

// wakeLocked wakes the callers of reserve that are waiting.
func (b *budget) wakeLocked() {
	close(b.freed)
	b.freed = make(chan struct{})
}

func (b *budget) remainingLocked() float64 {
	remaining := b.limit - b.spent
	for _, dollars := range b.running {
		remaining -= dollars
	}
	return remaining
}

// setConcurrency sets the number of shares into which reserve divides the budget.
func (b *budget) setConcurrency(rounds int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.concurrency = rounds
	b.wakeLocked()
}

// setRunningCost records what a turn in progress has cost so far.
func (b *budget) setRunningCost(round contract.TicketID, dollars float64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.running[round] = dollars
}

// finishTurn replaces a turn's running cost with its final cost.
func (b *budget) finishTurn(round contract.TicketID, turn turnResult) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.running, round)
	if turn.Dollars != nil {
		b.spent += *turn.Dollars
	}
	b.spent += turn.Estimate
	b.estimated += turn.Estimate
	b.wakeLocked()
}

// dropEstimate takes back an estimate, once the real cost is part of a later turn's.
func (b *budget) dropEstimate(dollars float64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.spent -= dollars
	b.estimated -= dollars
}

// reserve returns an allowance for a harness that reports its cost only at the end
// of a turn. Without allowances, several such turns at once could each spend the
// whole budget. The allowance is an equal share of what is free, or all of it if
// whole is set, or zero if there is no limit.
//
// If other turns have reserved everything, reserve waits to see what they leave.
// The caller must call release when the turn has ended.
func (b *budget) reserve(ctx context.Context, round contract.TicketID, whole bool) (float64, error) {
	if b.limit == 0 {
		return 0, nil
	}
	for {
		b.mu.Lock()
		allowance := b.remainingLocked()
		for _, dollars := range b.reserved {
			allowance -= dollars
		}
		if !whole {
			allowance /= float64(max(b.concurrency-len(b.reserved), 1))
		}
		if allowance >= minAllowance {
			b.reserved[round] = allowance
			b.mu.Unlock()
			return allowance, nil
		}
		othersMayLeaveSome := len(b.reserved) > 0
		freed := b.freed
		spent := b.spentErrorLocked()
		b.mu.Unlock()

		if !othersMayLeaveSome {
			return 0, spent
		}
		select {
		case <-freed:
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
}

// release ends a reservation.
func (b *budget) release(round contract.TicketID) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.reserved, round)
	b.wakeLocked()
}

// checkNotSpent returns an error if nothing is left of the budget.
func (b *budget) checkNotSpent() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.limit == 0 || b.remainingLocked() > epsilon {
		return nil
	}
	return b.spentErrorLocked()
}

func (b *budget) spentErrorLocked() error {
	message := "the budget of " + contract.FormatDollars(b.limit) + " is spent"
	if b.estimated > epsilon {
		message += ", counting an estimated " + contract.FormatDollars(b.estimated) + " for turns of unknown cost"
	}
	return fault.New(fault.Failed, "%s", message).Try("`stepseal run` carries on, with a budget of its own")
}

// missingPriceHint is a format that takes the route.
const missingPriceHint = "give it a price under [price.%q] in the configuration, or leave out --budget-usd"
