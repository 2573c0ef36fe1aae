package titles

import (
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/lazy"
)

// remarkRE matches what people add to an item when they tick it off, as in "Add loans (see #12)".
var remarkRE = lazy.Regexp(` (?:\(|[-–—] ).*`)

// MarkReworded prepares a plan that a task has imported before. Each step that only rewords one
// of the task's is given that step's title as its former one, so that the import updates the step.
func MarkReworded(op *contract.Import, task *contract.Contract) {
	inPlan := map[string]bool{}
	for _, step := range op.Steps {
		inPlan[step.Title] = true
		inPlan[step.FormerTitle] = true
	}
	inTask := map[string]bool{}
	missing := map[string]*contract.Step{}
	var oldKeys []string
	for i := range task.Steps {
		origin := task.Steps[i].Origin
		if origin == nil || origin.Source != op.Source {
			continue
		}
		inTask[origin.Title] = true
		if !inPlan[origin.Title] && origin.Status != contract.Dropped {
			key := Key(origin.Title)
			oldKeys = append(oldKeys, key)
			missing[key] = &task.Steps[i]
		}
	}

	added := map[string]*contract.ImportedStep{}
	var newKeys []string
	for i := range op.Steps {
		step := &op.Steps[i]
		if inTask[step.Title] || inTask[step.FormerTitle] {
			continue
		}
		key := Key(step.Title)
		bare := Key(remarkRE().ReplaceAllString(step.Title, ""))
		if step.Status == contract.Claimed && missing[bare] != nil {
			key = bare
		}
		newKeys = append(newKeys, key)
		added[key] = step
	}

	for key, oldKey := range Pair(newKeys, oldKeys) {
		step, old := added[key], missing[oldKey]
		// A seal cannot stand for work that was added to the title after it.
		saysMore := len(subjectWords(key)) > len(subjectWords(oldKey))
		if !saysMore || old.Status != contract.Verified || step.Status == contract.Claimed {
			step.FormerTitle = old.Origin.Title
		}
	}
}
