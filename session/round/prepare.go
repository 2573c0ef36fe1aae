package round

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/sandbox"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
	"github.com/stepseal/stepseal/session/config"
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
		if config.Getenv(r.Call.Env, name) == "" {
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

func (r *Run) team() []*worker {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.SortedFunc(maps.Values(r.workers), func(a, b *worker) int { return cmp.Compare(a.route, b.route) })
}

// confine chooses the sandbox, and says what it enforces.
func (r *Run) confine(ctx context.Context, scope contract.Scope) (err error) {
	if r.box, err = sandbox.Choose(ctx, sandbox.Mode(r.ask.Sandbox), r.Self, config.Getenv(r.Call.Env, "PATH")); err != nil {
		return err
	}
	report := view.Confinement{Mechanism: cmp.Or(string(r.box.Mechanism), "none"), Enforced: r.box.Enforced(), NotEnforced: r.box.Gaps()}
	report.Enforced = append(report.Enforced, "of your variables, only the usual ones, named secrets and a harness's own are passed")
	if r.box.Confines() {
		if scope.Network {
			report.NotEnforced = append(report.NotEnforced, "the task lets checks use the network")
		}
		r.shared = r.grantable(append(r.caches(), r.box.SharedMemory()...))
		report.Writable = r.shared
		for _, w := range r.team() {
			w.needs.Writable = r.grantable(w.needs.Writable)
			report.Writable = slices.Concat(report.Writable, w.needs.Writable)
		}
		slices.Sort(report.Writable)
		report.Writable = slices.Compact(report.Writable)
		report.NotEnforced = append(report.NotEnforced, "agents can read what you can, and use the network", r.box.Caveat())
	}
	if len(scope.Deny) > 0 {
		report.NotEnforced = append(report.NotEnforced, "agents are told the task's denied commands, but are not kept from them")
	}
	r.update(func() { r.view.Sandbox = report })
	r.say("sandbox: %s", report.Mechanism)
	r.say("  enforced: %s", strings.Join(report.Enforced, "; "))
	r.say("  not enforced: %s", strings.Join(report.NotEnforced, "; "))
	if len(report.Writable) > 0 {
		r.say("  writable besides the copies: %s", strings.Join(report.Writable, ", "))
	}
	return nil
}

// caches are where build tools write, and what the user adds to that.
func (r *Run) caches() []string {
	home := config.Getenv(r.Call.Env, "HOME")
	paths := []string{cmp.Or(config.Getenv(r.Call.Env, "XDG_CACHE_HOME"), filepath.Join(home, ".cache")) + "/"}
	if dir := config.Getenv(r.Call.Env, "GOCACHE"); dir != "" {
		paths = append(paths, dir+"/")
	}
	for _, path := range r.Config.Run.Writable {
		if rest, ok := strings.CutPrefix(path, "~/"); ok {
			path = filepath.Join(home, rest)
		}
		paths = append(paths, path)
	}
	return paths
}

// hidden holds the store and the socket, of this repository and of the others.
func (r *Run) hidden() []string {
	dirs := []string{filepath.Dir(r.StateDir)}
	if dir := filepath.Dir(r.Socket); dir != r.StateDir {
		dirs = append(dirs, dir)
	}
	return dirs
}

// grantable keeps the paths that exist, or end in a slash and can be made, and
// whose grant would reach nothing that is protected.
func (r *Run) grantable(paths []string) []string {
	w := r.Call.Worktree
	protected := slices.Concat(r.hidden(), r.Withheld, []string{w.Root, w.CommonDir, r.Self})
	var kept []string
	for _, path := range paths {
		if !filepath.IsAbs(path) {
			continue
		}
		if i := slices.IndexFunc(protected, func(p string) bool { return sandbox.Overlaps(p, path) }); i >= 0 {
			r.say("warning: %s stays read-only, since it overlaps %s", path, protected[i])
			continue
		}
		if strings.HasSuffix(path, "/") {
			_ = os.MkdirAll(path, 0o700) // If it is still missing, it is left out.
		}
		if _, err := os.Stat(path); err == nil {
			kept = append(kept, filepath.Clean(path))
		}
	}
	return kept
}

const probe = "[stepseal] This only tests that you can be reached. Use no tool, and answer with the one word OK."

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
	p, err := r.open(ctx, control.Assignment{Duty: contract.Planner, Route: r.team()[0].route}, "getting ready")
	if err != nil {
		return err
	}
	return cmp.Or(p.close(ctx, p.rehearse(ctx, probed)), r.payable())
}

func (p *pass) rehearse(ctx context.Context, probed []*worker) error {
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
		turn, err := p.once(ctx, task{duty: probeDuty, route: w.route, at: at, prompt: func(*worker) string { return probe }})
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
const probeDuty contract.Duty = "probe"

// setupFault keeps a failed set-up apart from a red check.
func setupFault(err error) error {
	if _, ok := errors.AsType[*control.SetupError](err); ok {
		return fault.New(fault.Failed, "%v; no check was run, and no attempt counted", err).
			Try("correct `setup`, `bring` or `link` under [run] in the configuration")
	}
	return err
}
