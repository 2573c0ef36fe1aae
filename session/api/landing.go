package api

import (
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
)

// The methods that take a job from a worktree of its own to a merged commit.
const (
	WorktreeAdd    Method[WorktreeParams, AddedWorktree]      = "worktree.add"
	WorktreeList   Method[None, []view.Checkout]              = "worktree.list"
	WorktreeRemove Method[RemoveParams, view.RemovedCheckout] = "worktree.remove"

	TaskCommit  Method[CommitParams, view.Committed] = "task.commit"
	TaskLand    Method[LandParams, view.Landed]      = "task.land"
	TaskPropose Method[ProposeParams, view.Proposed] = "task.pr"
	// TaskDescribe returns the task as a pull request. Its parameter adds the user's prompts.
	TaskDescribe Method[bool, view.PullRequest] = "task.describe"
)

// WorktreeParams asks for a new worktree. An agent is started in it if a harness or a prompt is given.
type WorktreeParams struct {
	StartParams
	Name   string `json:"name"`
	From   string `json:"from,omitempty"`
	Prompt string `json:"prompt,omitempty"`
}

// AddedWorktree is a new worktree, and the session that was started in it, if any.
type AddedWorktree struct {
	view.Checkout
	Session *Session `json:"session"`
}

// RemoveParams asks to remove a worktree.
type RemoveParams struct {
	Name  string `json:"name"`
	Force bool   `json:"force,omitempty"`
	// StopAgent ends the worktree's session, which otherwise only Force does.
	StopAgent bool `json:"stop_agent,omitempty"`
	DryRun    bool `json:"dry_run,omitempty"`
}

// CommitParams asks to commit a task's seals.
type CommitParams struct {
	Squash bool `json:"squash,omitempty"`
	DryRun bool `json:"dry_run,omitempty"`
}

// LandParams asks to land a task.
type LandParams struct {
	Into   string `json:"into,omitempty"`
	Squash bool   `json:"squash,omitempty"`
	DryRun bool   `json:"dry_run,omitempty"`
	// Replaces lists the landed tasks whose checks this task is meant to break.
	Replaces []contract.TaskID `json:"replaces,omitempty"`
	// Finish asks to end the task once it has landed, if nothing is left to do.
	Finish bool `json:"finish,omitempty"`
}

// ProposeParams asks to open a pull request.
type ProposeParams struct {
	Into    string `json:"into,omitempty"`
	Squash  bool   `json:"squash,omitempty"`
	Prompts bool   `json:"prompts,omitempty"`
	DryRun  bool   `json:"dry_run,omitempty"`
	// Shown is the fingerprint of the dry run that the user was shown.
	Shown string `json:"shown,omitempty"`
}
