package contract

import (
	"fmt"
	"slices"
)

// Lost records that git no longer has the files of some checkpoints.
type Lost struct {
	Checkpoints []CheckpointID `json:"checkpoints"`
	// Instead takes the place of the first and the accepted checkpoint, where they are lost.
	Instead CheckpointID `json:"instead"`
}

// Summary implements [Op].
func (op *Lost) Summary() string {
	return fmt.Sprintf("gave up %s, which git had lost, and carried on from %s", Join(op.Checkpoints), op.Instead)
}

func (op *Lost) apply(c *Contract, ev Event) error {
	for _, id := range []*CheckpointID{&c.First, &c.Accepted} {
		if slices.Contains(op.Checkpoints, *id) {
			*id = op.Instead
		}
	}
	if slices.Contains(op.Checkpoints, c.Parked) {
		c.Parked = 0
	}
	return ev.Actor.MustBePerson("give up a checkpoint")
}
