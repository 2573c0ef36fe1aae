package view

import (
	"slices"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
)

// Holdings counts what a repository's store holds.
type Holdings struct {
	Tasks       int `json:"tasks"`
	Events      int `json:"events"`
	Checkpoints int `json:"checkpoints"`
	Evidence    int `json:"evidence"`
}

func (h Holdings) String() string {
	return contract.Count(h.Tasks, "task") + ", " + contract.Count(h.Events, "event") + ", " +
		contract.Count(h.Checkpoints, "checkpoint") + " and " + contract.Count(h.Evidence, "check result")
}

// Health is what fsck found.
type Health struct {
	OK bool `json:"ok"` // no damage is left
	Holdings
	Findings []Finding `json:"findings"`
}

// Finding is one thing that is not as it should be.
type Finding struct {
	Task    contract.TaskID `json:"task,omitempty"`
	Problem string          `json:"problem"`
	// Harmless says that nothing fails because of it.
	Harmless bool   `json:"harmless"`
	Repair   string `json:"repair"` // a command
	Effect   string `json:"effect"` // of the repair
	Repaired bool   `json:"repaired"`
}

// Sound reports whether every finding is harmless or repaired.
func (h *Health) Sound() bool {
	return !slices.ContainsFunc(h.Findings, func(f Finding) bool { return !f.Harmless && !f.Repaired })
}

// Backup describes a file that backup wrote.
type Backup struct {
	Path  contract.Path `json:"path"`
	Bytes int64         `json:"bytes"`
	Tasks int           `json:"tasks"`
	// Lacks are the refs that were left out, because git has lost their files.
	Lacks []string `json:"lacks"`
}

// Recovered describes the state that recover put in place.
type Recovered struct {
	Taken time.Time `json:"taken"` // when the backup was made
	// Replaced is the state as it was before, which can be recovered in its turn.
	Replaced contract.Path `json:"replaced,omitempty"`
	Health
}

// Traces are what stepseal has added to a repository.
type Traces struct {
	StateDir contract.Path   `json:"state_dir,omitempty"`
	Refs     int             `json:"refs"`
	Files    []contract.Path `json:"files"`
	Removed  bool            `json:"removed"`
}
