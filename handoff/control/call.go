package control

import (
	"fmt"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/copies"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/forgotten"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// Call says who is asking, from which worktree, and about which task.
type Call struct {
	Settings

	Actor    contract.Actor
	Worktree *workspace.Worktree
	Task     contract.TaskID // zero means the worktree's current task
	Expect   *int64          // the version that a write is meant for, if any
	Env      []string        // a person's environment, for running checks and for redacting
	Harness  string          // the harness at work in the worktree, if any
	// UnreadInstructions lists the instruction files that the packet's reader would not load.
	UnreadInstructions []string
	// Progress, if set, receives lines to show while the caller waits.
	Progress func(line string)

	receipt *Receipt // saved with the call's first write; see [Controller.Once]
}

// Settings are the parts of a call that do not depend on who asks. A call that is made on behalf of
// another takes them whole.
type Settings struct {
	// TrackHandoff leaves handoff.md visible to git.
	TrackHandoff bool
	// NoteChangedTests names changed tests on a seal, and does not hold the seal for them.
	NoteChangedTests bool
	// Copies says what a copy of the worktree gets, and how it is mounted.
	Copies copies.Settings
	// PromptsOnly keeps everything but the user's prompts out of the record.
	PromptsOnly bool
	// Forgotten is the controller's list of the texts that are removed along with secrets.
	Forgotten *forgotten.List
}

// Progressf shows the caller a line of progress or a warning.
func (call *Call) Progressf(format string, args ...any) {
	if call.Progress != nil {
		call.Progress(fmt.Sprintf(format, args...))
	}
}

// ForTask returns a copy of the call for the later writes of one request. The
// copy names a task, and has no expected version or request key, because the
// first write has dealt with those.
func (call *Call) ForTask(task contract.TaskID) *Call {
	next := *call
	next.Task = task
	next.Expect = nil
	next.receipt = nil
	return &next
}

// Unconditional is [Call.ForTask] for the task that the call already names.
func (call *Call) Unconditional() *Call { return call.ForTask(call.Task) }

// In returns a copy of the call for another worktree.
func (call *Call) In(w *workspace.Worktree) *Call {
	next := *call
	next.Worktree = w
	return &next
}

// ErrNoTask is returned when a worktree has no current task.
var ErrNoTask = fault.New(fault.NotFound, "there is no task here yet").
	Try("run `stepseal task create --title TITLE --objective TEXT`, or just start an agent with `stepseal`")

// Task returns the stored contract that a call is about.
func (ctl *Controller) Task(call *Call) (contract.Contract, error) {
	id := call.Task
	if id == 0 {
		record, err := ctl.store.Worktree(call.Worktree.ID)
		if err != nil {
			return contract.Contract{}, err
		}
		if record.Task == 0 {
			return contract.Contract{}, ErrNoTask
		}
		id = record.Task
	}
	c, ok := ctl.store.Contract(id)
	if !ok {
		return c, fault.New(fault.NotFound, "there is no task %s", id).Try("run `stepseal task list`")
	}
	return c, nil
}

// ExpectedTask is [Controller.Task] for a write. It refuses a call that expects another version.
func (ctl *Controller) ExpectedTask(call *Call) (contract.Contract, error) {
	c, err := ctl.Task(call)
	if err != nil {
		return c, err
	}
	if call.Expect != nil && *call.Expect != c.Version {
		return c, contract.VersionConflict(c.ID, *call.Expect, c.Version)
	}
	return c, nil
}

// ActiveTask returns the call's task, and whether agents are to work on it. A
// task that cannot be read counts as inactive, so a guard must use
// [Controller.Task] and [IsActive] instead.
func (ctl *Controller) ActiveTask(call *Call) (c contract.Contract, isActive bool) {
	c, err := ctl.Task(call)
	return c, err == nil && IsActive(&c)
}

// IsActive reports whether a task is neither ended nor paused.
func IsActive(c *contract.Contract) bool { return c.IsOpen() && c.Status != contract.TaskPaused }

// CheckVersion refuses a call that expects another version than the task has.
// It is for writes that have no other reason to read the task.
func (ctl *Controller) CheckVersion(call *Call) error {
	if call.Expect == nil {
		return nil
	}
	_, err := ctl.ExpectedTask(call)
	return err
}

// CheckCurrent refuses a call that names any task but the worktree's current
// one, or that expects another version. Sessions work only on that task.
func (ctl *Controller) CheckCurrent(call *Call) error {
	if call.Task == 0 && call.Expect == nil {
		return nil
	}
	c, err := ctl.ExpectedTask(call)
	if err != nil {
		return err
	}
	current, _ := ctl.Task(call.ForTask(0)) // With no current task, the ids differ.
	if current.ID != c.ID {
		return fault.New(fault.Usage, "a session works on the current task, and %s is not it", c.ID).
			Try("run `stepseal task use %s` first", c.ID)
	}
	return nil
}
