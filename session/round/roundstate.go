package round

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/promote"
	"github.com/stepseal/stepseal/handoff/view"
)

// roundState is one round in progress. One goroutine uses it at a time.
type roundState struct {
	*Run
	*promote.Round                // supplies Ticket, Step and the methods that record the round
	viewIndex      int            // the round's position in the run's view
	executor       contract.Route // the route that did the round's work
}

// openRound writes a new round's ticket, and adds the round to the view.
func (r *Run) openRound(ctx context.Context, assignment promote.Assignment, title string) (*roundState, error) {
	rs := &roundState{Run: r}
	call := *r.Call
	call.Progress = func(line string) {
		if rs.Round != nil { // Until the round is open, there is nowhere to show the line.
			rs.showActivity(line)
		}
	}
	assignment.Owner = r.requester
	round, err := promote.OpenRound(ctx, r.Controller, &call, assignment)
	if err != nil {
		return nil, err
	}
	rs.attach(round, title)
	r.saveProgress()
	return rs, nil
}

// attach links rs to an open round, and adds that round to the view.
func (rs *roundState) attach(round *promote.Round, title string) {
	rs.Round = round
	rs.update(func() {
		rs.viewIndex = len(rs.view.Rounds)
		rs.view.Rounds = append(rs.view.Rounds, view.Round{
			Ticket:  round.Ticket.ID,
			Step:    round.Ticket.Round.Step,
			Title:   title,
			Route:   contract.Route(round.Ticket.Target),
			Started: time.Now(),
		})
	})
}

// logf reports a line of progress that starts with the round's ticket and step.
func (rs *roundState) logf(format string, args ...any) {
	name := strings.TrimSpace(rs.Ticket.ID.String() + " " + rs.Ticket.Round.Step.String())
	rs.Run.logf("%s: %s", name, fmt.Sprintf(format, args...))
}

// showActivity shows what stepseal itself is doing for the round.
func (rs *roundState) showActivity(activity string) { rs.showAgentActivity("", "", activity) }

// showAgentActivity shows what one of the round's agents is doing.
func (rs *roundState) showAgentActivity(role contract.AgentRole, route contract.Route, activity string) {
	rs.update(func() {
		entry := &rs.view.Rounds[rs.viewIndex]
		entry.Role = role
		entry.Route = cmp.Or(route, entry.Route)
		entry.Doing = activity
	})
	rs.logf("%s", activity)
}

// close shows how the round ended. If the round's work returned an error, close
// first ends the ticket as stopped, and then returns the error's cause.
func (rs *roundState) close(ctx context.Context, err error) error {
	if err != nil {
		err = cmp.Or(context.Cause(ctx), err)
		if endErr := rs.End(context.WithoutCancel(ctx), contract.RoundStopped, err.Error()); endErr != nil {
			err = errors.Join(err, endErr)
		}
	}

	var final view.Round
	rs.update(func() {
		entry := &rs.view.Rounds[rs.viewIndex]
		entry.Ended = time.Now()
		entry.Route = cmp.Or(rs.executor, entry.Route)
		entry.CopyEnding(&rs.Ticket)
		final = *entry
	})

	rs.saveProgress()

	rs.logf("%s (%s, %s)", describeEnding(final), view.Elapsed(final.Started, final.Ended, final.Ended), final.Spend)
	if final.Ref != "" && final.Outcome != contract.RoundSealed {
		rs.logf("see its work with `git show %s`", final.Ref)
	}
	return err
}

func describeEnding(round view.Round) string {
	switch round.Outcome {
	case contract.RoundSealed:
		return "sealed " + round.Reason
	case contract.RoundAnswered:
		return round.Reason
	}
	return string(round.Outcome) + ": " + round.Reason
}
