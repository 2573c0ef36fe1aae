package round

import (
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

// recordCost adds a finished turn's cost to the budget and to the view.
func (rs *roundState) recordCost(turn turnResult) {
	rs.budget.finishTurn(rs.Ticket.ID, turn)
	rs.update(func() {
		entry := &rs.view.Rounds[rs.viewIndex]
		entry.Spend = entry.Spend.Add(turn.Turn)
		rs.view.Spend = rs.view.Spend.Add(turn.Turn)
	})
}
