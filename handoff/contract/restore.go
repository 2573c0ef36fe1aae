package contract

import (
	"cmp"
	"fmt"
	"slices"
)

// Restored records that the working tree was put back to a checkpoint.
type Restored struct {
	To    CheckpointID `json:"to"`
	Saved CheckpointID `json:"saved"` // the tree before the restore, so that it can be undone
	Park  bool         `json:"park,omitempty"`
	// ListsEarlier is false in the events of releases that kept only the latest parked checkpoint.
	ListsEarlier bool `json:"lists_earlier,omitempty"`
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
	case op.Park && op.ListsEarlier:
		setParked(c, append(c.AllParked(), op.Saved))
	case op.Park:
		c.Parked = op.Saved
	default:
		unpark(c, op.To)
	}
	for i := range c.Steps {
		s := &c.Steps[i]
		if s.Seal != nil && s.Seal.Basis != ByEvidence {
			s.Seal = op.updateSeal(*s.Seal)
		}
	}
	return nil
}

// AllParked lists the checkpoints of the work that is parked, oldest first.
func (c *Contract) AllParked() []CheckpointID {
	if c.Parked == 0 {
		return nil
	}
	return append(slices.Clone(c.ParkedEarlier), c.Parked)
}

func unpark(c *Contract, ids ...CheckpointID) {
	setParked(c, slices.DeleteFunc(c.AllParked(), func(id CheckpointID) bool { return slices.Contains(ids, id) }))
}

func setParked(c *Contract, all []CheckpointID) {
	c.Parked = 0
	c.ParkedEarlier = nil
	if n := len(all); n > 0 {
		c.Parked = all[n-1]
		c.ParkedEarlier = append(c.ParkedEarlier, all[:n-1]...)
	}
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
