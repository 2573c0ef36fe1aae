package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/route"
	"github.com/stepseal/stepseal/handoff/workspace"
	"github.com/stepseal/stepseal/session/round"
)

// run is one run under way.
type run struct {
	*Trial
	Record
	lab  lab
	task *Task
	base string // the tree that it starts from
}

// rehearse has each route answer once, so that a missing credential is found
// before any task and is charged to no arm.
func (r *run) rehearse(ctx context.Context) error {
	empty := func(ctx context.Context, dir string) error {
		return cmp.Or(os.Mkdir(dir, 0o700), workspace.Init(ctx, dir, "Begin"))
	}
	if err := r.build(ctx, empty, contract.Plan{Title: "Routes", Objective: "Test the routes", Steps: []contract.StepSpec{{Title: "Answer"}}}); err != nil {
		return err
	}
	policy := route.Default()
	for _, use := range r.routes() {
		policy.Entries = append(policy.Entries, route.Entry{Duty: contract.Executor, Use: use})
	}
	rounds, err := r.rounds(policy)
	if err != nil {
		return err
	}
	err = rounds.Rehearse(ctx)
	r.Outcome, r.Reason, r.Confined = Void, "it only tested the routes", confined(rounds)
	_, unread := r.measure()
	return cmp.Or(err, unread)
}

func confined(rounds *round.Run) bool { return rounds.View().Sandbox.Mechanism != "none" }

// perform has an arm do a task, and judges the result. Whatever goes wrong that
// is not the arm's doing is a failure of the set-up.
func (r *run) perform(ctx context.Context) error {
	r.task = r.suite.task(r.Task)
	rounds, err := r.prepare(ctx)
	if err == nil {
		err = r.work(ctx, rounds)
		if limited := rounds.Limited(); limited != nil {
			return limited
		}
	}
	if errors.Is(err, errUnpriced) { // Every further run would spend blindly too.
		return fault.New(fault.Failed, "%v", err).Try("have it report tokens and give it a price, or set budget_usd = inf")
	}
	if err != nil {
		r.Outcome, r.Reason, r.PassRate = SetupFailed, r.clean(err), nil
	}
	return nil
}

// clean is an error on one line, with no secret in it.
func (r *run) clean(err error) string { return redact.Line(redact.New(r.Env).String(err.Error())) }

func (r *run) prepare(ctx context.Context) (*round.Run, error) {
	if err := r.vetted[r.Task]; err != nil {
		return nil, err
	}
	err := r.build(ctx, r.task.copyTo, r.task.plan())
	if err != nil {
		return nil, err
	}
	settings := &r.lab.Config.Run
	settings.Setup = r.task.Setup
	settings.Bring = r.task.Bring
	settings.Probe = false
	r.base, err = r.accepted()
	if err != nil {
		return nil, err
	}
	if _, done := r.vetted[r.Task]; !done {
		r.vetted[r.Task] = r.vet(ctx)
	}
	rounds, err := r.rounds(r.suite.Routes.policy(r.Arm))
	return rounds, cmp.Or(r.vetted[r.Task], err)
}

// accepted is the tree of the accepted checkpoint: all the work that was sealed.
func (r *run) accepted() (string, error) {
	l := &r.lab
	c, err := l.Controller.Contract(l.Call)
	if err != nil {
		return "", err
	}
	checkpoints, err := l.Controller.Checkpoints(l.Call)
	if err != nil {
		return "", err
	}
	return checkpoints[slices.IndexFunc(checkpoints, func(cp contract.Checkpoint) bool { return cp.ID == c.Accepted })].Tree, nil
}

var (
	errTimeout  = errors.New("its time ran out")
	errUnpriced = errors.New("reports no cost, so the budget cannot be kept")
)

func (r *run) work(ctx context.Context, rounds *round.Run) error {
	life, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if r.Arm != Native {
		if err := rounds.Start(life, life); err != nil {
			return err
		}
	}
	began := time.Now()
	timer := time.AfterFunc(time.Duration(r.suite.Limits.Timeout), func() { stop(errTimeout) })
	tree, stopped := r.drive(life, rounds)
	timer.Stop()
	took := time.Since(began)

	tickets, err := r.measure()
	r.Seconds, r.Confined = took.Round(time.Millisecond).Seconds(), confined(rounds)
	if errors.Is(context.Cause(life), errTimeout) {
		stopped = errTimeout
		tree = cmp.Or(tree, r.base)
	} else if err == nil {
		err = r.mishap(tickets, stopped)
	}
	if err = cmp.Or(ctx.Err(), err); err != nil || tree == "" {
		return cmp.Or(err, stopped)
	}
	if stopped != nil {
		r.Unfinished = r.clean(stopped)
	}
	return r.judge(ctx, tree)
}

// quiet is how long a run may take before its rounds are shown as they go.
const quiet = 15 * time.Second

// drive returns the tree that the arm leaves, and why it stopped short if it did.
func (r *run) drive(ctx context.Context, rounds *round.Run) (string, error) {
	if r.Arm == Native {
		return rounds.Alone(ctx, r.suite.Routes.Fixed, r.task.prompt())
	}
	began := time.Now()
	_ = rounds.Follow(context.WithoutCancel(ctx), func(line string) { // It fails only with its context.
		r.lab.say(line)
		if time.Since(began) > quiet {
			r.Progress("    " + line)
		}
	})
	<-rounds.Done()
	tree, err := r.accepted()
	return tree, cmp.Or(err, new(rounds.View()).Err())
}

func (r *run) measure() ([]contract.Ticket, error) {
	l := &r.lab
	c, err := l.Controller.Contract(l.Call)
	if err != nil {
		return nil, err
	}
	tickets, err := l.Controller.Tickets(l.Call)
	r.Figures = Measure(tickets, c.Inbox)
	return tickets, err
}

// mishap is why a run that did not time out says nothing about its arm, if that is so.
func (r *run) mishap(tickets []contract.Ticket, stopped error) error {
	var turns []contract.Turn
	cut := false
	for _, ticket := range tickets {
		turns = append(turns, ticket.Round.Turns...)
		cut = cut || ticket.Round.Ending == contract.RoundStopped
	}
	budget := r.suite.Limits.Budget
	if budget > 0 && r.Spend.Dollars >= budget-dust {
		return nil
	}
	for _, turn := range turns {
		worked := slices.ContainsFunc(turns, func(t contract.Turn) bool {
			return t.Route == turn.Route && (t.Problem == "" || t.FirstEdit != nil || t.Dollars != nil && *t.Dollars > 0 || t.Tokens != nil && t.Tokens.Output > 0)
		})
		switch {
		case !worked:
			return fmt.Errorf("%s never got to work: %s", turn.Route, turn.Problem)
		case budget > 0 && turn.Problem == "" && turn.Dollars == nil:
			return fmt.Errorf("%s %w", turn.Route, errUnpriced)
		}
	}
	if cut {
		return stopped
	}
	return nil
}
