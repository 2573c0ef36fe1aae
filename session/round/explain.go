package round

import (
	"cmp"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/route"
	"github.com/stepseal/stepseal/session/api"
)

// Explain is the advice for each role on one piece of work: by default the next
// step, as a run would route it. With a session in the pane, that is the warm one.
func Explain(s Setting, ask api.ExplainParams, pane *api.Session) ([]route.Advice, error) {
	if !slices.Contains([]string{"", "low", contract.HighRisk}, ask.Risk) {
		return nil, fault.New(fault.Usage, "%q is not a risk", ask.Risk).Try("use low or high")
	}
	c, _ := s.Controller.Live(s.Call) // A policy can be explained with no task.
	step := cmp.Or(c.Current(), c.Next(), &contract.Step{})
	if ask.Step != 0 {
		var err error
		step, err = c.Step(ask.Step)
		if err != nil {
			return nil, err
		}
	}
	step = &contract.Step{StepSpec: contract.StepSpec{Phase: cmp.Or(ask.Phase, step.Phase), Risk: cmp.Or(ask.Risk, step.Risk)}}
	r := &Run{Setting: s, workers: map[contract.Route]*worker{}, out: map[contract.Route]string{}}
	if err := r.route(); err != nil {
		return nil, err
	}
	q := question(contract.Executor, &c, step)
	if pane != nil {
		q.Warm = s.Usual
		if pane.Context != nil {
			q.Context = pane.Context.Used
		}
		options := r.choose(q, nil).Options
		if len(options) > 0 && !slices.ContainsFunc(options, func(o route.Option) bool { return o.Use == q.Warm }) {
			like := options[0] // Staying is always an option for a person.
			r.Policy.Entries = append(r.Policy.Entries, route.Entry{Use: q.Warm, Duty: like.Duty, Phase: like.Phase, Risk: like.Risk})
		}
	}
	executor := r.choose(q, nil)
	if pane == nil && c.ID != 0 {
		if l, err := r.laneFor(&c, step, 0); err == nil {
			executor = l.advice
		}
	}
	advice := []route.Advice{executor}
	if r.Policy.Has(contract.Auditor) {
		t, _ := r.auditorFor(step, executor.Choice)
		advice = append(advice, r.choose(t.question, t.bar))
	}
	if r.Policy.Has(contract.Planner) {
		advice = append(advice, r.choose(route.Question{Role: contract.Planner}, nil))
	}
	return advice, nil
}
