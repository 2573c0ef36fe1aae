package offer

import (
	"slices"
	"strings"
	"unicode"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/digest"
	"github.com/stepseal/stepseal/handoff/lazy"
	"github.com/stepseal/stepseal/handoff/plan"
)

// A step's origin names the entry of the record that it came from, after one of these.
const (
	planSource = "the approved plan "
	listSource = "the agent's list "
)

// planSteps returns the steps of the latest plan that the user approved. It returns nil
// if the task has them already, or if the plan is only prose.
func (f *finder) planSteps() *contract.Import {
	for _, said := range slices.Backward(f.record.Said) {
		if len(said.Plan) == 0 {
			continue
		}
		source := planSource + said.ID.String()
		if f.task.HasImported(source) {
			return nil
		}
		parsed, err := plan.Parse(said.Text, plan.Options{Name: source})
		if err != nil {
			return nil
		}
		// The packet already carries the rest of the plan, as the user's decision.
		steps := parsed.Import
		steps.Source = source
		steps.Adopted = true
		steps.Title = ""
		steps.Objective = ""
		steps.Constraints = nil
		steps.Requirements = nil
		steps.Notes = nil
		// A requirement with no check would only be one more thing to confirm.
		steps.Criteria = slices.DeleteFunc(steps.Criteria, func(r contract.RequirementSpec) bool { return r.Check == "" })
		moveCriteriaToLastStep(&steps)

		known := stepKeys(&f.task)
		isNew := func(step contract.ImportedStep) bool { return !known[matchKey(step.Title)] }
		if !slices.ContainsFunc(steps.Steps, isNew) {
			return nil
		}
		return &steps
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
	for _, todo := range f.record.LatestTodos() {
		key := matchKey(todo.Text)
		if known[key] || key == "" {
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

// stepKeys returns the [matchKey] of every step. A dropped step counts, so that it is not offered again.
func stepKeys(c *contract.Contract) map[string]bool {
	keys := map[string]bool{}
	for _, step := range c.Steps {
		keys[matchKey(step.Title)] = true
		if step.Origin != nil {
			keys[matchKey(step.Origin.Title)] = true
		}
	}
	return keys
}

// ticksIn says, by [matchKey], which items of the agent's latest list are ticked off.
// Of two items with the same words, both must be.
func ticksIn(record *digest.Digest) map[string]bool {
	ticks := map[string]bool{}
	for _, todo := range record.LatestTodos() {
		key := matchKey(todo.Text)
		wasTicked, isRepeat := ticks[key]
		ticks[key] = todo.Done && (wasTicked || !isRepeat)
	}
	return ticks
}

// numberingRE matches the number that an agent may put before an item, such as "2. " or "s2: ".
var numberingRE = lazy.Regexp(`^(?:(?:step |task |phase |s)\d+(?:\.\d+)*[.:)]?|\d+(?:\.\d+)*[.:)]) +`)

// matchKey returns the words by which an item and a step are known to be the same. It leaves
// out case, punctuation and numbering, which change when an agent copies a plan into its list.
func matchKey(title string) string {
	title = numberingRE().ReplaceAllString(strings.ToLower(strings.TrimSpace(title)), "")
	isSeparator := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsPunct(r) || r == '`' }
	return strings.Join(strings.FieldsFunc(title, isSeparator), " ")
}
