package round

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/stepseal/stepseal/handoff/check"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/workspace"
	"github.com/stepseal/stepseal/session/config"
	"github.com/stepseal/stepseal/session/harness"
)

// A trial compares rounds with their absence, so it needs the parts of a run by
// themselves: the same copies, sandbox, variables and budget, with no schedule.
// Rehearse, Alone and Examine are each used in place of [Run.Start].

// Needs says what a route needs to work unattended, or why it cannot on this machine.
func Needs(env []string, cfg config.Config, route contract.Route) (harness.Needs, error) {
	s := Setting{Config: cfg, Call: &control.Call{Env: env, Worktree: &workspace.Worktree{Root: "/"}}}
	w, err := s.hire(route)
	if err != nil {
		return harness.Needs{}, err
	}
	return w.needs, nil
}

// Rehearse makes the checks that begin a run.
func (r *Run) Rehearse(ctx context.Context) error {
	defer r.removeCopies()
	return cmp.Or(r.prepare(ctx), r.Limited())
}

// Limited is an error once any route has met a usage limit.
func (r *Run) Limited() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if names := slices.Sorted(maps.Keys(r.limited)); len(names) > 0 {
		return fault.New(fault.Failed, "%s is at a usage limit", names[0]).Try("run the same command again later")
	}
	return nil
}

// Alone gives a prompt to one native session, and returns the tree that it
// leaves. Nothing judges that, and it is returned even with an error.
func (r *Run) Alone(ctx context.Context, route contract.Route, prompt string) (tree string, err error) {
	err = r.aside(ctx, r.canonical(route), func(p *pass) error {
		base := p.Ticket.Round.Base
		at := p.place("alone")
		if err := p.furnish(ctx, at, base); err != nil {
			return err
		}
		_, stopped := p.take(ctx, errand{duty: contract.Executor, route: r.canonical(route), at: at, prompt: func(*worker) string { return prompt }})
		tree, err = p.harvest(context.WithoutCancel(ctx), at, base)
		if err != nil {
			p.say("its copy cannot be read: %v", err)
			tree = base
		}
		return stopped
	})
	return tree, err
}

// Examine gives look a copy of a tree, and a way to run checks there. Files that
// it adds never enter the repository. It fails with a [control.SetupError] if
// the copy cannot be set up.
func (r *Run) Examine(ctx context.Context, tree string, look func(dir string, run func(check.Spec) check.Result) error) error {
	return r.aside(ctx, "", func(p *pass) error {
		at, err := p.checking(ctx, tree)
		if err != nil {
			return err
		}
		err = look(at.Dir, func(spec check.Spec) check.Result {
			ran := p.shell(ctx, at, spec, !p.Scope().Network)
			ran.Output = p.Clean(ran.Output)
			return ran
		})
		return cmp.Or(ctx.Err(), err)
	})
}

// aside does work under a ticket that belongs to no step, and removes its copies.
func (r *Run) aside(ctx context.Context, route contract.Route, work func(*pass) error) error {
	c, err := r.Controller.Contract(r.Call)
	if err = cmp.Or(err, r.confine(ctx, c.Scope)); err != nil {
		return err
	}
	p, err := r.open(ctx, control.Assignment{Role: contract.Executor, Route: route}, "")
	if err != nil {
		return err
	}
	if err = work(p); err == nil {
		err = p.End(ctx, contract.RoundAnswered, "finished")
	}
	return errors.Join(p.close(ctx, err), workspace.RemoveAll(r.dir))
}
