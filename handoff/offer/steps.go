package offer

import (
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/plan"
)

// A step's origin names the entry of the record that it came from, after one of these.
const (
	planSource = "the approved plan "
	listSource = "the agent's list "
)

// planSteps returns the steps of the latest plan that the user approved, and the doubts about them.
// It returns nil if the task has them already, or if the plan is only prose.
func (f *finder) planSteps() (*contract.Import, []string) {
	for _, said := range slices.Backward(f.record.Said) {
		if len(said.Plan) == 0 {
			continue
		}
		source := planSource + said.ID.String()
		if f.task.HasImported(source) {
			return nil, nil
		}
		parsed, err := plan.Parse(said.Text, plan.Options{Name: source})
		if err != nil {
			return nil, nil
		}
		// The packet already carries the rest of the plan, as the user's decision.
		steps := contract.Import{Source: source, Reading: parsed.Reading, Steps: parsed.Steps, Criteria: parsed.Criteria, Adopted: true}
		moveCriteriaToLastStep(&steps)

		known := stepKeys(&f.task)
		isNew := func(step contract.ImportedStep) bool { return !known[matchKey(step.Title)] }
		if !slices.ContainsFunc(steps.Steps, isNew) {
			return nil, nil
		}
		var warnings []string
		for _, warning := range parsed.Warnings {
			warnings = append(warnings, strings.ReplaceAll(warning, "he file ", "he plan "))
		}
		return &steps, warnings
	}
	return nil, nil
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

// listSteps returns the items of the agent's latest list that are not steps yet, or nil.
func (f *finder) listSteps() *contract.Import {
	// While the agent works through steps from elsewhere, its list only divides those up.
	isPlanned := func(step contract.Step) bool {
		isFromList := step.Origin != nil && strings.HasPrefix(step.Origin.Source, listSource)
		return step.IsUnfinished() && !isFromList && !step.IsTurn()
	}
	if slices.ContainsFunc(f.task.Steps, isPlanned) {
		return nil
	}

	steps := contract.Import{Adopted: true}
	known := stepKeys(&f.task)
	hasOpenItem := false
	reworded := rewordings(f.record.LatestTodos(), &f.task)
	for _, todo := range f.record.LatestTodos() {
		key := matchKey(todo.Text)
		if known[key] || reworded[key] != "" || key == "" {
			continue
		}
		known[key] = true
		hasOpenItem = hasOpenItem || !todo.Done
		steps.Source = listSource + todo.ID.String()
		steps.Steps = append(steps.Steps, contract.ImportedStep{Title: todo.Text, Status: contract.Pending})
	}
	// A finished list has nothing to add to the steps that its work already went into.
	if len(steps.Steps) == 0 || !hasOpenItem && len(f.task.Steps) > 0 {
		return nil
	}
	return &steps
}
