package contract

import (
	"cmp"
	"fmt"
)

// Restored records that the working tree was put back to a checkpoint.
type Restored struct {
	To    CheckpointID `json:"to"`
	Saved CheckpointID `json:"saved"` // the tree before the restore, so that it can be undone
	Park  bool         `json:"park,omitempty"`
}

// Summary implements [Op].
func (op *Restored) Summary() string {
	if op.Park {
		return fmt.Sprintf("parked unverified work in %s and went back to %s", op.Saved, op.To)
	}
	return fmt.Sprintf("restored %s; the tree before that is %s", op.To, op.Saved)
}

func (op *Restored) apply(c *Contract, ev Event) error {
	if err := ev.Actor.MustBePerson("restore a checkpoint"); err != nil {
		return err
	}
	switch {
	case op.Park:
		c.Parked = op.Saved
	case op.To == c.Parked:
		c.Parked = 0
	}
	for i := range c.Steps {
		s := &c.Steps[i]
		if s.Seal != nil && s.Seal.Basis != ByEvidence {
			s.Seal = op.updateSeal(*s.Seal)
		}
	}
	return nil
}

// updateSeal returns a copy of the seal that records whether the restore removed
// the step's work or brought it back.
func (op *Restored) updateSeal(seal Seal) *Seal {
	switch {
	case op.To < seal.Checkpoint:
		seal.Undone = cmp.Or(seal.Undone, op.Saved)
	case op.To <= seal.Undone:
		seal.Undone = 0
	}
	return &seal
}
