package contract

import (
	"fmt"
	"slices"
)

// Lost records that git no longer has the files of some checkpoints.
type Lost struct {
	Checkpoints []CheckpointID `json:"checkpoints"`
	// Instead replaces the first and the accepted checkpoint, if they are among the lost ones.
	Instead CheckpointID `json:"instead"`
}

// Summary implements [Op].
func (op *Lost) Summary() string {
	return fmt.Sprintf("gave up %s, which git had lost, and carried on from %s", Join(op.Checkpoints), op.Instead)
}

func (op *Lost) apply(c *Contract, ev Event) error {
	if err := ev.Actor.MustBePerson("give up a checkpoint"); err != nil {
		return err
	}
	for _, id := range []*CheckpointID{&c.First, &c.Accepted} {
		if slices.Contains(op.Checkpoints, *id) {
			*id = op.Instead
		}
	}
	if slices.Contains(op.Checkpoints, c.Parked) {
		c.Parked = 0
	}
	return nil
}
