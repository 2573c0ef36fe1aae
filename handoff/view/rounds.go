package view

import (
	"fmt"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
)

// RunState is where a run of unattended rounds stands.
type RunState string

// The states of a run. The last three are its ends.
const (
	RunPreparing RunState = "preparing"
	RunWorking   RunState = "working"
	RunDone      RunState = "done"    // every step is sealed
	RunHeld      RunState = "held"    // all that is left waits for a person
	RunStopped   RunState = "stopped" // by a budget, a limit, a person or a fault
)

// Rounds is a run of unattended rounds, live or ended.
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
	Sandbox Confinement    `json:"sandbox"`
	Rounds  []Round        `json:"rounds"`
}

// Confinement is what a run's sandbox does and does not enforce.
type Confinement struct {
	Mechanism   string   `json:"mechanism"` // or "none"
	Enforced    []string `json:"enforced"`
	NotEnforced []string `json:"not_enforced"`
	// Writable is what can be written besides a copy and its temporary folder.
	Writable []string `json:"writable"`
}

// Round is one line of a run.
type Round struct {
	Ticket contract.TicketID `json:"ticket"`
	Step   contract.StepID   `json:"step,omitempty"`
	Title  string            `json:"title"`
	// Role is whose turn it is, or was last; empty while stepseal itself works.
	Role    contract.AgentRole `json:"role,omitempty"`
	Route   contract.Route     `json:"route"`
	Doing   string             `json:"doing,omitempty"`
	Started time.Time          `json:"started"`
	Ended   time.Time          `json:"ended,omitzero"`
	Spend   contract.Spend     `json:"spend"`
	Ending  contract.Ending    `json:"verdict,omitempty"`
	Reason  string             `json:"reason,omitempty"`
	Ref     string             `json:"ref,omitempty"`
}

// Live reports whether the run is still under way. There may be no run.
func (r *Rounds) Live() bool { return r != nil && r.Ended.IsZero() }

// Err is nil unless the run ended with work left.
func (r *Rounds) Err() error {
	switch r.State {
	case RunHeld:
		return &fault.Error{Code: fault.Waiting, Message: r.Summary, Hint: r.Hint}
	case RunStopped:
		return &fault.Error{Code: fault.Failed, Message: r.Summary, Hint: r.Hint}
	}
	return nil
}

// SpendText is the cost so far, against the budget if there is one.
func (r *Rounds) SpendText() string {
	if r.Budget > 0 {
		return fmt.Sprintf("%s of %s", r.Spend, contract.Dollars(r.Budget))
	}
	return r.Spend.String()
}

// Elapsed is how long something has taken, which may not have ended.
func Elapsed(started, ended, now time.Time) time.Duration {
	if !ended.IsZero() {
		now = ended
	}
	return max(now.Sub(started), 0).Round(time.Second)
}

// Unsealed is the unverified work that a run would start without. stepseal's
// own settings are not work.
func (d *Drift) Unsealed() []contract.Content {
	var files []contract.Content
	for _, f := range d.Unverified {
		if !strings.HasPrefix(string(f.Path), ".stepseal/") {
			files = append(files, contract.Content{Path: f.Path})
		}
	}
	return files
}

// UnsealedText tells a user what a run would do about that work.
func (d *Drift) UnsealedText() string {
	return fmt.Sprintf("you have unsealed work (%s): rounds would start from checkpoint %s without it, and be merged with it",
		contract.Names(d.Unsealed()), d.Accepted)
}
