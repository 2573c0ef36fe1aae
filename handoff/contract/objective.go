package contract

import (
	"cmp"

	"github.com/stepseal/stepseal/handoff/fault"
)

// TakeObjective gives a task that was made from a prompt a better prompt as its
// objective. It holds only the user's words, so an agent's hook may pass it on.
type TakeObjective struct {
	// Title is empty if the user has named the task.
	Title     string `json:"title,omitempty"`
	Objective string `json:"objective"`
}

// Summary implements [Op].
func (*TakeObjective) Summary() string { return "took the objective from another prompt" }

func (op *TakeObjective) apply(c *Contract, _ Event) error {
	if !c.FromPrompt {
		return fault.New(fault.Conflict, "the user has set the objective of task %s", c.ID)
	}
	if err := cmp.Or(requireText("objective", op.Objective), CheckLength(op.Title)); err != nil {
		return err
	}
	c.Title = cmp.Or(op.Title, c.Title)
	c.Objective = op.Objective
	return nil
}
