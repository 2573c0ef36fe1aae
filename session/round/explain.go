package round

import (
	"cmp"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/route"
	"github.com/stepseal/stepseal/session/api"
)

// Explain returns the policy's advice for each role on one piece of work. By default
// that is the next step, routed as a run would route it. If pane is not nil, its
// session counts as the warm one.
func Explain(s Options, params api.ExplainParams, pane *api.Session) ([]route.Advice, error) {
	if !slices.Contains([]string{"", "low", contract.HighRisk}, params.Risk) {
		return nil, fault.New(fault.Usage, "%q is not a risk", params.Risk).Try("use low or high")
	}
	task, _ := s.Controller.ActiveTask(s.Call) // A policy can be explained without a task.
	step, err := stepToExplain(&task, params)
	if err != nil {
		return nil, err
	}
	routes, err := newRouter(s, api.RunParams{})
	if err != nil {
		return nil, err
	}

	query := executorQuery(&task, step)
	if pane != nil {
		query.Warm = s.DefaultExecutor
		if pane.Context != nil {
			query.Context = pane.Context.Used
		}
		routes.offerWarmRoute(query)
	}
	executor := routes.choose(query, nil)
	if pane == nil && task.ID != 0 {
		tickets, err := s.Controller.Records.Tickets(task.ID)
		if err != nil {
			return nil, err
		}
		// If a run would find no route, the advice above already explains why.
		if next, err := routes.routeForSlot(&task, step, readSlotHistory(tickets, s.Call.Worktree.ID, 0)); err == nil {
			executor = next.advice
		}
	}

	attempts, err := PastAttempts(s.Controller.Records)
	if err != nil {
		return nil, err
	}
	executor.AddObserved(attempts)

	advice := []route.Advice{executor}
	if routes.hasRole(contract.Auditor) {
		audit, _ := routes.auditRequest(step, executor.Choice)
		advice = append(advice, routes.choose(audit.query, audit.filter))
	}
	if routes.hasRole(contract.Planner) {
		advice = append(advice, routes.choose(route.Request{Role: contract.Planner}, nil))
	}
	return advice, nil
}

// PastAttempts lists the attempts in the rounds of all of a repository's tasks.
func PastAttempts(records control.Records) ([]route.Attempt, error) {
	var attempts []route.Attempt
	for _, task := range records.Contracts() {
		tickets, err := records.Tickets(task.ID)
		if err != nil {
			return nil, err
		}
		attempts = append(attempts, route.AttemptsIn(tickets)...)
	}
	return attempts, nil
}

// stepToExplain returns a step that has only a phase and a risk. They come from
// params, or else from the named or the current step.
func stepToExplain(task *contract.Contract, params api.ExplainParams) (*contract.Step, error) {
	step := cmp.Or(task.CurrentStep(), &contract.Step{})
	if params.Step != 0 {
		var err error
		step, err = task.Step(params.Step)
		if err != nil {
			return nil, err
		}
	}
	spec := contract.StepSpec{Phase: cmp.Or(params.Phase, step.Phase), Risk: cmp.Or(params.Risk, step.Risk)}
	return &contract.Step{StepSpec: spec}, nil
}

// offerWarmRoute makes the query's warm route compete with the policy's routes,
// because a person can always stay with the agent that they are using.
func (r *router) offerWarmRoute(query route.Request) {
	options := r.choose(query, nil).Options
	isOffered := slices.ContainsFunc(options, func(option route.Option) bool { return option.Use == query.Warm })
	if len(options) == 0 || isOffered {
		return
	}
	rival := options[0] // Only entries that match the step equally well compete.
	r.policy.Entries = append(r.policy.Entries, route.Entry{Use: query.Warm, Role: rival.Role, Phase: rival.Phase, Risk: rival.Risk})
}
