package api

import (
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
)

// The methods that bring work in, keep what it taught, and carry it elsewhere.
const (
	Import Method[ImportParams, view.Imported] = "import"
	// PlanFiles lists the worktree's plans that no task has imported.
	PlanFiles    Method[None, []view.PlanFile] = "import.list"
	TaskDocument Method[None, string]          = "task.document" // handoff.md

	LessonAdd    Method[contract.LessonSpec, view.Learned] = "lesson.add"
	LessonSearch Method[SearchParams, []view.Lesson]       = "lesson.search"
	LessonReview Method[ReviewParams, []view.Lesson]       = "lesson.review"

	Push Method[PushParams, view.Pushed] = "push"
	Pull Method[PullParams, view.Pulled] = "pull"
	// PullRestore merges the files of the task that was pulled into the working tree.
	PullRestore Method[None, view.Merged] = "pull.restore"
)

// ImportParams names a plan file, which the host reads.
type ImportParams struct {
	File     contract.Path `json:"file"` // absolute, or from the worktree's root
	Select   string        `json:"select,omitempty"`
	SkipDone bool          `json:"skip_done,omitempty"`
	New      bool          `json:"new,omitempty"`
	DryRun   bool          `json:"dry_run,omitempty"`
}

// SearchParams asks for lessons; with nothing, for all of them.
type SearchParams struct {
	Words string          `json:"words,omitempty"`
	Paths []contract.Path `json:"paths,omitempty"`
}

// ReviewParams vouches for lessons.
type ReviewParams struct {
	IDs       []string `json:"ids"`
	TrustOnly bool     `json:"trust_only,omitempty"` // on this machine, and leave the files alone
}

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
