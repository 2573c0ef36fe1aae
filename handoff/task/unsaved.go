package task

import (
	"fmt"

	"github.com/stepseal/stepseal/handoff/control"
)

// UnsavedWork describes the work, in every task, that only stepseal's refs hold: what
// was parked, and what a round did that waits to be put in the tree.
func UnsavedWork(ctl *control.Controller) ([]string, error) {
	var work []string
	for _, c := range ctl.Records.Contracts() {
		parked, err := ctl.Records.ParkedCheckpoints(c.ID)
		if err != nil {
			return nil, err
		}
		for _, id := range parked {
			work = append(work, fmt.Sprintf("the work parked in %s of task %s (%s): stepseal checkpoint restore %[1]s --task %[2]s", id, c.ID, c.Title))
		}
		for _, item := range c.Inbox {
			if item.HoldsWork() {
				work = append(work, fmt.Sprintf("a round's work for task %s (%s), which waits as %s", c.ID, c.Title, item.ID))
			}
		}
	}
	return work, nil
}
