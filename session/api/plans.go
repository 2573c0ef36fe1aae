package api

import (
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
)

// The methods that import a plan from a file, and export a task as a document.
const (
	Import Method[ImportParams, view.Imported] = "import"
	// PlanFiles lists the worktree's plans that no task has imported.
	PlanFiles    Method[None, []view.PlanFile] = "import.list"
	TaskDocument Method[None, string]          = "task.document" // returns the text of handoff.md
)

// ImportParams names a plan file, which the host reads.
type ImportParams struct {
	File     contract.Path `json:"file"` // absolute, or relative to the worktree's root
	Select   string        `json:"select,omitempty"`
	SkipDone bool          `json:"skip_done,omitempty"`
	New      bool          `json:"new,omitempty"`
	DryRun   bool          `json:"dry_run,omitempty"`
}
