package contract

import (
	"fmt"
	"slices"

	"github.com/stepseal/stepseal/handoff/fault"
)

// ItemBlocked tells a person that an agent has given up on a step, as it should when
// a check is wrong or cannot be met. The step is in Steps, and the blocker in Note.
//
// Approving it keeps the step blocked for the person to mend. Rejecting it sends the step back to the agent.
// If it asks for more scope, in Globs, then approving it grants that and frees the step.
const ItemBlocked ItemKind = "blocked"

// BlockedRound is what an executor that gave up on its step left behind, and what it asks for.
type BlockedRound struct {
	Files []FileVersion `json:"files,omitempty"`
	From  string        `json:"from_tree"`
	To    string        `json:"to_tree"`
	Scope Globs         `json:"scope,omitempty"` // the files that it also needs to change
}

// validate accepts a nil b.
func (b *BlockedRound) validate(by Actor) error {
	if b == nil {
		return nil
	}
	if by.Role != Controller {
		return fault.New(fault.Forbidden, "only a run can block a step with a round's work")
	}
	return b.Scope.Validate()
}

// Validate returns an error if any glob is malformed, or leaves the repository.
func (g Globs) Validate() error { return validateEach(g, validateGlob) }

// askAboutBlocker puts an agent's blocker in the inbox, in place of any earlier one for the step.
func askAboutBlocker(c *Contract, ev Event, n *Note, round *BlockedRound) {
	const maxSummaryRunes = 200
	c.withdrawItems(func(it *Item) bool { return it.isBlockerOf(n.Step) })
	item := Item{Kind: ItemBlocked, Steps: []StepID{n.Step}, Note: n.ID}
	if round != nil {
		item.Files = round.Files
		item.From = round.From
		item.To = round.To
		item.Globs = round.Scope
	}
	reason := n.Text
	if runes := []rune(reason); len(runes) > maxSummaryRunes {
		reason = string(runes[:maxSummaryRunes]) + "…"
		item.Why = n.Text
	}
	item.Summary = fmt.Sprintf("the agent blocked %s: %s", n.Step, reason)
	c.addItem(ev, item)
}

func (it *Item) isBlockerOf(step StepID) bool { return it.Kind == ItemBlocked && it.Steps[0] == step }

func (it *Item) asksForScopeOf(step StepID) bool { return it.isBlockerOf(step) && len(it.Globs) > 0 }

// grantScopeOfBlocker gives a blocked step the scope that it asked for, if any, and frees it.
func grantScopeOfBlocker(c *Contract, it *Item) {
	s, err := c.Step(it.Steps[0])
	if err != nil || len(it.Globs) == 0 {
		return
	}
	c.Scope.Granted = union(c.Scope.Granted, it.Globs)
	clearReportedBlockers(c, s)
}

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
