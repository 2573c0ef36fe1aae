package round

import (
	"context"

	"github.com/stepseal/stepseal/assets"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/route"
)

// plan asks for steps until a plan is valid, and reports whether any were added.
func (r *Run) plan(ctx context.Context) (bool, error) {
	q := route.Question{Role: contract.Planner}
	refusal := ""
	for range r.ask.Attempts {
		planner := r.choose(q, nil).Choice
		p, err := r.open(ctx, control.Assignment{Role: contract.Planner, Route: planner}, "planning")
		if err != nil {
			return false, err
		}
		added, err := p.propose(ctx, errand{duty: contract.Planner, route: planner, question: q, prompt: func(w *worker) string {
			return assets.Planner + "\n" + p.packet(contract.Planner, w) + quoted("Why your last plan was refused", refusal)
		}})
		if err = p.close(ctx, err); err != nil || p.Ticket.Round.Ending == contract.RoundAnswered {
			return added > 0, err
		}
		refusal = p.Ticket.Reason
	}
	return false, fault.New(fault.Failed, "the planner gave no valid plan in %s: %s", contract.Count(r.ask.Attempts, "attempt"), refusal).
		Try("add the steps with `stepseal step add`, or name another planner")
}

func (p *pass) propose(ctx context.Context, t errand) (added int, err error) {
	t.at, err = p.reading(ctx, p.Ticket.Round.Base)
	if err != nil {
		return 0, err
	}
	turn, err := p.take(ctx, t)
	if err != nil {
		return 0, err
	}
	if turn.Problem != "" {
		return 0, p.End(ctx, contract.RoundRejected, turn.Problem)
	}
	steps, err := planIn(turn.answer)
	if err != nil {
		return 0, p.End(ctx, contract.RoundRejected, err.Error())
	}
	return p.Plan(ctx, steps)
}
