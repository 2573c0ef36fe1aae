package round

import (
	"context"

	"github.com/stepseal/stepseal/assets"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/promote"
	"github.com/stepseal/stepseal/handoff/route"
)

// plan asks the planner for steps until it gives a valid plan or runs out of
// attempts. It reports whether any steps were added.
func (r *Run) plan(ctx context.Context) (bool, error) {
	lastRejection := ""
	for range r.params.Attempts {
		planner := r.router.choose(route.Request{Role: contract.Planner}, nil).Choice
		rs, err := r.openRound(ctx, promote.Assignment{Role: contract.Planner, Route: planner}, "planning")
		if err != nil {
			return false, err
		}
		added, err := rs.runPlanner(ctx, planner, lastRejection)
		if err := rs.close(ctx, err); err != nil {
			return false, err
		}
		if rs.Ticket.Round.Outcome == contract.RoundAnswered {
			return added > 0, nil
		}
		lastRejection = rs.Ticket.Reason
	}
	attempts := contract.Count(r.params.Attempts, "attempt")
	return false, fault.New(fault.Failed, "the planner gave no valid plan in %s: %s", attempts, lastRejection).
		Try("add the steps with `stepseal step add`, or name another planner")
}

// runPlanner is the body of a planning round. It returns the number of steps
// that were added. An unusable plan rejects the round, and is not an error.
func (rs *roundState) runPlanner(ctx context.Context, planner contract.Route, lastRejection string) (int, error) {
	dir, err := rs.disposableCopy(ctx, rs.Ticket.Round.Base)
	if err != nil {
		return 0, err
	}
	turn, err := rs.runRequest(ctx, request{
		role:  contract.Planner,
		route: planner,
		dir:   dir,
		query: route.Request{Role: contract.Planner},
		prompt: func(w *worker) string {
			feedback := quotedSection("Why your last plan was refused", lastRejection)
			return assets.Planner + "\n" + rs.packetFor(contract.Planner, w) + feedback
		},
	})
	if err != nil {
		return 0, err
	}
	if turn.Problem != "" {
		return 0, rs.End(ctx, contract.RoundRejected, turn.Problem)
	}

	steps, err := parsePlan(turn.answer)
	if err != nil {
		return 0, rs.End(ctx, contract.RoundRejected, err.Error())
	}
	return rs.AddPlan(ctx, steps)
}
