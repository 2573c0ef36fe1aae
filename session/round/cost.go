package round

import (
	"math"
	"slices"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/task"
	"github.com/stepseal/stepseal/session/harness"
)

// turnCost returns what a turn has used so far. The dollars are those that the
// harness reports, or else its tokens at the configured price. Nil means unknown.
func (rs *roundState) turnCost(req request, report *harness.Report) (tokens *contract.Tokens, dollars *float64) {
	// Some harnesses report totals for the whole session, so earlier turns must be subtracted.
	var earlierTokens contract.Tokens
	var earlierDollars float64
	if req.session != "" && (report.CumulativeTokens || report.CumulativeDollars) {
		earlierTokens, earlierDollars = rs.sessionTotals(req.session)
	}

	if report.Tokens != nil {
		tokens = new(contract.Tokens(*report.Tokens))
		own := tokens.AddScaled(-1, earlierTokens)
		if report.CumulativeTokens && min(own.Input, own.Cached, own.Output) >= 0 {
			tokens = &own
		}
	}

	if report.Dollars != nil {
		if report.CumulativeDollars && earlierDollars <= *report.Dollars {
			return tokens, new(*report.Dollars - earlierDollars)
		}
		return tokens, report.Dollars
	}
	if price, ok := rs.Config.Price.For(req.route); ok && tokens != nil {
		return tokens, new(price.CostOf(*tokens))
	}
	return tokens, nil
}

// sessionTotals adds up the recorded turns of a native session.
func (rs *roundState) sessionTotals(session string) (tokens contract.Tokens, dollars float64) {
	// If the tickets cannot be read, nothing is subtracted. That overstates the cost, which is safe for the budget.
	tickets, _ := task.Tickets(rs.Controller, rs.Call)
	var spend contract.Spend
	for _, ticket := range tickets {
		if ticket.Round == nil {
			continue
		}
		for _, turn := range ticket.Round.Turns {
			if turn.Session == session && turn.Tokens != nil {
				tokens = tokens.AddScaled(1, *turn.Tokens)
				spend = spend.Add(turn)
			}
		}
	}
	return tokens, spend.Dollars
}

// settleUnknownCost decides what a turn counts for if its harness did not say what it cost.
func (rs *roundState) settleUnknownCost(turn *turnResult, w *worker, allowance float64) {
	if turn.Dollars != nil {
		return
	}
	if turn.wasRefused() && !turn.responded {
		// Providers do not charge for a refusal. The user's own command does not
		// say whether it got any answer before that, so its cost stays unknown.
		if !w.needs.Scripted {
			turn.Dollars = new(0.0)
		}
		return
	}
	turn.Estimate = rs.estimateCost(turn.Turn, allowance)
	if turn.Estimate > 0 {
		rs.logf("the cost of that turn is unknown, so the budget counts it as %s", contract.FormatDollars(turn.Estimate))
	}
}

// estimateCost returns what a turn of unknown cost counts for, or zero in a run with no budget.
// allowance is the most that the harness would let the turn spend, if it is not zero.
func (rs *roundState) estimateCost(turn contract.Turn, allowance float64) float64 {
	if rs.params.BudgetUSD == 0 {
		return 0
	}
	tickets, _ := task.Tickets(rs.Controller, rs.Call) // Without them, the estimate is that of a first turn.
	estimate := cautiousEstimate(turn, tickets, rs.params.BudgetUSD)
	if allowance > 0 {
		return min(estimate, allowance)
	}
	return estimate
}

// cautiousEstimate prices each ten minutes of a turn, or part of them, at twice the dearest turn that
// its route has had in that role. With no such turn it guesses a dollar for each ten minutes, but
// it does not let that guess take more than a quarter of the budget.
func cautiousEstimate(turn contract.Turn, tickets []contract.Ticket, budget float64) float64 {
	const (
		period        = 10 * time.Minute
		margin        = 2
		firstGuess    = 1.0
		maxGuessShare = 0.25
	)
	dearest := 0.0
	for _, ticket := range tickets {
		if ticket.Round == nil {
			continue
		}
		for _, earlier := range ticket.Round.Turns {
			if earlier.Route == turn.Route && earlier.Role == turn.Role && earlier.Dollars != nil {
				dearest = max(dearest, *earlier.Dollars)
			}
		}
	}
	periods := max(math.Ceil(float64(turn.Duration)/float64(period)), 1)
	if dearest == 0 {
		return min(periods*firstGuess, maxGuessShare*budget)
	}
	return periods * margin * dearest
}

// recordCost adds a finished turn's cost to the budget and to the view.
func (rs *roundState) recordCost(turn turnResult) {
	change := contract.Spend{}
	if turn.coversSession {
		record := rs.Ticket.Round
		record.Turns, change = coverInterruptedTurns(record.Turns, turn.Session)
		rs.budget.dropEstimate(-change.Estimate)
	}
	rs.budget.finishTurn(rs.Ticket.ID, turn)
	change = change.Add(turn.Turn)
	rs.update(func() {
		entry := &rs.view.Rounds[rs.viewIndex]
		entry.Spend = entry.Spend.Plus(change)
		rs.view.Spend = rs.view.Spend.Plus(change)
	})
}

// coverInterruptedTurns makes a session's turns of unknown cost count for nothing, because a later
// turn has reported the session's total. It also returns what that changes in a sum of the turns.
func coverInterruptedTurns(turns []contract.Turn, session string) (covered []contract.Turn, change contract.Spend) {
	covered = slices.Clone(turns)
	for i := range covered {
		turn := &covered[i]
		if turn.Session != session || turn.Dollars != nil {
			continue
		}
		change = change.Plus(contract.Spend{Known: 1, Unknown: -1, Estimate: -turn.Estimate})
		turn.Dollars = new(0.0)
		turn.Tokens = &contract.Tokens{}
		turn.Estimate = 0
	}
	return covered, change
}
