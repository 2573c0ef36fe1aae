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
	RunDone      RunState = "done"    // every step is sealed, and the requirements pass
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
	// Requirements has a result for each requirement with a check, once the run has tried them.
	Requirements []RequirementResult `json:"requirements,omitempty"`
	// Command starts another run with the same options.
	Command string `json:"command,omitempty"`
	// Refused is true if the run ended while it was being prepared. Such a run has no report.
	Refused bool `json:"refused,omitempty"`
	// Unread is true from the run's end until a workbench has shown its report.
	Unread bool `json:"unread,omitempty"`
}

// RequirementResult is how a requirement's check ended on the accepted work.
type RequirementResult struct {
	ID       contract.RequirementID `json:"id"`
	Outcome  contract.Outcome       `json:"outcome,omitempty"`
	Evidence contract.EvidenceID    `json:"evidence,omitempty"`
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
	// Said is the executor's own account of the round. It is a claim.
	Said string `json:"said,omitempty"`
}

// CopyEnding takes from the round's ticket how it ended, and what it cost.
func (r *Round) CopyEnding(ticket *contract.Ticket) {
	record := ticket.Round
	r.Doing = ""
	r.Outcome = record.Outcome
	r.Reason = ticket.Reason
	r.Ref = record.Ref
	r.Said = record.Claim
	r.Spend = contract.Spend{}.Add(record.Turns...)
	if record.Step != 0 {
		r.Role = contract.Executor
	}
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

// SetSpend sets the run's cost, in both of its forms.
func (r *Rounds) SetSpend(spend contract.Spend) {
	r.Spend = spend
	r.Dollars = nil
	if spend.Unknown == 0 {
		r.Dollars = &spend.Dollars
	}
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
