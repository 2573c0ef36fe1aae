package contract

import (
	"cmp"
	"slices"

	"github.com/stepseal/stepseal/handoff/fault"
)

// Create begins a task. From an agent it is a proposal.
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

// Texts points at the op's free text.
func (op *Create) Texts() []*string { return append(op.Plan.Texts(), &op.Repo) }

func (op *Create) apply(c *Contract, ev Event) error {
	if err := cmp.Or(requireText("title", op.Title), requireText("objective", op.Objective), Bounded(op.Repo)); err != nil {
		return err
	}
	*c = Contract{
		ID: op.ID, UID: op.UID, Status: TaskActive, Created: ev.At,
		Title: op.Title, Objective: op.Objective, Repo: op.Repo,
		First: op.Checkpoint, Accepted: op.Checkpoint,
	}
	if !ev.Actor.IsPerson() && !op.FromPrompt {
		c.Status = TaskProposed
	}
	if op.FromPrompt { // It carries the user's words and nothing else, whoever relays them.
		c.FromPrompt = true
		return nil
	}
	return (&AddPlan{op.Plan}).apply(c, ev)
}

// Edit changes a task's terms: it takes out what Remove lists, then adds Add.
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
	s := &c.Scope
	gone := op.Remove.Scope
	for _, glob := range gone.Files { // A person sees one scope, however it was granted.
		if slices.Contains(s.Granted, glob) {
			s.Files, s.Granted = union(s.Files, Globs{glob}), without(s.Granted, Globs{glob})
		}
	}
	err := cmp.Or(
		removeAll(&c.Constraints, op.Remove.Constraints, "constraint"),
		removeAll(&c.Checks, op.Remove.Checks, "check"),
		removeAll(&s.Files, gone.Files, "scope"),
		removeAll(&s.Protect, gone.Protect, "protected glob"),
		removeAll(&s.Deny, gone.Deny, "denied command"),
		removeAll(&s.Secrets, gone.Secrets, "secret"),
	)
	if err != nil {
		return err
	}
	if len(op.Remove.Checks) > 0 {
		c.FailedAttempt = nil
	}
	if op.Network != nil {
		s.Network = *op.Network
	}
	return (&AddPlan{op.Add}).apply(c, ev)
}

func removeAll[L ~[]string](list *L, gone L, what string) error {
	for _, v := range gone {
		if !slices.Contains(*list, v) {
			return fault.New(fault.NotFound, "the task has no %s %q", what, v).Try("run `stepseal task show`")
		}
	}
	*list = without(*list, gone)
	return nil
}

func without[L ~[]string](list, gone L) L {
	return union(nil, slices.DeleteFunc(slices.Clone(list), func(v string) bool { return slices.Contains(gone, v) }))
}

// Use takes up a task that was paused or had ended.
type Use struct{}

// Summary implements [Op].
func (*Use) Summary() string { return "took up the task again" }

func (*Use) apply(c *Contract, ev Event) error {
	if err := ev.Actor.MustBePerson("take up a task"); err != nil {
		return err
	}
	c.Status = TaskActive
	c.askAboutUnaccepted(ev, "an import or a pull")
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
	c.Status = TaskPaused
	return ev.Actor.MustBePerson("pause a task")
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
	c.end(TaskClosed)
	c.proposeLessonsFromNotes(ev)
	return cmp.Or(ev.Actor.MustBePerson("close a task"), Bounded(op.Why))
}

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
