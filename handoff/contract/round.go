package contract

import (
	"fmt"
	"strings"
)

// Controller is the role in which stepseal itself acts during a run. It has no
// more rights than an agent, but what it records is its own finding.
const Controller Role = "controller"

// AgentRole is a model's part in a round.
type AgentRole string

// The parts that models play.
const (
	Planner  AgentRole = "planner"
	Executor AgentRole = "executor"
	Auditor  AgentRole = "auditor"
)

// HighRisk is the risk of a step that a round seals only with an audit or a person.
const HighRisk = "high"

// Route is a harness and a model together, written HARNESS[:MODEL].
type Route string

// RouteOf joins a harness and a model, which may be empty.
func RouteOf(harness, model string) Route { return Route(strings.TrimSuffix(harness+":"+model, ":")) }

// Harness is the route's harness.
func (r Route) Harness() string {
	harness, _, _ := strings.Cut(string(r), ":")
	return harness
}

// Model is the route's model; empty is the harness's default.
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

// Plus adds other to t, times over.
func (t Tokens) Plus(times int, other Tokens) Tokens {
	return Tokens{t.Input + times*other.Input, t.Cached + times*other.Cached, t.Output + times*other.Output}
}

// Turn is one headless run of a harness. What it did not report is nil.
type Turn struct {
	Role     AgentRole `json:"role"`
	Route    Route     `json:"route"`
	Duration Duration  `json:"duration"`
	Dollars  *float64  `json:"cost_usd"`
	Tokens   *Tokens   `json:"tokens"`
	Session  string    `json:"session,omitempty"` // the harness's own conversation
	Resumed  bool      `json:"resumed,omitempty"`
	Problem  string    `json:"problem,omitempty"` // why it gave no answer
	Log      string    `json:"log,omitempty"`     // its redacted output, from the state folder
	// FirstEdit is how far an executor that started cold had got when it first changed a file.
	FirstEdit *Effort `json:"first_edit,omitempty"`
}

// Effort is the part of a turn up to some moment.
type Effort struct {
	Duration Duration `json:"duration"`
	Tokens   *Tokens  `json:"tokens"` // nil unless the harness reports them as it goes
}

// Spend is a sum of costs, some of which may be unknown.
type Spend struct {
	Dollars float64 `json:"known_usd"`
	Known   int     `json:"known_turns"`
	Unknown int     `json:"unknown_turns"`
}

// With returns the sum with more turns in it.
func (s Spend) With(turns ...Turn) Spend {
	for _, t := range turns {
		if t.Dollars == nil {
			s.Unknown++
		} else {
			s.Known = s.Known + 1
			s.Dollars = s.Dollars + *t.Dollars
		}
	}
	return s
}

func (s Spend) String() string {
	switch {
	case s.Unknown == 0:
		return Dollars(s.Dollars)
	case s.Known == 0:
		return "cost unknown"
	}
	return Dollars(s.Dollars) + " + unknown"
}

// Dollars writes an amount, with more places when cents would round it to nothing.
func Dollars(amount float64) string {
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

// Ending is how a round ended.
type Ending string

// Only the first changes a file.
const (
	RoundSealed   Ending = "sealed"
	RoundRejected Ending = "rejected" // a failed attempt
	RoundHeld     Ending = "held"     // its work waits for a person
	RoundConflict Ending = "conflict" // with a step that was sealed meanwhile
	RoundStale    Ending = "stale"    // someone changed the contract meanwhile
	RoundStopped  Ending = "stopped"  // by a budget, a limit, a person or a fault
	RoundAnswered Ending = "answered" // it had no work to judge: a plan, or a test of a route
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
	Tree     string `json:"tree,omitempty"` // its work
	Ref      string `json:"ref,omitempty"`  // a commit of Tree on top of Base
	Claim    string `json:"claim,omitempty"`
	// Executor is who did the work, once that is finished.
	Executor Route `json:"executor,omitempty"`

	Turns  []Turn  `json:"turns"`
	Audits []Audit `json:"audits"`
	Ending Ending  `json:"ending,omitempty"`
	// Cause says what kind of thing rejected it.
	Cause Cause `json:"cause,omitempty"`
	// Promotion is set from the seal until its files are in the working tree.
	Promotion *Promotion `json:"promotion,omitempty"`
}

// Cause is why a round was rejected.
type Cause string

// The causes.
const (
	ByExecutor     Cause = "executor" // it crashed or hung
	ByScope        Cause = "scope"
	ByGate         Cause = "gate"
	BySetup        Cause = "setup"
	ByInconclusive Cause = "inconclusive" // a check could not run
	ByCheck        Cause = "check"
	ByAuditor      Cause = "audit"
)

// Promotion is a change of the working tree from one tree to another.
type Promotion struct {
	From string `json:"from_tree"`
	To   string `json:"to_tree"`
}
