package view

import (
	"fmt"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
)

// RunState is the state of a run of unattended rounds.
type RunState string

// A run ends in one of the last three states.
const (
	RunPreparing RunState = "preparing"
	RunWorking   RunState = "working"
	RunDone      RunState = "done"    // every step is sealed
	RunHeld      RunState = "held"    // all that is left waits for a person
	RunStopped   RunState = "stopped" // a budget, a limit, a person or an error stopped it
)

// Rounds describes a run of unattended rounds, which may still be going.
type Rounds struct {
	Task    contract.TaskID `json:"task"`
	State   RunState        `json:"state"`
	Summary string          `json:"summary,omitempty"` // how it ended
	Hint    string          `json:"hint,omitempty"`
	Started time.Time       `json:"started"`
	Ended   time.Time       `json:"ended,omitzero"`
	// Dollars is the whole cost, or null if any part of it is unknown.
	Dollars *float64       `json:"cost_usd"`
	Spend   contract.Spend `json:"spend"`
	Budget  float64        `json:"budget_usd,omitempty"`
	Sandbox SandboxReport  `json:"sandbox"`
	Rounds  []Round        `json:"rounds"`
}

// SandboxReport is what a run's sandbox does and does not enforce.
type SandboxReport struct {
	Mechanism   string   `json:"mechanism"` // or "none"
	Enforced    []string `json:"enforced"`
	NotEnforced []string `json:"not_enforced"`
	// Writable lists what an agent can write besides its copy of the tree and its temporary folder.
	Writable []string `json:"writable"`
}

// Round describes one round of a run.
type Round struct {
	Ticket contract.TicketID `json:"ticket"`
	Step   contract.StepID   `json:"step,omitempty"`
	Title  string            `json:"title"`
	// Role is the role that has the turn, or had it last. It is empty while stepseal itself works.
	Role    contract.AgentRole    `json:"role,omitempty"`
	Route   contract.Route        `json:"route"`
	Doing   string                `json:"doing,omitempty"`
	Started time.Time             `json:"started"`
	Ended   time.Time             `json:"ended,omitzero"`
	Spend   contract.Spend        `json:"spend"`
	Outcome contract.RoundOutcome `json:"verdict,omitempty"`
	Reason  string                `json:"reason,omitempty"`
	Ref     string                `json:"ref,omitempty"`
}

// IsRunning reports whether the run is still under way. r may be nil.
func (r *Rounds) IsRunning() bool { return r != nil && r.Ended.IsZero() }

// Err returns an error if the run ended with work left to do.
func (r *Rounds) Err() error {
	switch r.State {
	case RunHeld:
		return &fault.Error{Code: fault.Waiting, Message: r.Summary, Hint: r.Hint}
	case RunStopped:
		return &fault.Error{Code: fault.Failed, Message: r.Summary, Hint: r.Hint}
	}
	return nil
}

// SpendText formats the cost so far, with the budget if there is one.
func (r *Rounds) SpendText() string {
	if r.Budget > 0 {
		return fmt.Sprintf("%s of %s", r.Spend, contract.FormatDollars(r.Budget))
	}
	return r.Spend.String()
}

// Elapsed returns the time from started to ended, or to now if ended is zero.
func Elapsed(started, ended, now time.Time) time.Duration {
	if !ended.IsZero() {
		now = ended
	}
	return max(now.Sub(started), 0).Round(time.Second)
}

// UnverifiedWork lists the unverified files that a run would start without. It leaves
// out stepseal's own settings, which are not work.
func (d *Drift) UnverifiedWork() []contract.FileVersion {
	var files []contract.FileVersion
	for _, f := range d.Unverified {
		if !strings.HasPrefix(string(f.Path), ".stepseal/") {
			files = append(files, contract.FileVersion{Path: f.Path})
		}
	}
	return files
}

// UnverifiedWorkText tells a user what a run would do about the unverified files.
func (d *Drift) UnverifiedWorkText() string {
	return fmt.Sprintf("you have unsealed work (%s): rounds would start from checkpoint %s without it, and be merged with it",
		contract.FileNames(d.UnverifiedWork()), d.Accepted)
}
