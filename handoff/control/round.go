package control

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/stepseal/stepseal/handoff"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// Round is the controller's side of one open round. Its ticket is written
// before anything starts. One goroutine uses it at a time.
type Round struct {
	Ticket contract.Ticket
	Step   *contract.Step // as it was briefed; nil for a plan or a test of a route
	// Inherited is work that needs no executor: what a person has approved, or
	// what an earlier round was stopped from judging.
	Inherited *Work

	ctl      *Controller
	call     *Call
	state    handoff.State
	approval contract.ItemID // of the inherited work
}

// Work is what an executor left.
type Work struct {
	Tree, Claim string
	// Executor is empty if it did not finish.
	Executor contract.Route
	Source   string // the ticket or inbox item that it is inherited from
}

// Assignment is what a round is opened for.
type Assignment struct {
	Step  contract.StepID    // optional
	Role  contract.AgentRole // of its first turn
	Route contract.Route
	Slot  int
	Owner contract.Actor // the person who asked for the run
}

// OpenRound freezes a packet and writes a ticket. The round starts from the
// accepted checkpoint, with whatever others have committed since.
func (ctl *Controller) OpenRound(ctx context.Context, call *Call, a Assignment) (*Round, error) {
	state, err := ctl.Look(ctx, call)
	if err != nil {
		return nil, err
	}
	c := state.Task.Contract
	r := &Round{ctl: ctl, call: call.following(c.ID), state: state}
	record := &contract.Round{Worktree: call.Worktree.ID, Step: a.Step, Slot: a.Slot, Version: c.Version}
	record.Base, err = ctl.base(ctx, call.Worktree, &c, &state.Drift)
	if err != nil {
		return nil, err
	}
	if a.Step != 0 {
		r.Step, err = c.Workable(a.Step)
		if err != nil {
			return nil, err
		}
		record.Phase = r.Step.Phase
		record.Risk = r.Step.Risk
	}
	_, err = ctl.write(ctx, r.call, func(t *txn) error {
		tickets, err := ctl.store.Tickets(t.Task)
		if r.Step != nil && a.Role == contract.Executor {
			r.inherit(&c, record, tickets)
		}
		id := contract.TicketID(len(tickets) + 1)
		r.Ticket = contract.Ticket{
			ID: id, Kind: "round", Status: contract.Requested, Target: string(a.Route), Caller: a.Owner,
			Key: fmt.Sprintf("%s/%s/%s", c.UID, a.Step, id), ReturnTo: a.Owner.String(), Checkpoint: c.Accepted,
			Packet:      filepath.Join("packets", c.ID.String(), id.String()+".md"),
			Transitions: []contract.Transition{{Status: contract.Requested, At: ctl.now()}}, Round: record,
		}
		t.Tickets = []contract.Ticket{r.Ticket}
		t.quiet = true
		return errors.Join(err, t.Contract.Writable(), ctl.writeFile(r.Ticket.Packet, r.Packet(a.Role, nil)))
	})
	return r, err
}

func (r *Round) inherit(c *contract.Contract, record *contract.Round, tickets []contract.Ticket) {
	if it := c.ApprovedWork(record.Step); it != nil {
		r.Inherited = &Work{Tree: it.To, Source: it.ID.String()}
		r.approval = it.ID
		record.Base = it.From
		return
	}
	for _, ticket := range slices.Backward(tickets) {
		if last := ticket.Round; last != nil && last.Step == record.Step {
			if last.Ending == contract.RoundStopped && last.Executor != "" && r.unchangedSince(c, last.Version) == nil {
				r.Inherited = &Work{last.Tree, last.Claim, last.Executor, ticket.ID.String()}
				record.Base = last.Base
			}
			return
		}
	}
}

// base is the accepted checkpoint's tree, brought up to date with others' commits.
func (ctl *Controller) base(ctx context.Context, w *workspace.Worktree, c *contract.Contract, drift *view.Drift) (string, error) {
	accepted, err := ctl.checkpoint(c, c.Accepted)
	if err != nil || drift.Upstream.Files == 0 {
		return accepted.Tree, err
	}
	present, err := snapshot(ctx, w)
	if err != nil {
		return "", err
	}
	b, err := baseline(ctx, w, accepted, present)
	return b.Tree, err
}

// Contract is the task as it is stored, without a look at the tree.
func (ctl *Controller) Contract(call *Call) (contract.Contract, error) { return ctl.expected(call) }

// Omitted are stepseal's own files, which are no part of anyone's work.
func (r *Round) Omitted() []string {
	return slices.DeleteFunc([]string{handoffFile, handoffFallback}, func(name string) bool { return !vacant(r.call.Worktree.Root, name) })
}

// Packet is the brief for a part in the round. unread is as in [Call].
func (r *Round) Packet(duty contract.AgentRole, unread []string) string {
	state := r.state
	state.Unread = unread
	return handoff.RolePacket(state, duty, r.Step)
}

// Scope is the task's, as the round was briefed with it.
func (r *Round) Scope() contract.Scope { return r.state.Task.Scope }

// Clean makes text from an agent safe to store and to show.
func (r *Round) Clean(text string) string { return r.call.cleaner(r.Scope().Secrets...).clean(text) }

// line is the gist of such a text.
func (r *Round) line(text string) string { return abridge(redact.Line(r.Clean(text)), 1000) }

// Launch records that the round's first program is about to start.
func (r *Round) Launch(ctx context.Context) error {
	if !r.Ticket.Advance(contract.Launched, "", r.ctl.now()) {
		return nil
	}
	return r.save(ctx)
}

// Record adds a turn to the ticket, with its output.
func (r *Round) Record(ctx context.Context, turn contract.Turn, output string) error {
	record := r.Ticket.Round
	turn.Problem = r.line(turn.Problem)
	turn.Log = filepath.Join("rounds", r.call.Task.String(), fmt.Sprintf("%s-%d-%s.log", r.Ticket.ID, len(record.Turns)+1, turn.Role))
	record.Turns = append(record.Turns, turn)
	if turn.Problem == "" {
		r.Ticket.Advance(contract.Acknowledged, "", r.ctl.now())
	}
	return errors.Join(r.ctl.writeFile(turn.Log, r.Clean(output)), r.save(ctx))
}

// save stores the ticket. Subscribers are not told: they show nothing of it, and
// would read the whole tree again.
func (r *Round) save(ctx context.Context) error {
	_, err := r.ctl.write(ctx, r.call, func(t *txn) error {
		t.Tickets = []contract.Ticket{r.Ticket}
		t.quiet = true
		return nil
	})
	return err
}

// Submit keeps the round's work under a ref, whatever becomes of it.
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
	ref := refPrefix(&r.state.Task.Contract) + "rounds/" + r.Ticket.ID.String()
	if err := w.SetRef(ctx, ref, commit); err != nil {
		return err
	}
	record.Tree = work.Tree
	record.Ref = ref
	record.Claim = r.line(work.Claim)
	record.Executor = work.Executor
	return r.save(ctx)
}

// ended returns the ticket as it is once the round has ended.
func (r *Round) ended(ending contract.Ending, reason string) contract.Ticket {
	ticket := r.Ticket
	record := *r.Ticket.Round
	status := contract.TicketFailed
	if slices.Contains([]contract.Ending{contract.RoundSealed, contract.RoundHeld, contract.RoundAnswered}, ending) {
		status = contract.TicketClosed
	}
	record.Ending, ticket.Round = ending, &record
	ticket.Advance(status, r.line(reason), r.ctl.now())
	return ticket
}

// End closes the ticket, if that is still open, and leaves the contract as it is.
func (r *Round) End(ctx context.Context, ending contract.Ending, reason string) error {
	if !r.Ticket.Open() {
		return nil
	}
	r.Ticket = r.ended(ending, reason)
	return r.save(ctx)
}

// errStale is the refusal of a round whose contract someone else has changed.
var errStale = errors.New("the contract changed while the round ran")

// current is the compare of a compare-and-swap. The contract may have moved
// only in ways that cannot make the round's brief wrong: by the run's other
// rounds, and by approvals.
func (r *Round) current(c *contract.Contract) error {
	return r.unchangedSince(c, r.Ticket.Round.Version)
}

func (r *Round) unchangedSince(c *contract.Contract, version int64) error {
	events, err := r.ctl.store.Events(c.ID, version)
	for _, ev := range events {
		decision, ok := ev.Change.Op.(*contract.Decide)
		if ev.Actor != r.call.Actor && (!ok || !decision.Approve) {
			return fmt.Errorf("%w: %s %s", errStale, ev.Actor, ev.Change.Summary())
		}
	}
	return err
}

// conclude applies an op and ends the ticket in one write. On a contract that
// has changed it ends the round as stale instead.
func (r *Round) conclude(ctx context.Context, ending contract.Ending, reason string, op contract.Op) error {
	t, _, err := r.ctl.writeAndShow(ctx, r.call, 0, func(t *txn) error {
		if err := r.current(&t.Contract); err != nil {
			return err
		}
		t.Tickets = []contract.Ticket{r.ended(ending, reason)}
		return t.apply(op)
	})
	if err != nil {
		return r.unlessStale(ctx, err)
	}
	r.Ticket = t.Tickets[0]
	return nil
}

func (r *Round) unlessStale(ctx context.Context, err error) error {
	if errors.Is(err, errStale) {
		return r.End(ctx, contract.RoundStale, err.Error())
	}
	return err
}

// Reject ends the round as a failed attempt, and changes no file.
func (r *Round) Reject(ctx context.Context, cause contract.Cause, setback contract.FailedAttempt) error {
	r.Ticket.Round.Cause = cause
	return r.refuse(ctx, contract.RoundRejected, setback)
}

func (r *Round) refuse(ctx context.Context, ending contract.Ending, setback contract.FailedAttempt) error {
	setback.Reason = r.line(setback.Reason)
	record := r.Ticket.Round
	red := ending == contract.RoundRejected && record.Cause != contract.BySetup && record.Cause != contract.ByInconclusive
	return r.conclude(ctx, ending, setback.Reason, &contract.Refused{Ticket: r.Ticket.ID, Step: r.Step.ID, FailedAttempt: setback, Ref: record.Ref, Attempt: red})
}

// Plan validates a planner's steps and adds those that the task lacks. A plan
// that is refused ends the round as rejected, with the reason.
func (r *Round) Plan(ctx context.Context, steps []contract.StepSpec) (added int, err error) {
	c := &r.state.Task.Contract
	if err := r.call.vet(c, &contract.Plan{Steps: steps}); err != nil {
		return 0, r.End(ctx, contract.RoundRejected, err.Error())
	}
	op := &contract.Planned{Ticket: r.Ticket.ID}
	for _, spec := range steps {
		if !slices.ContainsFunc(c.Steps, func(s contract.Step) bool { return s.Title == spec.Title }) {
			op.Steps = append(op.Steps, spec)
		}
	}
	if len(op.Steps) == 0 {
		return 0, r.End(ctx, contract.RoundAnswered, "nothing more to plan")
	}
	err = r.conclude(ctx, contract.RoundAnswered, op.Summary(), op)
	if fault.Is(err, fault.Usage) || fault.Is(err, fault.Forbidden) || fault.Is(err, fault.NotFound) {
		return 0, r.End(ctx, contract.RoundRejected, err.Error())
	}
	if r.Ticket.Round.Ending != contract.RoundAnswered {
		return 0, err
	}
	return len(op.Steps), err
}

// handoffs leaves the rounds out of a list of tickets.
func handoffs(tickets []contract.Ticket) []contract.Ticket {
	return slices.DeleteFunc(slices.Clone(tickets), func(t contract.Ticket) bool { return t.Round != nil })
}
