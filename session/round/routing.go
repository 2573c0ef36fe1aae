package round

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/route"
)

// route settles who may do what. A route that the request names must be usable;
// one that a shared policy offers may simply be missing from this machine.
func (r *Run) route() error {
	for _, pin := range []route.Entry{
		{Duty: contract.Planner, Use: r.ask.Planner}, {Duty: contract.Executor, Use: r.ask.Executor}, {Duty: contract.Auditor, Use: r.ask.Auditor},
	} {
		if pin.Use == "" {
			continue
		}
		if _, err := r.hire(pin.Use); err != nil {
			return err
		}
		r.Policy = r.Policy.Pin(pin.Duty, pin.Use)
	}
	if usual := r.usual(); usual != "" && !r.Policy.Has(contract.Executor) {
		r.Policy = r.Policy.Pin(contract.Executor, usual)
	}
	r.Policy.Entries = slices.Clone(r.Policy.Entries)
	for i := range r.Policy.Entries {
		e := &r.Policy.Entries[i]
		e.Use = r.canonical(e.Use)
		r.enlist(e.Use)
	}
	for _, name := range r.failover() {
		r.enlist(name)
	}
	return nil
}

// choose asks the policy, leaving out the routes that are unusable or that bar
// gives a reason against.
func (r *Run) choose(q route.Question, bar func(contract.Route) string) route.Advice {
	q.Out = map[contract.Route]string{}
	for _, e := range r.Policy.Entries {
		why := r.out[e.Use]
		if why == "" && bar != nil {
			why = bar(e.Use)
		}
		if why != "" && e.Duty == q.Role {
			q.Out[e.Use] = why
		}
	}
	return r.Policy.Advise(q, r.Config.Price)
}

// staffed refuses a duty for which the policy has routes, none of them usable.
func (r *Run) staffed() error {
	if !r.Policy.Has(contract.Executor) {
		return fault.New(fault.Failed, "no harness with a headless mode is installed").Try("`stepseal doctor` says how to install one")
	}
	for _, duty := range []contract.AgentRole{contract.Planner, contract.Executor, contract.Auditor} {
		usable := slices.ContainsFunc(r.Policy.Entries, func(e route.Entry) bool { return e.Duty == duty && r.out[e.Use] == "" })
		if r.Policy.Has(duty) && !usable {
			return noRoute(r.choose(route.Question{Role: duty}, nil))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.out)) {
		r.say("warning: %s is left out: %s", name, r.out[name])
	}
	return nil
}

func noRoute(a route.Advice) error {
	return fault.New(fault.Failed, "there is no route for the %s", strings.Join(append([]string{a.Subject()}, a.Arithmetic()...), "; ")).
		Try("name one with --%s, or in .stepseal/policy.toml", a.Role)
}

// question is about a step, and the unfinished ones that are like it.
func question(duty contract.AgentRole, c *contract.Contract, step *contract.Step) route.Question {
	q := route.Question{Role: duty, Phase: step.Phase, Risk: step.Risk}
	for _, s := range c.Steps {
		if s.Unfinished() && s.Phase == step.Phase && sameRisk(s.Risk, step.Risk) {
			q.Steps++
		}
	}
	return q
}

func sameRisk(a, b string) bool { return (a == contract.HighRisk) == (b == contract.HighRisk) }

// auditorFor is the audit of a step, if the policy allows any auditor for it.
// With no executor named, any will do.
func (r *Run) auditorFor(step *contract.Step, executor contract.Route) (errand, bool) {
	t := errand{duty: contract.Auditor, question: route.Question{Role: contract.Auditor, Phase: step.Phase, Risk: step.Risk}}
	t.bar = func(auditor contract.Route) string {
		if need := r.Policy.HighRiskAuditor; step.Risk == contract.HighRisk && executor != "" && !need.Allows(auditor, executor) {
			return fmt.Sprintf("a high-risk step by %s needs an %s auditor", executor, need)
		}
		return ""
	}
	t.route = r.choose(t.question, t.bar).Choice
	return t, t.route != ""
}
