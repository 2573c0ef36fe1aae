package api

import "github.com/stepseal/stepseal/handoff/view"

// The methods that carry a task to another machine.
const (
	Push Method[PushParams, view.Pushed] = "push"
	Pull Method[PullParams, view.Pulled] = "pull"
	// PullRestore merges the files of the task that was pulled into the working tree.
	PullRestore Method[None, view.Merged] = "pull.restore"
)

// PushParams sends a task.
type PushParams struct {
	Remote  string `json:"remote,omitempty"`
	Prompts bool   `json:"prompts,omitempty"`
	DryRun  bool   `json:"dry_run,omitempty"`
}

// PullParams takes a task over.
type PullParams struct {
	Remote  string `json:"remote,omitempty"`
	Select  string `json:"select,omitempty"`
	Restore bool   `json:"restore,omitempty"`
}
