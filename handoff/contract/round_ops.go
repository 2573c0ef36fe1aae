package contract

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/fault"
)

// MaxPlanned is how many steps a planner may add at once.
const MaxPlanned = 10

// AddPlannedSteps adds a planner's steps. They need no approval, because they gain no
// rights. Each is limited to the task's scope, and any command that no person
// has accepted waits in the inbox.
type AddPlannedSteps struct {
	Ticket TicketID   `json:"ticket"`
	Steps  []StepSpec `json:"steps"`
}

// Summary implements [Op].
func (op *AddPlannedSteps) Summary() string { return "planned " + (&Plan{Steps: op.Steps}).describe() }

func (op *AddPlannedSteps) apply(c *Contract, ev Event) error {
	if len(op.Steps) > MaxPlanned || len(c.Steps)+len(op.Steps) > MaxSteps {
		return fault.New(fault.Usage, "%d steps are too many; the limit is %d at once", len(op.Steps), MaxPlanned)
	}
	accepted := c.Commands()
	for _, spec := range op.Steps {
		step := Step{ID: StepID(len(c.Steps) + 1), Status: Pending, Planned: true, StepSpec: StepSpec{
			Title: spec.Title, Scope: spec.Scope, After: spec.After, Phase: spec.Phase, Risk: spec.Risk,
		}}
		if err := cmp.Or(spec.validate(), validateOrder(c, &step), checkWithinScope(c, spec.Scope)); err != nil {
			return err
		}
		if len(without(spec.Checks, accepted)) == 0 {
			step.Checks = spec.Checks
		} else {
			// Hold back the accepted checks too, or the step could be sealed on those alone.
			summary := fmt.Sprintf("a new check for %s (%s)", step.ID, step.Title)
			c.addItem(ev, Item{Kind: ItemCheck, Summary: summary, Steps: []StepID{step.ID}, Checks: spec.Checks})
		}
		c.Steps = append(c.Steps, step)
	}
	return nil
}

// checkWithinScope returns an error for a glob that is obviously outside the
// task's scope. It cannot catch every such glob, but one that gets through gains
// nothing, because [Contract.InScope] tests each path against the task's scope too.
func checkWithinScope(c *Contract, globs Globs) error {
	unscopedStep := &Step{} // A step with no scope of its own has the task's.
	for _, glob := range globs {
		asPath := Path(strings.Trim(strings.TrimPrefix(glob, "./"), "/"))
		if !slices.Contains(c.Scope.Files, glob) && !c.InScope(asPath, unscopedStep) {
			return fault.New(fault.Forbidden, "the scope %q is outside the task's (%s)", glob, strings.Join(c.Scope.Files, ", "))
		}
	}
	return nil
}

// addApprovedChecks gives a step the checks of an approved item. If the step was
// sealed without them, it goes back to claimed until they pass.
func addApprovedChecks(c *Contract, it *Item) {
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

// SealRound seals a step with a round's work. Where checks alone are not enough,
// it also needs a passed audit or a person's approval.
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
	s, err := c.WorkableStep(op.Step)
	if err != nil {
		return err
	}
	approval := c.ApprovedWork(s.ID)
	approved := approval != nil && approval.ID == op.Approval
	audited := op.Audit != nil
	switch {
	case audited && !op.Audit.Pass:
		return fault.New(fault.Failed, "the auditor did not pass step %s", s.ID)
	case s.NeedsAuditOrApproval() && !audited && !approved:
		return fault.New(fault.Waiting, "step %s needs an audit or a person", s.ID)
	case approved:
		approval.Status = ItemUsed
	}

	// Sealed expects a claimed step, and a confirmed one if it has no check. The
	// audit or the approval above takes the place of the confirmation.
	s.Status = Claimed
	s.Claim = cmp.Or(op.Claim, s.Claim)
	s.Confirmed = true
	if err := op.Sealed.apply(c, ev); err != nil {
		return err
	}
	if !audited {
		return nil
	}
	s.Seal.Auditor = op.Audit.Route
	if s.Seal.Basis == ByConfirmation {
		s.Seal.Basis = ByAudit
	}
	if s.Seal.Proof == ProofConfirmed {
		s.Seal.Proof = ProofAudited
	}
	return nil
}

// NeedsAuditOrApproval reports whether a round needs an audit or a person's approval to seal the step.
func (s *Step) NeedsAuditOrApproval() bool { return len(s.Checks) == 0 || s.Risk == HighRisk }

// PlannerChoseChecks reports whether a planner picked the step's checks. A person
// has then accepted the commands, but not as the test of this step.
func (c *Contract) PlannerChoseChecks(s *Step) bool {
	return s.Planned && !slices.ContainsFunc(c.Inbox, func(it Item) bool {
		return it.Kind == ItemCheck && it.Status == ItemApproved && it.Steps[0] == s.ID
	})
}

// ApprovedWork returns the item in which a person approved a round's work on the
// step, if that work is not yet in the working tree. Otherwise it returns nil.
func (c *Contract) ApprovedWork(step StepID) *Item {
	for i, it := range slices.Backward(c.Inbox) {
		if it.Kind == ItemRound && it.Status == ItemApproved && it.blocksSeal(step) {
			return &c.Inbox[i]
		}
	}
	return nil
}

// RejectRound records that a round's work was not accepted. It adds a failure note, so
// that the approach is not repeated.
type RejectRound struct {
	Ticket TicketID `json:"ticket"`
	Step   StepID   `json:"step"`
	FailedAttempt
	Ref string `json:"ref,omitempty"`
	// CountsAsAttempt is false when nothing has shown the work to be wrong.
	CountsAsAttempt bool `json:"attempt,omitempty"`
	// Lesson becomes [Note.Lesson].
	Lesson *LessonSpec `json:"lesson,omitempty"`
}

// Summary implements [Op].
func (op *RejectRound) Summary() string {
	return withReason(fmt.Sprintf("refused round %s on %s", op.Ticket, op.Step), op.Reason)
}

func (op *RejectRound) apply(c *Contract, ev Event) error {
	s, err := c.acceptedStep(op.Step)
	if err != nil {
		return err
	}
	useApproval(c, s.ID)
	if op.CountsAsAttempt {
		failStep(c, s, op.FailedAttempt)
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
	c.addNote(ev, Note{NoteSpec: NoteSpec{Kind: Failure, Text: text}, Step: s.ID, Lesson: op.Lesson})
	return nil
}

// HoldRound asks a person to approve a round's work.
type HoldRound struct {
	Ticket TicketID      `json:"ticket"`
	Step   StepID        `json:"step"`
	Why    string        `json:"why"`
	Files  []FileVersion `json:"files,omitempty"`
	From   string        `json:"from_tree"`
	To     string        `json:"to_tree"`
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
	useApproval(c, s.ID)
	c.addItem(ev, Item{
		Kind: ItemRound, Summary: fmt.Sprintf("the work of round %s on %s (%s): %s", op.Ticket, s.ID, s.Title, op.Why),
		Why:   "once it is approved, `stepseal run` checks it again and puts it in your tree",
		Steps: []StepID{s.ID}, Files: op.Files, From: op.From, To: op.To,
	})
	return nil
}

// useApproval marks the approval of a round's work on the step as used, if there is one.
func useApproval(c *Contract, step StepID) {
	if approval := c.ApprovedWork(step); approval != nil {
		approval.Status = ItemUsed
	}
}
