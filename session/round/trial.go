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
)

// A trial compares rounds with their absence, so it needs the parts of a run by
// themselves: the same copies, sandbox, variables and budget, with no schedule.
// Each of these methods is used in place of [Run.Start].

// Rehearse makes the checks that begin a run, and insists on every route.
func (r *Run) Rehearse(ctx context.Context) error {
	defer workspace.RemoveAll(r.dir)
	if out := slices.Sorted(maps.Keys(r.out)); len(out) > 0 {
		_, err := r.hire(out[0])
		return err
	}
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
		base, at := p.Ticket.Round.Base, p.place("alone")
		if err := p.furnish(ctx, at, base); err != nil {
			return err
		}
		_, stopped := p.take(ctx, task{duty: contract.Executor, route: r.canonical(route), at: at, prompt: func(*worker) string { return prompt }})
		if tree, err = p.harvest(context.WithoutCancel(ctx), at, base); err != nil {
			p.say("its copy cannot be read: %v", err)
			tree = base
		}
		return stopped
	})
	return tree, err
}

// Examine runs commands as checks on a copy of a tree, which add may first put
// files in. Those never enter the repository. It fails with a
// [control.SetupError] if the copy cannot be set up.
func (r *Run) Examine(ctx context.Context, tree string, add func(dir string) error, specs []check.Spec) (results []check.Result, err error) {
	err = r.aside(ctx, "", func(p *pass) error {
		at, err := p.checking(ctx, tree)
		if err != nil {
			return err
		}
		if err := add(at.Dir); err != nil {
			return err
		}
		for _, spec := range specs {
			ran := p.shell(ctx, at, spec, !p.Scope().Network)
			ran.Output = p.Clean(ran.Output)
			results = append(results, ran)
		}
		return ctx.Err()
	})
	return results, err
}

// aside does work under a ticket that belongs to no step, and removes its copies.
func (r *Run) aside(ctx context.Context, route contract.Route, work func(*pass) error) error {
	c, err := r.Controller.Contract(r.Call)
	if err = cmp.Or(err, r.confine(ctx, c.Scope)); err != nil {
		return err
	}
	p, err := r.open(ctx, control.Assignment{Duty: contract.Executor, Route: route}, "")
	if err != nil {
		return err
	}
	if err = work(p); err == nil {
		err = p.End(ctx, contract.RoundAnswered, "finished")
	}
	return errors.Join(p.close(ctx, err), workspace.RemoveAll(r.dir))
}
