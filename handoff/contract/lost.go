package contract

import (
	"fmt"
	"slices"
)

// CheckpointsLost records that git no longer has the files of some checkpoints.
type CheckpointsLost struct {
	Checkpoints []CheckpointID `json:"checkpoints"`
	// Replacement replaces the first and the accepted checkpoint, if they are among the lost ones.
	Replacement CheckpointID `json:"instead"`
}

// Summary implements [Op].
func (op *CheckpointsLost) Summary() string {
	return fmt.Sprintf("gave up %s, which git had lost, and carried on from %s", Join(op.Checkpoints), op.Replacement)
}

func (op *CheckpointsLost) apply(c *Contract, ev Event) error {
	if err := ev.Actor.MustBePerson("give up a checkpoint"); err != nil {
		return err
	}
	for _, id := range []*CheckpointID{&c.FirstCheckpoint, &c.Accepted} {
		if slices.Contains(op.Checkpoints, *id) {
			*id = op.Replacement
		}
	}
	unpark(c, op.Checkpoints...)
	return nil
}
