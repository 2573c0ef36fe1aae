package contract

import (
	"cmp"
	"slices"

	"github.com/stepseal/stepseal/handoff/fault"
)

// Create begins a task. If an agent creates it, the task is only proposed.
type Create struct {
	ID  TaskID `json:"id"`
	UID string `json:"uid"`
	Plan
	Repo       string       `json:"repo,omitempty"`
	FromPrompt bool         `json:"from_prompt,omitempty"`
	Checkpoint CheckpointID `json:"checkpoint"`
}

// Summary implements [Op].
func (op *Create) Summary() string { return "created " + op.describe() }

// Texts returns pointers to the op's free text.
func (op *Create) Texts() []*string { return append(op.Plan.Texts(), &op.Repo) }

func (op *Create) apply(c *Contract, ev Event) error {
	if err := cmp.Or(requireText("title", op.Title), requireText("objective", op.Objective), CheckLength(op.Repo)); err != nil {
		return err
	}
	*c = Contract{
		ID: op.ID, UID: op.UID, Status: TaskActive, Created: ev.At,
		Title: op.Title, Objective: op.Objective, Repo: op.Repo,
		FirstCheckpoint: op.Checkpoint, Accepted: op.Checkpoint,
	}
	if !ev.Actor.IsPerson() && !op.FromPrompt {
		c.Status = TaskProposed
	}
	if op.FromPrompt {
		// The task holds only the user's words, so it needs no approval even
		// when an agent's hook passed them on.
		c.FromPrompt = true
		return nil
	}
	return (&AddPlan{op.Plan}).apply(c, ev)
}

// Edit changes a task. It first removes what Remove lists, and then adds Add.
type Edit struct {
	Add     Plan  `json:"add,omitzero"`
	Remove  Plan  `json:"remove,omitzero"`
	Network *bool `json:"network,omitempty"`
}

// Summary implements [Op].
func (*Edit) Summary() string { return "edited the task" }

// Texts implements [Request].
func (op *Edit) Texts() []*string { return append(op.Add.Texts(), op.Remove.Texts()...) }

// Commands implements [Request].
func (op *Edit) Commands() []string { return op.Add.Commands() }

func (op *Edit) apply(c *Contract, ev Event) error {
	if err := ev.Actor.MustBePerson("edit a task"); err != nil {
		return err
	}

	// A person sees Files and Granted as one list, so a glob may be removed from
	// either. Moving it to Files lets removeAll find it below.
	scope := &c.Scope
	for _, glob := range op.Remove.Scope.Files {
		if slices.Contains(scope.Granted, glob) {
			scope.Files = union(scope.Files, Globs{glob})
			scope.Granted = without(scope.Granted, Globs{glob})
		}
	}
	// Each removal is independent, and Apply discards them all after an error.
	err := cmp.Or(
		removeAll(&c.Constraints, op.Remove.Constraints, "constraint"),
		removeAll(&c.Checks, op.Remove.Checks, "check"),
		removeAll(&scope.Files, op.Remove.Scope.Files, "scope"),
		removeAll(&scope.Protect, op.Remove.Scope.Protect, "protected glob"),
		removeAll(&scope.Deny, op.Remove.Scope.Deny, "denied command"),
		removeAll(&scope.Secrets, op.Remove.Scope.Secrets, "secret"),
	)
	if err != nil {
		return err
	}

	if len(op.Remove.Checks) > 0 {
		c.FailedAttempt = nil
	}
	if op.Network != nil {
		scope.Network = *op.Network
	}
	return (&AddPlan{op.Add}).apply(c, ev)
}

// removeAll removes values from a list, and fails if the list lacks one of them.
func removeAll[L ~[]string](list *L, values L, noun string) error {
	for _, v := range values {
		if !slices.Contains(*list, v) {
			return fault.New(fault.NotFound, "the task has no %s %q", noun, v).Try("run `stepseal task show`")
		}
	}
	*list = without(*list, values)
	return nil
}

// UseTask makes a task active again after it was paused or had ended.
type UseTask struct{}

// Summary implements [Op].
func (*UseTask) Summary() string { return "took up the task again" }

func (*UseTask) apply(c *Contract, ev Event) error {
	if err := ev.Actor.MustBePerson("take up a task"); err != nil {
		return err
	}
	c.Status = TaskActive
	askAboutUnaccepted(c, ev, "an import or a pull")
	for i, r := range c.Requirements {
		if r.Status == RequirementVerified {
			c.Requirements[i].Status = RequirementOpen
		}
	}
	return nil
}

// Pause sets a task aside, so that no agent is briefed with it.
type Pause struct{ noText }

// Summary implements [Op].
func (*Pause) Summary() string { return "paused the task" }

func (*Pause) apply(c *Contract, ev Event) error {
	if err := ev.Actor.MustBePerson("pause a task"); err != nil {
		return err
	}
	c.Status = TaskPaused
	return nil
}

// Close ends a task without verifying it.
type Close struct {
	noCommands
	Why string `json:"why,omitempty"`
}

// Summary implements [Op].
func (op *Close) Summary() string { return withReason("closed the task, unverified", op.Why) }

// Texts implements [Request].
func (op *Close) Texts() []*string { return []*string{&op.Why} }

func (op *Close) apply(c *Contract, ev Event) error {
	if err := cmp.Or(ev.Actor.MustBePerson("close a task"), CheckLength(op.Why)); err != nil {
		return err
	}
	c.end(TaskClosed)
	proposeLessonsFromNotes(c, ev)
	return nil
}

// end gives the task its final status, and withdraws every open item except lessons.
func (c *Contract) end(status TaskStatus) {
	c.Status = status
	c.withdrawItems(func(it *Item) bool { return it.Kind != ItemLesson })
}

func withReason(what, why string) string {
	if why == "" {
		return what
	}
	return what + ": " + why
}
