package promote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/handoff/verify"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// promote seals the step and puts its work in the user's tree.
//
// One transaction saves the seal, the checkpoint and, on the ticket, the change
// of files that is pending. If the host dies after that, the next one finishes
// the change. The checkpoint holds the round's work alone, so the user's own
// edits stay unverified.
func (s *submission) promote(ctx context.Context) error {
	unlock, err := s.ctl.LockWorktree(ctx, s.call)
	if err != nil {
		return err
	}
	defer unlock()

	w := s.call.Worktree
	present, err := tree.Snapshot(ctx, w)
	if err != nil {
		return err
	}
	if present.Tree != s.userTree.Tree || present.Head != s.userTree.Head || present.Branch != s.userTree.Branch {
		return errTreeChanged
	}
	pending := &contract.Promotion{From: present.Tree, To: s.merged.Snapshot.Tree}
	err = w.CheckPromotable(ctx, present, pending.To)
	if fault.Is(err, fault.Conflict) {
		return s.holdForUser(ctx, err.Error())
	}
	if err != nil {
		return err
	}
	if s.mustCheckInTree() {
		return s.promoteIfPassesInTree(ctx, present)
	}
	if present.Tree != s.base {
		if err := control.PinTree(ctx, w, &s.work.Contract, present.Tree); err != nil {
			return err
		}
	}

	var filesErr error
	_, err = s.ctl.Update(ctx, s.call, func(txn *control.Txn) error {
		// The files are written as an effect, so subscribers see them together with the seal.
		txn.AfterSave = func(ctx context.Context) {
			s.Ticket = txn.Tickets[0]
			filesErr = s.applyPending(ctx, present, w.Promote)
		}
		return s.addSeal(txn, pending)
	})
	return cmp.Or(err, filesErr)
}

// addSeal adds the checkpoint, the seal and the ended ticket to a transaction.
func (s *submission) addSeal(txn *control.Txn, pending *contract.Promotion) error {
	if err := s.checkUnchanged(); err != nil {
		return err
	}
	if txn.Contract.Version != s.work.Contract.Version {
		return errOvertaken
	}
	cp, err := txn.AddCheckpoint(s.work.Snapshot, fmt.Sprintf("sealed %s in round %s", s.Step.ID, s.Ticket.ID))
	if err != nil {
		return err
	}
	// The executor differs from the ticket's target after a usage limit.
	executor := cmp.Or(s.Ticket.Round.Executor, contract.Route(s.Ticket.Target))
	cp.Verified = true
	cp.Step = s.Step.ID
	cp.Platform = executor.Harness()

	s.sealedAt = cp.ID
	op := s.sealOp(s.review, s.audit)
	op.SealEvidence = s.merged.SealEvidence(cp.ID)
	op.Approval = s.approval
	op.Caveats = s.work.Caveats() // Only that verification reviewed the changes.

	caveats := view.ProofAndCaveatsText(&contract.Seal{Unchanged: op.Unchanged, Caveats: op.Caveats})
	ticket := s.endedTicket(contract.RoundSealed, "at "+cp.ID.String()+caveats)
	ticket.Round.Promotion = pending
	txn.Tickets = []contract.Ticket{ticket}
	return txn.Apply(op)
}

// sealOp returns the op that seals the round's step, without its evidence.
func (r *Round) sealOp(review *verify.Review, audit *contract.Audit) *contract.SealRound {
	return &contract.SealRound{Sealed: review.SealOp(), Ticket: r.Ticket.ID, Claim: r.Ticket.Round.Claim, Audit: audit}
}

// fileWriter is [workspace.Worktree.Promote] or [workspace.Worktree.ResumePromotion].
type fileWriter func(ctx context.Context, present workspace.Snapshot, from, to string, originals workspace.Originals) (kept []string, err error)

// applyPending makes the change of files that is pending on the ticket, and then clears it.
func (r *Round) applyPending(ctx context.Context, present workspace.Snapshot, writeFiles fileWriter) error {
	record := r.Ticket.Round
	pending := record.Promotion
	originals := workspace.Originals{SaveIn: r.ctl.OriginalsDir(r.call.Task, r.Ticket.ID)}
	if record.Outcome != contract.RoundSealed {
		// Unsealed work is being taken out, so the files that it replaced get their exact bytes back.
		originals = workspace.Originals{SaveIn: filepath.Join(originals.SaveIn, "undone"), ReuseFrom: []string{originals.SaveIn}}
	}
	kept, err := writeFiles(ctx, present, pending.From, pending.To, originals)
	// A conflict means that the user edited a file just now, so the tree is read again.
	for try := 1; fault.Is(err, fault.Conflict) && try < maxPromotionTries; try++ {
		present, err = tree.Snapshot(ctx, r.call.Worktree)
		if err == nil {
			kept, err = writeFiles(ctx, present, pending.From, pending.To, originals)
		}
	}
	if err != nil {
		return fault.New(fault.Failed, "%s: %v", r.describePending(), err).
			Try("put that right, and `stepseal run` finishes it")
	}

	record.Promotion = nil
	if len(kept) > 0 {
		r.Ticket.Reason += "; your later edits were kept instead in " + strings.Join(kept, ", ")
	}
	return r.saveTicket(ctx)
}

// describePending says what state the user's tree is in until the pending change is made.
func (r *Round) describePending() string {
	if r.Ticket.Round.Outcome == contract.RoundSealed {
		return fmt.Sprintf("%s is sealed, but its files are not all in your tree", r.Ticket.Round.Step)
	}
	return fmt.Sprintf("unsealed work on %s is still in your tree", r.Ticket.Round.Step)
}

// FinishRounds ends the rounds that no run is working on any more, and writes
// the files of a promotion that was cut short. No run may be under way in the
// call's worktree.
func FinishRounds(ctx context.Context, ctl *control.Controller, call *control.Call) error {
	c, err := ctl.Task(call)
	if err != nil {
		return err
	}
	tickets, err := ctl.Records.Tickets(c.ID)
	if err != nil {
		return err
	}

	// The rounds are independent, so one that fails does not stop the others.
	var errs []error
	for _, ticket := range tickets {
		if ticket.Round == nil || ticket.Round.Worktree != call.Worktree.ID {
			continue
		}
		r := Round{Ticket: ticket, ctl: ctl, call: call.ForTask(c.ID)}
		if ticket.Round.Promotion != nil {
			errs = append(errs, r.resumePromotion(ctx))
		}
		errs = append(errs, r.End(ctx, contract.RoundStopped, "the host stopped"))
	}
	return errors.Join(errs...)
}

// resumePromotion finishes a promotion, but not on a branch that the work was not meant for.
func (r *Round) resumePromotion(ctx context.Context) error {
	w := r.call.Worktree
	if err := workspace.UndoInterruptedRestore(w); err != nil {
		return err
	}
	present, err := tree.Snapshot(ctx, w)
	if err != nil {
		return err
	}
	latest, err := r.ctl.Records.LastCheckpoint(r.call.Task)
	if err != nil {
		return err
	}
	if tree.BranchChanged(latest, present) {
		branch := view.BranchName(latest.Branch)
		message := fmt.Sprintf("%s is sealed, but its files are still owed to %s", r.Ticket.Round.Step, branch)
		if r.Ticket.Round.Outcome != contract.RoundSealed {
			message = fmt.Sprintf("unsealed work on %s has still to be taken out of %s", r.Ticket.Round.Step, branch)
		}
		return fault.New(fault.Conflict, "%s", message).
			Try("go back to it, and `stepseal run` finishes it")
	}
	defer r.ctl.ReportTreeChanged(r.call)
	return r.applyPending(ctx, present, w.ResumePromotion)
}
