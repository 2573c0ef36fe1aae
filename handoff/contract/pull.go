package contract

import "slices"

// Pulled records that the task arrived from another clone. Approvals and evidence
// from that clone are not trusted here, so the op lists what they covered.
type Pulled struct {
	Remote string `json:"remote"`
	// Commands lists the commands that no person has accepted on this machine.
	Commands []string `json:"commands,omitempty"`
	// Elsewhere lists the steps that were sealed with evidence from another machine.
	Elsewhere []StepID `json:"elsewhere,omitempty"`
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
			seal.Elsewhere = slices.Contains(op.Elsewhere, s.ID)
			s.Seal = &seal
		}
	}

	// A command that was approved in the other clone must be approved again here.
	for i := range c.Inbox {
		it := &c.Inbox[i]
		if it.Status == ItemApproved && slices.Contains(op.Commands, it.Command) {
			it.Status = ItemOpen
			it.Answer = ""
			if !c.Open() {
				it.Status = ItemWithdrawn
			}
		}
	}

	c.Unaccepted = op.Commands
	c.askAboutUnaccepted(ev, op.Remote)
	return nil
}

// Granted lists the commands that may run. They are the accepted checks, and the
// commands that an agent has been approved to run once.
func (c *Contract) Granted() []string {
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
	Was Change `json:"was"`
	Why string `json:"why"`
}

// Summary implements [Op].
func (op *SkippedChange) Summary() string {
	if op.Was.Op == nil {
		return withReason("a change was not replayed", op.Why)
	}
	return "not replayed: " + op.Was.Summary() + " (" + op.Why + ")"
}

func (*SkippedChange) apply(*Contract, Event) error { return nil }
