// Package promote judges the work of an unattended round, and applies it to the
// user's tree if it passes. It writes the round's ticket at every stage. Package
// session/round runs the agents.
package promote

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/stepseal/stepseal/handoff"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/projection"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/handoff/verify"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// maxReasonBytes bounds an agent's text where a ticket quotes it.
const maxReasonBytes = 1000

// Round is the stored side of one open round. Its ticket is written before
// anything starts. One goroutine uses it at a time.
type Round struct {
	Ticket contract.Ticket
	Step   *contract.Step // as it was when the round opened; nil for a plan or a test of a route
	// Inherited is work that needs no executor. A person has approved it, or an
	// earlier round was stopped before it could judge it.
	Inherited *Work
	// Previous is the step's latest round that left changes which were not sealed, or nil.
	Previous *contract.Ticket

	ctl      *control.Controller
	call     *control.Call
	state    handoff.State           // when the round opened
	approval contract.ItemID         // of the inherited work, if a person approved it
	leftOut  []workspace.SkippedFile // of the submitted work
}

// Work is what an executor left.
type Work struct {
	Tree  string
	Claim string
	// Executor is empty if the executor did not finish.
	Executor contract.Route
	// Source is the ticket or inbox item that the work is inherited from.
	Source string
	// LeftOut is what the executor made that a checkpoint cannot hold.
	LeftOut []workspace.SkippedFile
}

// Assignment is what a round is opened for.
type Assignment struct {
	Step  contract.StepID    // optional
	Role  contract.AgentRole // of its first turn
	Route contract.Route
	Slot  int
	Owner contract.Actor // the person who asked for the run
}

// ReadySteps lists the steps that a round could take up now, in order.
func ReadySteps(c *contract.Contract) []contract.Step {
	var ready []contract.Step
	for _, step := range c.Steps {
		if !step.IsUnfinished() || step.Status == contract.Blocked {
			continue
		}
		if len(c.UnmetDependencies(&step)) == 0 && len(c.BlockingItems(step.ID)) == 0 {
			ready = append(ready, step)
		}
	}
	return ready
}

// OpenRound freezes a packet and writes a ticket. The round starts from the
// accepted checkpoint, with whatever others have committed since.
func OpenRound(ctx context.Context, ctl *control.Controller, call *control.Call, assignment Assignment) (*Round, error) {
	state, err := ctl.ReadState(ctx, call)
	if err != nil {
		return nil, err
	}
	c := &state.Task.Contract
	if err := c.CheckPermissionsAccepted(); err != nil {
		return nil, err
	}
	r := &Round{ctl: ctl, call: call.ForTask(c.ID), state: state}
	record := &contract.Round{Worktree: call.Worktree.ID, Step: assignment.Step, Slot: assignment.Slot, Version: c.Version}
	record.Base, err = BaseTree(ctx, ctl, r.call, &state)
	if err != nil {
		return nil, err
	}
	if assignment.Step != 0 {
		r.Step, err = c.WorkableStep(assignment.Step)
		if err != nil {
			return nil, err
		}
		record.Phase = r.Step.Phase
		record.Risk = r.Step.Risk
	}

	_, err = ctl.Update(ctx, r.call, func(txn *control.Txn) error {
		if err := txn.Contract.CheckOpen(); err != nil {
			return err
		}
		tickets, err := ctl.Records.Tickets(txn.Task)
		if err != nil {
			return err
		}
		if r.Step != nil && assignment.Role == contract.Executor {
			r.inheritWork(record, tickets)
			r.Previous = previousAttempt(record.Step, tickets)
		}
		id := contract.TicketID(len(tickets) + 1)
		r.Ticket = contract.Ticket{
			ID:          id,
			Kind:        "round",
			Status:      contract.Requested,
			Target:      string(assignment.Route),
			Caller:      assignment.Owner,
			Key:         fmt.Sprintf("%s/%s/%s", c.UID, assignment.Step, id),
			ReturnTo:    assignment.Owner.String(),
			Checkpoint:  c.Accepted,
			Packet:      control.PacketName(c.ID, id),
			Transitions: []contract.Transition{{Status: contract.Requested, At: control.Now()}},
			Round:       record,
		}
		txn.Tickets = []contract.Ticket{r.Ticket}
		return ctl.WriteFile(r.Ticket.Packet, r.Packet(assignment.Role, nil))
	})
	if err != nil {
		return nil, err
	}
	return r, nil
}

// inheritWork takes over the step's approved work, or the finished work of its
// last round if that was stopped and the contract has not changed since.
func (r *Round) inheritWork(record *contract.Round, tickets []contract.Ticket) {
	if item := r.state.Task.ApprovedWork(record.Step); item != nil {
		r.Inherited = &Work{Tree: item.To, Source: item.ID.String()}
		r.approval = item.ID
		record.Base = item.From
		return
	}
	for _, ticket := range slices.Backward(tickets) {
		last := ticket.Round
		if last == nil || last.Step != record.Step {
			continue
		}
		hasFinishedWork := last.Executor != "" && last.Ref != "" // `forget` may have dropped the work.
		if last.Outcome == contract.RoundStopped && hasFinishedWork && r.checkUnchangedSince(last.Version) == nil {
			r.Inherited = &Work{Tree: last.Tree, Claim: last.Claim, Executor: last.Executor, Source: ticket.ID.String()}
			record.Base = last.Base
		}
		return
	}
}

func previousAttempt(step contract.StepID, tickets []contract.Ticket) *contract.Ticket {
	for _, ticket := range slices.Backward(tickets) {
		round := ticket.Round
		switch {
		case round == nil || round.Step != step:
			continue
		case round.Outcome == contract.RoundSealed:
			return nil
		case round.Ref != "" && round.Tree != round.Base:
			return &ticket
		}
	}
	return nil
}

// BaseTree returns the tree that a round starts from: the accepted
// checkpoint's tree, brought up to date with others' commits.
func BaseTree(ctx context.Context, ctl *control.Controller, call *control.Call, state *handoff.State) (string, error) {
	accepted, err := ctl.Records.FindCheckpoint(call.Task, state.Task.Accepted)
	if err != nil {
		return "", err
	}
	if state.Drift.Upstream.Files == 0 {
		return accepted.Tree, nil
	}
	present, err := tree.Snapshot(ctx, call.Worktree)
	if err != nil {
		return "", err
	}
	base, err := tree.Baseline(ctx, call.Worktree, &state.Task.Contract, accepted, present)
	return base.Tree, err
}

// OwnFiles lists stepseal's own files, which are no part of anyone's work.
func (r *Round) OwnFiles() []string { return projection.HandoffNames(r.call.Worktree.Root) }

// Packet returns the brief for a role in the round. unread is as in [control.Call].
func (r *Round) Packet(role contract.AgentRole, unread []string) string {
	state := r.state
	state.UnreadInstructions = unread
	return handoff.RolePacket(state, role, r.Step)
}

// Scope returns the task's scope as it was when the round opened.
func (r *Round) Scope() contract.Scope { return r.state.Task.Scope }

// Clean makes an agent's text safe to store and to show.
func (r *Round) Clean(text string) string { return r.call.Cleaner(&r.state.Task.Contract).Clean(text) }

// ShortLine is [Round.Clean] for text that must fit on one line.
func (r *Round) ShortLine(text string) string {
	return control.Truncate(redact.Line(r.Clean(text)), maxReasonBytes)
}

// LastFailure returns the end of the output that the step's last failed attempt cites, if any.
func (r *Round) LastFailure() string {
	attempt := r.Step.FailedAttempt
	if attempt == nil || attempt.Evidence == 0 {
		return ""
	}
	evidence, _ := verify.ReadEvidence(r.ctl, r.call, attempt.Evidence) // The packet still says what failed.
	return verify.OutputTail(evidence.Output)
}

// RecordLaunch records that the round's first program is about to start.
func (r *Round) RecordLaunch(ctx context.Context) error {
	if !r.Ticket.Advance(contract.Launched, "", control.Now()) {
		return nil
	}
	return r.saveTicket(ctx)
}

// RecordTurnStart records a turn before it starts, so that it is counted even if the host is killed.
func (r *Round) RecordTurnStart(ctx context.Context, turn contract.Turn) error {
	r.Ticket.Advance(contract.Launched, "", control.Now())
	r.Ticket.Round.Running = &turn
	return r.saveTicket(ctx)
}

// RecordTurn adds a turn to the ticket, and keeps its output in a log. If the
// log cannot be written, the turn is stored without one, so its cost still counts.
func (r *Round) RecordTurn(ctx context.Context, turn contract.Turn, output string) error {
	record := r.Ticket.Round
	name := fmt.Sprintf("%s-%d-%s.log", r.Ticket.ID, len(record.Turns)+1, turn.Role)
	log := filepath.Join("rounds", r.call.Task.String(), name)
	logErr := r.ctl.WriteFile(log, r.Clean(output))
	if logErr == nil {
		turn.Log = log
	}

	turn.Problem = r.ShortLine(turn.Problem)
	record.Turns = append(record.Turns, turn)
	record.Running = nil
	if turn.Problem == "" {
		r.Ticket.Advance(contract.Acknowledged, "", control.Now())
	}
	if err := r.saveTicket(ctx); err != nil {
		return err
	}
	return logErr
}

func (r *Round) saveTicket(ctx context.Context) error {
	_, err := r.ctl.Update(ctx, r.call, func(txn *control.Txn) error {
		txn.Tickets = []contract.Ticket{r.Ticket}
		return nil
	})
	return err
}

// Submit keeps the round's work under a ref, whether or not it is later accepted.
func (r *Round) Submit(ctx context.Context, work Work) error {
	record := r.Ticket.Round
	w := r.call.Worktree
	parent, err := w.Commit(ctx, record.Base, "", "stepseal: the base of round "+r.Ticket.ID.String())
	if err != nil {
		return err
	}
	commit, err := w.Commit(ctx, work.Tree, parent, fmt.Sprintf("stepseal: round %s on %s", r.Ticket.ID, record.Step))
	if err != nil {
		return err
	}
	ref := control.RoundRef(&r.state.Task.Contract, r.Ticket.ID)
	if err := w.SetRef(ctx, ref, commit); err != nil {
		return err
	}

	r.leftOut = work.LeftOut
	record.Tree = work.Tree
	record.Ref = ref
	record.Claim = r.ShortLine(work.Claim)
	record.Executor = work.Executor
	return r.saveTicket(ctx)
}
