package view

import (
	"slices"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
)

// StoreCounts counts what a repository's store holds.
type StoreCounts struct {
	Tasks       int `json:"tasks"`
	Events      int `json:"events"`
	Checkpoints int `json:"checkpoints"`
	Evidence    int `json:"evidence"`
}

func (h StoreCounts) String() string {
	return contract.Count(h.Tasks, "task") + ", " + contract.Count(h.Events, "event") + ", " +
		contract.Count(h.Checkpoints, "checkpoint") + " and " + contract.Count(h.Evidence, "check result")
}

// Health is what fsck found.
type Health struct {
	OK bool `json:"ok"` // no damage is left
	StoreCounts
	Findings []Finding `json:"findings"`
}

// Finding is one problem that fsck found.
type Finding struct {
	Task    contract.TaskID `json:"task,omitempty"`
	Problem string          `json:"problem"`
	// Harmless is true when nothing fails because of the problem.
	Harmless bool   `json:"harmless"`
	Repair   string `json:"repair"` // the command that repairs it
	Effect   string `json:"effect"` // what that command does
	Repaired bool   `json:"repaired"`
}

// IsHealthy reports whether every finding is harmless or repaired.
func (h *Health) IsHealthy() bool {
	return !slices.ContainsFunc(h.Findings, func(f Finding) bool { return !f.Harmless && !f.Repaired })
}

// Backup describes a file that backup wrote.
type Backup struct {
	Path  contract.Path `json:"path"`
	Bytes int64         `json:"bytes"`
	Tasks int           `json:"tasks"`
	// MissingRefs lists the refs that were left out because git has lost their files.
	MissingRefs []string `json:"lacks"`
}

// Recovered describes the state that recover put in place.
type Recovered struct {
	Taken time.Time `json:"taken"` // when the backup was made
	// Replaced is where the previous state was saved. It can be recovered too.
	Replaced contract.Path `json:"replaced,omitempty"`
	Health
}

// Footprint lists what stepseal has added to a repository, which purge removes.
type Footprint struct {
	StateDir contract.Path   `json:"state_dir,omitempty"`
	Refs     int             `json:"refs"`
	Files    []contract.Path `json:"files"`
	Removed  bool            `json:"removed"`
	// OnlyCopy describes the work that exists nowhere else.
	OnlyCopy []string `json:"only_copy"`
}
