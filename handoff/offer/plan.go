package offer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/digest"
	"github.com/stepseal/stepseal/handoff/plan"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/titles"
	"github.com/stepseal/stepseal/handoff/view"
)

// planSource begins the source of the steps from a plan. The id of the plan's entry in the record follows it.
const planSource = "the approved plan "

// planSteps returns the steps of the latest plan that the user approved, and sets the offer's source
// and warnings. It returns nil if the plan would add nothing to the task, or if it is only prose.
func (f *finder) planSteps(offer *view.Offer) *contract.Import {
	approved := latestPlan(f.record)
	if approved == nil {
		return nil
	}
	offer.Source = planSource + approved.ID.String()
	if f.task.HasImported(offer.Source) {
		return nil
	}
	parsed, err := plan.Parse(approved.Text, plan.Options{Name: offer.Source})
	if err != nil {
		return nil
	}
	for _, warning := range parsed.Warnings {
		offer.Warnings = append(offer.Warnings, strings.ReplaceAll(warning, "he file ", "he plan "))
	}

	// The packet already carries the rest of the plan, as the user's decision.
	steps := &contract.Import{Source: offer.Source, Reading: parsed.Reading, Steps: parsed.Steps, Criteria: parsed.Criteria, Adopted: true}
	moveCriteriaToLastStep(steps)
	for i := range steps.Steps {
		step := &steps.Steps[i]
		step.Key = "" // The next version of a plan gives the same number to other work.
		step.Checks = slices.DeleteFunc(step.Checks, func(command string) bool {
			holdsSecret := strings.Contains(command, redact.Marker)
			if holdsSecret {
				offer.Warnings = append(offer.Warnings, fmt.Sprintf("The check %s held a secret, so it is left out.", view.CodeSpan(command)))
			}
			return holdsSecret
		})
	}

	if earlier := f.revisedSource(steps); earlier != "" {
		steps.Source = earlier
		return f.asRevision(steps, offer)
	}
	known := stepKeys(&f.task)
	isNew := func(step contract.ImportedStep) bool { return !known[titles.Key(step.Title)] }
	if !slices.ContainsFunc(steps.Steps, isNew) {
		return nil
	}
	f.leaveOutOpenSteps(steps)
	return steps
}

func latestPlan(record *digest.Digest) *digest.Saying {
	for i, said := range slices.Backward(record.Said) {
		if len(said.Plan) > 0 {
			return &record.Said[i]
		}
	}
	return nil
}

// moveCriteriaToLastStep makes the commands that verify the whole plan checks of its last step.
// The offer shows only the steps' checks, and a command that it does not show must not be accepted.
func moveCriteriaToLastStep(steps *contract.Import) {
	criteria := steps.Criteria
	steps.Criteria = nil
	if len(steps.Steps) == 0 {
		return
	}
	last := &steps.Steps[len(steps.Steps)-1]
	for _, criterion := range criteria {
		if criterion.Check != "" && !slices.Contains(last.Checks, criterion.Check) {
			last.Checks = append(last.Checks, criterion.Check)
		}
	}
}

// revisedSource returns the source of the adopted plan of which this is a new version, or "". That is
// the latest one that has at least half of these steps. One step in common, such as "Run the tests", is not enough.
func (f *finder) revisedSource(steps *contract.Import) string {
	const minShared = 2
	for _, source := range slices.Backward(f.task.Sources) {
		if !strings.HasPrefix(source.Name, planSource) {
			continue
		}
		trial := contract.Import{Source: source.Name, Steps: slices.Clone(steps.Steps)}
		titles.MarkReworded(&trial, &f.task)
		shared := 0
		for i := range trial.Steps {
			if f.stepFrom(source.Name, &trial.Steps[i]) != nil {
				shared++
			}
		}
		if shared >= minShared && 2*shared >= len(steps.Steps) {
			return source.Name
		}
	}
	return ""
}

// stepFrom returns the task's step that an earlier version of a plan made of this one, or nil.
func (f *finder) stepFrom(source string, imported *contract.ImportedStep) *contract.Step {
	for i := range f.task.Steps {
		origin := f.task.Steps[i].Origin
		if origin != nil && origin.Source == source && (origin.Title == imported.Title || origin.Title == imported.FormerTitle) {
			return &f.task.Steps[i]
		}
	}
	return nil
}

// asRevision prepares a plan to update the steps of its earlier version, and warns of each step that it
// would drop. It returns nil if the plan adds no step, drops none and changes no check.
func (f *finder) asRevision(steps *contract.Import, offer *view.Offer) *contract.Import {
	titles.MarkReworded(steps, &f.task)
	for i := range steps.Steps {
		old := f.stepFrom(steps.Source, &steps.Steps[i])
		if old != nil && old.Status == contract.Verified {
			steps.Steps[i].Checks = old.Origin.Checks // A new check would undo the seal.
		}
	}
	after, err := f.task.Preview(steps)
	if err != nil {
		return nil
	}

	var dropped []string
	hasChanged := len(after.Steps) > len(f.task.Steps)
	for _, old := range f.task.Steps {
		step, err := after.Step(old.ID)
		if err != nil {
			return nil
		}
		if step.Status == contract.Dropped && old.Status != contract.Dropped {
			dropped = append(dropped, fmt.Sprintf("%s (%s)", old.ID, old.Title))
		}
		hasChanged = hasChanged || !slices.Equal(step.Checks, old.Checks)
	}
	if len(dropped) > 0 {
		warning := fmt.Sprintf("This drops %s that the plan no longer has: %s.", contract.Count(len(dropped), "step"), strings.Join(dropped, ", "))
		offer.Warnings = slices.Insert(offer.Warnings, 0, warning)
	} else if !hasChanged {
		return nil
	}
	return steps
}

// leaveOutOpenSteps removes from a plan the steps that the task already has to do.
func (f *finder) leaveOutOpenSteps(steps *contract.Import) {
	isOpen := map[string]bool{}
	for _, step := range f.task.Steps {
		if step.IsUnfinished() {
			isOpen[titles.Key(step.Title)] = true
		}
	}
	var kept []contract.ImportedStep
	newIndexes := map[int]int{}
	for i, step := range steps.Steps {
		if !isOpen[titles.Key(step.Title)] {
			newIndexes[i] = len(kept)
			kept = append(kept, step)
		}
	}
	for i := range kept {
		var after []int
		for _, index := range kept[i].After {
			if newIndex, isKept := newIndexes[index]; isKept {
				after = append(after, newIndex)
			}
		}
		kept[i].After = after
	}
	steps.Steps = kept
}
