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
	// Change applies any [contract.Request]: add, start, block, edit, move or
	// drop a step, add or resolve a note, edit, pause or close the task.
	Change     Method[contract.Change, view.Changed] = "change"
	StepVerify Method[VerifyParams, view.Verdict]    = "step.verify"

	Inbox    Method[None, []view.Item]                  = "inbox"
	ItemDiff Method[contract.ItemID, string]            = "inbox.diff"
	Decide   Method[DecideParams, view.Decided]         = "inbox.decide"
	Drift    Method[None, view.Drift]                   = "drift"
	Log      Method[None, []view.Entry]                 = "log"
	Evidence Method[contract.EvidenceID, view.Evidence] = "evidence"
	Tickets  Method[None, []contract.Ticket]            = "ticket.list"

	CheckpointTake    Method[CheckpointParams, contract.Checkpoint] = "checkpoint.take"
	CheckpointList    Method[None, []contract.Checkpoint]           = "checkpoint.list"
	CheckpointHandoff Method[contract.CheckpointID, string]         = "checkpoint.handoff"
	CheckpointDiff    Method[DiffParams, view.Diff]                 = "checkpoint.diff"
	CheckpointRestore Method[contract.CheckpointID, view.Restored]  = "checkpoint.restore"
	CheckpointPrune   Method[PruneParams, []contract.CheckpointID]  = "checkpoint.prune"
)
