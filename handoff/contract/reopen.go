package contract

import (
	"cmp"
	"slices"

	"github.com/stepseal/stepseal/handoff/fault"
)

// Reopen undoes a seal that a person disagrees with.
type Reopen struct {
	noCommands
	Step StepID `json:"step"`
	Why  string `json:"why,omitempty"`
	Tree string `json:"tree,omitempty"` // the working tree; set by the host
}

// Reopening records that a person undid a step's seal. It lasts until the step is sealed again, or its checks change.
type Reopening struct {
	Why string `json:"why,omitempty"`
	// Trees are the tree that was sealed and the tree when the seal was undone.
	Trees []string `json:"trees"`
}

// Text says that the step was reopened, and why.
func (r *Reopening) Text() string { return withReason("a person undid its seal", r.Why) }

// WasReopenedOn reports whether a tree holds just the work for which a person undid the step's seal.
func (s *Step) WasReopenedOn(tree string) bool {
	return s.Reopened != nil && slices.Contains(s.Reopened.Trees, tree)
}

// Summary implements [Op].
func (op *Reopen) Summary() string { return withReason("reopened "+op.Step.String(), op.Why) }

// Texts implements [Request].
func (op *Reopen) Texts() []*string { return []*string{&op.Why} }

func (op *Reopen) apply(c *Contract, ev Event) error {
	if err := cmp.Or(ev.Actor.MustBePerson("reopen a step"), CheckLength(op.Why)); err != nil {
		return err
	}
	s, err := c.Step(op.Step)
	if err != nil {
		return err
	}
	if s.Status != Verified {
		return fault.New(fault.Usage, "step %s is %s, so it has no seal to undo", s.ID, s.Status).Try("run `stepseal task show`")
	}

	undone := s.Seal
	s.Status = Pending
	s.Seal = nil
	s.Claim = ""
	s.Reopened = &Reopening{Why: op.Why, Trees: unique([]string{undone.Tree, cmp.Or(op.Tree, undone.Tree)})}

	// A later seal has accepted this step's files together with its own, and that seal stands.
	if latest := latestSealedCheckpoint(c); latest < undone.Checkpoint {
		c.Accepted = latest
	}
	return nil
}

// latestSealedCheckpoint returns the checkpoint of the latest seal, or else the task's first.
func latestSealedCheckpoint(c *Contract) CheckpointID {
	latest := c.FirstCheckpoint
	for _, s := range c.Steps {
		if s.Status == Verified {
			latest = max(latest, s.Seal.Checkpoint)
		}
	}
	return latest
}
