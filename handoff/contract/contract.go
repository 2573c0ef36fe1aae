// Package contract is a task's canonical state and the only ways it changes.
//
// A change is an [Event]: who, when, and one [Op]. [Apply] decides it. The
// package does no I/O and has no clock or randomness. Time and ids arrive
// inside events, so replaying a log gives the same contract. These types are
// the stored format: a field may be added, but never renamed or reused.
package contract

import (
	"slices"
	"time"

	"github.com/stepseal/stepseal/handoff/fault"
)

// TaskStatus is where a task stands.
type TaskStatus string

// A task is open until it is done or closed. Only done is green.
const (
	TaskProposed TaskStatus = "proposed"
	TaskActive   TaskStatus = "active"
	TaskPaused   TaskStatus = "paused"
	TaskDone     TaskStatus = "done"
	TaskClosed   TaskStatus = "closed"
)

// Contract is a task's state at one version.
type Contract struct {
	ID      TaskID     `json:"id"`
	UID     string     `json:"uid"` // random, and the same in every clone
	Version int64      `json:"version"`
	Status  TaskStatus `json:"status"`
	Created time.Time  `json:"created"`
	Updated time.Time  `json:"updated"`

	Title     string `json:"title"`
	Objective string `json:"objective"`
	Repo      string `json:"repo,omitempty"`
	// FromPrompt says that the objective is only the user's first prompt.
	FromPrompt   bool          `json:"from_prompt,omitempty"`
	Constraints  []string      `json:"constraints"`
	Requirements []Requirement `json:"requirements"`
	Checks       []string      `json:"checks"` // must pass at every seal
	Scope        Scope         `json:"scope"`
	Steps        []Step        `json:"steps"`
	Notes        []Note        `json:"notes"`
	Inbox        []Item        `json:"inbox"`

	// FailedAttempt is why the latest try at finishing the task went red.
	FailedAttempt *FailedAttempt `json:"setback,omitempty"`

	First    CheckpointID `json:"first_checkpoint"`
	Accepted CheckpointID `json:"accepted_checkpoint"`
	// Parked holds unverified work that was taken out of the tree.
	Parked CheckpointID `json:"parked_checkpoint,omitempty"`
	// Outputs are untracked files as checks last wrote them.
	Outputs []Content `json:"check_outputs,omitempty"`

	Sources []Source `json:"sources,omitempty"`
	// Unaccepted are the checks that came by import or pull, and may not run yet.
	Unaccepted []string `json:"unaccepted_checks,omitempty"`
}

// Content is one file at one content.
type Content struct {
	Path Path   `json:"path"`
	Blob string `json:"blob"` // empty for a deleted file
}

// Open reports whether the task can still change.
func (c *Contract) Open() bool { return c.Status != TaskDone && c.Status != TaskClosed }

// Step finds a step. The pointer is into c.
func (c *Contract) Step(id StepID) (*Step, error) {
	i := slices.IndexFunc(c.Steps, func(s Step) bool { return s.ID == id })
	if i < 0 {
		return nil, c.notFound("step", id.String())
	}
	return &c.Steps[i], nil
}

// Commands lists, once each, the checks of the task and of its accepted steps.
func (c *Contract) Commands() []string {
	all := slices.Clone(c.Checks)
	for _, s := range c.Steps {
		if s.Accepted() {
			all = append(all, s.Checks...)
		}
	}
	for _, r := range c.Requirements {
		if r.Check != "" && r.Status != RequirementDropped {
			all = append(all, r.Check)
		}
	}
	return union(nil, all)
}

func (c *Contract) notFound(what, id string) error {
	return fault.New(fault.NotFound, "task %s has no %s %s", c.ID, what, id).Try("run `stepseal task show`")
}

// clone copies the lists that ops change in place. Ops replace anything
// deeper, and never write into it.
func (c Contract) clone() Contract {
	c.Requirements = slices.Clone(c.Requirements)
	c.Steps = slices.Clone(c.Steps)
	c.Notes = slices.Clone(c.Notes)
	c.Inbox = slices.Clone(c.Inbox)
	return c
}

// union returns a new list: have, then whatever of add it lacks.
func union[T comparable](have, add []T) []T {
	var all []T
	seen := make(map[T]bool, len(have)+len(add))
	for _, v := range slices.Concat(have, add) {
		if !seen[v] {
			seen[v] = true
			all = append(all, v)
		}
	}
	return all
}
