package api

import (
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/route"
	"github.com/stepseal/stepseal/handoff/view"
)

// EnvRole is set for every program in an unattended round. Its value is the program's role in the round.
const EnvRole = "STEPSEAL_ROLE"

// RefuseInRound returns an error if an environment belongs to a program in a
// round. Such a program may not use stepseal, even to propose something. This
// catches mistakes when no sandbox keeps the program from the socket.
func RefuseInRound(environ []string) error {
	if env.Get(environ, EnvRole) == "" {
		return nil
	}
	return fault.New(fault.Forbidden, "stepseal cannot be used from inside a round").
		Try("do the work and end your turn; stepseal then runs the checks")
}

// The methods of unattended rounds.
const (
	// RunStart returns once the run has been checked and is under way.
	RunStart Method[RunParams, view.Rounds] = "run.start"
	// RunWatch sends the worktree's latest run as progress, and returns when it has ended.
	RunWatch Method[None, view.Rounds] = "run.watch"
	RunStop  Method[None, view.Rounds] = "run.stop"
	// RunReport describes the worktree's latest run, even if that was under an earlier host.
	RunReport Method[ReportParams, view.RunReport] = "run.report"

	StepAudit Method[AuditParams, view.Verdict] = "step.audit"
	// RouteExplain gives the advice for the executor, then for any other role that the policy routes.
	RouteExplain Method[ExplainParams, []route.Advice] = "route.explain"
	// RouteAttempts lists the attempts in the rounds of every task.
	RouteAttempts Method[None, []route.Attempt] = "route.attempts"
)

// RunParams asks for a run. Fields that are not set come from the configuration and the policy.
type RunParams struct {
	Planner  contract.Route `json:"planner,omitempty"`
	Executor contract.Route `json:"executor,omitempty"`
	Auditor  contract.Route `json:"auditor,omitempty"`

	Rounds      int               `json:"rounds,omitempty"`
	Attempts    int               `json:"attempts,omitempty"` // for each step
	BudgetUSD   float64           `json:"budget_usd,omitempty"`
	Timeout     contract.Duration `json:"timeout,omitempty"`
	TurnTimeout contract.Duration `json:"turn_timeout,omitempty"`

	Parallel int    `json:"parallel,omitempty"`
	Sandbox  string `json:"sandbox,omitempty"`
	OnLimit  string `json:"on_limit,omitempty"`
	// FromCheckpoint agrees to start without the work that is not sealed.
	FromCheckpoint bool `json:"from_checkpoint,omitempty"`
}

// ReportParams asks for a run's report.
type ReportParams struct {
	// MarkRead stops workbenches from putting the report first.
	MarkRead bool `json:"mark_read,omitempty"`
}

// AuditParams asks for a step's checks and then an audit.
type AuditParams struct {
	Step    contract.StepID `json:"step,omitempty"`
	Auditor contract.Route  `json:"auditor,omitempty"`
	Rerun   bool            `json:"rerun,omitempty"`
}

// ExplainParams says which work to route. The zero value means the next step.
type ExplainParams struct {
	Step  contract.StepID `json:"step,omitempty"`
	Phase string          `json:"phase,omitempty"`
	Risk  string          `json:"risk,omitempty"`
}
