package control

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/stepseal/stepseal/handoff"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
)

// Resume compiles the packet, with drift as of now. If a handoff is waiting,
// the packet says whether the tree is still the one that was handed over.
// Unless the call names its task, there is no brief on another branch.
func (ctl *Controller) Resume(ctx context.Context, call *Call, budget int) (view.Packet, error) {
	budget = cmp.Or(budget, handoff.DefaultBudget)
	if budget < handoff.MinBudget {
		return view.Packet{}, fault.New(fault.Usage, "a packet needs at least %d bytes", handoff.MinBudget).Try("raise --budget")
	}
	state, err := ctl.Look(ctx, call)
	if err != nil {
		return view.Packet{}, err
	}
	packet := view.Packet{Task: state.Task.ID, Version: state.Task.Version}
	if state.Drift.BranchChanged && call.Task == 0 {
		packet.Text = handoff.OtherBranch(state)
		packet.Withheld = true
	} else {
		state.Arrival, err = ctl.arrival(&state)
		if err != nil {
			return view.Packet{}, err
		}
		state.Unread = call.Unread
		packet.Text = handoff.Packet(state, budget)
	}
	packet.Bytes = len(packet.Text)
	return packet, nil
}

func (ctl *Controller) arrival(state *handoff.State) (string, error) {
	tickets, err := ctl.store.Tickets(state.Task.ID)
	tickets = handoffs(tickets)
	if err != nil || len(tickets) == 0 {
		return "", err
	}
	last := tickets[len(tickets)-1]
	if last.Reached(contract.Acknowledged) {
		return "", nil
	}
	cp, err := ctl.store.Checkpoint(state.Task.ID, last.Checkpoint)
	if err != nil || cp.Tree == state.Drift.Tree {
		return "", err
	}
	return fmt.Sprintf("the tree has changed since handoff %s was frozen at %s; this brief describes it as it is now", last.ID, cp.ID), nil
}

// Handoff takes a checkpoint, freezes a packet and opens a ticket. It starts
// nothing. While nothing has changed, asking again finds the same ticket.
func (ctl *Controller) Handoff(ctx context.Context, call *Call, target, source string) (view.Handoff, error) {
	read := ctl.Mark()
	snap, err := snapshot(ctx, call.Worktree)
	if err != nil {
		return view.Handoff{}, err
	}
	var ticket contract.Ticket
	t, _, err := ctl.writeAndShow(ctx, call, read, func(t *txn) error {
		if err := t.Contract.Writable(); err != nil {
			return err
		}
		tickets, err := ctl.store.Tickets(t.Task)
		if err != nil {
			return err
		}
		key, err := t.duplicateKey(target, snap.Tree)
		if err != nil {
			return err
		}
		if n := len(tickets); n > 0 && tickets[n-1].Key == key && tickets[n-1].Status == contract.Requested {
			ticket = tickets[n-1]
			return nil
		}
		cp, err := t.checkpoint(snap, "handoff to "+target)
		if err != nil {
			return err
		}
		id := contract.TicketID(len(tickets) + 1)
		ticket = contract.Ticket{
			ID: id, Kind: "handoff", Status: contract.Requested, Target: target, Source: cmp.Or(source, call.Harness),
			Caller: call.Actor, Key: key, ReturnTo: call.Actor.String(), Checkpoint: cp.ID,
			Packet:      filepath.Join("packets", t.Task.String(), id.String()+".md"),
			Transitions: []contract.Transition{{Status: contract.Requested, At: cp.At}},
		}
		t.Tickets = append(t.supersede(handoffs(tickets), id), ticket)
		t.freeze = func(state handoff.State) error {
			state.Unread = call.Unread
			return ctl.writeFile(ticket.Packet, handoff.Packet(state, handoff.DefaultBudget))
		}
		return nil
	})
	if err != nil {
		return view.Handoff{}, err
	}
	return view.Handoff{Ticket: ticket, Task: t.Task, Path: filepath.Join(ctl.dir, ticket.Packet)}, nil
}

// duplicateKey stands for all that a handoff's packet is made from.
func (t *txn) duplicateKey(target, tree string) (string, error) {
	prompts, err := t.ctl.store.Prompts(t.Task, 1)
	if err != nil {
		return "", err
	}
	activity, err := t.ctl.store.Activity(t.Task)
	sum := sha256.Sum256(fmt.Append(nil, t.Contract.UID, t.Contract.Version, target, tree, prompts, activity))
	return fmt.Sprintf("%x", sum[:8]), err
}

// supersede ends the open tickets. One whose target never took it up has failed.
func (t *txn) supersede(tickets []contract.Ticket, by contract.TicketID) []contract.Ticket {
	open := slices.DeleteFunc(tickets, func(ticket contract.Ticket) bool { return !ticket.Open() })
	for i := range open {
		if open[i].Reached(contract.Launched) {
			open[i].Advance(contract.TicketClosed, "", t.ctl.now())
		} else {
			open[i].Advance(contract.TicketFailed, "replaced by "+by.String()+" before it was taken up", t.ctl.now())
		}
	}
	return open
}

// Climb records what was observed of the open handoff to the call's harness.
// A ticket that has been acknowledged can no longer fail.
func (ctl *Controller) Climb(ctx context.Context, call *Call, to contract.TicketStatus, reason string) error {
	if _, live := ctl.Live(call); !live {
		return nil
	}
	_, err := ctl.write(ctx, call.Unconditional(), func(t *txn) error { return t.climb(contract.Requested, to, reason) })
	return err
}

func (t *txn) climb(from, to contract.TicketStatus, reason string) error {
	tickets, err := t.ctl.store.Tickets(t.Task)
	for _, ticket := range handoffs(tickets) {
		if ticket.Target != t.call.Harness || to == contract.TicketFailed && ticket.Reached(contract.Acknowledged) {
			continue
		}
		if ticket.Reached(from) && ticket.Advance(to, reason, t.ctl.now()) {
			t.Tickets = append(t.Tickets, ticket)
		}
	}
	return err
}

// Tickets lists a task's tickets, oldest first.
func (ctl *Controller) Tickets(call *Call) ([]contract.Ticket, error) {
	c, err := ctl.task(call)
	if err != nil {
		return nil, err
	}
	return ctl.store.Tickets(c.ID)
}
