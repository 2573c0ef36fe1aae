package api

import (
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
)

// The methods that read or change a task.
const (
	TaskCreate  Method[CreateParams, view.Changed]  = "task.create"
	TaskShow    Method[None, view.Task]             = "task.show"
	TaskList    Method[None, []view.Summary]        = "task.list"
	TaskUse     Method[contract.TaskID, view.Task]  = "task.use"
	TaskDone    Method[VerifyParams, view.Verdict]  = "task.done"
	TaskResume  Method[ResumeParams, view.Packet]   = "task.resume"
	TaskHandoff Method[HandoffParams, view.Handoff] = "task.handoff"
	// TaskInDetail answers TaskShow, Tickets and Usage at once.
	TaskInDetail Method[None, TaskDetails] = "task.details"
	// Change applies any [contract.Request]: add, start, block, edit, move or
	// drop a step, add or resolve a note, edit, pause or close the task.
	Change     Method[contract.Change, view.Changed] = "change"
	StepVerify Method[VerifyParams, view.Verdict]    = "step.verify"

	Inbox    Method[None, []view.Item]                  = "inbox"
	ItemDiff Method[contract.ItemID, string]            = "inbox.diff"
	Decide   Method[DecideParams, view.Decided]         = "inbox.decide"
	Drift    Method[None, view.Drift]                   = "drift"
	Log      Method[None, []view.LogEntry]              = "log"
	Evidence Method[contract.EvidenceID, view.Evidence] = "evidence"
	Tickets  Method[None, []contract.Ticket]            = "ticket.list"

	CheckpointTake    Method[CheckpointParams, contract.Checkpoint] = "checkpoint.take"
	CheckpointList    Method[None, []contract.Checkpoint]           = "checkpoint.list"
	CheckpointHandoff Method[contract.CheckpointID, string]         = "checkpoint.handoff"
	CheckpointDiff    Method[DiffParams, view.Diff]                 = "checkpoint.diff"
	CheckpointRestore Method[contract.CheckpointID, view.Restored]  = "checkpoint.restore"
	CheckpointPrune   Method[PruneParams, []contract.CheckpointID]  = "checkpoint.prune"
)

// TaskDetails is a task, with its handoffs and what it has used.
type TaskDetails struct {
	Task    view.Task         `json:"task"`
	Tickets []contract.Ticket `json:"tickets"`
	Usage   view.Usage        `json:"usage"`
}

// CreateParams describes a new task.
type CreateParams struct {
	Plan contract.Plan `json:"plan"`
	Repo string        `json:"repo,omitempty"`
}

// The values of [VerifyParams.How].
const (
	Verify  = ""        // a person runs the checks
	Claim   = "claim"   // anyone says that the step is finished
	Confirm = "confirm" // a person confirms a step that has no check
)

// VerifyParams asks for checks to be run.
type VerifyParams struct {
	Step  contract.StepID `json:"step,omitempty"` // the default is the current step
	How   string          `json:"how,omitempty"`
	Text  string          `json:"text,omitempty"`  // the words of a claim
	Rerun bool            `json:"rerun,omitempty"` // do not reuse evidence
	// MaxWait is how long to wait before answering "running". Zero means no limit.
	MaxWait contract.Duration `json:"patience,omitempty"`
}

// ResumeParams asks for the packet.
type ResumeParams struct {
	Budget int `json:"budget,omitempty"` // in bytes; zero means the default
}

// HandoffParams opens a handoff ticket.
type HandoffParams struct {
	Target string `json:"target"`
	Source string `json:"source,omitempty"`
}

// DecideParams answers inbox items.
type DecideParams struct {
	Items   []contract.ItemID `json:"items,omitempty"`
	All     bool              `json:"all,omitempty"` // every open item of the task
	Approve bool              `json:"approve"`
	Why     string            `json:"why,omitempty"`
	// Steps, if there are any, are the only proposed steps to approve. The others are dropped.
	Steps []contract.StepID `json:"steps,omitempty"`
	// Corrections change or leave out commands of the one item that is approved.
	Corrections []contract.Correction `json:"corrections,omitempty"`
}

// CheckpointParams describes a checkpoint.
type CheckpointParams struct {
	Message  string `json:"message,omitempty"`
	Platform string `json:"platform,omitempty"`
}

// DiffParams selects a diff.
type DiffParams struct {
	From  contract.CheckpointID `json:"from,omitempty"` // the default is the latest checkpoint
	To    contract.CheckpointID `json:"to,omitempty"`   // the default is the working tree
	Paths []contract.Path       `json:"paths,omitempty"`
}

// PruneParams says how many of the latest checkpoints to keep, besides those that the task refers to.
type PruneParams struct {
	Keep int `json:"keep"`
}
