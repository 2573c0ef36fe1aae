package task

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/stepseal/stepseal/handoff"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/handoff/view"
)

// Resume compiles the packet, with drift as of now. If a handoff is waiting, the
// packet says whether the tree is still the one that was handed over. On another
// branch the packet is withheld, unless the call names its task.
func Resume(ctx context.Context, ctl *control.Controller, call *control.Call, budget int) (view.Packet, error) {
	budget = cmp.Or(budget, handoff.DefaultBudget)
	if budget < handoff.MinBudget {
		return view.Packet{}, fault.New(fault.Usage, "a packet needs at least %d bytes", handoff.MinBudget).Try("raise --budget")
	}
	state, err := ctl.ReadState(ctx, call)
	if err != nil {
		return view.Packet{}, err
	}

	packet := view.Packet{Task: state.Task.ID, Version: state.Task.Version}
	if state.Drift.BranchChanged && call.Task == 0 {
		packet.Text = handoff.OtherBranchPacket(state)
		packet.Withheld = true
	} else {
		state.ResumeNotice, err = changeSinceHandoff(ctl.Records, &state)
		if err != nil {
			return view.Packet{}, err
		}
		state.UnreadInstructions = call.UnreadInstructions
		packet.Text = handoff.Packet(state, budget)
	}
	packet.Bytes = len(packet.Text)
	return packet, nil
}

// changeSinceHandoff returns a warning if the tree has changed since a handoff
// that no agent has taken up yet, and otherwise "".
func changeSinceHandoff(records control.Records, state *handoff.State) (string, error) {
	tickets, err := records.Handoffs(state.Task.ID)
	if err != nil {
		return "", err
	}
	if len(tickets) == 0 {
		return "", nil
	}
	last := tickets[len(tickets)-1]
	if last.HasReached(contract.Acknowledged) {
		return "", nil
	}
	cp, err := records.Checkpoint(state.Task.ID, last.Checkpoint)
	if err != nil {
		return "", err
	}
	if cp.Tree == state.Drift.Tree {
		return "", nil
	}
	return fmt.Sprintf("the tree has changed since handoff %s was frozen at %s; this brief describes it as it is now", last.ID, cp.ID), nil
}

// Handoff takes a checkpoint, freezes a packet and opens a ticket. It starts no
// agent. While nothing has changed, asking again finds the same ticket.
func Handoff(ctx context.Context, ctl *control.Controller, call *control.Call, target, source string) (view.Handoff, error) {
	began := ctl.NextGeneration(call.Worktree)
	snap, err := tree.Snapshot(ctx, call.Worktree)
	if err != nil {
		return view.Handoff{}, err
	}

	var ticket contract.Ticket
	txn, err := ctl.Update(ctx, call, func(txn *control.Txn) error {
		if err := txn.Contract.CheckOpen(); err != nil {
			return err
		}
		tickets, err := ctl.Records.Tickets(txn.Task)
		if err != nil {
			return err
		}
		key, err := duplicateKey(ctl, &txn.Contract, target, snap.Tree)
		if err != nil {
			return err
		}
		if n := len(tickets); n > 0 && tickets[n-1].Key == key && tickets[n-1].Status == contract.Requested {
			ticket = tickets[n-1]
			return nil
		}

		cp, err := txn.AddFreshCheckpoint(snap, began, "handoff to "+target)
		if err != nil {
			return err
		}
		id := contract.TicketID(len(tickets) + 1)
		ticket = contract.Ticket{
			ID:          id,
			Kind:        "handoff",
			Status:      contract.Requested,
			Target:      target,
			Source:      cmp.Or(source, call.Harness),
			Caller:      call.Actor,
			Key:         key,
			ReturnTo:    call.Actor.String(),
			Checkpoint:  cp.ID,
			Packet:      control.PacketName(txn.Task, id),
			Transitions: []contract.Transition{{Status: contract.Requested, At: cp.At}},
		}
		txn.Tickets = append(endOpenHandoffs(tickets, id), ticket)
		txn.BeforeSave = func(state handoff.State) error {
			state.UnreadInstructions = call.UnreadInstructions
			return ctl.WriteFile(ticket.Packet, handoff.Packet(state, handoff.DefaultBudget))
		}
		return nil
	})
	if err != nil {
		return view.Handoff{}, err
	}
	return view.Handoff{Ticket: ticket, Task: txn.Task, Path: ctl.Path(ticket.Packet)}, nil
}

// duplicateKey is a hash of all that a handoff's packet is made from.
func duplicateKey(ctl *control.Controller, c *contract.Contract, target, treeID string) (string, error) {
	log, err := ctl.Record(c.ID)
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(fmt.Append(nil, c.UID, c.Version, target, treeID, log.Version()))
	return fmt.Sprintf("%x", sum[:8]), nil
}

// endOpenHandoffs returns the open handoffs, ended because a new one replaces
// them. One whose target was never started has failed.
func endOpenHandoffs(tickets []contract.Ticket, replacement contract.TicketID) []contract.Ticket {
	var ended []contract.Ticket
	for _, ticket := range tickets {
		if ticket.Round != nil || !ticket.IsOpen() {
			continue
		}
		if ticket.HasReached(contract.Launched) {
			ticket.Advance(contract.TicketClosed, "", control.Now())
		} else {
			ticket.Advance(contract.TicketFailed, "replaced by "+replacement.String()+" before it was taken up", control.Now())
		}
		ended = append(ended, ticket)
	}
	return ended
}

// AdvanceHandoff records what was observed of the open handoff to the call's harness, if there is one.
func AdvanceHandoff(ctx context.Context, ctl *control.Controller, call *control.Call, to contract.TicketStatus, reason string) error {
	if _, isActive := ctl.ActiveTask(call); !isActive {
		return nil
	}
	_, err := ctl.Update(ctx, call.Unconditional(), func(txn *control.Txn) error {
		return txn.AdvanceHandoff(contract.Requested, to, reason)
	})
	return err
}

// Tickets lists a task's tickets, oldest first.
func Tickets(ctl *control.Controller, call *control.Call) ([]contract.Ticket, error) {
	c, err := ctl.Task(call)
	if err != nil {
		return nil, err
	}
	return ctl.Records.Tickets(c.ID)
}
