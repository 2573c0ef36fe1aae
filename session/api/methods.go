package api

import (
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
)

// Method is a call that the host serves, with parameters P and result R.
type Method[P, R any] string

// None is the parameters or result of a method that has none.
type None struct{}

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

// The methods of sessions and of the host itself.
const (
	Harnesses      Method[None, []Harness]        = "harness.list"
	SessionStart   Method[StartParams, Session]   = "session.start"
	SessionSwitch  Method[SwitchParams, Switched] = "session.switch"
	SessionList    Method[None, []Session]        = "session.list"
	SessionScreen  Method[None, Screen]           = "session.screen"
	SessionSend    Method[string, Session]        = "session.send"
	SessionCompact Method[None, Session]          = "session.compact"
	SessionStop    Method[None, Session]          = "session.stop"
	// SessionAccept takes the offer of the session's notice, if that is still of this kind.
	SessionAccept Method[NoticeKind, Session]  = "session.accept"
	Conversations Method[None, []Conversation] = "adopt.list"
	Adopt         Method[AdoptParams, Adopted] = "adopt"
	Hook          Method[HookParams, string]   = "hook"

	Init       Method[None, Trusted]    = "init"
	Trust      Method[None, Trusted]    = "trust"
	Status     Method[None, []Worktree] = "status"
	HostStatus Method[None, Host]       = "host.status"
	HostStop   Method[StopParams, Host] = "host.stop"
)

// The methods that keep their connection.
const (
	// Watch sends a Board at once and after every change.
	Watch Method[None, Board] = "watch"
	// Attach turns the connection into the pane stream of the session with that id.
	Attach Method[string, None] = "attach"
)
