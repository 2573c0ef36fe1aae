package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// promote seals the step and puts its work in the user's tree.
//
// One transaction holds the seal, the checkpoint and, on the ticket, the change
// of files that is owed. Before it nothing has happened; after it a host that
// dies leaves the next one enough to finish. The checkpoint is of the work
// alone, so the user's own edits stay unverified.
func (t *hearing) promote(ctx context.Context) error {
	release, err := t.ctl.takeTurn(ctx, t.call)
	if err != nil {
		return err
	}
	defer release()
	w := t.call.Worktree
	present, err := snapshot(ctx, w)
	if err != nil {
		return err
	}
	if present.Tree != t.present.Tree || present.Head != t.present.Head || present.Branch != t.present.Branch {
		return errMoved
	}
	owed := &contract.Promotion{From: present.Tree, To: t.merged.snap.Tree}
	if err := w.Promotable(ctx, present, owed.To); fault.Is(err, fault.Conflict) {
		return t.refer(ctx, err.Error())
	} else if err != nil {
		return err
	}
	if present.Tree != t.base {
		if err := pin(ctx, w, &t.work.c, present.Tree); err != nil {
			return err
		}
	}
	sealed, err := t.ctl.write(ctx, t.call, func(tx *txn) error { return t.seal(tx, owed) })
	if err != nil {
		return err
	}
	defer t.ctl.notify(Changed) // Once the seal and its files can be seen together.
	ctx = context.WithoutCancel(ctx)
	t.Ticket = sealed.Tickets[0]
	err = t.deliver(ctx, present, w.Promote)
	t.ctl.show(ctx, t.call, sealed.Contract)
	return err
}

func (t *hearing) seal(tx *txn, owed *contract.Promotion) error {
	if err := t.current(&tx.Contract); err != nil {
		return err
	}
	if tx.Contract.Version != t.work.c.Version {
		return errOvertaken
	}
	cp, err := tx.checkpoint(t.work.snap, fmt.Sprintf("sealed %s in round %s", t.Step.ID, t.Ticket.ID))
	if err != nil {
		return err
	}
	executor := cmp.Or(t.Ticket.Round.Executor, contract.Route(t.Ticket.Target)) // They differ after a usage limit.
	cp.Verified = true
	cp.Step = t.Step.ID
	cp.Platform = executor.Harness()
	op := t.judged(t.merged, t.review, t.audit)
	op.SealEvidence = t.merged.grounds(cp.ID)
	op.Approval = t.approval
	op.Caveats = t.work.caveats // Only that exam reviewed the changes.
	caveats := view.Caveats(&contract.Seal{Unchanged: op.Unchanged, Caveats: op.Caveats})
	ticket := t.ended(contract.RoundSealed, "at "+cp.ID.String()+caveats)
	ticket.Round.Promotion = owed
	tx.Tickets = []contract.Ticket{ticket}
	tx.quiet = true
	return tx.apply(op)
}

// judged is the seal of an exam, less its grounds.
func (r *Round) judged(x *exam, rev *review, audit *contract.Audit) *contract.SealRound {
	op := &contract.SealRound{Ticket: r.Ticket.ID, Claim: r.Ticket.Round.Claim, Audit: audit}
	op.Step = x.step.ID
	op.Unchanged = rev.unchanged
	if x.step.ExpectFail != "" {
		op.Tests = rev.tests
	}
	return op
}

// promoter is [workspace.Worktree.Promote] or [workspace.Worktree.ResumePromotion].
type promoter func(ctx context.Context, present workspace.Snapshot, from, to string) (kept []string, err error)

// deliver makes the change of files that the ticket owes.
func (r *Round) deliver(ctx context.Context, present workspace.Snapshot, promote promoter) error {
	ticket := &r.Ticket
	owed := r.Ticket.Round.Promotion
	w := r.call.Worktree
	kept, err := promote(ctx, present, owed.From, owed.To)
	for try := 1; fault.Is(err, fault.Conflict) && try < promotionTries; try++ {
		present, err = snapshot(ctx, w)
		if err == nil {
			kept, err = promote(ctx, present, owed.From, owed.To)
		}
	}
	if err != nil {
		return fault.New(fault.Failed, "%s is sealed, but its files are not all in your tree: %v", ticket.Round.Step, err).
			Try("put that right, and `stepseal run` finishes it")
	}
	ticket.Round.Promotion = nil
	if len(kept) > 0 {
		ticket.Reason += "; your later edits were kept instead in " + strings.Join(kept, ", ")
	}
	return r.save(ctx)
}

// FinishRounds ends the rounds that no run is working on any more, and brings in
// the files of a promotion that was cut short. No run may be under way in the
// call's worktree.
func (ctl *Controller) FinishRounds(ctx context.Context, call *Call) error {
	c, err := ctl.task(call)
	if err != nil {
		return err
	}
	tickets, err := ctl.store.Tickets(c.ID)
	errs := []error{err}
	for _, ticket := range tickets {
		r := Round{Ticket: ticket, ctl: ctl, call: call.following(c.ID)}
		switch {
		case ticket.Round == nil || ticket.Round.Worktree != call.Worktree.ID:
		case ticket.Round.Promotion != nil:
			errs = append(errs, r.redeliver(ctx, &c))
		default:
			errs = append(errs, r.End(ctx, contract.RoundStopped, "the host stopped"))
		}
	}
	return errors.Join(errs...)
}

// redeliver finishes a promotion, but not on a branch that the work was not for.
func (r *Round) redeliver(ctx context.Context, c *contract.Contract) error {
	w := r.call.Worktree
	present, err := snapshot(ctx, w)
	if err != nil {
		return err
	}
	latest, err := r.ctl.store.LastCheckpoint(c.ID)
	if err != nil {
		return err
	}
	if otherBranch(latest, present) {
		return fault.New(fault.Conflict, "%s is sealed, but its files are still owed to %s", r.Ticket.Round.Step, view.BranchName(latest.Branch)).
			Try("go back to it, and `stepseal run` finishes it")
	}
	defer r.ctl.notify(Changed)
	return r.deliver(ctx, present, w.ResumePromotion)
}

// finishAllRounds covers every task, since a run need not be on the current one.
func (ctl *Controller) finishAllRounds(ctx context.Context, call *Call) error {
	var errs []error
	for _, c := range ctl.store.Contracts() {
		errs = append(errs, ctl.FinishRounds(ctx, call.following(c.ID)))
	}
	return errors.Join(errs...)
}
