package contract

import "slices"

// Pulled records that the task arrived from another clone. Approvals and evidence
// from that clone are not trusted here, so the op lists what they covered.
type Pulled struct {
	Remote string `json:"remote"`
	// Unaccepted lists the commands that no person has accepted on this machine.
	Unaccepted []string `json:"commands,omitempty"`
	// SealedElsewhere lists the steps that were sealed with evidence from another machine.
	SealedElsewhere []StepID `json:"elsewhere,omitempty"`
	// Permissions is what the task allows and no person has accepted on this machine.
	Permissions *Permissions `json:"permissions,omitempty"`
}

// Summary implements [Op].
func (op *Pulled) Summary() string { return "pulled the task from " + op.Remote }

func (op *Pulled) apply(c *Contract, ev Event) error {
	if err := ev.Actor.MustBePerson("pull a task"); err != nil {
		return err
	}
	for i := range c.Steps {
		s := &c.Steps[i]
		if s.Seal != nil {
			seal := *s.Seal
			seal.Elsewhere = slices.Contains(op.SealedElsewhere, s.ID)
			s.Seal = &seal
		}
	}

	// A command that was approved in the other clone must be approved again here.
	for i := range c.Inbox {
		it := &c.Inbox[i]
		if it.Status == ItemApproved && slices.Contains(op.Unaccepted, it.Command) {
			it.Status = ItemOpen
			it.Answer = ""
			if !c.IsOpen() {
				it.Status = ItemWithdrawn
			}
		}
	}

	c.Unaccepted = op.Unaccepted
	askAboutUnaccepted(c, ev, op.Remote)
	c.UnacceptedPermissions = op.Permissions
	askAboutPermissions(c, ev, op.Remote)
	return nil
}

// AllowedCommands lists the commands that may run. They are the accepted checks, and the
// commands that an agent has been approved to run once.
func (c *Contract) AllowedCommands() []string {
	granted := without(c.Commands(), c.Unaccepted)
	for _, it := range c.Inbox {
		if it.Status == ItemApproved && it.Command != "" {
			granted = append(granted, it.Command)
		}
	}
	return granted
}

// SkippedChange takes the place in the log of a local change that no longer
// applied after a pull. It does not change the contract.
type SkippedChange struct {
	Original Change `json:"was"`
	Why      string `json:"why"`
}

// Summary implements [Op].
func (op *SkippedChange) Summary() string {
	if op.Original.Op == nil {
		return withReason("a change was not replayed", op.Why)
	}
	return "not replayed: " + op.Original.Summary() + " (" + op.Why + ")"
}

func (*SkippedChange) apply(*Contract, Event) error { return nil }
