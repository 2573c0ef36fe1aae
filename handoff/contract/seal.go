package contract

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stepseal/stepseal/handoff/fault"
)

// CheckResult holds the fields of an [Evidence] that the contract needs to decide on a seal.
type CheckResult struct {
	Evidence EvidenceID `json:"evidence"`
	Command  string     `json:"command"`
	Tree     string     `json:"tree"`
	Outcome  Outcome    `json:"outcome"`
	// Expected is the step's ExpectFail pattern, if the check failed with output that matches it.
	Expected string      `json:"expected,omitempty"`
	Flaky    bool        `json:"flaky,omitempty"`
	Tests    *TestCounts `json:"tests,omitempty"`
}

// SealEvidence holds the results of running checks on one tree. The contract
// does not trust the caller to have judged them, and checks that they suffice.
type SealEvidence struct {
	Checkpoint CheckpointID  `json:"checkpoint"` // the checkpoint that holds Tree
	Tree       string        `json:"tree"`
	Results    []CheckResult `json:"proofs"`
	// Renewed lists the sealed steps that were stale and had their checks re-run.
	Renewed []StepID      `json:"renewed,omitempty"`
	Outputs []FileVersion `json:"outputs,omitempty"`
	// GoneOutputs lists the earlier outputs that the contract no longer needs to know.
	GoneOutputs []Path `json:"gone_outputs,omitempty"`
	// Caveats are warnings about a pass, such as that a test was changed.
	Caveats []string `json:"caveats,omitempty"`
}

// findEvidence looks for a result of each command that is from this tree and
// satisfies counts. It returns their ids and whether any of them was flaky.
func (e *SealEvidence) findEvidence(commands []string, counts func(CheckResult) bool) (ids []EvidenceID, flaky bool, err error) {
	for _, command := range commands {
		i := slices.IndexFunc(e.Results, func(p CheckResult) bool { return p.Command == command && p.Tree == e.Tree && counts(p) })
		if i < 0 {
			return nil, false, fault.New(fault.Conflict, "there is no passing evidence for `%s` on this tree", command).
				Try("the task changed while its checks ran; repeat the command")
		}
		ids = append(ids, e.Results[i].Evidence)
		flaky = flaky || e.Results[i].Flaky
	}
	return ids, flaky, nil
}

func isPass(p CheckResult) bool { return p.Outcome == Pass }

// accept requires evidence for the task's checks and for the re-run steps. It
// then renews those steps' seals and moves the accepted checkpoint. A result
// counts if it is a pass or an expected failure.
func (e *SealEvidence) accept(c *Contract, isExpectedFailure func(CheckResult) bool) error {
	counts := func(p CheckResult) bool { return isPass(p) || isExpectedFailure(p) }
	if _, _, err := e.findEvidence(c.Checks, counts); err != nil {
		return err
	}

	for _, id := range e.Renewed {
		s, err := c.Step(id)
		if err != nil {
			return err
		}
		if s.Status != Verified || s.Seal.Basis != ByEvidence {
			continue // A person edited or dropped the step while the checks ran.
		}
		if _, _, err := e.findEvidence(s.Checks, counts); err != nil {
			return err
		}
		ids, flaky, err := e.findEvidence(s.Checks, isPass)
		if err != nil {
			continue // An expected failure does not break the older seal, but cannot renew it.
		}
		seal := *s.Seal
		seal.Tree = e.Tree
		seal.Evidence = ids
		seal.Tests = e.testsOf(ids)
		seal.Flaky = seal.Flaky || flaky
		seal.Elsewhere = false
		s.Seal = &seal
	}

	c.Accepted = e.Checkpoint
	c.FailedAttempt = nil
	recordOutputs(c, e.Outputs, e.GoneOutputs)
	return nil
}

// recordOutputs saves the latest content of the files that checks wrote, and drops the names that are gone.
func recordOutputs(c *Contract, outputs []FileVersion, gone []Path) {
	isGone := make(map[Path]bool, len(gone))
	for _, path := range gone {
		isGone[path] = true
	}
	kept := slices.DeleteFunc(slices.Clone(c.Outputs), func(f FileVersion) bool { return isGone[f.Path] })
	c.Outputs = MergeVersions(kept, outputs...)
}

// MergeVersions merges two lists of files into a new one. Where both have a path, the
// newer content wins.
func MergeVersions(older []FileVersion, newer ...FileVersion) []FileVersion {
	replaced := make(map[Path]bool, len(newer))
	for _, f := range newer {
		replaced[f.Path] = true
	}
	return union(slices.DeleteFunc(slices.Clone(older), func(f FileVersion) bool { return replaced[f.Path] }), newer)
}

// Sealed marks a step verified.
type Sealed struct {
	Step StepID `json:"step"`
	SealEvidence
	Unchanged bool `json:"unchanged,omitempty"`
	// Tests lists the test files behind an expected failure. The seal protects them.
	Tests []Path `json:"tests,omitempty"`
	// Proof is empty in an event that was stored before proofs existed.
	Proof         Proof `json:"proof,omitempty"`
	TestsAccepted bool  `json:"tests_accepted,omitempty"`
}

// Summary implements [Op].
func (op *Sealed) Summary() string { return fmt.Sprintf("sealed %s at %s", op.Step, op.Checkpoint) }

func (op *Sealed) apply(c *Contract, ev Event) error {
	s, err := c.WorkableStep(op.Step)
	if err != nil {
		return err
	}
	if s.Status != Claimed && s.Status != Verified {
		return fault.New(fault.Conflict, "step %s became %s while its checks ran", s.ID, s.Status).
			Try("run `stepseal step verify %s` again", s.ID)
	}

	isExpectedFailure := func(p CheckResult) bool { return s.ExpectFail != "" && p.Outcome == Fail && p.Expected == s.ExpectFail }
	seal := Seal{Basis: ByEvidence, At: ev.At, Checkpoint: op.Checkpoint, Tree: op.Tree, Unchanged: op.Unchanged}
	counts := isPass
	switch {
	case len(s.Checks) == 0 && !s.Confirmed:
		return fault.New(fault.Waiting, "step %s has no check, and no person has confirmed it", s.ID).
			Try("run `stepseal step confirm %s`", s.ID)
	case len(s.Checks) == 0:
		seal.Basis = ByConfirmation
	case s.ExpectFail != "":
		seal.Basis = ByExpectedFail
		counts = isExpectedFailure
		for _, p := range op.Tests {
			c.Scope.Protect = union(c.Scope.Protect, Globs{ExactGlob(p)})
		}
	}
	seal.Evidence, seal.Flaky, err = op.findEvidence(s.Checks, counts)
	if err != nil {
		return err
	}
	if err := op.accept(c, isExpectedFailure); err != nil {
		return err
	}

	seal.Proof = op.Proof
	seal.TestsAccepted = op.TestsAccepted
	seal.Tests = op.testsOf(seal.Evidence)
	seal.Caveats = op.Caveats
	if s.Seal != nil {
		// Earlier caveats still apply. For example, a deleted test is still deleted.
		seal.Caveats = union(s.Seal.Caveats, op.Caveats)
		seal.TestsAccepted = seal.TestsAccepted || s.Seal.TestsAccepted
	}
	s.Status = Verified
	s.Seal = &seal
	s.Reopened = nil
	s.FailedAttempt = nil
	s.Confirmed = false
	c.withdrawSealItems(s.ID)
	return nil
}

// NotSealed records why a step's checks did not seal it. If a check failed, the step
// fails and the attempt is counted. Otherwise the step stays claimed. If Step is
// zero, the op records an attempt to finish the task.
type NotSealed struct {
	Step StepID `json:"step,omitempty"`
	FailedAttempt
	Failed  bool          `json:"red,omitempty"`
	Outputs []FileVersion `json:"outputs,omitempty"`
	// GoneOutputs is as in [SealEvidence].
	GoneOutputs []Path `json:"gone_outputs,omitempty"`
}

// Summary implements [Op].
func (op *NotSealed) Summary() string {
	if op.Step == 0 {
		return withReason("the task is not done", op.Reason)
	}
	if op.Failed {
		return withReason(op.Step.String()+" failed", op.Reason)
	}
	return withReason(op.Step.String()+" is not sealed", op.Reason)
}

func (op *NotSealed) apply(c *Contract, _ Event) error {
	recordOutputs(c, op.Outputs, op.GoneOutputs)
	attempt := op.FailedAttempt
	if op.Step == 0 {
		if op.Failed {
			c.FailedAttempt = &attempt
		}
		return nil
	}
	s, err := c.acceptedStep(op.Step)
	if err != nil {
		return err
	}
	switch {
	case op.Failed:
		failStep(c, s, attempt)
	case s.Status == Claimed:
		s.FailedAttempt = &attempt
	}
	return nil
}

// failStep counts a failed attempt at a step. A blocked step stays blocked.
func failStep(c *Contract, s *Step, attempt FailedAttempt) {
	if s.Status != Blocked {
		s.Status = Failed
	}
	s.FailedAttempt = &attempt
	s.Seal = nil
	s.Confirmed = false
	s.Attempts++
	c.withdrawSealItems(s.ID)
}

// Done finishes a task whose steps are all sealed and whose requirements are all met.
type Done struct{ SealEvidence }

// Summary implements [Op].
func (op *Done) Summary() string { return "finished the task at " + op.Checkpoint.String() }

func (op *Done) apply(c *Contract, ev Event) error {
	if err := cmp.Or(ev.Actor.MustBePerson("finish a task"), c.CheckFinishable()); err != nil {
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
	proposeLessonsFromNotes(c, ev)
	return op.accept(c, func(CheckResult) bool { return false })
}

// HasAnythingToVerify reports whether the task has a check, a step or a requirement.
// Without any, finishing it shows nothing about the work.
func (c *Contract) HasAnythingToVerify() bool {
	return len(c.Checks) > 0 ||
		slices.ContainsFunc(c.Steps, func(s Step) bool { return s.IsAccepted() }) ||
		slices.ContainsFunc(c.Requirements, func(r Requirement) bool { return r.Status != RequirementDropped })
}

// CheckFinishable returns an error if anything other than a check's result prevents
// the task from being finished.
func (c *Contract) CheckFinishable() error {
	if err := c.CheckOpen(); err != nil {
		return err
	}
	if c.Status == TaskProposed {
		return fault.New(fault.Waiting, "task %s is a proposal that no person has accepted", c.ID).Try("run `stepseal inbox`")
	}
	for _, s := range c.Steps {
		if s.IsUnfinished() {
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

// SameReviewRules reports whether a review of a step that was made against the old
// contract is still valid. It is valid if the scope, the protected files and the
// accepted checkpoint are unchanged. Scope that was granted since does not matter.
func (c *Contract) SameReviewRules(old *Contract, step StepID) bool {
	spec := func(c *Contract) StepSpec {
		if s, err := c.Step(step); err == nil {
			return s.StepSpec
		}
		return StepSpec{}
	}
	revoked := without(old.Scope.Granted, c.Scope.Granted)
	return c.Accepted == old.Accepted &&
		slices.Equal(spec(c).Scope, spec(old).Scope) &&
		slices.Equal(spec(c).ChangesTests, spec(old).ChangesTests) &&
		slices.Equal(c.Scope.Files, old.Scope.Files) &&
		slices.Equal(c.Scope.Protect, old.Scope.Protect) &&
		len(revoked) == 0
}
