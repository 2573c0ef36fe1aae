package contract

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stepseal/stepseal/handoff/fault"
)

// DecideItems approves or rejects inbox items. If any one cannot be decided, none is.
type DecideItems struct {
	Items   []ItemID `json:"items"`
	Approve bool     `json:"approve"`
	Why     string   `json:"why,omitempty"`
	// Corrections change the commands of the one item that is approved.
	Corrections []Correction `json:"corrections,omitempty"`
}

// Summary implements [Op].
func (op *DecideItems) Summary() string {
	if len(op.Corrections) > 0 {
		return withReason(fmt.Sprintf("approved %s, with %s changed or left out", Join(op.Items), Count(len(op.Corrections), "check")), op.Why)
	}
	if op.Approve {
		return withReason("approved "+Join(op.Items), op.Why)
	}
	return withReason("rejected "+Join(op.Items), op.Why)
}

func (op *DecideItems) apply(c *Contract, ev Event) error {
	if err := cmp.Or(ev.Actor.MustBePerson("approve or reject"), CheckLength(op.Why)); err != nil {
		return err
	}

	var items []*Item
	for _, id := range unique(op.Items) {
		it, ok := c.Item(id)
		if !ok {
			return c.notFound("inbox item", id.String())
		}
		reconsiders := op.Approve && it.canReconsider()
		if it.Status != ItemOpen && !reconsiders {
			return fault.New(fault.Conflict, "%s is already %s", id, it.Status).Try("run `stepseal inbox`")
		}
		items = append(items, it)
	}
	if len(op.Corrections) > 0 {
		if err := correctItem(c, items, op); err != nil {
			return err
		}
	}

	for _, it := range append(items, duplicateItems(c, items)...) {
		it.Answer = op.Why
		if op.Approve {
			approve(c, it)
		} else {
			reject(c, it)
		}
	}
	return nil
}

// duplicateItems lists the other open items whose files are all among those of
// the decided items. Two seals can wait for the same change, and a person should
// have to decide it only once.
func duplicateItems(c *Contract, decided []*Item) []*Item {
	type question struct {
		kind ItemKind
		file FileVersion
	}
	isAnswered := map[question]bool{}
	for _, it := range decided {
		for _, file := range it.Files {
			isAnswered[question{it.Kind, file}] = true
		}
	}

	var duplicates []*Item
	isDecided := setOf(decided)
	for i := range c.Inbox {
		it := &c.Inbox[i]
		if it.Status != ItemOpen || !it.isAboutFiles() || isDecided[it] {
			continue
		}
		isUndecided := func(file FileVersion) bool { return !isAnswered[question{it.Kind, file}] }
		if !slices.ContainsFunc(it.Files, isUndecided) {
			duplicates = append(duplicates, it)
		}
	}
	return duplicates
}

// canReconsider reports whether the item was rejected and may still be approved.
// Rejecting a proposal discards it, so a proposal has to be made again.
func (it *Item) canReconsider() bool {
	switch it.Kind {
	case ItemPlan, ItemDecision, ItemConfirm, ItemCommands, ItemPermissions, ItemBlocked:
		return false
	}
	return it.Status == ItemRejected
}

// isTaskProposal reports whether the item is the one that proposed the task itself.
func isTaskProposal(c *Contract, it *Item) bool {
	return c.Status == TaskProposed && it.ID == c.Inbox[0].ID
}

// approve marks an item approved and makes the change that it asked for.
func approve(c *Contract, it *Item) {
	it.Status = ItemApproved
	switch it.Kind {
	case ItemPlan:
		if isTaskProposal(c, it) {
			c.Status = TaskActive
		}
		addTerms(c, *it.Plan)
		setProposedSteps(c, it.Steps, Pending)
	case ItemDecision:
		c.Notes[it.Note-1].Status = NoteOpen
	case ItemCheck:
		addApprovedChecks(c, it)
	case ItemCommands:
		c.Unaccepted = without(c.Unaccepted, it.Commands)
	case ItemPermissions:
		c.UnacceptedPermissions = nil
	case ItemScope:
		c.Scope.Granted = union(c.Scope.Granted, it.Globs)
	case ItemBlocked:
		grantScopeOfBlocker(c, it)
	case ItemConfirm:
		if s, err := c.Step(it.Step); err == nil {
			s.Confirmed = true
		}
	}
}

// reject marks an item rejected. A claimed step that waited for the item fails.
func reject(c *Contract, it *Item) {
	it.Status = ItemRejected
	discardProposal(c, it)
	if it.Kind == ItemCommands {
		removeCommands(c, it.Commands)
	}
	revokePermissions(c, it.Permissions)
	if it.Kind == ItemBlocked {
		if s, err := c.Step(it.Steps[0]); err == nil {
			clearReportedBlockers(c, s)
		}
	}
	if isTaskProposal(c, it) {
		c.end(TaskClosed)
	}
	if s, err := c.Step(it.Step); err == nil && s.Status == Claimed {
		failStep(c, s, FailedAttempt{Reason: it.RejectionText()})
	}
}

// RejectionText says in a sentence that a person rejected the item, and why.
func (it *Item) RejectionText() string {
	return withReason(fmt.Sprintf("a person rejected %s (%s)", it.ID, it.Summary), it.Answer)
}

// discardProposal drops the steps and resolves the note that an item proposed.
func discardProposal(c *Contract, it *Item) {
	setProposedSteps(c, it.Steps, Dropped)
	if it.Note != 0 {
		c.Notes[it.Note-1].Status = NoteResolved
	}
}

// setProposedSteps gives a status to each of the steps that is still proposed.
func setProposedSteps(c *Contract, steps []StepID, status StepStatus) {
	for _, id := range steps {
		if s, err := c.Step(id); err == nil && s.Status == Proposed {
			s.Status = status
		}
	}
}
