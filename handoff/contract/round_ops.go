package contract

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/fault"
)

// What a run leaves for a person. Each item's one step is in Steps.
const (
	ItemCheck ItemKind = "check" // a command that a planner proposed
	ItemRound ItemKind = "round" // work that a round could not seal by itself
)

// ByAudit is the basis of a step with no check of its own, which an auditor passed.
const ByAudit Basis = "audited"

// MaxPlanned is how many steps a planner may add at once.
const MaxPlanned = 10

// Planned adds a planner's steps. They need no approval because they widen
// nothing: each is held to the task's scope, and a command that no person has
// accepted waits in the inbox.
type Planned struct {
	Ticket TicketID   `json:"ticket"`
	Steps  []StepSpec `json:"steps"`
}

// Summary implements [Op].
func (op *Planned) Summary() string { return "planned " + (&Plan{Steps: op.Steps}).describe() }

func (op *Planned) apply(c *Contract, ev Event) error {
	if len(op.Steps) > MaxPlanned || len(c.Steps)+len(op.Steps) > MaxSteps {
		return fault.New(fault.Usage, "%d steps are too many; the limit is %d at once", len(op.Steps), MaxPlanned)
	}
	accepted := c.Commands()
	for _, asked := range op.Steps {
		step := Step{ID: StepID(len(c.Steps) + 1), Status: Pending, Planned: true, StepSpec: StepSpec{
			Title: asked.Title, Scope: asked.Scope, After: asked.After, Phase: asked.Phase, Risk: asked.Risk,
		}}
		if err := cmp.Or(asked.validate(), c.validateOrder(&step), c.checkWithinScope(asked.Scope)); err != nil {
			return err
		}
		if len(without(asked.Checks, accepted)) == 0 {
			step.Checks = asked.Checks
		} else { // All of them wait, or the step could seal on the easy part.
			summary := fmt.Sprintf("a new check for %s (%s)", step.ID, step.Title)
			c.addItem(ev, Item{Kind: ItemCheck, Summary: summary, Steps: []StepID{step.ID}, Checks: asked.Checks})
		}
		c.Steps = append(c.Steps, step)
	}
	return nil
}

// checkWithinScope refuses a glob that plainly leaves the task's scope. One that does
// so less plainly gains nothing: see [Contract.InScope].
func (c *Contract) checkWithinScope(globs Globs) error {
	for _, glob := range globs {
		if !slices.Contains(c.Scope.Files, glob) && !c.InScope(Path(strings.Trim(strings.TrimPrefix(glob, "./"), "/")), &Step{}) {
			return fault.New(fault.Forbidden, "the scope %q is outside the task's (%s)", glob, strings.Join(c.Scope.Files, ", "))
		}
	}
	return nil
}

// addApprovedChecks gives a step the commands of an approved item. A seal that did
// not rest on them now waits for them.
func (c *Contract) addApprovedChecks(it *Item) {
	s, err := c.Step(it.Steps[0])
	if err != nil {
		return
	}
	s.Checks = union(s.Checks, it.Checks)
	if s.Status == Verified {
		s.Status = Claimed
		s.Seal = nil
		it.Step = s.ID
	}
}

// SealRound seals a step on what the controller found, with an auditor's pass or a
// person's approval wherever checks alone are not enough.
type SealRound struct {
	Sealed
	Ticket   TicketID `json:"ticket"`
	Claim    string   `json:"claim,omitempty"`
	Audit    *Audit   `json:"audit,omitempty"`
	Approval ItemID   `json:"approval,omitempty"`
}

// Summary implements [Op].
func (op *SealRound) Summary() string {
	if op.Audit != nil {
		return fmt.Sprintf("%s, audited by %s", op.Sealed.Summary(), op.Audit.Route)
	}
	return op.Sealed.Summary()
}

func (op *SealRound) apply(c *Contract, ev Event) error {
	s, err := c.Workable(op.Step)
	if err != nil {
		return err
	}
	approval := c.ApprovedWork(s.ID)
	approved := approval != nil && approval.ID == op.Approval
	audited := op.Audit != nil
	switch {
	case audited && !op.Audit.Pass:
		return fault.New(fault.Failed, "the auditor did not pass step %s", s.ID)
	case s.NeedsJudge() && !audited && !approved:
		return fault.New(fault.Waiting, "step %s needs an audit or a person", s.ID)
	case approved:
		approval.Status = ItemSpent
	}
	s.Status, s.Claim, s.Confirmed = Claimed, cmp.Or(op.Claim, s.Claim), true
	if err := op.Sealed.apply(c, ev); err != nil || !audited {
		return err
	}
	s.Seal.Auditor = op.Audit.Route
	if s.Seal.Basis == ByConfirmation {
		s.Seal.Basis = ByAudit
	}
	return nil
}

// NeedsJudge reports whether a round cannot seal the step on checks alone.
func (s *Step) NeedsJudge() bool { return len(s.Checks) == 0 || s.Risk == HighRisk }

// PlannerChoseChecks reports whether no person has accepted a planned step's
// checks as the test of that step, though they are accepted for something else.
func (c *Contract) PlannerChoseChecks(s *Step) bool {
	return s.Planned && !slices.ContainsFunc(c.Inbox, func(it Item) bool {
		return it.Kind == ItemCheck && it.Status == ItemApproved && it.Steps[0] == s.ID
	})
}

// ApprovedWork is a round's work on a step that a person has approved, and that
// is still to be promoted, or nil.
func (c *Contract) ApprovedWork(step StepID) *Item {
	for i, it := range slices.Backward(c.Inbox) {
		if it.Kind == ItemRound && it.Status == ItemApproved && it.blocksSeal(step) {
			return &c.Inbox[i]
		}
	}
	return nil
}

// Refused records work that a round did not promote, as an approach not to repeat.
type Refused struct {
	Ticket TicketID `json:"ticket"`
	Step   StepID   `json:"step"`
	FailedAttempt
	Ref string `json:"ref,omitempty"`
	// Attempt is false when nothing has shown the work to be wrong.
	Attempt bool `json:"attempt,omitempty"`
}

// Summary implements [Op].
func (op *Refused) Summary() string {
	return withReason(fmt.Sprintf("refused round %s on %s", op.Ticket, op.Step), op.Reason)
}

func (op *Refused) apply(c *Contract, ev Event) error {
	s, err := c.acceptedStep(op.Step)
	if err != nil {
		return err
	}
	if approval := c.ApprovedWork(s.ID); approval != nil {
		approval.Status = ItemSpent
	}
	if op.Attempt {
		c.failStep(s, op.FailedAttempt)
	} else if op.Evidence != 0 {
		s.FailedAttempt = new(op.FailedAttempt)
	}
	text := fmt.Sprintf("round %s: %s", op.Ticket, op.Reason)
	if op.Evidence != 0 {
		text += fmt.Sprintf("; evidence %s", op.Evidence)
	}
	if op.Ref != "" {
		text += "; its work is in " + op.Ref
	}
	c.addNote(ev, Note{NoteSpec: NoteSpec{Kind: Failure, Text: text}, Step: s.ID})
	return nil
}

// HoldRound puts a round's work to a person.
type HoldRound struct {
	Ticket TicketID  `json:"ticket"`
	Step   StepID    `json:"step"`
	Why    string    `json:"why"`
	Files  []Content `json:"files,omitempty"`
	From   string    `json:"from_tree"`
	To     string    `json:"to_tree"`
}

// Summary implements [Op].
func (op *HoldRound) Summary() string {
	return withReason(op.Step.String()+" waits for a person", op.Why)
}

func (op *HoldRound) apply(c *Contract, ev Event) error {
	s, err := c.acceptedStep(op.Step)
	if err != nil {
		return err
	}
	if approval := c.ApprovedWork(s.ID); approval != nil {
		approval.Status = ItemSpent
	}
	c.addItem(ev, Item{
		Kind: ItemRound, Summary: fmt.Sprintf("the work of round %s on %s (%s): %s", op.Ticket, s.ID, s.Title, op.Why),
		Why:   "once it is approved, `stepseal run` checks it again and puts it in your tree",
		Steps: []StepID{s.ID}, Files: op.Files, From: op.From, To: op.To,
	})
	return nil
}
