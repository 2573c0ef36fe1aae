package contract

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stepseal/stepseal/handoff/fault"
)

// Decide is a person's answer to inbox items: all of them, or none.
type Decide struct {
	Items   []ItemID `json:"items"`
	Approve bool     `json:"approve"`
	Why     string   `json:"why,omitempty"`
}

// Summary implements [Op].
func (op *Decide) Summary() string {
	if op.Approve {
		return because("approved "+Join(op.Items), op.Why)
	}
	return because("rejected "+Join(op.Items), op.Why)
}

func (op *Decide) apply(c *Contract, ev Event) error {
	if err := cmp.Or(ev.Actor.MustBePerson("approve or reject"), Bounded(op.Why)); err != nil {
		return err
	}
	var items []*Item
	for _, id := range union(nil, op.Items) {
		it, ok := c.Item(id)
		if !ok {
			return c.missing("inbox item", id.String())
		}
		if it.Status != ItemOpen && (!op.Approve || !it.reconsiderable()) {
			return fault.New(fault.Conflict, "%s is already %s", id, it.Status).Try("run `stepseal inbox`")
		}
		items = append(items, it)
	}
	for _, it := range append(items, c.twins(items)...) {
		it.Answer = op.Why
		if op.Approve {
			c.approve(it)
		} else {
			c.reject(it)
		}
	}
	return nil
}

// twins lists the other open items that ask only about content which these
// cover. Two seals can wait for one change, and a person is asked once.
func (c *Contract) twins(items []*Item) []*Item {
	var twins []*Item
	for i := range c.Inbox {
		it := &c.Inbox[i]
		uncovered := func(f Content) bool {
			return !slices.ContainsFunc(items, func(other *Item) bool { return other.Kind == it.Kind && slices.Contains(other.Files, f) })
		}
		if it.Status == ItemOpen && (it.Kind == ItemOutOfScope || it.Kind == ItemGate) &&
			!slices.Contains(items, it) && !slices.ContainsFunc(it.Files, uncovered) {
			twins = append(twins, it)
		}
	}
	return twins
}

// reconsiderable reports whether a person may still approve what they rejected.
// A rejected proposal is gone, and has to be made again.
func (it *Item) reconsiderable() bool {
	return it.Status == ItemRejected && it.Kind != ItemPlan && it.Kind != ItemDecision && it.Kind != ItemConfirm && it.Kind != ItemCommands
}

// founding reports whether the item proposed the task itself.
func (c *Contract) founding(it *Item) bool { return c.Status == TaskProposed && it.ID == c.Inbox[0].ID }

func (c *Contract) approve(it *Item) {
	it.Status = ItemApproved
	switch it.Kind {
	case ItemPlan:
		if c.founding(it) {
			c.Status = TaskActive
		}
		c.adopt(*it.Plan)
		c.settle(it.Steps, Pending)
	case ItemDecision:
		c.Notes[it.Note-1].Status = NoteOpen
	case ItemCheck:
		c.adoptChecks(it)
	case ItemCommands:
		c.Unaccepted = without(c.Unaccepted, it.Commands)
	case ItemScope:
		c.Scope.Granted = union(c.Scope.Granted, it.Globs)
	case ItemConfirm:
		if s, err := c.Step(it.Step); err == nil {
			s.Confirmed = true
		}
	}
}

func (c *Contract) reject(it *Item) {
	it.Status = ItemRejected
	c.discard(it)
	if it.Kind == ItemCommands {
		c.removeCommands(it.Commands)
	}
	if c.founding(it) {
		c.end(TaskClosed)
	}
	if s, err := c.Step(it.Step); err == nil && s.Status == Claimed {
		c.fail(s, FailedAttempt{Reason: it.Refusal()})
	}
}

// Refusal says what a person rejected, and why.
func (it *Item) Refusal() string {
	return because(fmt.Sprintf("a person rejected %s (%s)", it.ID, it.Summary), it.Answer)
}

// discard takes away what an item proposed.
func (c *Contract) discard(it *Item) {
	c.settle(it.Steps, Dropped)
	if it.Note != 0 {
		c.Notes[it.Note-1].Status = NoteResolved
	}
}

func (c *Contract) settle(steps []StepID, status StepStatus) {
	for _, id := range steps {
		if s, err := c.Step(id); err == nil && s.Status == Proposed {
			s.Status = status
		}
	}
}
