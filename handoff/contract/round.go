package contract

import (
	"fmt"
	"strings"
)

// AgentRole is the job that an agent does in a round.
type AgentRole string

// A planner adds steps, an executor does a step's work, and an auditor reviews that work.
const (
	Planner  AgentRole = "planner"
	Executor AgentRole = "executor"
	Auditor  AgentRole = "auditor"
)

// HighRisk marks a step that a round may seal only after an audit or a person's approval.
const HighRisk = "high"

// Route is a harness and a model together, written HARNESS[:MODEL].
type Route string

// RouteOf joins a harness and a model, which may be empty.
func RouteOf(harness, model string) Route { return Route(strings.TrimSuffix(harness+":"+model, ":")) }

// Harness returns the route's harness.
func (r Route) Harness() string {
	harness, _, _ := strings.Cut(string(r), ":")
	return harness
}

// Model returns the route's model. An empty model means the harness's default.
func (r Route) Model() string {
	_, model, _ := strings.Cut(string(r), ":")
	return model
}

// Tokens counts what one model read and wrote. The parts do not overlap.
type Tokens struct {
	Input  int `json:"input"`
	Cached int `json:"cached"`
	Output int `json:"output"`
}

// AddScaled returns t plus other multiplied by times. Pass -1 to subtract.
func (t Tokens) AddScaled(times int, other Tokens) Tokens {
	return Tokens{
		Input:  t.Input + times*other.Input,
		Cached: t.Cached + times*other.Cached,
		Output: t.Output + times*other.Output,
	}
}

// Turn is one headless run of a harness. A figure that the harness did not report is nil.
type Turn struct {
	Role     AgentRole `json:"role"`
	Route    Route     `json:"route"`
	Duration Duration  `json:"duration"`
	Dollars  *float64  `json:"cost_usd"`
	Tokens   *Tokens   `json:"tokens"`
	// Estimate is what a budget counted the turn as, if Dollars is nil.
	Estimate float64 `json:"estimated_usd,omitempty"`
	Session  string  `json:"session,omitempty"` // the harness's own conversation
	Resumed  bool    `json:"resumed,omitempty"`
	Problem  string  `json:"problem,omitempty"` // why it gave no answer
	Log      string  `json:"log,omitempty"`     // the file of redacted output, relative to the state folder
	// FirstEdit is what an executor in a new session had used when it first changed a file.
	FirstEdit *TurnUsage `json:"first_edit,omitempty"`
}

// TurnUsage is the time and the tokens that a turn has used up to some moment.
type TurnUsage struct {
	Duration Duration `json:"duration"`
	Tokens   *Tokens  `json:"tokens"` // nil unless the harness reports them as it goes
}

// Spend is a sum of costs, some of which may be unknown.
type Spend struct {
	Dollars float64 `json:"known_usd"`
	Known   int     `json:"known_turns"`
	Unknown int     `json:"unknown_turns"`
	// Estimate is what budgets counted for the turns of unknown cost. It is not part of Dollars.
	Estimate float64 `json:"estimated_usd,omitempty"`
}

// Add returns s with the cost of the turns added.
func (s Spend) Add(turns ...Turn) Spend {
	for _, t := range turns {
		if t.Dollars == nil {
			s.Unknown++
			s.Estimate += t.Estimate
		} else {
			s.Known++
			s.Dollars += *t.Dollars
		}
	}
	return s
}

// Plus returns the sum of two sums.
func (s Spend) Plus(other Spend) Spend {
	return Spend{
		Dollars:  s.Dollars + other.Dollars,
		Known:    s.Known + other.Known,
		Unknown:  s.Unknown + other.Unknown,
		Estimate: s.Estimate + other.Estimate,
	}
}

func (s Spend) String() string {
	estimate := ""
	if s.Estimate > 0 {
		estimate = " (est. " + FormatDollars(s.Estimate) + ")"
	}
	switch {
	case s.Unknown == 0:
		return FormatDollars(s.Dollars)
	case s.Known == 0:
		return "cost unknown" + estimate
	}
	return FormatDollars(s.Dollars) + " + unknown" + estimate
}

// FormatDollars formats an amount of money. An amount under a cent gets four decimal places.
func FormatDollars(amount float64) string {
	if amount > 0 && amount < 0.01 {
		return fmt.Sprintf("$%.4f", amount)
	}
	return fmt.Sprintf("$%.2f", amount)
}

// Audit is an auditor's verdict on one tree.
type Audit struct {
	Route  Route  `json:"route"`
	Tree   string `json:"tree"`
	Pass   bool   `json:"pass"`
	Reason string `json:"reason,omitempty"`
}

// RoundOutcome is how a round ended.
type RoundOutcome string

// Only a sealed round changes the user's files.
const (
	RoundSealed   RoundOutcome = "sealed"
	RoundRejected RoundOutcome = "rejected" // it counts as a failed attempt
	RoundHeld     RoundOutcome = "held"     // its work waits for a person
	RoundConflict RoundOutcome = "conflict" // its work conflicts with a step that was sealed meanwhile
	RoundStale    RoundOutcome = "stale"    // someone changed the contract meanwhile
	RoundStopped  RoundOutcome = "stopped"  // a budget, a limit, a person or an error stopped it
	RoundAnswered RoundOutcome = "answered" // it only planned or tested a route, so it had no work to judge
)

// Round is the part of a ticket that records unattended work.
type Round struct {
	Worktree string `json:"worktree"`
	Step     StepID `json:"step,omitempty"`
	Phase    string `json:"phase,omitempty"`
	Risk     string `json:"risk,omitempty"`
	Slot     int    `json:"slot"`
	Version  int64  `json:"version"` // of the contract that it was briefed with
	Base     string `json:"base_tree,omitempty"`
	Tree     string `json:"tree,omitempty"` // the tree with the round's work
	Ref      string `json:"ref,omitempty"`  // a commit of Tree on top of Base
	Claim    string `json:"claim,omitempty"`
	// Executor is the route that did the work. It is set once the work is finished.
	Executor Route `json:"executor,omitempty"`

	// Running is the turn that is under way. If the host is killed, the next one moves it to Turns.
	Running *Turn `json:"running,omitempty"`

	Turns   []Turn       `json:"turns"`
	Audits  []Audit      `json:"audits"`
	Outcome RoundOutcome `json:"ending,omitempty"`
	// Cause says why the round was rejected. It is also set if the round is held for its scope or the gate.
	Cause RejectionCause `json:"cause,omitempty"`
	// Opinion is set if the round only gave a second opinion.
	Opinion *Opinion `json:"opinion,omitempty"`
	// Promotion is set when the round is sealed, and cleared once its files are in the working tree.
	// While unsealed work is being checked in the working tree, it is the change that takes the work out.
	Promotion *Promotion `json:"promotion,omitempty"`
}

// RejectionCause is why a round was rejected.
type RejectionCause string

// These are the reasons to reject a round.
const (
	ByExecutor     RejectionCause = "executor" // the executor crashed or hung
	ByScope        RejectionCause = "scope"
	ByGate         RejectionCause = "gate"
	BySetup        RejectionCause = "setup"
	ByInconclusive RejectionCause = "inconclusive" // a check could not run
	ByCheck        RejectionCause = "check"
	ByAuditor      RejectionCause = "audit"
)

// Promotion is a change of the working tree from one tree to another.
type Promotion struct {
	From string `json:"from_tree"`
	To   string `json:"to_tree"`
}
