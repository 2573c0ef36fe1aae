package contract

import (
	"fmt"
	"slices"
)

// ItemBlocked tells a person that an agent has given up on a step, as it should when
// a check is wrong or cannot be met. The step is in Steps, and the blocker in Note.
//
// Approving it keeps the step blocked for the person to mend. Rejecting it sends the step back to the agent.
const ItemBlocked ItemKind = "blocked"

// askAboutBlocker puts an agent's blocker in the inbox, in place of any earlier one for the step.
func askAboutBlocker(c *Contract, ev Event, n *Note) {
	const maxSummaryRunes = 200
	c.withdrawItems(func(it *Item) bool { return it.isBlockerOf(n.Step) })
	item := Item{Kind: ItemBlocked, Steps: []StepID{n.Step}, Note: n.ID}
	reason := n.Text
	if runes := []rune(reason); len(runes) > maxSummaryRunes {
		reason = string(runes[:maxSummaryRunes]) + "…"
		item.Why = n.Text
	}
	item.Summary = fmt.Sprintf("the agent blocked %s: %s", n.Step, reason)
	c.addItem(ev, item)
}

func (it *Item) isBlockerOf(step StepID) bool { return it.Kind == ItemBlocked && it.Steps[0] == step }

// HasReportedBlocker reports whether a step is blocked for a reason that an agent put in the inbox.
func (c *Contract) HasReportedBlocker(step StepID) bool {
	return slices.ContainsFunc(c.Inbox, func(it Item) bool { return it.isBlockerOf(step) && c.Notes[it.Note-1].Status == NoteOpen })
}

// isAskingAbout reports whether the same blocker of the step already waits in the inbox.
func isAskingAbout(c *Contract, step StepID, reason string) bool {
	return c.hasOpenItem(func(it *Item) bool { return it.isBlockerOf(step) && c.Notes[it.Note-1].Text == reason })
}

// agreedToBlock reports whether a person has approved an agent's blocker.
func agreedToBlock(c *Contract, n *Note) bool {
	return slices.ContainsFunc(c.Inbox, func(it Item) bool {
		return it.Kind == ItemBlocked && it.Note == n.ID && it.Status == ItemApproved
	})
}

// clearReportedBlockers resolves the blockers of a step that agents reported to a person.
func clearReportedBlockers(c *Contract, s *Step) {
	c.withdrawItems(func(it *Item) bool { return it.isBlockerOf(s.ID) })
	wasReported := false
	for _, it := range c.Inbox {
		if it.isBlockerOf(s.ID) {
			c.Notes[it.Note-1].Status = NoteResolved
			wasReported = true
		}
	}
	if wasReported && s.Status == Blocked && len(c.Blockers(s.ID)) == 0 {
		s.Status = Pending
	}
}
