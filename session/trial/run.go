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

// showRoundsAfter is how long a run may take before its rounds' progress is shown to the user.
const showRoundsAfter = 15 * time.Second

var (
	errTimeout  = errors.New("its time ran out")
	errUnpriced = errors.New("reports no cost, so the budget cannot be kept")
)

// run is a run in progress: one arm working on one task, or the test of the routes.
type run struct {
	*Trial
	Record
	repo     testRepo
	task     *Task
	baseTree string // the git tree that the arm starts from
}

// preflight has each route answer once. A missing credential is then found
// before any task starts, and counts against no arm.
func (r *run) preflight(ctx context.Context) error {
	plan := contract.Plan{Title: "Routes", Objective: "Test the routes", Steps: []contract.StepSpec{{Title: "Answer"}}}
	if err := r.createRepo(ctx, initEmptyRepo, plan); err != nil {
		return err
	}
	policy := route.Default()
	for _, use := range r.usedRoutes() {
		policy.Entries = append(policy.Entries, route.Entry{Role: contract.Executor, Use: use})
	}
	rounds, err := r.newRounds(policy)
	if err != nil {
		return err
	}

	preflightErr := rounds.Preflight(ctx)
	r.Outcome = Void
	r.Reason = "it only tested the routes"
	r.Sandboxed = isSandboxed(rounds)
	_, measureErr := r.measure() // A failed test may have cost something too.
	return cmp.Or(preflightErr, measureErr)
}

func initEmptyRepo(ctx context.Context, dir string) error {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	return workspace.Init(ctx, dir, "Begin")
}

func isSandboxed(rounds *round.Run) bool { return rounds.View().Sandbox.Mechanism != "none" }

// runTask has the arm work on the task, and judges the result. A problem that the
// arm did not cause is recorded as a set-up failure. It returns an error only if
// the whole trial must stop.
func (r *run) runTask(ctx context.Context) error {
	r.task = r.suite.task(r.Task)
	rounds, err := r.prepare(ctx)
	if err == nil {
		err = r.workAndJudge(ctx, rounds)
		if limitErr := rounds.LimitError(); limitErr != nil {
			return limitErr
		}
	}
	if errors.Is(err, errUnpriced) { // No later run could keep to its budget either.
		return fault.New(fault.Failed, "%v", err).Try("have it report tokens and give it a price, or set budget_usd = inf")
	}
	if err != nil {
		r.markUnjudged(SetupFailed, err)
	}
	return nil
}

// markUnjudged records that the run says nothing about its arm, and why.
func (r *run) markUnjudged(outcome Outcome, cause error) {
	r.Outcome = outcome
	r.Reason = r.redactError(cause)
	r.PassRate = nil
}

// redactError returns the error's text on one line, with secrets removed.
func (t *Trial) redactError(err error) string {
	return redact.Line(redact.New(t.Env).Redact(err.Error()))
}

// prepare creates the test repository, and returns the arm's rounds, not yet started.
func (r *run) prepare(ctx context.Context) (*round.Run, error) {
	if err := r.createTaskRepo(ctx); err != nil {
		return nil, err
	}
	return r.newRounds(r.suite.Routes.policy(r.Arm))
}

// createTaskRepo creates a test repository with the task's files and settings.
func (r *run) createTaskRepo(ctx context.Context) error {
	err := r.createRepo(ctx, r.task.copyTo, r.task.plan())
	if err != nil {
		return err
	}
	settings := &r.repo.Config.Run
	settings.Setup = r.task.Setup
	settings.LocalFiles = r.task.Bring
	settings.Probe = false // preflight tests the routes.
	r.baseTree, err = r.acceptedTree()
	return err
}

// acceptedTree returns the tree of the accepted checkpoint, which holds all the sealed work.
func (r *run) acceptedTree() (string, error) {
	repo := &r.repo
	task, err := repo.Controller.ExpectedTask(repo.Call)
	if err != nil {
		return "", err
	}
	checkpoints, err := repo.Controller.Records.Checkpoints(task.ID)
	if err != nil {
		return "", err
	}
	for _, checkpoint := range checkpoints {
		if checkpoint.ID == task.Accepted {
			return checkpoint.Tree, nil
		}
	}
	return "", fmt.Errorf("the accepted checkpoint %s is missing", task.Accepted)
}

// workAndJudge lets the arm work until it ends or times out, and judges the tree
// that it leaves. An error means that the run could not be judged.
func (r *run) workAndJudge(ctx context.Context, rounds *round.Run) error {
	armCtx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if r.Arm != Native {
		if err := rounds.Start(armCtx, armCtx); err != nil {
			return err
		}
	}

	started := time.Now()
	timer := time.AfterFunc(time.Duration(r.suite.Limits.Timeout), func() { stop(errTimeout) })
	tree, stopReason := r.runArm(armCtx, rounds)
	timer.Stop()
	elapsed := time.Since(started)

	tickets, err := r.measure()
	r.Seconds = elapsed.Round(time.Millisecond).Seconds()
	r.Sandboxed = isSandboxed(rounds)
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return err
	}

	if errors.Is(context.Cause(armCtx), errTimeout) {
		if rounds.MetOutage() {
			return errors.New("its time ran out, but its provider had an outage")
		}
		stopReason = errTimeout
		tree = cmp.Or(tree, r.baseTree)
	} else if err := r.invalidReason(tickets, stopReason); err != nil {
		return err
	}
	if tree == "" {
		return stopReason
	}
	if stopReason != nil {
		r.Unfinished = r.redactError(stopReason)
	}
	return r.judge(ctx, tree)
}

// runArm waits for the arm's work and returns the tree that it leaves. The error
// says why the arm stopped early, and may come with a tree.
func (r *run) runArm(ctx context.Context, rounds *round.Run) (string, error) {
	if r.Arm == Native {
		return rounds.RunNativeSession(ctx, r.suite.Routes.Fixed, r.task.nativePrompt())
	}

	started := time.Now()
	// Follow fails only when its context ends, and this context never does.
	_ = rounds.Follow(context.WithoutCancel(ctx), func(line string) {
		r.repo.logLine(line)
		if time.Since(started) > showRoundsAfter {
			r.Progress("    " + line)
		}
	})
	<-rounds.Done()

	tree, err := r.acceptedTree()
	if err != nil {
		return "", err
	}
	final := rounds.View()
	return tree, final.Err()
}

// measure fills in the run's figures, and returns the tickets that they come from.
func (r *run) measure() ([]contract.Ticket, error) {
	repo := &r.repo
	task, err := repo.Controller.ExpectedTask(repo.Call)
	if err != nil {
		return nil, err
	}
	tickets, err := repo.Controller.Records.Tickets(task.ID)
	if err != nil {
		return nil, err
	}
	r.Figures = Measure(tickets, task.Inbox)
	return tickets, nil
}

// invalidReason returns why a run that did not time out says nothing about its
// arm, or nil if the run can be judged.
func (r *run) invalidReason(tickets []contract.Ticket, stopReason error) error {
	budget := r.suite.Limits.Budget
	if budget > 0 && r.Spend.Dollars >= budget-epsilon {
		return nil // Spending the whole budget is the arm's own doing.
	}

	var turns []contract.Turn
	wasStopped := false
	for _, ticket := range tickets {
		turns = append(turns, ticket.Round.Turns...)
		if ticket.Round.Outcome == contract.RoundStopped {
			wasStopped = true
		}
	}
	for _, turn := range turns {
		routeWorked := slices.ContainsFunc(turns, func(other contract.Turn) bool {
			return other.Route == turn.Route && route.ReachedModel(other)
		})
		if !routeWorked {
			return fmt.Errorf("%s never got to work: %s", turn.Route, turn.Problem)
		}
		if budget > 0 && turn.Problem == "" && turn.Dollars == nil {
			return fmt.Errorf("%s %w", turn.Route, errUnpriced)
		}
	}
	if wasStopped {
		return stopReason
	}
	return nil
}
