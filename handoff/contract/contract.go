// Package contract defines a task's canonical state and every way to change it.
//
// A change is an [Event], which holds an actor, a time and one [Op]. [Apply]
// checks the event and returns the new contract. The package does no I/O and
// uses no clock or randomness. Times and ids arrive inside events, so replaying
// a log always gives the same contract.
//
// These types are the stored format. You may add a JSON key, but never rename
// or reuse one.
package contract

import (
	"slices"
	"time"

	"github.com/stepseal/stepseal/handoff/fault"
)

// TaskStatus is the state of a task.
type TaskStatus string

// A task is open until it is done or closed. Only a done task has been verified.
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
	// FromPrompt is true when the objective was taken from the user's prompts, and may be again.
	FromPrompt   bool          `json:"from_prompt,omitempty"`
	Constraints  []string      `json:"constraints"`
	Requirements []Requirement `json:"requirements"`
	Checks       []string      `json:"checks"` // must pass at every seal
	Scope        Scope         `json:"scope"`
	Steps        []Step        `json:"steps"`
	Notes        []Note        `json:"notes"`
	Inbox        []Item        `json:"inbox"`

	// FailedAttempt says why the latest attempt to finish the task failed.
	FailedAttempt *FailedAttempt `json:"setback,omitempty"`

	FirstCheckpoint CheckpointID `json:"first_checkpoint"`
	Accepted        CheckpointID `json:"accepted_checkpoint"`
	// Parked is the checkpoint that holds unverified work taken out of the tree.
	Parked CheckpointID `json:"parked_checkpoint,omitempty"`
	// ParkedEarlier lists the older ones that have not been brought back either.
	ParkedEarlier []CheckpointID `json:"parked_earlier,omitempty"`
	// Outputs are the untracked files that checks wrote, at their latest content.
	Outputs []FileVersion `json:"check_outputs,omitempty"`

	Sources []Source `json:"sources,omitempty"`
	// Unaccepted lists the imported or pulled checks, which may not run until a person accepts them.
	Unaccepted []string `json:"unaccepted_checks,omitempty"`
	// UnacceptedPermissions is what a pull allowed, until a person accepts it.
	UnacceptedPermissions *Permissions `json:"unaccepted_permissions,omitempty"`
}

// FileVersion identifies one version of a file by its path and its git blob.
type FileVersion struct {
	Path Path   `json:"path"`
	Blob string `json:"blob"` // empty for a deleted file
}

// IsOpen reports whether the task can still change.
func (c *Contract) IsOpen() bool { return c.Status != TaskDone && c.Status != TaskClosed }

// Step returns the step with that id. The pointer points into c.
func (c *Contract) Step(id StepID) (*Step, error) {
	// A step is at the place of its number unless steps were moved, so the search begins there.
	start := min(max(int(id)-1, 0), len(c.Steps))
	for offset := range c.Steps {
		step := &c.Steps[(start+offset)%len(c.Steps)]
		if step.ID == id {
			return step, nil
		}
	}
	return nil, c.notFound("step", id.String())
}

// Commands lists the checks of the task, of its accepted steps and of its
// requirements, without duplicates.
func (c *Contract) Commands() []string {
	all := slices.Clone(c.Checks)
	for _, s := range c.Steps {
		if s.IsAccepted() {
			all = append(all, s.Checks...)
		}
	}
	for _, r := range c.Requirements {
		if r.Check != "" && r.Status != RequirementDropped {
			all = append(all, r.Check)
		}
	}
	return unique(all)
}

func (c *Contract) notFound(what, id string) error {
	return fault.New(fault.NotFound, "task %s has no %s %s", c.ID, what, id).Try("run `stepseal task show`")
}

// clone copies the lists whose elements ops change in place. The copy is
// shallow, so an op must replace anything nested deeper instead of editing it.
func (c Contract) clone() Contract {
	c.Requirements = slices.Clone(c.Requirements)
	c.Steps = slices.Clone(c.Steps)
	c.Notes = slices.Clone(c.Notes)
	c.Inbox = slices.Clone(c.Inbox)
	return c
}

// union returns a new list with the values of both lists, in order and without duplicates.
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

// unique returns a new list without duplicates.
func unique[T comparable](list []T) []T { return union(list, nil) }

// without returns a new list of the distinct values that are not in removed.
func without[L ~[]string](list, removed L) L {
	isRemoved := setOf(removed)
	return unique(slices.DeleteFunc(slices.Clone(list), func(v string) bool { return isRemoved[v] }))
}

// intersection returns a new list of the distinct values that are also in others.
func intersection(list, others []string) []string {
	inOthers := setOf(others)
	return unique(slices.DeleteFunc(slices.Clone(list), func(v string) bool { return !inOthers[v] }))
}

func setOf[T comparable](list []T) map[T]bool {
	set := make(map[T]bool, len(list))
	for _, v := range list {
		set[v] = true
	}
	return set
}
