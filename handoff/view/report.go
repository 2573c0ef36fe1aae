package view

import (
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
)

// RunReport tells someone who was away what a run did. The run is as it ended, and the
// steps, the inbox and the next command are as they are now.
type RunReport struct {
	Rounds
	Title string       `json:"title"` // of the task
	Steps []StepReport `json:"steps"`
	// Requirements also has those that the run did not try.
	Requirements []RequirementReport `json:"requirements"`
	Waiting      []Item              `json:"waiting"`
	// Lessons say what the run tried in vain. They are offered in the inbox when the task ends.
	Lessons []contract.LessonSpec `json:"lessons"`
	Next    string                `json:"next"` // a command, or "" once the task has ended
}

// StepReport is a step, with what the run did about it.
type StepReport struct {
	Step
	Rounds []Round        `json:"rounds"`
	Spend  contract.Spend `json:"spend"`
	// WaitsFor lists the unsealed steps that it comes after.
	WaitsFor []contract.StepID `json:"waits_for,omitempty"`
	// HeldBy lists the inbox items that a person must decide before it can be sealed.
	HeldBy []contract.ItemID `json:"held_by,omitempty"`
}

// RequirementReport is a requirement, with its result if the run tried it.
type RequirementReport struct {
	contract.Requirement
	Outcome  contract.Outcome    `json:"outcome,omitempty"`
	Evidence contract.EvidenceID `json:"evidence,omitempty"`
}

// NewRunReport compiles the report of a run on a task.
func NewRunReport(run Rounds, task *Task) RunReport {
	report := RunReport{Rounds: run, Title: task.Title}
	for _, step := range task.Steps {
		entry := newStepReport(&run, task, step)
		if step.Status != contract.Dropped || len(entry.Rounds) > 0 {
			report.Steps = append(report.Steps, entry)
		}
	}
	for _, requirement := range task.Requirements {
		if requirement.Status != contract.RequirementDropped {
			report.Requirements = append(report.Requirements, newRequirementReport(&run, requirement))
		}
	}
	for _, item := range task.Inbox {
		if item.Status == contract.ItemOpen && item.Kind != contract.ItemLesson {
			report.Waiting = append(report.Waiting, NewItem(&task.Contract, item))
		}
	}
	for _, note := range task.Notes {
		isOnOffer := note.Status == contract.NoteOpen && note.Lesson != nil && note.Lesson.Text != "" && !note.At.Before(run.Started)
		if isOnOffer && !slices.ContainsFunc(report.Lessons, func(l contract.LessonSpec) bool { return l.Text == note.Lesson.Text }) {
			report.Lessons = append(report.Lessons, *note.Lesson)
		}
	}
	report.Next = report.nextCommand(task)
	return report
}

func newStepReport(run *Rounds, task *Task, step Step) StepReport {
	entry := StepReport{Step: step}
	for _, round := range run.Rounds {
		if round.Step == step.ID {
			entry.Rounds = append(entry.Rounds, round)
			entry.Spend = entry.Spend.Plus(round.Spend)
		}
	}
	if step.IsUnfinished() {
		entry.WaitsFor = task.UnmetDependencies(&step.Step)
	}
	for _, item := range task.BlockingItems(step.ID) {
		entry.HeldBy = append(entry.HeldBy, item.ID)
	}
	return entry
}

func newRequirementReport(run *Rounds, requirement contract.Requirement) RequirementReport {
	entry := RequirementReport{Requirement: requirement}
	for _, result := range run.Requirements {
		if result.ID == requirement.ID {
			entry.Outcome = result.Outcome
			entry.Evidence = result.Evidence
		}
	}
	return entry
}

func (r *RunReport) nextCommand(task *Task) string {
	switch {
	case !task.IsOpen():
		return ""
	case r.IsRunning():
		return "stepseal run watch"
	case len(r.Waiting) > 0:
		return "stepseal inbox --diff"
	}

	canWork := func(step StepReport) bool {
		return step.IsUnfinished() && step.Status != contract.Blocked && len(step.WaitsFor) == 0
	}
	if len(r.Steps) == 0 || slices.ContainsFunc(r.Steps, canWork) {
		return r.Command
	}
	for _, step := range r.Steps {
		if step.Status == contract.Blocked {
			return "stepseal step start " + step.ID.String()
		}
	}
	for _, requirement := range r.Requirements {
		switch {
		case task.FailedAttempt != nil && requirement.Outcome == contract.Fail, requirement.Outcome == contract.Inconclusive:
			return "stepseal evidence " + requirement.Evidence.String()
		case requirement.Check == "" && requirement.Status == contract.RequirementOpen:
			return "stepseal requirement confirm " + requirement.ID.String()
		}
	}
	return "stepseal task done"
}
