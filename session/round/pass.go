package round

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/view"
)

// pass is one round of a run: its ticket, and its line in the view.
type pass struct {
	*Run
	*control.Round
	line     int
	executor contract.Route // who did its work
}

// open writes a round's ticket.
func (r *Run) open(ctx context.Context, a control.Assignment, title string) (*pass, error) {
	p := &pass{Run: r}
	call := *r.Call
	call.Progress = func(line string) {
		if p.Round != nil {
			p.doing("", "", line)
		}
	}
	a.Owner = r.owner
	round, err := r.Controller.OpenRound(ctx, &call, a)
	if err != nil {
		return nil, err
	}
	p.follow(round, title)
	return p, nil
}

// follow gives a round its line in the view.
func (p *pass) follow(round *control.Round, title string) {
	p.Round = round
	p.update(func() {
		p.line = len(p.view.Rounds)
		p.view.Rounds = append(p.view.Rounds, view.Round{
			Ticket: round.Ticket.ID, Step: round.Ticket.Round.Step, Title: title, Route: contract.Route(round.Ticket.Target), Started: time.Now(),
		})
	})
}

func (p *pass) say(format string, args ...any) {
	name := strings.TrimSpace(p.Ticket.ID.String() + " " + p.Ticket.Round.Step.String())
	p.Run.say("%s: %s", name, fmt.Sprintf(format, args...))
}

// doing shows what the round is busy with. Without a duty it is stepseal's own work.
func (p *pass) doing(duty contract.AgentRole, route contract.Route, what string) {
	p.update(func() {
		line := &p.view.Rounds[p.line]
		line.Role, line.Route, line.Doing = duty, cmp.Or(route, line.Route), what
	})
	p.say("%s", what)
}

// close ends the ticket if an error has left it open, and shows how it ended.
func (p *pass) close(ctx context.Context, err error) error {
	if err != nil {
		err = cmp.Or(context.Cause(ctx), err)
		if failed := p.End(context.WithoutCancel(ctx), contract.RoundStopped, err.Error()); failed != nil {
			err = errors.Join(err, failed)
		}
	}
	record := p.Ticket.Round
	var line view.Round
	p.update(func() {
		l := &p.view.Rounds[p.line]
		l.Ended, l.Doing, l.Route = time.Now(), "", cmp.Or(p.executor, l.Route)
		l.Ending = record.Ending
		l.Reason = p.Ticket.Reason
		l.Ref = record.Ref
		if record.Step != 0 {
			l.Role = contract.Executor
		}
		line = *l
	})
	verdict := string(line.Ending) + ": " + line.Reason
	switch line.Ending {
	case contract.RoundSealed:
		verdict = "sealed " + line.Reason
	case contract.RoundAnswered:
		verdict = line.Reason
	}
	p.say("%s (%s, %s)", verdict, view.Elapsed(line.Started, line.Ended, line.Ended), line.Spend)
	if line.Ref != "" && line.Ending != contract.RoundSealed {
		p.say("see its work with `git show %s`", line.Ref)
	}
	return err
}
