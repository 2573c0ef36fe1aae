// Package view defines what stepseal shows, which is a contract combined with
// the present state of the working tree. Nothing here is stored.
//
// Scripts parse these types as JSON. You may add a key, but never rename or
// remove one.
package view

import (
	"fmt"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
)

// Task is a contract whose steps say whether they are fresh. In JSON, Task.Steps
// hides Contract.Steps, so a client must read Task.Steps.
type Task struct {
	contract.Contract
	Steps []Step `json:"steps"`
	Next  string `json:"next"` // the one next action
	// Suggested is the project's test command. It is set only while none of the task's checks runs it.
	Suggested string `json:"suggested_check,omitempty"`
}

// Step is a step of the contract. Fresh is true when its seal still holds for the working tree.
type Step struct {
	contract.Step
	Fresh bool `json:"fresh"`
	// Proof and Caveats repeat those of the seal.
	Proof   contract.Proof `json:"proof,omitempty"`
	Caveats []string       `json:"caveats"`
	// Tests is what the runners reported for its failure or its seal. It is null if they counted nothing.
	Tests *contract.TestCounts `json:"tests"`
}

// NewStep describes a step for a client.
func NewStep(step contract.Step, fresh bool) Step {
	shown := Step{Step: step, Fresh: fresh, Caveats: []string{}, Tests: step.LatestTests()}
	if step.Seal != nil {
		shown.Proof = step.Seal.Proof
		shown.Caveats = append(shown.Caveats, step.Seal.Caveats...)
	}
	return shown
}

// Progress counts the sealed steps and the accepted ones.
func (t *Task) Progress() (sealed, total int) {
	var sum Summary
	for i := range t.Steps {
		sum.count(&t.Steps[i].Step)
	}
	return sum.Sealed, sum.Total
}

// HasAnythingToVerify is the contract's method, for a task whose steps may have come as JSON.
func (t *Task) HasAnythingToVerify() bool {
	_, steps := t.Progress()
	return steps > 0 || t.Contract.HasAnythingToVerify()
}

// EndedUnverified reports whether the task is done, but had no check, step or requirement.
func (t *Task) EndedUnverified() bool {
	return t.Status == contract.TaskDone && !t.HasAnythingToVerify()
}

var statusGlyphs = map[contract.StepStatus]string{
	contract.Proposed: "?", contract.Pending: "·", contract.Active: "▸", contract.Claimed: "…",
	contract.Verified: "✓", contract.Failed: "✗", contract.Blocked: "!", contract.Dropped: "-",
}

// Glyph returns the step's status as one character.
func (s *Step) Glyph() string { return statusGlyphs[s.Status] }

var basisLabels = map[contract.SealBasis]string{
	contract.ByEvidence:     "verified",
	contract.ByExpectedFail: "fails as expected",
	contract.ByConfirmation: "confirmed",
	contract.ByAudit:        "audited",
}

// Label returns the step's status in words. For a sealed step it gives the seal's basis.
func (s *Step) Label() string {
	if s.Status != contract.Verified {
		return string(s.Status)
	}
	label := basisLabels[s.Seal.Basis]
	if s.Seal.Auditor != "" && s.Seal.Basis != contract.ByAudit {
		label += ", audited"
	}
	if s.Seal.Flaky {
		label += ", flaky"
	}
	if s.Seal.Elsewhere {
		label += " elsewhere"
	} else if !s.Fresh {
		label += ", stale"
	}
	return label
}

// Summary is a task in a list.
type Summary struct {
	ID      contract.TaskID     `json:"id"`
	Title   string              `json:"title"`
	Status  contract.TaskStatus `json:"status"`
	Version int64               `json:"version"`
	Sealed  int                 `json:"sealed"`
	Total   int                 `json:"total"`
	Current bool                `json:"current"` // in this worktree
	Updated time.Time           `json:"updated"`
	// Proofs counts the seals by what they show.
	Proofs      map[contract.Proof]int `json:"proofs,omitempty"`
	WithCaveats []contract.StepID      `json:"with_caveats,omitempty"`
	// Unverified says that the task is done, but had no check, step or requirement.
	Unverified bool `json:"unverified,omitempty"`
}

// NewSummary returns the summary of a contract.
func NewSummary(c *contract.Contract, current bool) Summary {
	sum := Summary{ID: c.ID, Title: c.Title, Status: c.Status, Version: c.Version, Current: current, Updated: c.Updated}
	sum.Unverified = c.Status == contract.TaskDone && !c.HasAnythingToVerify()
	for i := range c.Steps {
		sum.count(&c.Steps[i])
	}
	return sum
}

func (sum *Summary) count(s *contract.Step) {
	if s.IsAccepted() {
		sum.Total++
	}
	if s.Status != contract.Verified {
		return
	}
	sum.Sealed++
	if s.Seal == nil {
		return
	}
	if s.Seal.Proof != "" {
		if sum.Proofs == nil {
			sum.Proofs = map[contract.Proof]int{}
		}
		sum.Proofs[s.Seal.Proof]++
	}
	if len(s.Seal.Caveats) > 0 {
		sum.WithCaveats = append(sum.WithCaveats, s.ID)
	}
}

// Item is an open inbox item with everything that a person needs to decide it.
type Item struct {
	contract.Item
	Task      contract.TaskID `json:"task"`
	TaskTitle string          `json:"task_title"`
	// Details lists exactly what an approval would accept, one entry per line.
	Details []string `json:"details"`
}

// LogEntry is one line of a task's log.
type LogEntry struct {
	Version int64          `json:"version"`
	At      time.Time      `json:"at"`
	Actor   contract.Actor `json:"actor"`
	Kind    string         `json:"kind"`
	Summary string         `json:"summary"`
}

// NewLogEntry describes an event, and marks an agent's addition as a proposal.
func NewLogEntry(ev contract.Event) LogEntry {
	entry := LogEntry{Version: ev.Version, At: ev.At, Actor: ev.Actor, Kind: ev.Change.Kind(), Summary: ev.Change.Summary()}
	proposes := false
	switch op := ev.Change.Op.(type) {
	case *contract.Create:
		proposes = !op.FromPrompt
	case *contract.AddPlan:
		proposes = true
	case *contract.AddNote:
		proposes = op.Kind == contract.Decision
	}
	if proposes && !ev.Actor.IsPerson() {
		entry.Summary += " (as a proposal)"
	}
	return entry
}

// Evidence is a check's result with its redacted output.
type Evidence struct {
	contract.Evidence
	Output string `json:"output"`
}

// Changed is the result of a write. It holds the task and whatever the write added.
type Changed struct {
	Task        Task                  `json:"task"`
	Summary     string                `json:"summary"`
	Steps       []Step                `json:"steps"` // the steps that it added or changed
	Note        *contract.Note        `json:"note,omitempty"`
	Requirement *contract.Requirement `json:"requirement,omitempty"`
	Item        *contract.Item        `json:"item,omitempty"`     // its inbox item, if it needs a person
	Warnings    []string              `json:"warnings,omitempty"` // about checks that cannot fail
}

// Decided is the result of approving or rejecting.
type Decided struct {
	Items    []Item    `json:"items"`
	Verdicts []Verdict `json:"verdicts"` // for the steps whose seals were waiting for these items
}

// Restored is the result of restoring a checkpoint.
type Restored struct {
	To    contract.CheckpointID `json:"restored"`
	Saved contract.CheckpointID `json:"saved"` // restore this to undo
	Files []File                `json:"files"`
	// Upstream counts others' commits that were kept in the tree.
	Upstream int `json:"upstream_commits"`
	// LeftAlone lists the files that were not deleted, because they were ignored or
	// skipped at the checkpoint and so may have existed then.
	LeftAlone []contract.Path `json:"left_alone"`
}

// Packet is the brief for an agent.
type Packet struct {
	Task    contract.TaskID `json:"task"`
	Version int64           `json:"version"`
	Text    string          `json:"packet"`
	Bytes   int             `json:"bytes"`
	// Withheld is true when the worktree is on another branch. Text then explains
	// that, in place of the brief.
	Withheld bool `json:"withheld,omitempty"`
}

// Handoff is a ticket with its frozen packet.
type Handoff struct {
	contract.Ticket
	Task contract.TaskID `json:"task"`
	Path string          `json:"packet_path"`
}

// Ago says roughly how long ago something was.
func Ago(at, now time.Time) string {
	d := now.Sub(at)
	switch {
	case d < time.Minute:
		return "just now"
	case d < time.Hour:
		return fmt.Sprintf("%d min ago", int(d.Minutes()))
	case d < 48*time.Hour:
		return fmt.Sprintf("%d h ago", int(d.Hours()))
	default:
		return fmt.Sprintf("%d days ago", int(d.Hours()/24))
	}
}
