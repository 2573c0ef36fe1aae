package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/check"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/route"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
	"github.com/stepseal/stepseal/session/round"
)

// run is one run under way.
type run struct {
	*Trial
	Record
	bench bench
	task  *Task
	base  string // the tree that it starts from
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
	r.Outcome, r.Reason, r.Confined = Void, "it only tested the routes", rounds.View().Sandbox.Mechanism != "none"
	_, unread := r.measure()
	return cmp.Or(err, unread)
}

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
	if err != nil {
		r.Outcome, r.Reason, r.PassRate = SetupFailed, redact.Line(redact.New(r.Env).String(err.Error())), nil
	}
	return nil
}

func (r *run) prepare(ctx context.Context) (*round.Run, error) {
	if err := r.vetted[r.Task]; err != nil {
		return nil, err
	}
	err := r.build(ctx, r.task.copyTo, r.task.plan())
	if err != nil {
		return nil, err
	}
	settings := &r.bench.Config.Run
	settings.Setup, settings.Bring, settings.Probe = r.task.Setup, r.task.Bring, false
	if r.base, err = r.accepted(); err != nil {
		return nil, err
	}
	if _, done := r.vetted[r.Task]; !done {
		r.vetted[r.Task] = r.vet(ctx)
	}
	rounds, err := r.rounds(r.suite.Routes.policy(r.Arm))
	return rounds, cmp.Or(r.vetted[r.Task], err)
}

// vet refuses a task that cannot be set up, or that doing nothing would pass.
func (r *run) vet(ctx context.Context) error {
	results, err := r.examine(ctx, r.base)
	if err == nil && !slices.ContainsFunc(results, failing) {
		return errors.New("its check and its acceptance tests pass before any work is done")
	}
	return err
}

// accepted is the tree of the accepted checkpoint: all the work that was sealed.
func (r *run) accepted() (string, error) {
	b := &r.bench
	c, err := b.Controller.Contract(b.Call)
	if err != nil {
		return "", err
	}
	checkpoints, err := b.Controller.Checkpoints(b.Call)
	if err != nil {
		return "", err
	}
	return checkpoints[slices.IndexFunc(checkpoints, func(cp contract.Checkpoint) bool { return cp.ID == c.Accepted })].Tree, nil
}

var errTimeout = errors.New("its time ran out")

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
	r.Seconds, r.Confined = took.Round(time.Millisecond).Seconds(), rounds.View().Sandbox.Mechanism != "none"
	if errors.Is(context.Cause(life), errTimeout) {
		stopped, tree = errTimeout, cmp.Or(tree, r.base)
	} else if err == nil {
		err = r.mishap(tickets, stopped)
	}
	if err = cmp.Or(ctx.Err(), err); err != nil || tree == "" {
		return cmp.Or(err, stopped)
	}
	return r.judge(ctx, tree, stopped)
}

// drive returns the tree that the arm leaves, and why it stopped short if it did.
func (r *run) drive(ctx context.Context, rounds *round.Run) (string, error) {
	if r.Arm == Native {
		return rounds.Alone(ctx, r.suite.Routes.Fixed, r.task.prompt())
	}
	_ = rounds.Follow(context.WithoutCancel(ctx), r.bench.say) // It fails only with its context.
	<-rounds.Done()
	tree, err := r.accepted()
	return tree, cmp.Or(err, new(rounds.View()).Err())
}

func (r *run) measure() ([]contract.Ticket, error) {
	b := &r.bench
	c, err := b.Controller.Contract(b.Call)
	if err != nil {
		return nil, err
	}
	tickets, err := b.Controller.Tickets(b.Call)
	r.Figures = Measure(tickets, c.Inbox)
	return tickets, err
}

// mishap is why a run that did not time out says nothing about its arm, if that is so.
func (r *run) mishap(tickets []contract.Ticket, stopped error) error {
	var turns []contract.Turn
	cut := false
	for _, ticket := range tickets {
		turns, cut = append(turns, ticket.Round.Turns...), cut || ticket.Round.Ending == contract.RoundStopped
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
			return fmt.Errorf("%s reports no cost, so its budget cannot be kept; give it a price, or set budget_usd = inf", turn.Route)
		}
	}
	if cut {
		return stopped
	}
	return nil
}

func failing(r check.Result) bool { return r.Exit != 0 || r.Problem != "" }

// commands are the visible check, and then the acceptance tests.
func (t *Task) commands() []string { return append([]string{t.Check}, t.Accept...) }

func (r *run) examine(ctx context.Context, tree string) ([]check.Result, error) {
	rounds, err := r.rounds(r.suite.Routes.policy(Native))
	if err != nil {
		return nil, err
	}
	var specs []check.Spec
	for _, command := range r.task.commands() {
		specs = append(specs, check.Spec{Command: command, Timeout: time.Duration(r.suite.Limits.Timeout)})
	}
	return rounds.Examine(ctx, tree, r.task.source.overlay, specs)
}

// judge goes by the tests alone, whatever the arm made of its own work.
func (r *run) judge(ctx context.Context, tree string, stopped error) error {
	if err := r.review(ctx, tree); err != nil {
		return err
	}
	results, err := r.examine(ctx, tree)
	if broke, ok := errors.AsType[*control.SetupError](err); ok && tree != r.base && ctx.Err() == nil {
		r.Outcome, r.Reason, r.PassRate = Failed, "with its changes, "+broke.Reason, new(0.0)
		return nil
	} else if err != nil {
		return err
	}
	var output strings.Builder
	var reasons []string
	passed := 0
	for i, ran := range results {
		command := r.task.commands()[i]
		ending := cmp.Or(ran.Problem, fmt.Sprintf("exit %d", ran.Exit))
		fmt.Fprintf(&output, "$ %s\n%s[%s]\n\n", command, ran.Output, ending)
		if failing(ran) && reasons == nil {
			reasons = append(reasons, view.Code(command)+": "+ending)
		}
		if i > 0 && !failing(ran) {
			passed++
		}
	}
	if err := os.WriteFile(r.file("acceptance.log"), []byte(output.String()), 0o600); err != nil {
		return err
	}
	if r.Outcome, r.PassRate = Accepted, new(float64(passed)/float64(len(r.task.Accept))); reasons != nil {
		if stopped != nil {
			reasons = append(reasons, stopped.Error())
		}
		r.Outcome, r.Reason = Failed, redact.Line(strings.Join(reasons, "; "))
	}
	return nil
}

// review keeps the diff. No controller has looked at the native arm's, so that
// one is held to the scope here.
func (r *run) review(ctx context.Context, tree string) error {
	w := r.bench.Call.Worktree
	patch, err := w.Patch(ctx, r.base, tree, nil)
	if err = cmp.Or(err, os.WriteFile(r.file("work.diff"), []byte(redact.New(r.Env).String(patch)), 0o600)); err != nil || r.Arm != Native {
		return err
	}
	c, err := r.bench.Controller.Contract(r.bench.Call)
	if err != nil {
		return err
	}
	changes, err := w.Diff(ctx, r.base, tree)
	outside := func(path string) bool { return path != "" && !c.InScope(contract.Path(path), nil) }
	if slices.ContainsFunc(changes, func(ch workspace.Change) bool { return outside(ch.Path) || outside(ch.From) }) {
		r.ScopeViolations++
	}
	return err
}
