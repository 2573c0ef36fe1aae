package api

import "github.com/stepseal/stepseal/handoff/view"

// The methods that move a task to another machine.
const (
	Push Method[PushParams, view.Pushed] = "push"
	Pull Method[PullParams, view.Pulled] = "pull"
	// PullRestore merges the files of the task that was pulled into the working tree.
	PullRestore Method[None, view.Merged] = "pull.restore"
)

// PushParams asks to send a task to a remote.
type PushParams struct {
	Remote  string `json:"remote,omitempty"`
	Prompts bool   `json:"prompts,omitempty"`
	DryRun  bool   `json:"dry_run,omitempty"`
}

// PullParams asks to fetch a task from a remote.
type PullParams struct {
	Remote  string `json:"remote,omitempty"`
	Select  string `json:"select,omitempty"`
	Restore bool   `json:"restore,omitempty"`
}
