package view

import (
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
)

// Outcome is how a verification ended.
type Outcome string

// These are the outcomes of a verification. Running means that the checks have not finished.
const (
	Sealed       Outcome = "sealed"
	Failed       Outcome = "failed"
	Inconclusive Outcome = "inconclusive"
	Waiting      Outcome = "waiting" // for a person
	Running      Outcome = "running"
)

// Verdict is the result of verifying a step, or of finishing a task.
type Verdict struct {
	Outcome Outcome `json:"outcome"`
	Summary string  `json:"summary"`
	Hint    string  `json:"hint,omitempty"`
	// Remarks are warnings that do not affect the outcome, such as changed tests,
	// a flaky check or files that a check wrote.
	Remarks    []string              `json:"remarks"`
	Output     string                `json:"output,omitempty"` // the end of the failing check's output
	Evidence   []contract.Evidence   `json:"evidence"`
	Broke      contract.StepID       `json:"broke,omitempty"` // a sealed step that no longer passes
	Waiting    []Item                `json:"waiting"`
	Checkpoint contract.CheckpointID `json:"checkpoint,omitempty"`
	Next       string                `json:"next,omitempty"`
	Step       *Step                 `json:"step,omitempty"`
	Task       *Task                 `json:"task,omitempty"` // set when the verdict is on finishing the task
}

// Err returns nil for a seal. For any other outcome it returns the verdict as an error.
func (v *Verdict) Err() error {
	switch v.Outcome {
	case Sealed:
		return nil
	case Waiting:
		return &fault.Error{Code: fault.Waiting, Message: v.Summary, Hint: v.Hint}
	default:
		return &fault.Error{Code: fault.Failed, Message: v.Summary, Hint: v.Hint}
	}
}

// RunningCheck is a check that is running now.
type RunningCheck struct {
	Step    contract.StepID `json:"step"` // zero while the task is being finished
	Command string          `json:"command"`
	Started time.Time       `json:"started"`
	Tail    []string        `json:"tail"` // its last few lines, redacted
}
