package offer

import (
	"cmp"
	"maps"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/digest"
	"github.com/stepseal/stepseal/handoff/titles"
)

// This file says which item of the agent's list stands for which step.

// stepKeys returns the [titles.Key] of every step. A dropped step counts, so that it is not offered again.
func stepKeys(c *contract.Contract) map[string]bool {
	keys := map[string]bool{}
	for _, step := range c.Steps {
		keys[titles.Key(step.Title)] = true
		if step.Origin != nil {
			keys[titles.Key(step.Origin.Title)] = true
		}
	}
	return keys
}

// ticksIn says, by [titles.Key], which items of the agent's latest list are ticked off. An item that
// rewords one of the task's steps has that step's key. Of two items with the same key, both must be ticked.
func ticksIn(record *digest.Digest, task *contract.Contract) map[string]bool {
	reworded := rewordings(record.LatestTodos(), task)
	ticks := map[string]bool{}
	for _, todo := range record.LatestTodos() {
		key := titles.Key(todo.Text)
		key = cmp.Or(reworded[key], key)
		wasTicked, isRepeat := ticks[key]
		ticks[key] = todo.Done && (wasTicked || !isRepeat)
	}
	return ticks
}

// rewordings pairs the items that are no step's title with the steps that have no item. The result
// maps an item's [titles.Key] to its step's. An open item that is like a finished step is more work.
func rewordings(todos []digest.Todo, task *contract.Contract) map[string]string {
	known := stepKeys(task)
	listed := map[string]bool{}
	isOpen := map[string]bool{} // for the items that are not ticked, and the steps that are not finished
	var items, steps []string
	for _, todo := range todos {
		key := titles.Key(todo.Text)
		listed[key] = true
		isOpen[key] = !todo.Done
		if !known[key] {
			items = append(items, key)
		}
	}
	for _, step := range task.Steps {
		if step.Origin != nil && !listed[titles.Key(step.Title)] && !listed[titles.Key(step.Origin.Title)] {
			steps = append(steps, titles.Key(step.Title))
			isOpen[titles.Key(step.Title)] = step.IsUnfinished()
		}
	}

	pairs := titles.Pair(items, steps)
	maps.DeleteFunc(pairs, func(item, step string) bool { return isOpen[item] && !isOpen[step] })
	return pairs
}
