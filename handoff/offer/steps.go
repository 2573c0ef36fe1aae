package offer

import (
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/titles"
	"github.com/stepseal/stepseal/handoff/view"
)

// listSource begins the source of the steps from a list. The id of the list's entry in the record follows it.
const listSource = "the agent's list "

// listSteps returns the items of the agent's latest list that are not steps yet, or nil.
// It sets the offer's source.
func (f *finder) listSteps(offer *view.Offer) *contract.Import {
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
		key := titles.Key(todo.Text)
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
	offer.Source = steps.Source
	return &steps
}
