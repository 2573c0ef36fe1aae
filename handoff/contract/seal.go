package contract

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stepseal/stepseal/handoff/fault"
)

// Proof is the part of a piece of evidence that a seal rests on.
type Proof struct {
	Evidence EvidenceID `json:"evidence"`
	Command  string     `json:"command"`
	Tree     string     `json:"tree"`
	Outcome  Outcome    `json:"outcome"`
	// Expected is the step's ExpectFail, when the check failed as it says.
	Expected string `json:"expected,omitempty"`
	Flaky    bool   `json:"flaky,omitempty"`
}

// SealEvidence is what the controller found on one tree. The contract does not
// take the controller's word that they suffice: it checks them itself.
type SealEvidence struct {
	Checkpoint CheckpointID `json:"checkpoint"` // the tree, kept
	Tree       string       `json:"tree"`
	Proofs     []Proof      `json:"proofs"`
	// Renewed are the sealed steps that were stale and had their checks re-run.
	Renewed []StepID  `json:"renewed,omitempty"`
	Outputs []Content `json:"outputs,omitempty"`
	// Caveats are what a person should know of a pass, such as a changed test.
	Caveats []string `json:"caveats,omitempty"`
}

// findEvidence finds evidence on this tree for each command that satisfies ok.
func (g *SealEvidence) findEvidence(commands []string, ok func(Proof) bool) (ids []EvidenceID, flaky bool, err error) {
	for _, command := range commands {
		i := slices.IndexFunc(g.Proofs, func(p Proof) bool { return p.Command == command && p.Tree == g.Tree && ok(p) })
		if i < 0 {
			return nil, false, fault.New(fault.Conflict, "there is no passing evidence for `%s` on this tree", command).
				Try("the task changed while its checks ran; repeat the command")
		}
		ids = append(ids, g.Proofs[i].Evidence)
		flaky = flaky || g.Proofs[i].Flaky
	}
	return ids, flaky, nil
}

func isPass(p Proof) bool { return p.Outcome == Pass }

// accept renews the re-run steps and moves the accepted checkpoint. A check
// counts if it passed, or if excused says that its failure is the one wanted.
func (g *SealEvidence) accept(c *Contract, excused func(Proof) bool) error {
	counts := func(p Proof) bool { return isPass(p) || excused(p) }
	if _, _, err := g.findEvidence(c.Checks, counts); err != nil {
		return err
	}
	for _, id := range g.Renewed {
		s, err := c.Step(id)
		if err != nil {
			return err
		}
		if s.Status != Verified || s.Seal.Basis != ByEvidence {
			continue // A person edited or dropped it meanwhile.
		}
		if _, _, err := g.findEvidence(s.Checks, counts); err != nil {
			return err
		}
		if ids, flaky, err := g.findEvidence(s.Checks, isPass); err == nil {
			seal := *s.Seal
			seal.Tree = g.Tree
			seal.Evidence = ids
			seal.Flaky = seal.Flaky || flaky
			seal.Elsewhere = false
			s.Seal = &seal
		}
	}
	c.Accepted = g.Checkpoint
	c.FailedAttempt = nil
	c.recordOutputs(g.Outputs)
	return nil
}

// recordOutputs records the latest content of files that checks write.
func (c *Contract) recordOutputs(outputs []Content) { c.Outputs = Latest(c.Outputs, outputs...) }

// Latest returns a new list in which newer replaces what it has the paths of.
func Latest(older []Content, newer ...Content) []Content {
	replaced := make(map[Path]bool, len(newer))
	for _, f := range newer {
		replaced[f.Path] = true
	}
	return union(slices.DeleteFunc(slices.Clone(older), func(f Content) bool { return replaced[f.Path] }), newer)
}

// Sealed marks a step verified.
type Sealed struct {
	Step StepID `json:"step"`
	SealEvidence
	Unchanged bool `json:"unchanged,omitempty"`
	// Tests are the files of an expected failure, protected from now on.
	Tests []Path `json:"tests,omitempty"`
}

// Summary implements [Op].
func (op *Sealed) Summary() string { return fmt.Sprintf("sealed %s at %s", op.Step, op.Checkpoint) }

func (op *Sealed) apply(c *Contract, ev Event) error {
	s, err := c.Workable(op.Step)
	if err != nil {
		return err
	}
	if s.Status != Claimed && s.Status != Verified {
		return fault.New(fault.Conflict, "step %s became %s while its checks ran", s.ID, s.Status).
			Try("run `stepseal step verify %s` again", s.ID)
	}
	expected := func(p Proof) bool { return s.ExpectFail != "" && p.Outcome == Fail && p.Expected == s.ExpectFail }
	seal := Seal{Basis: ByEvidence, At: ev.At, Checkpoint: op.Checkpoint, Tree: op.Tree, Unchanged: op.Unchanged}
	shows := isPass
	switch {
	case len(s.Checks) == 0 && !s.Confirmed:
		return fault.New(fault.Waiting, "step %s has no check, and no person has confirmed it", s.ID).
			Try("run `stepseal step confirm %s`", s.ID)
	case len(s.Checks) == 0:
		seal.Basis = ByConfirmation
	case s.ExpectFail != "":
		seal.Basis = ByExpectedFail
		shows = expected
		for _, p := range op.Tests {
			c.Scope.Protect = union(c.Scope.Protect, Globs{Exactly(p)})
		}
	}
	seal.Evidence, seal.Flaky, err = op.findEvidence(s.Checks, shows)
	if err != nil {
		return err
	}
	if err := op.accept(c, expected); err != nil {
		return err
	}
	seal.Caveats = op.Caveats
	if s.Seal != nil { // Passing again does not put a test back.
		seal.Caveats = union(s.Seal.Caveats, op.Caveats)
	}
	s.Status = Verified
	s.Seal = &seal
	s.FailedAttempt = nil
	s.Confirmed = false
	c.withdrawItems(func(it *Item) bool { return it.blocksSeal(s.ID) })
	return nil
}

// Unsealed records why a step's checks did not seal it. A red one is a failed
// attempt; after any other the step stays claimed. With no step, it is the
// task's end that was not reached.
type Unsealed struct {
	Step StepID `json:"step,omitempty"`
	FailedAttempt
	Red     bool      `json:"red,omitempty"`
	Outputs []Content `json:"outputs,omitempty"`
}

// Summary implements [Op].
func (op *Unsealed) Summary() string {
	if op.Step == 0 {
		return withReason("the task is not done", op.Reason)
	}
	if op.Red {
		return withReason(op.Step.String()+" failed", op.Reason)
	}
	return withReason(op.Step.String()+" is not sealed", op.Reason)
}

func (op *Unsealed) apply(c *Contract, _ Event) error {
	c.recordOutputs(op.Outputs)
	setback := op.FailedAttempt
	if op.Step == 0 {
		if op.Red {
			c.FailedAttempt = &setback
		}
		return nil
	}
	s, err := c.acceptedStep(op.Step)
	if err != nil {
		return err
	}
	switch {
	case op.Red:
		c.failStep(s, setback)
	case s.Status == Claimed:
		s.FailedAttempt = &setback
	}
	return nil
}

func (c *Contract) failStep(s *Step, setback FailedAttempt) {
	if s.Status != Blocked {
		s.Status = Failed
	}
	s.FailedAttempt = &setback
	s.Seal = nil
	s.Confirmed = false
	s.Attempts++
	c.withdrawItems(func(it *Item) bool { return it.blocksSeal(s.ID) })
}

// Done ends a task whose steps and requirements all hold.
type Done struct{ SealEvidence }

// Summary implements [Op].
func (op *Done) Summary() string { return "finished the task at " + op.Checkpoint.String() }

func (op *Done) apply(c *Contract, ev Event) error {
	if err := cmp.Or(ev.Actor.MustBePerson("finish a task"), c.Finishable()); err != nil {
		return err
	}
	for i, r := range c.Requirements {
		if r.Check == "" || r.Status == RequirementDropped {
			continue
		}
		if _, _, err := op.findEvidence([]string{r.Check}, isPass); err != nil {
			return err
		}
		c.Requirements[i].Status = RequirementVerified
	}
	c.end(TaskDone)
	c.proposeLessonsFromNotes(ev)
	return op.accept(c, func(Proof) bool { return false })
}

// Finishable reports what, short of running checks, keeps the task from done.
func (c *Contract) Finishable() error {
	if err := c.Writable(); err != nil {
		return err
	}
	if c.Status == TaskProposed {
		return fault.New(fault.Waiting, "task %s is a proposal that no person has accepted", c.ID).Try("run `stepseal inbox`")
	}
	for _, s := range c.Steps {
		if s.Unfinished() {
			return fault.New(fault.Failed, "step %s is %s, not sealed", s.ID, s.Status).
				Try("run `stepseal step verify %s`, or end the task unverified with `stepseal task close`", s.ID)
		}
	}
	for _, r := range c.Requirements {
		if r.Check == "" && r.Status == RequirementOpen {
			return fault.New(fault.Waiting, "requirement %s has no check, and no person has confirmed it: %s", r.ID, r.Text).
				Try("run `stepseal requirement confirm %s`", r.ID)
		}
	}
	return nil
}

// SameTerms reports whether a review made under was still holds for a step:
// the scope, the gate and the accepted checkpoint are what they were.
func (c *Contract) SameTerms(was *Contract, step StepID) bool {
	scope := func(c *Contract) Globs {
		if s, err := c.Step(step); err == nil {
			return s.Scope
		}
		return nil
	}
	return c.Accepted == was.Accepted && slices.Equal(scope(c), scope(was)) &&
		slices.Equal(c.Scope.Files, was.Scope.Files) && slices.Equal(c.Scope.Protect, was.Scope.Protect) &&
		len(without(was.Scope.Granted, c.Scope.Granted)) == 0
}
