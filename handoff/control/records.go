package control

import (
	"path/filepath"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
)

// Records is the store without its Commit, plus the queries that several packages share.
type Records struct{ Reader }

// FindCheckpoint returns a checkpoint, or an error if the task has no such checkpoint.
func (r Records) FindCheckpoint(task contract.TaskID, id contract.CheckpointID) (contract.Checkpoint, error) {
	cp, err := r.Checkpoint(task, id)
	if err != nil {
		return cp, err
	}
	if cp.ID == 0 {
		return cp, fault.New(fault.NotFound, "task %s has no checkpoint %s", task, id).Try("run `stepseal checkpoint list`")
	}
	return cp, nil
}

// WithLaterProof returns a seal together with what a later run found out about it.
// That is an observation, so it is kept on the seal's checkpoint and does not
// raise the version. If the checkpoint cannot be read, the weaker proof stands.
func (r Records) WithLaterProof(task contract.TaskID, seal contract.Seal) contract.Seal {
	if seal.Proof != contract.Unbroken {
		return seal
	}
	cp, _ := r.Checkpoint(task, seal.Checkpoint)
	if cp.Proven != "" {
		seal.Proof = contract.Proven
	}
	if cp.Unproven != "" {
		seal.Caveats = append(slices.Clone(seal.Caveats), cp.Unproven)
	}
	return seal
}

// Summary describes a task for a list, with the same proofs as its full view.
func (r Records) Summary(c contract.Contract, isCurrent bool) view.Summary {
	return view.NewSummary(new(r.withLaterProofs(c)), isCurrent)
}

// withLaterProofs returns a copy of a contract in which each seal has its [Records.WithLaterProof].
func (r Records) withLaterProofs(c contract.Contract) contract.Contract {
	c.Steps = slices.Clone(c.Steps)
	for i, step := range c.Steps {
		if step.Seal != nil {
			c.Steps[i].Seal = new(r.WithLaterProof(c.ID, *step.Seal))
		}
	}
	return c
}

// AllEvidence lists a task's evidence, oldest first.
func (r Records) AllEvidence(task contract.TaskID) ([]contract.Evidence, error) {
	last, err := r.LastEvidence(task)
	if err != nil {
		return nil, err
	}
	var all []contract.Evidence
	for id := contract.EvidenceID(1); id <= last.ID; id++ {
		evidence, err := r.Evidence(task, id)
		if err != nil {
			return nil, err
		}
		if evidence.ID != 0 {
			all = append(all, evidence)
		}
	}
	return all, nil
}

// Handoffs lists a task's tickets without those of rounds.
func (r Records) Handoffs(task contract.TaskID) ([]contract.Ticket, error) {
	tickets, err := r.Tickets(task)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(tickets, func(ticket contract.Ticket) bool { return ticket.Round != nil }), nil
}

// WorktreesOn lists the worktrees whose current task is task.
func (r Records) WorktreesOn(task contract.TaskID) ([]WorktreeRecord, error) {
	records, err := r.Worktrees()
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(records, func(record WorktreeRecord) bool { return record.Task != task }), nil
}

// NextTaskID returns the id that a new task would get.
func (r Records) NextTaskID() contract.TaskID { return contract.TaskID(len(r.Contracts()) + 1) }

// NextItemID returns the id that a new inbox item would get. Items are
// numbered through the whole repository.
func (r Records) NextItemID() contract.ItemID {
	var last contract.ItemID
	for _, c := range r.Contracts() {
		if n := len(c.Inbox); n > 0 {
			last = max(last, c.Inbox[n-1].ID)
		}
	}
	return last + 1
}

// OpenItems lists the inbox items of a task that wait for a person.
func OpenItems(c *contract.Contract) []view.Item {
	var items []view.Item
	for _, item := range c.Inbox {
		if item.Status == contract.ItemOpen {
			items = append(items, view.NewItem(c, item))
		}
	}
	return items
}

// PacketName returns the file in the state folder that holds a ticket's frozen packet.
func PacketName(task contract.TaskID, ticket contract.TicketID) string {
	return filepath.Join("packets", task.String(), ticket.String()+".md")
}

// ParkedCheckpoints lists all work that was parked and never brought back. The
// contract of an older release names only the latest, so this reads the log.
func (r Records) ParkedCheckpoints(task contract.TaskID) ([]contract.CheckpointID, error) {
	events, err := r.Events(task, 0)
	if err != nil {
		return nil, err
	}
	var parked []contract.CheckpointID
	for _, event := range events {
		op, isRestore := event.Change.Op.(*contract.Restored)
		if !isRestore {
			continue
		}
		if op.Park {
			parked = append(parked, op.Saved)
		} else {
			parked = slices.DeleteFunc(parked, func(id contract.CheckpointID) bool { return id == op.To })
		}
	}
	return parked, nil
}
