package contract

import (
	"fmt"
	"slices"
	"time"
)

// The types in this file record what stepseal observed. They are stored beside
// a contract, and writing one does not raise the contract's version.

// Checkpoint is a restorable snapshot of the working tree.
type Checkpoint struct {
	ID       CheckpointID  `json:"id"`
	Commit   string        `json:"commit"`
	Tree     string        `json:"tree"`
	Ref      string        `json:"ref"`
	Head     string        `json:"head"`
	Branch   string        `json:"branch"`
	Version  int64         `json:"version"`  // of the contract
	Verified bool          `json:"verified"` // it was taken by a seal
	Step     StepID        `json:"step,omitempty"`
	Message  string        `json:"message"`
	Platform string        `json:"platform,omitempty"` // the harness that was running
	By       Actor         `json:"by"`
	At       time.Time     `json:"at"`
	Skipped  []SkippedFile `json:"skipped"`
	From     string        `json:"from,omitempty"` // the remote that it was pulled from
	// Proven is set on a seal's checkpoint by a run that ended after the seal. It
	// says how the step's check failed on the accepted code.
	Proven string `json:"proven,omitempty"`
	// Unproven is set instead if that run could not be trusted. It is a caveat of the seal.
	Unproven string `json:"unproven,omitempty"`
}

// SkippedFile is a file that a snapshot left out.
type SkippedFile struct {
	Path   Path   `json:"path"`
	Reason string `json:"reason"`
}

// Outcome is the result of a check.
type Outcome string

// A check that could not run is inconclusive, which is not a failure.
const (
	Pass         Outcome = "pass"
	Fail         Outcome = "fail"
	Inconclusive Outcome = "inconclusive"
)

// Evidence is the result of one check, bound to the tree that it ran on.
type Evidence struct {
	ID       EvidenceID    `json:"id"`
	Step     StepID        `json:"step,omitempty"`
	Command  string        `json:"command"`
	Tree     string        `json:"tree"`
	Outcome  Outcome       `json:"outcome"`
	Exit     int           `json:"exit_code"`
	Duration Duration      `json:"duration"`
	Problem  string        `json:"problem,omitempty"` // why it is inconclusive
	Tests    *TestCounts   `json:"tests,omitempty"`
	Report   string        `json:"report,omitempty"` // the JUnit files that it was to write
	Tries    int           `json:"tries"`
	Flaky    bool          `json:"flaky,omitempty"` // it failed, then passed
	Isolated bool          `json:"isolated,omitempty"`
	Outputs  []FileVersion `json:"outputs,omitempty"` // untracked files that it wrote
	// Incomplete lists what the tree does not cover. Incomplete evidence is not reused.
	Incomplete []string  `json:"incomplete,omitempty"`
	By         Actor     `json:"by"`
	At         time.Time `json:"at"`
	Log        string    `json:"log"` // the file of redacted output, relative to the state folder
	// From is the remote that it was pulled from. Such evidence has no log, and is not reused.
	From string `json:"from,omitempty"`
}

// Describe says how the check ended.
func (e *Evidence) Describe() string {
	var text string
	switch e.Outcome {
	case Pass:
		text = fmt.Sprintf("`%s` passed", e.Command)
	case Fail:
		text = fmt.Sprintf("`%s` exited %d", e.Command, e.Exit)
		if e.Tests.IsRed() && e.Exit == 0 {
			text += ", but reported " + e.Tests.failureText()
		} else if e.Tests.IsRed() {
			text += " with " + e.Tests.failureText()
		}
	default:
		text = fmt.Sprintf("`%s` is inconclusive: %s", e.Command, e.Problem)
	}
	if e.From != "" {
		text += fmt.Sprintf(" (elsewhere; pulled from %s)", e.From)
	}
	return text
}

// TicketStatus says how far a ticket has got.
type TicketStatus string

// A status is recorded only after stepseal has observed it.
const (
	Requested    TicketStatus = "requested"
	Launched     TicketStatus = "launched"
	Delivered    TicketStatus = "delivered"
	Acknowledged TicketStatus = "acknowledged" // the target has begun its first turn
	TicketClosed TicketStatus = "closed"       // the target has sealed a step or handed off
	TicketFailed TicketStatus = "failed"
)

// ticketOrder lists the statuses in the order in which a ticket reaches them.
var ticketOrder = []TicketStatus{Requested, Launched, Delivered, Acknowledged, TicketClosed, TicketFailed}

// Ticket tracks a handoff or a round. It is saved before that work starts.
type Ticket struct {
	ID          TicketID     `json:"id"`
	Kind        string       `json:"kind"`
	Status      TicketStatus `json:"status"`
	Target      string       `json:"target"`
	Source      string       `json:"source,omitempty"`
	Caller      Actor        `json:"caller"`
	Key         string       `json:"key"`       // a repeated request with this key gets this ticket
	ReturnTo    string       `json:"return_to"` // who gets the result
	Checkpoint  CheckpointID `json:"checkpoint"`
	Packet      string       `json:"packet"` // the frozen packet's file, relative to the state folder
	Reason      string       `json:"reason,omitempty"`
	Transitions []Transition `json:"rungs"`
	Round       *Round       `json:"round,omitempty"` // nil for a handoff
}

// Transition records when a ticket reached a status.
type Transition struct {
	Status TicketStatus `json:"status"`
	At     time.Time    `json:"at"`
}

// IsOpen reports whether the ticket is neither closed nor failed.
func (t *Ticket) IsOpen() bool { return t.Status != TicketClosed && t.Status != TicketFailed }

// HasReached reports whether the ticket has that status or a later one.
func (t *Ticket) HasReached(status TicketStatus) bool {
	return slices.Index(ticketOrder, t.Status) >= slices.Index(ticketOrder, status)
}

// Advance moves an open ticket to a later status, and reports whether it did.
// A ticket never moves back.
func (t *Ticket) Advance(status TicketStatus, reason string, at time.Time) bool {
	if !t.IsOpen() || t.HasReached(status) {
		return false
	}
	t.Status = status
	t.Reason = reason
	t.Transitions = append(slices.Clone(t.Transitions), Transition{status, at})
	return true
}

// Prompt is something that the user said to an agent, as releases without a record
// stored it. It is still read, and still pushed for those releases.
type Prompt struct {
	N       int       `json:"n"` // from 1
	Text    string    `json:"text"`
	Harness string    `json:"harness,omitempty"`
	At      time.Time `json:"at"`
}

// Activity is what agents reported about their own work, as releases without a record stored it.
type Activity struct {
	Harness     string   `json:"harness,omitempty"` // the harness that sent the last message
	LastMessage string   `json:"last_words,omitempty"`
	Todos       []Todo   `json:"todos,omitempty"`
	LastFailure string   `json:"last_failure,omitempty"`
	Commands    []string `json:"commands,omitempty"` // without duplicates, oldest first
}

// Todo is an entry of an agent's own to-do list.
type Todo struct {
	Text string `json:"text"`
	Done bool   `json:"done"`
}
