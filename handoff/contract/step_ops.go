package contract

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stepseal/stepseal/handoff/fault"
)

// Start makes a step the active one.
type Start struct {
	noText
	Step StepID `json:"step"`
}

// Summary implements [Op].
func (op *Start) Summary() string { return "started " + op.Step.String() }

func (op *Start) apply(c *Contract, ev Event) error {
	s, err := c.WorkableStep(op.Step)
	if err != nil {
		return err
	}
	if s.Status == Verified {
		return fault.New(fault.Usage, "step %s is already sealed", s.ID).Try("run `stepseal task show` for the next one")
	}
	if err := unblock(c, s, ev); err != nil {
		return err
	}
	for i := range c.Steps {
		if c.Steps[i].Status == Active {
			c.Steps[i].Status = Pending
		}
	}
	s.Status = Active
	s.Confirmed = false
	return nil
}

// unblock resolves a step's blockers. Only a person may resolve a blocker that a
// person added or agreed to.
func unblock(c *Contract, s *Step, ev Event) error {
	c.withdrawItems(func(it *Item) bool { return it.isBlockerOf(s.ID) })
	for i := range c.Notes {
		n := &c.Notes[i]
		if n.Kind != Blocker || n.Step != s.ID || n.Status != NoteOpen {
			continue
		}
		if (n.By.IsPerson() || agreedToBlock(c, n)) && !ev.Actor.IsPerson() {
			return fault.New(fault.Waiting, "a person blocked step %s: %s", s.ID, n.Text).
				Try("a person frees it with `stepseal step start %s`", s.ID)
		}
		n.Status = NoteResolved
	}
	return nil
}

// Claim records that someone says a step is finished. The host saves the claim
// before it runs the checks.
type Claim struct {
	Step StepID `json:"step"`
	Text string `json:"text,omitempty"`
}

// Summary implements [Op].
func (op *Claim) Summary() string { return withReason("claimed "+op.Step.String(), op.Text) }

func (op *Claim) apply(c *Contract, ev Event) error {
	s, err := c.WorkableStep(op.Step)
	if err != nil {
		return err
	}
	if err := CheckLength(op.Text); err != nil {
		return err
	}
	s.Status = Claimed
	s.Claim = op.Text
	s.Seal = nil
	s.FailedAttempt = nil
	if !ev.Actor.IsPerson() {
		s.Confirmed = false // The agent may have changed the work since it was confirmed.
	}
	return unblock(c, s, ev)
}

// Confirm records that a person accepts a step that has no check. The task's
// checks must still pass before the step is sealed.
type Confirm struct {
	Step StepID `json:"step"`
}

// Summary implements [Op].
func (op *Confirm) Summary() string { return "confirmed " + op.Step.String() }

func (op *Confirm) apply(c *Contract, ev Event) error {
	if err := ev.Actor.MustBePerson("confirm a step"); err != nil {
		return err
	}
	s, err := c.WorkableStep(op.Step)
	if err != nil {
		return err
	}
	if len(s.Checks) > 0 {
		return fault.New(fault.Usage, "step %s has a check, so only its check can seal it", s.ID).
			Try("run `stepseal step verify %s`", s.ID)
	}
	s.Status = Claimed
	s.Confirmed = true
	s.Seal = nil
	s.FailedAttempt = nil
	return unblock(c, s, ev)
}

// Block says that a step cannot go on, and why.
type Block struct {
	noCommands
	Step StepID `json:"step"`
	Why  string `json:"why"`
	// Ask puts the blocker in the inbox. The host sets it for an agent.
	Ask bool `json:"ask,omitempty"`
	// Round is set if the agent is a round's executor. Only the host may set it.
	Round *BlockedRound `json:"round,omitempty"`
}

// Summary implements [Op].
func (op *Block) Summary() string { return withReason("blocked "+op.Step.String(), op.Why) }

// Texts implements [Request].
func (op *Block) Texts() []*string { return []*string{&op.Why} }

func (op *Block) apply(c *Contract, ev Event) error {
	s, err := c.acceptedStep(op.Step)
	if err != nil {
		return err
	}
	if s.Status == Verified {
		return fault.New(fault.Usage, "step %s is sealed, so nothing blocks it", s.ID).Try("run `stepseal note blocker TEXT`")
	}
	if err := CheckLength(op.Why); err != nil {
		return err
	}
	if err := op.Round.validate(ev.Actor); err != nil {
		return err
	}
	s.Status = Blocked
	s.Confirmed = false
	why := cmp.Or(op.Why, "no reason given")
	if op.Ask && isAskingAbout(c, s.ID, why) {
		return nil
	}
	note := c.addNote(ev, Note{NoteSpec: NoteSpec{Kind: Blocker, Text: why}, Step: s.ID})
	if op.Ask {
		askAboutBlocker(c, ev, note, op.Round)
	}
	return nil
}

// EditStep changes a step. A nil field leaves that part of the step as it is.
type EditStep struct {
	Step         StepID    `json:"step"`
	Title        *string   `json:"title,omitempty"`
	Checks       *[]string `json:"checks,omitempty"`
	Scope        *Globs    `json:"scope,omitempty"`
	Watch        *Globs    `json:"watch,omitempty"`
	After        *[]StepID `json:"after,omitempty"`
	Phase        *string   `json:"phase,omitempty"`
	Risk         *string   `json:"risk,omitempty"`
	Timeout      *Duration `json:"timeout,omitempty"`
	Retries      *int      `json:"retries,omitempty"`
	Isolate      *bool     `json:"isolate,omitempty"`
	Report       *string   `json:"report,omitempty"`
	ExpectFail   *string   `json:"expect_fail,omitempty"`
	ChangesTests *Globs    `json:"changes_tests,omitempty"`
}

// Summary implements [Op].
func (op *EditStep) Summary() string { return "edited " + op.Step.String() }

// Texts implements [Request].
func (op *EditStep) Texts() []*string {
	return slices.DeleteFunc([]*string{op.Title, op.Phase}, func(s *string) bool { return s == nil })
}

// Commands implements [Request].
func (op *EditStep) Commands() []string {
	if op.Checks == nil {
		return nil
	}
	return *op.Checks
}

func (op *EditStep) apply(c *Contract, ev Event) error {
	if err := ev.Actor.MustBePerson("edit a step"); err != nil {
		return err
	}
	s, err := c.Step(op.Step)
	if err != nil {
		return err
	}

	old := s.StepSpec
	setIfGiven(&s.Title, op.Title)
	setListIfGiven(&s.Checks, op.Checks)
	setListIfGiven(&s.Scope, op.Scope)
	setListIfGiven(&s.Watch, op.Watch)
	setListIfGiven(&s.After, op.After)
	setIfGiven(&s.Phase, op.Phase)
	setIfGiven(&s.Risk, op.Risk)
	setIfGiven(&s.Timeout, op.Timeout)
	setIfGiven(&s.Retries, op.Retries)
	setIfGiven(&s.Isolate, op.Isolate)
	setIfGiven(&s.Report, op.Report)
	setIfGiven(&s.ExpectFail, op.ExpectFail)
	setListIfGiven(&s.ChangesTests, op.ChangesTests)

	if !slices.Equal(old.Checks, s.Checks) || old.ExpectFail != s.ExpectFail || old.Report != s.Report {
		s.SharesChecks = false
		// Results of the old checks say nothing about the new ones.
		s.Seal = nil
		s.Reopened = nil
		s.FailedAttempt = nil
		s.Confirmed = false
		clearReportedBlockers(c, s)
		if s.Status == Verified || s.Status == Claimed || s.Status == Failed {
			s.Status = Pending
		}
		c.withdrawSealItems(s.ID)
	}
	if !slices.Equal(old.Scope, s.Scope) && c.hasOpenItem(func(it *Item) bool { return it.asksForScopeOf(s.ID) }) {
		clearReportedBlockers(c, s)
	}
	return cmp.Or(s.validate(), validateOrder(c, s))
}

func setIfGiven[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}

func setListIfGiven[L ~[]T, T comparable](field, value *L) {
	if value != nil {
		*field = unique(*value)
	}
}

// Move changes a step's position in the list. Exactly one of To, Before and
// After must be set.
type Move struct {
	noText
	Step   StepID `json:"step"`
	To     int    `json:"to,omitempty"` // the new position, counted from 1
	Before StepID `json:"before,omitempty"`
	After  StepID `json:"after,omitempty"`
}

// Summary implements [Op].
func (op *Move) Summary() string {
	switch {
	case op.Before != 0:
		return fmt.Sprintf("moved %s before %s", op.Step, op.Before)
	case op.After != 0:
		return fmt.Sprintf("moved %s after %s", op.Step, op.After)
	}
	return fmt.Sprintf("moved %s to place %d", op.Step, op.To)
}

func (op *Move) apply(c *Contract, ev Event) error {
	if err := ev.Actor.MustBePerson("reorder steps"); err != nil {
		return err
	}
	s, err := c.Step(op.Step)
	if err != nil {
		return err
	}
	total := len(c.Steps)
	if !op.hasOneDestination() {
		return fault.New(fault.Usage, "a move needs one destination").
			Try("give a place from 1 to %d, or another step to go before or after", total)
	}

	moved := *s
	others := slices.DeleteFunc(c.Steps, func(s Step) bool { return s.ID == op.Step })
	index := op.To - 1
	if neighbor := cmp.Or(op.Before, op.After); neighbor != 0 {
		index = slices.IndexFunc(others, func(s Step) bool { return s.ID == neighbor })
		if index < 0 {
			return c.notFound("step", neighbor.String())
		}
		if op.After != 0 {
			index++
		}
	}
	if index < 0 || index >= total {
		return fault.New(fault.Usage, "there is no place %d", op.To).Try("choose from 1 to %d", total)
	}
	c.Steps = slices.Insert(others, index, moved)
	return nil
}

// hasOneDestination reports whether exactly one destination is given, other than the step itself.
func (op *Move) hasOneDestination() bool {
	given := 0
	for _, destination := range []int{op.To, int(op.Before), int(op.After)} {
		if destination != 0 {
			given++
		}
	}
	return given == 1 && op.Before != op.Step && op.After != op.Step
}

// Drop takes a step out of the task.
type Drop struct {
	noCommands
	Step StepID `json:"step"`
	Why  string `json:"why,omitempty"`
}

// Summary implements [Op].
func (op *Drop) Summary() string { return withReason("dropped "+op.Step.String(), op.Why) }

// Texts implements [Request].
func (op *Drop) Texts() []*string { return []*string{&op.Why} }

func (op *Drop) apply(c *Contract, ev Event) error {
	if err := ev.Actor.MustBePerson("drop a step"); err != nil {
		return err
	}
	s, err := c.Step(op.Step)
	if err != nil {
		return err
	}
	if err := CheckLength(op.Why); err != nil {
		return err
	}
	s.Status = Dropped
	s.Seal = nil
	s.FailedAttempt = nil
	c.withdrawSealItems(s.ID)
	return unblock(c, s, ev)
}

// TargetStep returns the id of the existing step that a request changes, or zero.
func TargetStep(op Op) StepID {
	switch op := op.(type) {
	case *Start:
		return op.Step
	case *Block:
		return op.Step
	case *EditStep:
		return op.Step
	case *Move:
		return op.Step
	case *Reopen:
		return op.Step
	case *Drop:
		return op.Step
	}
	return 0
}
