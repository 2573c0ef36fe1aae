package contract

import (
	"time"

	"github.com/stepseal/stepseal/handoff/fault"
)

// StepStatus is the state of a step.
type StepStatus string

// A step normally moves from proposed through pending, active and claimed to
// verified. A failed or blocked step becomes active when it is started again.
const (
	Proposed StepStatus = "proposed"
	Pending  StepStatus = "pending"
	Active   StepStatus = "active"
	Claimed  StepStatus = "claimed"
	Verified StepStatus = "verified"
	Failed   StepStatus = "failed"
	Blocked  StepStatus = "blocked"
	Dropped  StepStatus = "dropped"
)

// StepSpec holds the fields of a step that its author sets.
type StepSpec struct {
	Title   string   `json:"title"`
	Checks  []string `json:"checks"`
	Scope   Globs    `json:"scope"`
	Watch   Globs    `json:"watch"` // files whose changes make the seal stale; empty means all
	After   []StepID `json:"after"`
	Phase   string   `json:"phase,omitempty"`
	Risk    string   `json:"risk,omitempty"`
	Timeout Duration `json:"timeout,omitempty"`
	Retries int      `json:"retries,omitempty"`
	Isolate bool     `json:"isolate,omitempty"`
	// Report is a glob of the JUnit files that the checks write.
	Report string `json:"report,omitempty"`
	// ExpectFail is a regular expression. The step is sealed when its checks
	// fail with output that matches.
	ExpectFail string `json:"expect_fail,omitempty"`
	// ChangesTests matches the tests whose expectations the step is meant to change.
	ChangesTests Globs `json:"changes_tests,omitempty"`
	// SharesChecks says that the step's checks are the task's. They follow the task's until it is sealed.
	SharesChecks bool `json:"shares_checks,omitempty"`
}

// Step is one unit of work with its own checks.
type Step struct {
	ID StepID `json:"id"`
	StepSpec
	Status   StepStatus `json:"status"`
	Attempts int        `json:"attempts"`        // the number of failed attempts
	Claim    string     `json:"claim,omitempty"` // what the claimant said; not verified
	// Planned is true when a planner added the step. Its scope can then only narrow the task's.
	Planned bool `json:"planned,omitempty"`
	// Confirmed is true when a person has confirmed a step that has no check.
	Confirmed     bool           `json:"confirmed,omitempty"`
	FailedAttempt *FailedAttempt `json:"setback,omitempty"`
	Seal          *Seal          `json:"seal,omitempty"`
	Reopened      *Reopening     `json:"reopened,omitempty"`
	Origin        *Origin        `json:"origin,omitempty"` // nil unless the step was imported
}

// FailedAttempt says why the latest claim did not lead to a seal.
type FailedAttempt struct {
	Reason   string      `json:"reason"`
	Evidence EvidenceID  `json:"evidence,omitempty"`
	Tests    *TestCounts `json:"tests,omitempty"`
}

// SealBasis is the kind of evidence behind a seal.
type SealBasis string

// A seal is based on passing checks, on checks that failed as expected, on a
// person's confirmation or on an audit.
const (
	ByEvidence     SealBasis = "evidence"
	ByExpectedFail SealBasis = "expected_fail"
	ByConfirmation SealBasis = "confirmed"
	ByAudit        SealBasis = "audited" // the step has no check, and an auditor passed it
)

// Seal is the record of a verified step.
type Seal struct {
	Basis      SealBasis    `json:"basis"`
	At         time.Time    `json:"at"`
	Checkpoint CheckpointID `json:"checkpoint"` // where it was sealed
	Tree       string       `json:"tree"`       // the tree it last passed on
	Evidence   []EvidenceID `json:"evidence"`
	Tests      *TestCounts  `json:"tests,omitempty"`     // what that evidence counted
	Unchanged  bool         `json:"unchanged,omitempty"` // the step changed no file
	Flaky      bool         `json:"flaky,omitempty"`     // it passed on a retry
	Auditor    Route        `json:"auditor,omitempty"`   // the auditor that passed it, if any
	Caveats    []string     `json:"caveats,omitempty"`
	Proof      Proof        `json:"proof,omitempty"`
	// TestsAccepted is true when the step changed what tests expect, and that was allowed.
	TestsAccepted bool `json:"tests_accepted,omitempty"`
	// Undone is set when a restore goes back to before the seal. It names the
	// last checkpoint that holds the step's work.
	Undone CheckpointID `json:"undone,omitempty"`
	// Elsewhere is true when the checks ran on another machine.
	Elsewhere bool `json:"elsewhere,omitempty"`
}

// IsAccepted reports whether a person has accepted the step and not dropped it.
func (s *Step) IsAccepted() bool { return s.Status != Proposed && s.Status != Dropped }

// IsUnfinished reports whether the step is accepted and still to be sealed.
func (s *Step) IsUnfinished() bool { return s.IsAccepted() && s.Status != Verified }

// LatestEvidence returns the id of the latest evidence for the step's status, or zero.
func (s *Step) LatestEvidence() EvidenceID {
	switch {
	case s.FailedAttempt != nil:
		return s.FailedAttempt.Evidence
	case s.Seal != nil && len(s.Seal.Evidence) > 0:
		return s.Seal.Evidence[len(s.Seal.Evidence)-1]
	}
	return 0
}

// IsMadeStaleBy reports whether a change to the path makes the step's seal stale.
// Some seals cannot be renewed by running a check again. Such a seal goes stale
// only through its watch list, or after a restore has removed its work.
func (s *Step) IsMadeStaleBy(p Path) bool {
	if len(s.Watch) > 0 {
		return s.Watch.Match(p)
	}
	return s.Seal.Basis == ByEvidence || s.Seal.Undone != 0
}

// CurrentStep returns the current step, or nil when none is left. It is the step that
// the packet names and that a command means when it names none. A step that
// someone has started wins over one that failed earlier.
func (c *Contract) CurrentStep() *Step {
	for _, status := range []StepStatus{Active, Failed, Claimed, Blocked, Pending} {
		for i := range c.Steps {
			step := &c.Steps[i]
			if step.Status == status && !waitsForOthers(c, step) {
				return step
			}
		}
	}
	return nil
}

// StartedStep returns the current step if work on it is under way, and otherwise nil.
func (c *Contract) StartedStep() *Step {
	step := c.CurrentStep()
	if step == nil || step.Status == Pending || step.Status == Blocked {
		return nil
	}
	return step
}

// waitsForOthers reports whether a step that no one is working on must wait for
// earlier steps. An imported plan can claim a step ahead of them.
func waitsForOthers(c *Contract, s *Step) bool {
	return (s.Status == Pending || s.Status == Claimed) && len(c.UnmetDependencies(s)) > 0
}

// UnmetDependencies lists the steps that s depends on and that are not yet sealed.
func (c *Contract) UnmetDependencies(s *Step) []StepID {
	var unmet []StepID
	for _, id := range s.After {
		if before, err := c.Step(id); err == nil && before.Status != Verified && before.Status != Dropped {
			unmet = append(unmet, id)
		}
	}
	return unmet
}

// WorkableStep returns the step if it may be started or verified now. It must be
// accepted, and the steps that it depends on must be sealed or dropped.
func (c *Contract) WorkableStep(id StepID) (*Step, error) {
	s, err := c.acceptedStep(id)
	if err != nil {
		return nil, err
	}
	if unmet := c.UnmetDependencies(s); len(unmet) > 0 {
		return nil, fault.New(fault.Failed, "step %s comes after %s, which is not sealed", id, Join(unmet)).
			Try("finish %s first", unmet[0])
	}
	return s, nil
}

func (c *Contract) acceptedStep(id StepID) (*Step, error) {
	s, err := c.Step(id)
	switch {
	case err != nil:
		return nil, err
	case s.Status == Proposed:
		return nil, fault.New(fault.Waiting, "step %s is a proposal that no person has accepted", id).
			Try("a person reviews it with `stepseal inbox`")
	case s.Status == Dropped:
		return nil, fault.New(fault.Usage, "step %s was dropped", id).Try("add it again with `stepseal step add`")
	}
	return s, nil
}

// Duration is a length of time, written as "1m30s".
type Duration time.Duration

func (d Duration) String() string { return time.Duration(d).String() }

// MarshalText writes the duration with its units.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText parses the text that MarshalText writes.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil {
		return err
	}
	*d = Duration(parsed)
	return nil
}
