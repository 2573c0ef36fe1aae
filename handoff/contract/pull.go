package contract

import "slices"

// Pulled records that the task arrived from another clone. What was accepted or
// shown there counts for nothing here, so it says what is in doubt on this side.
type Pulled struct {
	Remote string `json:"remote"`
	// Commands are those that no person has accepted here.
	Commands []string `json:"commands,omitempty"`
	// Elsewhere are the steps whose seals rest on evidence from another machine.
	Elsewhere []StepID `json:"elsewhere,omitempty"`
}

// Summary implements [Op].
func (op *Pulled) Summary() string { return "pulled the task from " + op.Remote }

func (op *Pulled) apply(c *Contract, ev Event) error {
	for i := range c.Steps {
		if s := &c.Steps[i]; s.Seal != nil {
			seal := *s.Seal
			seal.Elsewhere = slices.Contains(op.Elsewhere, s.ID)
			s.Seal = &seal
		}
	}
	for i := range c.Inbox {
		if it := &c.Inbox[i]; it.Status == ItemApproved && slices.Contains(op.Commands, it.Command) {
			it.Status = ItemOpen
			it.Answer = ""
			if !c.Open() {
				it.Status = ItemWithdrawn
			}
		}
	}
	c.Unaccepted = op.Commands
	c.askAboutUnaccepted(ev, op.Remote)
	return ev.Actor.MustBePerson("pull a task")
}

// Granted lists the commands that may run: the accepted checks, and what an
// agent has leave to run once.
func (c *Contract) Granted() []string {
	granted := without(c.Commands(), c.Unaccepted)
	for _, it := range c.Inbox {
		if it.Status == ItemApproved && it.Command != "" {
			granted = append(granted, it.Command)
		}
	}
	return granted
}

// SkippedChange keeps in the log a change that no longer applied when it was replayed
// on top of a pull. It changes nothing.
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
