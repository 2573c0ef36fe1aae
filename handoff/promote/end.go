package promote

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/tree"
)

// errStale says that someone else changed the contract during a round.
var errStale = errors.New("the contract changed while the round ran")

// End closes the ticket, if it is still open, and leaves the contract as it is.
func (r *Round) End(ctx context.Context, ending contract.RoundOutcome, reason string) error {
	if !r.Ticket.IsOpen() {
		return nil
	}
	r.Ticket = r.endedTicket(ending, reason)
	return r.saveTicket(ctx)
}

// endedTicket returns a copy of the ticket as it will be once the round has ended.
func (r *Round) endedTicket(ending contract.RoundOutcome, reason string) contract.Ticket {
	record := *r.Ticket.Round
	record.Outcome = ending
	if record.Running != nil {
		lost := *record.Running
		lost.Problem = r.ShortLine(reason)
		record.Turns = append(slices.Clone(record.Turns), lost)
		record.Running = nil
	}
	ticket := r.Ticket
	ticket.Round = &record

	status := contract.TicketFailed
	switch ending {
	case contract.RoundSealed, contract.RoundHeld, contract.RoundAnswered:
		status = contract.TicketClosed
	}
	ticket.Advance(status, r.ShortLine(reason), control.Now())
	return ticket
}

// checkUnchanged returns [errStale] if the round's brief may have become wrong.
func (r *Round) checkUnchanged() error { return r.checkUnchangedSince(r.Ticket.Round.Version) }

// checkUnchangedSince allows only the changes that cannot make a brief wrong:
// those of the run's other rounds, and approvals.
func (r *Round) checkUnchangedSince(version int64) error {
	events, err := r.ctl.Records.Events(r.call.Task, version)
	if err != nil {
		return err
	}
	for _, event := range events {
		decision, isDecision := event.Change.Op.(*contract.DecideItems)
		isApproval := isDecision && decision.Approve
		if event.Actor != r.call.Actor && !isApproval {
			return fmt.Errorf("%w: %s %s", errStale, event.Actor, event.Change.Summary())
		}
	}
	return nil
}

// endWith applies an op and ends the ticket, in one transaction. If the contract
// has changed, it ends the round as stale instead.
func (r *Round) endWith(ctx context.Context, ending contract.RoundOutcome, reason string, op contract.Op) error {
	ticket := r.endedTicket(ending, reason)
	_, err := r.ctl.Update(ctx, r.call, func(txn *control.Txn) error {
		if err := r.checkUnchanged(); err != nil {
			return err
		}
		txn.Tickets = []contract.Ticket{ticket}
		return txn.Apply(op)
	})
	if err != nil {
		return r.endIfStale(ctx, err)
	}
	r.Ticket = ticket
	return nil
}

// endIfStale ends the round if err is [errStale]. It returns any other error as it is.
func (r *Round) endIfStale(ctx context.Context, err error) error {
	if errors.Is(err, errStale) {
		return r.End(ctx, contract.RoundStale, err.Error())
	}
	return err
}

// Reject ends the round as a failed attempt, and changes no file.
func (r *Round) Reject(ctx context.Context, cause contract.RejectionCause, attempt contract.FailedAttempt) error {
	r.Ticket.Round.Cause = cause
	showsWorkIsWrong := cause != contract.BySetup && cause != contract.ByInconclusive
	return r.refuse(ctx, contract.RoundRejected, attempt, showsWorkIsWrong)
}

// Block ends a round whose executor says that it cannot do the step, or not without also
// changing the files in scope. The step waits for a person, and no failed attempt is counted.
func (r *Round) Block(ctx context.Context, reason string, scope contract.Globs) error {
	files, err := r.changedFiles(ctx)
	if err != nil {
		return err
	}
	record := r.Ticket.Round
	left := &contract.BlockedRound{Files: files, From: record.Base, To: record.Tree, Scope: scope}
	// A glob that cannot be granted as it is still tells the person what is needed.
	globs := strings.Join(scope, ", ")
	if scope.Validate() != nil || r.ShortLine(globs) != globs {
		left.Scope = nil
		reason += " (it asked for " + globs + ")"
	}
	op := &contract.Block{Step: r.Step.ID, Why: r.ShortLine("its executor says: " + reason), Ask: true, Round: left}
	return r.endWith(ctx, contract.RoundHeld, op.Summary(), op)
}

// changedFiles lists what the submitted work changed, if there is any.
func (r *Round) changedFiles(ctx context.Context) ([]contract.FileVersion, error) {
	record := r.Ticket.Round
	if record.Tree == "" {
		return nil, nil
	}
	changes, err := r.call.Worktree.Diff(ctx, record.Base, record.Tree)
	return tree.Contents(changes), err
}

// endInConflict ends a round whose work does not fit with what was accepted meanwhile.
func (r *Round) endInConflict(ctx context.Context, attempt contract.FailedAttempt) error {
	return r.refuse(ctx, contract.RoundConflict, attempt, false)
}

func (r *Round) refuse(ctx context.Context, ending contract.RoundOutcome, attempt contract.FailedAttempt, isRed bool) error {
	attempt.Reason = r.ShortLine(attempt.Reason)
	lesson, err := r.lessonOf(ctx, attempt, isRed)
	if err != nil {
		return err
	}
	return r.endWith(ctx, ending, attempt.Reason, &contract.RejectRound{
		Lesson:          lesson,
		Ticket:          r.Ticket.ID,
		Step:            r.Step.ID,
		FailedAttempt:   attempt,
		Ref:             r.Ticket.Round.Ref,
		CountsAsAttempt: isRed,
	})
}

// AddPlan validates a planner's steps, adds those that the task lacks, and ends
// the round. A plan that is refused ends it as rejected, with the reason.
func (r *Round) AddPlan(ctx context.Context, steps []contract.StepSpec) (added int, err error) {
	c := &r.state.Task.Contract
	if err := r.call.Sanitize(c, &contract.Plan{Steps: steps}); err != nil {
		return 0, r.End(ctx, contract.RoundRejected, err.Error())
	}
	op := &contract.AddPlannedSteps{Ticket: r.Ticket.ID}
	for _, spec := range steps {
		if !slices.ContainsFunc(c.Steps, func(step contract.Step) bool { return step.Title == spec.Title }) {
			op.Steps = append(op.Steps, spec)
		}
	}
	if len(op.Steps) == 0 {
		return 0, r.End(ctx, contract.RoundAnswered, "nothing more to plan")
	}

	err = r.endWith(ctx, contract.RoundAnswered, op.Summary(), op)
	switch {
	case fault.Is(err, fault.Usage), fault.Is(err, fault.Forbidden), fault.Is(err, fault.NotFound):
		return 0, r.End(ctx, contract.RoundRejected, err.Error())
	case err != nil:
		return 0, err
	case r.Ticket.Round.Outcome == contract.RoundStale:
		return 0, nil
	}
	return len(op.Steps), nil
}
