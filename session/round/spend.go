package round

import (
	"context"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session/harness"
)

// cost is what a turn has used so far: in dollars as the harness reports them,
// else by the configured price, else unknown.
func (p *pass) cost(t errand, report *harness.Report) (tokens *contract.Tokens, dollars *float64) {
	var before contract.Turn
	if t.session != "" && (report.RunningTokens || report.RunningDollars) {
		before = p.earlier(t.session)
	}
	if report.Tokens != nil {
		tokens = new(contract.Tokens(*report.Tokens))
		if report.RunningTokens && before.Tokens != nil {
			if own := tokens.Plus(-1, *before.Tokens); min(own.Input, own.Cached, own.Output) >= 0 {
				tokens = &own
			}
		}
	}
	price, priced := p.Config.Price.For(t.route)
	switch {
	case report.Dollars != nil && report.RunningDollars && before.Dollars != nil && *before.Dollars <= *report.Dollars:
		return tokens, new(*report.Dollars - *before.Dollars)
	case report.Dollars == nil && tokens != nil && priced:
		return tokens, new(price.Of(*tokens))
	}
	return tokens, report.Dollars
}

// earlier sums the recorded turns of a native session.
func (p *pass) earlier(session string) contract.Turn {
	var tokens contract.Tokens
	var spend contract.Spend
	tickets, _ := p.Controller.Tickets(p.Call) // Without them the cost is overstated, which is the safe side.
	for _, ticket := range tickets {
		if ticket.Round == nil {
			continue
		}
		for _, t := range ticket.Round.Turns {
			if t.Session == session && t.Tokens != nil {
				tokens = tokens.Plus(1, *t.Tokens)
				spend = spend.With(t)
			}
		}
	}
	return contract.Turn{Tokens: &tokens, Dollars: &spend.Dollars}
}

// charge counts a turn that is under way, and reports whether it may go on.
func (p *pass) charge(job *harnessJob, t errand, report *harness.Report) bool {
	if _, dollars := p.cost(t, report); dollars != nil {
		p.mu.Lock()
		p.running[job] = *dollars
		p.mu.Unlock()
	}
	return report.Finished || p.overBudget() == nil
}

// settle moves a turn's cost into the totals.
func (p *pass) settle(job *harnessJob, done turn) {
	p.update(func() {
		delete(p.running, job)
		line := &p.view.Rounds[p.line]
		line.Spend = line.Spend.With(done.Turn)
		p.view.Spend = p.view.Spend.With(done.Turn)
		if done.Dollars == nil && done.limit == nil && p.ask.BudgetUSD > 0 {
			p.blind = done.Route
		}
	})
}

// setAside reserves a share of the budget for a harness that tells its cost only
// at the end, since several at once could each spend all of it. If the rest is
// set aside for others, it waits to see what they leave. Zero is no limit.
func (p *pass) setAside(ctx context.Context, w *worker, whole bool) (float64, error) {
	for w.needs.Allowance && p.ask.BudgetUSD > 0 {
		p.mu.Lock()
		free := p.left()
		changed := p.changed
		for _, dollars := range p.allowed {
			free -= dollars
		}
		share := free
		if !whole {
			share /= float64(max(p.width-len(p.allowed), 1))
		}
		if share >= leastAllowance {
			p.allowed[p] = share
		}
		alone := len(p.allowed) == 0
		p.mu.Unlock()
		switch {
		case share >= leastAllowance:
			return share, nil
		case alone:
			return 0, p.spentFault()
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
	return 0, nil
}

// leastAllowance is the least that is not written as zero on a command line.
const leastAllowance = 1e-6

// giveBack ends what setAside began.
func (p *pass) giveBack() { p.update(func() { delete(p.allowed, p) }) }

// left is what remains of the budget. It needs r.mu held.
func (r *Run) left() float64 {
	left := r.ask.BudgetUSD - r.view.Spend.Dollars
	for _, dollars := range r.running {
		left -= dollars
	}
	return left
}

// dust is what adding up cents in floating point leaves over.
const dust = 1e-9

func (r *Run) overBudget() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ask.BudgetUSD == 0 || r.left() > dust {
		return nil
	}
	return r.spentFault()
}

func (r *Run) spentFault() error {
	return fault.New(fault.Failed, "the budget of %s is spent", contract.Dollars(r.ask.BudgetUSD)).Try("`stepseal run` carries on, with a budget of its own")
}

// payable refuses to begin anything new once the budget is spent, or can no longer be kept.
func (r *Run) payable() error {
	r.mu.Lock()
	blind := r.blind
	r.mu.Unlock()
	if blind == "" {
		return r.overBudget()
	}
	return fault.New(fault.Failed, "the cost of a turn of %s is unknown, so the budget of %s cannot be kept", blind, contract.Dollars(r.ask.BudgetUSD)).
		Try("give it a price under [price.%q] in the configuration, or leave out --budget-usd", blind)
}
