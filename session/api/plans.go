package api

import (
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
)

// The methods that bring a plan in from a file, and write a task out as one.
const (
	Import Method[ImportParams, view.Imported] = "import"
	// PlanFiles lists the worktree's plans that no task has imported.
	PlanFiles    Method[None, []view.PlanFile] = "import.list"
	TaskDocument Method[None, string]          = "task.document" // handoff.md
)

// ImportParams names a plan file, which the host reads.
type ImportParams struct {
	File     contract.Path `json:"file"` // absolute, or from the worktree's root
	Select   string        `json:"select,omitempty"`
	SkipDone bool          `json:"skip_done,omitempty"`
	New      bool          `json:"new,omitempty"`
	DryRun   bool          `json:"dry_run,omitempty"`
}
