package round

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/copies"
	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/promote"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
	"github.com/stepseal/stepseal/session/api"
)

const (
	// probeRole is the role of a turn that only tests whether a harness answers.
	probeRole   contract.AgentRole = "probe"
	probePrompt                    = api.PromptPrefix +
		" This only tests that you can be reached. Use no tool, and answer with the one word OK."
)

// prepare looks for problems that would make every round fail, while the user is
// still there to fix them. It also chooses the sandbox.
func (r *Run) prepare(ctx context.Context) error {
	// Clean up after an earlier run that crashed. The two steps are independent.
	if err := errors.Join(workspace.RemoveAll(r.copiesDir), promote.FinishRounds(ctx, r.Controller, r.Call)); err != nil {
		return err
	}
	state, err := r.Controller.ReadState(ctx, r.Call)
	if err != nil {
		return err
	}
	task := &state.Task.Contract

	if err := task.CheckAllAccepted(task.Commands()); err != nil {
		return err
	}
	if err := r.router.checkRolesFilled(); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(r.router.unusable)) {
		r.logf("warning: %s is left out: %s", name, r.router.unusable[name])
	}
	if err := r.checkTaskCanRun(task, &state.Drift); err != nil {
		return err
	}
	if r.params.BudgetUSD > 0 {
		if err := r.router.checkAllPriced(); err != nil {
			return err
		}
	}
	if err := r.setUpSandbox(ctx, task.Scope); err != nil {
		return err
	}

	ready := promote.ReadySteps(task)
	for _, step := range ready {
		_, hasAuditor := r.router.auditRequest(&step, "")
		if step.NeedsAuditOrApproval() && !hasAuditor && task.ApprovedWork(step.ID) == nil {
			r.logf("%s needs an audit or a person, and has no auditor: its work will wait in the inbox", step.ID)
		}
	}
	if len(ready) == 0 && !r.router.hasRole(contract.Planner) {
		return nil // No agent will start, so there is nothing to test.
	}
	if err := r.warnOfUnmatchedGlobs(); err != nil {
		return err
	}
	if err := r.rehearse(ctx, &state); err != nil {
		return err
	}
	return r.testRoutes(ctx)
}

// checkTaskCanRun fails if the task or the working tree is in no state for rounds.
func (r *Run) checkTaskCanRun(task *contract.Contract, drift *view.Drift) error {
	switch {
	case task.Status != contract.TaskActive:
		return fault.New(fault.Waiting, "task %s is %s", task.ID, task.Status).
			Try("run `stepseal inbox` or `stepseal task use %s`", task.ID)
	case drift.BranchChanged:
		return fault.New(fault.Conflict, "task %s was last seen on %s", task.ID, view.BranchName(drift.WasBranch)).
			Try("go back to it, or carry on here with `stepseal task use %s`", task.ID)
	case drift.Operation != "":
		return fault.New(fault.Conflict, "a %s is in progress", drift.Operation).Try("finish or abort it first")
	case len(task.Steps) == 0 && !r.router.hasRole(contract.Planner):
		return fault.New(fault.Usage, "task %s has no steps, and there is no planner", task.ID).
			Try("run `stepseal step add`, or name one with --planner")
	case len(drift.UnverifiedWork()) > 0 && !r.params.FromCheckpoint:
		return fault.New(fault.Waiting, "%s", drift.UnverifiedWorkText()).
			Try("seal it first with `stepseal step verify`, or agree with --yes")
	}
	if err := task.CheckPermissionsAccepted(); err != nil {
		return err
	}
	for _, name := range task.Scope.Secrets {
		if env.Get(r.Call.Env, name) == "" {
			return fault.New(fault.Failed, "the task names the secret %s, which is not set", name).Try("export it, and run again")
		}
	}
	return nil
}

func (r *Run) warnOfUnmatchedGlobs() error {
	unmatched, err := r.copySettings().UnmatchedGlobs(r.Call.Worktree.Root)
	if err != nil {
		return err
	}
	for _, glob := range unmatched {
		r.logf("warning: %s matches nothing in your tree, so no copy will have it", view.CodeSpan(glob))
	}
	return nil
}

// testRoutes has each built-in harness answer once from inside the sandbox. Only a real
// answer shows that its credentials and its model work.
func (r *Run) testRoutes(ctx context.Context) error {
	workers := r.router.sortedWorkers()
	var toProbe []*worker
	for _, w := range workers {
		if r.Config.Run.Probe && !w.needs.Scripted {
			toProbe = append(toProbe, w)
		}
	}
	if len(toProbe) == 0 {
		return nil
	}

	rs, err := r.openRound(ctx, promote.Assignment{Role: contract.Planner, Route: workers[0].route}, "getting ready")
	if err != nil {
		return err
	}
	err = rs.probe(ctx, toProbe)
	if err := rs.close(ctx, err); err != nil {
		return err
	}
	return r.budget.checkNotSpent()
}

// probe is the body of the round that tests the workers.
func (rs *roundState) probe(ctx context.Context, workers []*worker) error {
	base := rs.Ticket.Round.Base
	for _, w := range workers {
		dir, err := rs.disposableCopy(ctx, base)
		if err != nil {
			return err
		}
		turn, err := rs.runTurn(ctx, request{role: probeRole, route: w.route, dir: dir, prompt: fixedPrompt(probePrompt)})
		if err != nil {
			return err
		}
		if turn.usageLimit != nil {
			rs.router.markLimited(w.route, turn.usageLimit.Reset)
			rs.logf("%s is at a usage limit: %s", w.route, rs.ShortLine(turn.Problem))
			continue
		}
		if turn.outage != "" {
			rs.logf("warning: %s cannot be reached now, and its rounds will wait for it: %s", w.route, rs.ShortLine(turn.outage))
			continue
		}
		if turn.Problem != "" {
			return fault.New(fault.Failed, "%s does not answer: %s", w.route, turn.Problem).
				Try("sign in to it, and check the model's name; a credential in a variable of your own goes in `env` under [harness.%s]",
					w.route.Harness())
		}
	}
	return rs.End(ctx, contract.RoundAnswered, "ready")
}

// explainSetupError rewords a failed set-up so that nobody mistakes it for a
// failed check. It returns other errors unchanged.
func explainSetupError(err error) error {
	if _, ok := errors.AsType[*copies.SetupError](err); ok {
		return fault.New(fault.Failed, "%v; no check was run, and no attempt counted", err).
			Try("correct `setup`, `bring` or `link` under [run] in the configuration")
	}
	return err
}
