package contract

import (
	"fmt"
	"slices"
	"time"
)

// The records of this file are observations. They are kept beside a contract
// and never raise its version.

// Checkpoint is a restorable snapshot of the working tree.
type Checkpoint struct {
	ID       CheckpointID `json:"id"`
	Commit   string       `json:"commit"`
	Tree     string       `json:"tree"`
	Ref      string       `json:"ref"`
	Head     string       `json:"head"`
	Branch   string       `json:"branch"`
	Version  int64        `json:"version"`  // of the contract
	Verified bool         `json:"verified"` // a seal took it
	Step     StepID       `json:"step,omitempty"`
	Message  string       `json:"message"`
	Platform string       `json:"platform,omitempty"` // the harness at work
	By       Actor        `json:"by"`
	At       time.Time    `json:"at"`
	Skipped  []Skipped    `json:"skipped"`
	From     string       `json:"from,omitempty"` // the remote that it was pulled from
}

// Skipped is a file that a snapshot left out.
type Skipped struct {
	Path   Path   `json:"path"`
	Reason string `json:"reason"`
}

// Outcome is what a check showed.
type Outcome string

// A check that could not run is inconclusive, not red.
const (
	Pass         Outcome = "pass"
	Fail         Outcome = "fail"
	Inconclusive Outcome = "inconclusive"
)

// Evidence is the result of one check, bound to the tree that it ran on.
type Evidence struct {
	ID       EvidenceID `json:"id"`
	Step     StepID     `json:"step,omitempty"`
	Command  string     `json:"command"`
	Tree     string     `json:"tree"`
	Outcome  Outcome    `json:"outcome"`
	Exit     int        `json:"exit_code"`
	Duration Duration   `json:"duration"`
	Problem  string     `json:"problem,omitempty"` // why it is inconclusive
	Tries    int        `json:"tries"`
	Flaky    bool       `json:"flaky,omitempty"` // it failed, then passed
	Isolated bool       `json:"isolated,omitempty"`
	Outputs  []Content  `json:"outputs,omitempty"` // untracked files that it wrote
	// Incomplete says what the tree does not cover. Such evidence is not reused.
	Incomplete []string  `json:"incomplete,omitempty"`
	By         Actor     `json:"by"`
	At         time.Time `json:"at"`
	Log        string    `json:"log"` // the redacted output, from the state folder
	// From is the remote that it was pulled from. Such evidence has no log, and is not reused.
	From string `json:"from,omitempty"`
}

// Describe says how the check ended.
func (e *Evidence) Describe() string {
	if here := *e; e.From != "" {
		here.From = ""
		return fmt.Sprintf("%s (elsewhere; pulled from %s)", here.Describe(), e.From)
	}
	switch e.Outcome {
	case Pass:
		return fmt.Sprintf("`%s` passed", e.Command)
	case Fail:
		return fmt.Sprintf("`%s` exited %d", e.Command, e.Exit)
	default:
		return fmt.Sprintf("`%s` is inconclusive: %s", e.Command, e.Problem)
	}
}

// TicketStatus is a rung of a ticket's ladder.
type TicketStatus string

// Each rung is recorded only when it is observed.
const (
	Requested    TicketStatus = "requested"
	Launched     TicketStatus = "launched"
	Delivered    TicketStatus = "delivered"
	Acknowledged TicketStatus = "acknowledged" // the target's first turn
	TicketClosed TicketStatus = "closed"       // its next seal or handoff
	TicketFailed TicketStatus = "failed"
)

var ticketOrder = []TicketStatus{Requested, Launched, Delivered, Acknowledged, TicketClosed, TicketFailed}

// Ticket is an obligation, written before the work starts.
type Ticket struct {
	ID          TicketID     `json:"id"`
	Kind        string       `json:"kind"`
	Status      TicketStatus `json:"status"`
	Target      string       `json:"target"`
	Source      string       `json:"source,omitempty"`
	Caller      Actor        `json:"caller"`
	Key         string       `json:"key"`       // a repeat finds this ticket
	ReturnTo    string       `json:"return_to"` // who gets the result
	Checkpoint  CheckpointID `json:"checkpoint"`
	Packet      string       `json:"packet"` // the frozen packet, from the state folder
	Reason      string       `json:"reason,omitempty"`
	Transitions []Transition `json:"rungs"`
	Round       *Round       `json:"round,omitempty"` // unless it is a handoff
}

// Transition is when a ticket reached a status.
type Transition struct {
	Status TicketStatus `json:"status"`
	At     time.Time    `json:"at"`
}

// Open reports whether the obligation still stands.
func (t *Ticket) Open() bool { return t.Status != TicketClosed && t.Status != TicketFailed }

// Reached reports whether the ticket stands on that rung or a later one.
func (t *Ticket) Reached(status TicketStatus) bool {
	return slices.Index(ticketOrder, t.Status) >= slices.Index(ticketOrder, status)
}

// Advance moves an open ticket up, never down, and reports whether it moved.
func (t *Ticket) Advance(status TicketStatus, reason string, at time.Time) bool {
	if !t.Open() || t.Reached(status) {
		return false
	}
	t.Status = status
	t.Reason = reason
	t.Transitions = append(slices.Clone(t.Transitions), Transition{status, at})
	return true
}

// Prompt is something that the user said to an agent.
type Prompt struct {
	N       int       `json:"n"` // from 1
	Text    string    `json:"text"`
	Harness string    `json:"harness,omitempty"`
	At      time.Time `json:"at"`
}

// Activity is what agents reported of their own doings. None of it is fact.
type Activity struct {
	Harness     string   `json:"harness,omitempty"` // who said LastWords
	LastWords   string   `json:"last_words,omitempty"`
	Todos       []Todo   `json:"todos,omitempty"`
	LastFailure string   `json:"last_failure,omitempty"`
	Commands    []string `json:"commands,omitempty"` // distinct, the latest last
}

// Todo is an entry of an agent's own to-do list.
type Todo struct {
	Text string `json:"text"`
	Done bool   `json:"done"`
}
