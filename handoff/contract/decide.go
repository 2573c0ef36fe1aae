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
		return withReason("approved "+Join(op.Items), op.Why)
	}
	return withReason("rejected "+Join(op.Items), op.Why)
}

func (op *Decide) apply(c *Contract, ev Event) error {
	if err := cmp.Or(ev.Actor.MustBePerson("approve or reject"), Bounded(op.Why)); err != nil {
		return err
	}
	var items []*Item
	for _, id := range union(nil, op.Items) {
		it, ok := c.Item(id)
		if !ok {
			return c.notFound("inbox item", id.String())
		}
		if it.Status != ItemOpen && (!op.Approve || !it.canReconsider()) {
			return fault.New(fault.Conflict, "%s is already %s", id, it.Status).Try("run `stepseal inbox`")
		}
		items = append(items, it)
	}
	for _, it := range append(items, c.duplicateItems(items)...) {
		it.Answer = op.Why
		if op.Approve {
			c.approve(it)
		} else {
			c.reject(it)
		}
	}
	return nil
}

// duplicateItems lists the other open items that ask only about content which these
// cover. Two seals can wait for one change, and a person is asked once.
func (c *Contract) duplicateItems(items []*Item) []*Item {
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

// canReconsider reports whether a person may still approve what they rejected.
// A rejected proposal is gone, and has to be made again.
func (it *Item) canReconsider() bool {
	return it.Status == ItemRejected && it.Kind != ItemPlan && it.Kind != ItemDecision && it.Kind != ItemConfirm && it.Kind != ItemCommands
}

// isTaskProposal reports whether the item proposed the task itself.
func (c *Contract) isTaskProposal(it *Item) bool {
	return c.Status == TaskProposed && it.ID == c.Inbox[0].ID
}

func (c *Contract) approve(it *Item) {
	it.Status = ItemApproved
	switch it.Kind {
	case ItemPlan:
		if c.isTaskProposal(it) {
			c.Status = TaskActive
		}
		c.addTerms(*it.Plan)
		c.setProposedSteps(it.Steps, Pending)
	case ItemDecision:
		c.Notes[it.Note-1].Status = NoteOpen
	case ItemCheck:
		c.addApprovedChecks(it)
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
	c.discardProposal(it)
	if it.Kind == ItemCommands {
		c.removeCommands(it.Commands)
	}
	if c.isTaskProposal(it) {
		c.end(TaskClosed)
	}
	if s, err := c.Step(it.Step); err == nil && s.Status == Claimed {
		c.failStep(s, FailedAttempt{Reason: it.Refusal()})
	}
}

// Refusal says what a person rejected, and why.
func (it *Item) Refusal() string {
	return withReason(fmt.Sprintf("a person rejected %s (%s)", it.ID, it.Summary), it.Answer)
}

// discardProposal takes away what an item proposed.
func (c *Contract) discardProposal(it *Item) {
	c.setProposedSteps(it.Steps, Dropped)
	if it.Note != 0 {
		c.Notes[it.Note-1].Status = NoteResolved
	}
}

func (c *Contract) setProposedSteps(steps []StepID, status StepStatus) {
	for _, id := range steps {
		if s, err := c.Step(id); err == nil && s.Status == Proposed {
			s.Status = status
		}
	}
}
