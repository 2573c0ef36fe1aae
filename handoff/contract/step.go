package contract

import (
	"slices"
	"time"

	"github.com/stepseal/stepseal/handoff/fault"
)

// StepStatus is where a step stands.
type StepStatus string

// A step goes proposed, pending, active, claimed, verified. Failed and blocked
// return to active.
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

// StepSpec is what a step's author decides.
type StepSpec struct {
	Title   string   `json:"title"`
	Checks  []string `json:"checks"`
	Scope   Globs    `json:"scope"`
	Watch   Globs    `json:"watch"` // the files that age its evidence; none: all
	After   []StepID `json:"after"`
	Phase   string   `json:"phase,omitempty"`
	Risk    string   `json:"risk,omitempty"`
	Timeout Duration `json:"timeout,omitempty"`
	Retries int      `json:"retries,omitempty"`
	Isolate bool     `json:"isolate,omitempty"`
	// ExpectFail is a regular expression. The step is sealed when its checks
	// fail with output that matches.
	ExpectFail string `json:"expect_fail,omitempty"`
}

// Step is one unit of work with its own checks.
type Step struct {
	ID StepID `json:"id"`
	StepSpec
	Status   StepStatus `json:"status"`
	Attempts int        `json:"attempts"`        // how often it went red
	Claim    string     `json:"claim,omitempty"` // the claimant's word
	// Planned says that a planner added it, so its scope can only narrow the task's.
	Planned bool `json:"planned,omitempty"`
	// Confirmed says that a person vouches for a step that has no check.
	Confirmed     bool           `json:"confirmed,omitempty"`
	FailedAttempt *FailedAttempt `json:"setback,omitempty"`
	Seal          *Seal          `json:"seal,omitempty"`
	Origin        *Origin        `json:"origin,omitempty"` // if it was imported
}

// FailedAttempt is why a step's latest claim was not sealed.
type FailedAttempt struct {
	Reason   string     `json:"reason"`
	Evidence EvidenceID `json:"evidence,omitempty"`
}

// Basis is what a seal rests on.
type Basis string

// The grounds for a seal.
const (
	ByEvidence     Basis = "evidence"
	ByExpectedFail Basis = "expected_fail"
	ByConfirmation Basis = "confirmed"
)

// Seal is the record of a verified step.
type Seal struct {
	Basis      Basis        `json:"basis"`
	At         time.Time    `json:"at"`
	Checkpoint CheckpointID `json:"checkpoint"` // where it was sealed
	Tree       string       `json:"tree"`       // the tree it last passed on
	Evidence   []EvidenceID `json:"evidence"`
	Unchanged  bool         `json:"unchanged,omitempty"` // no file changed for it
	Flaky      bool         `json:"flaky,omitempty"`     // it passed on a retry
	Auditor    Route        `json:"auditor,omitempty"`   // who also passed it
	Caveats    []string     `json:"caveats,omitempty"`
	// Undone is the last checkpoint to hold its work, once a restore went back past it.
	Undone CheckpointID `json:"undone,omitempty"`
	// Elsewhere says that its evidence was gathered on another machine.
	Elsewhere bool `json:"elsewhere,omitempty"`
}

// Accepted reports whether a person has accepted the step and not dropped it.
func (s *Step) Accepted() bool { return s.Status != Proposed && s.Status != Dropped }

// Unfinished reports whether the step is accepted and still to be sealed.
func (s *Step) Unfinished() bool { return s.Accepted() && s.Status != Verified }

// Evidence is the latest evidence that bears on the step's state, if any.
func (s *Step) Evidence() EvidenceID {
	switch {
	case s.FailedAttempt != nil:
		return s.FailedAttempt.Evidence
	case s.Seal != nil && len(s.Seal.Evidence) > 0:
		return s.Seal.Evidence[len(s.Seal.Evidence)-1]
	}
	return 0
}

// AgesWith reports whether a change to the path makes the step's seal stale.
// A seal that cannot be renewed by a passing check ages only by its watch list,
// or once a restore has taken its work away.
func (s *Step) AgesWith(p Path) bool {
	if len(s.Watch) > 0 {
		return s.Watch.Match(p)
	}
	return s.Seal.Basis == ByEvidence || s.Seal.Undone != 0
}

// Current is the step being worked on, or nil: the active one, else the first
// that is failed or claimed.
func (c *Contract) Current() *Step {
	for _, want := range [][]StepStatus{{Active}, {Failed, Claimed}} {
		if i := slices.IndexFunc(c.Steps, func(s Step) bool { return slices.Contains(want, s.Status) && !c.early(&s) }); i >= 0 {
			return &c.Steps[i]
		}
	}
	return nil
}

// Next is the step to attend to, or nil when none is left. It never skips a
// failed or blocked step.
func (c *Contract) Next() *Step {
	for _, want := range []StepStatus{Failed, Blocked, Active, Claimed, Pending} {
		for i := range c.Steps {
			s := &c.Steps[i]
			if s.Status == want && !c.early(s) {
				return s
			}
		}
	}
	return nil
}

// early reports whether a step that no one is at work on waits for others. An
// imported plan can claim a step ahead of them.
func (c *Contract) early(s *Step) bool {
	return (s.Status == Pending || s.Status == Claimed) && len(c.Unmet(s)) > 0
}

// Unmet lists the steps that s comes after and that are still to be sealed.
func (c *Contract) Unmet(s *Step) []StepID {
	var unmet []StepID
	for _, id := range s.After {
		if before, err := c.Step(id); err == nil && before.Status != Verified && before.Status != Dropped {
			unmet = append(unmet, id)
		}
	}
	return unmet
}

// Workable finds a step that may be started or verified now.
func (c *Contract) Workable(id StepID) (*Step, error) {
	s, err := c.acceptedStep(id)
	if err != nil {
		return nil, err
	}
	if unmet := c.Unmet(s); len(unmet) > 0 {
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

// UnmarshalText undoes MarshalText.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	*d = Duration(parsed)
	return err
}
