package round

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
	"github.com/stepseal/stepseal/session/api"
)

// prepare finds what would make every round fail, while the user is still there.
func (r *Run) prepare(ctx context.Context) error {
	if err := errors.Join(workspace.RemoveAll(r.dir), r.Controller.FinishRounds(ctx, r.Call)); err != nil {
		return err
	}
	state, err := r.Controller.Look(ctx, r.Call)
	if err != nil {
		return err
	}
	c := &state.Task.Contract
	if err := cmp.Or(c.RunnableAll(c.Commands()), r.staffed(), r.runnable(c, &state.Drift), r.affordable()); err != nil {
		return err
	}
	if err := r.confine(ctx, c.Scope); err != nil {
		return err
	}
	ready := control.Ready(c)
	for _, s := range ready {
		if _, audited := r.auditorFor(&s, ""); s.NeedsJudge() && !audited && c.ApprovedWork(s.ID) == nil {
			r.say("%s needs an audit or a person, and has no auditor: its work will wait in the inbox", s.ID)
		}
	}
	if len(ready) == 0 && !r.Policy.Has(contract.Planner) {
		return nil
	}
	return r.rehearse(ctx)
}

func (r *Run) runnable(c *contract.Contract, drift *view.Drift) error {
	unsealed := drift.Unsealed()
	switch {
	case c.Status != contract.TaskActive:
		return fault.New(fault.Waiting, "task %s is %s", c.ID, c.Status).Try("run `stepseal inbox` or `stepseal task use %s`", c.ID)
	case drift.BranchChanged:
		return fault.New(fault.Conflict, "task %s was last seen on %s", c.ID, view.BranchName(drift.WasBranch)).
			Try("go back to it, or carry on here with `stepseal task use %s`", c.ID)
	case drift.Operation != "":
		return fault.New(fault.Conflict, "a %s is in progress", drift.Operation).Try("finish or abort it first")
	case len(c.Steps) == 0 && !r.Policy.Has(contract.Planner):
		return fault.New(fault.Usage, "task %s has no steps, and there is no planner", c.ID).Try("run `stepseal step add`, or name one with --planner")
	case len(unsealed) > 0 && !r.ask.FromCheckpoint:
		return fault.New(fault.Waiting, "%s", drift.UnsealedText()).
			Try("seal it first with `stepseal step verify`, or agree with --yes")
	}
	for _, name := range c.Scope.Secrets {
		if env.Get(r.Call.Env, name) == "" {
			return fault.New(fault.Failed, "the task names the secret %s, which is not set", name).Try("export it, and run again")
		}
	}
	return nil
}

// affordable refuses a budget that could not be kept.
func (r *Run) affordable() error {
	for _, w := range r.team() {
		if _, priced := r.Config.Price.For(w.route); r.ask.BudgetUSD > 0 && w.needs.Unpriced && !priced {
			return fault.New(fault.Usage, "%s reports no cost, so a budget in dollars cannot be kept", w.route).
				Try("give it a price under [price.%q] in the configuration, or leave out --budget-usd", w.route)
		}
	}
	return nil
}

const probePrompt = api.OwnPrompt + " This only tests that you can be reached. Use no tool, and answer with the one word OK."

// rehearse runs the set-up, and has each harness answer once from inside the
// sandbox. Nothing less shows that its credentials and its model will do.
func (r *Run) rehearse(ctx context.Context) error {
	probed := slices.DeleteFunc(r.team(), func(w *worker) bool { return w.needs.Scripted || !r.Config.Run.Probe })
	run := r.Config.Run
	missing, err := r.Call.Worktree.Unmatched(slices.Concat(run.Bring, run.Link))
	if err != nil {
		return err
	}
	for _, glob := range missing {
		r.say("warning: %s matches nothing in your tree, so no copy will have it", view.Code(glob))
	}
	if len(probed) == 0 && run.Setup == "" {
		return nil
	}
	p, err := r.open(ctx, control.Assignment{Role: contract.Planner, Route: r.team()[0].route}, "getting ready")
	if err != nil {
		return err
	}
	return cmp.Or(p.close(ctx, p.probe(ctx, probed)), r.payable())
}

func (p *pass) probe(ctx context.Context, probed []*worker) error {
	if p.Config.Run.Setup != "" {
		if _, err := p.checking(ctx, p.Ticket.Round.Base); err != nil {
			return setupFault(err)
		}
	}
	for _, w := range probed {
		at, err := p.reading(ctx, p.Ticket.Round.Base)
		if err != nil {
			return err
		}
		turn, err := p.once(ctx, errand{duty: probeDuty, route: w.route, at: at, prompt: func(*worker) string { return probePrompt }})
		switch {
		case err != nil:
			return err
		case turn.limit != nil:
			p.limit(w.route, turn.limit.Reset)
			p.say("%s is at a usage limit", w.route)
		case turn.Problem != "":
			return fault.New(fault.Failed, "%s does not answer: %s", w.route, turn.Problem).
				Try("sign in to it, and check the model's name; a credential in a variable of your own goes in `env` under [harness.%s]", w.route.Harness())
		}
	}
	return p.End(ctx, contract.RoundAnswered, "ready")
}

// probeDuty is the part of a harness that is only being tried.
const probeDuty contract.AgentRole = "probe"

// setupFault keeps a failed set-up apart from a red check.
func setupFault(err error) error {
	if _, ok := errors.AsType[*control.SetupError](err); ok {
		return fault.New(fault.Failed, "%v; no check was run, and no attempt counted", err).
			Try("correct `setup`, `bring` or `link` under [run] in the configuration")
	}
	return err
}
