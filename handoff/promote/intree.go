package promote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/handoff/verify"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// treeLacksSetup starts the reason for holding work whose checks may have failed in the
// user's tree only because the set-up, which could destroy their files, is never run there.
const treeLacksSetup = "it passed in a copy, but not in your tree, where the set-up is never run"

// mustCheckInTree reports whether the work has yet to pass in the user's own tree.
func (s *submission) mustCheckInTree() bool {
	if s.CheckInTree == nil || len(s.merged.Evidence()) == 0 {
		return false
	}
	approved := s.work.Contract.ApprovedWork(s.Step.ID)
	isWaived := approved != nil && approved.ID == s.approval && strings.Contains(approved.Summary, treeLacksSetup)
	return !isWaived
}

// promoteIfPassesInTree is the promotion for a system whose copies cannot be mounted. A pass
// in such a copy may have tested the user's files. So the work is put in the user's tree
// first, and is sealed only if the checks pass there. Otherwise it is taken out again.
//
// The way back is saved as the ticket's pending change before any file is written. If the
// host dies, the next one therefore takes the work out. The caller holds the worktree lock.
func (s *submission) promoteIfPassesInTree(ctx context.Context, present workspace.Snapshot) error {
	withWork := s.merged.Snapshot.Tree
	if err := control.PinTree(ctx, s.call.Worktree, &s.work.Contract, present.Tree); err != nil {
		return err
	}
	s.Ticket.Round.Promotion = &contract.Promotion{From: withWork, To: present.Tree}
	if err := s.saveTicket(ctx); err != nil {
		return err
	}

	failed, err := s.checkInTree(ctx, present)
	if err == nil && failed == nil {
		if err = s.sealInTree(ctx); err == nil {
			return nil
		}
	}
	if rollBackErr := s.rollBack(context.WithoutCancel(ctx)); rollBackErr != nil {
		return rollBackErr
	}
	if err != nil {
		return err
	}

	if s.HasSetup {
		return s.holdForUser(ctx, fmt.Sprintf("%s: %s (%s)", treeLacksSetup, failed.Reason, failed.Evidence))
	}
	cause := contract.ByCheck
	if !failed.IsRed {
		cause = contract.ByInconclusive
	}
	reason := fmt.Sprintf("it passed in a copy, but in the project's own folder %s", failed.Reason)
	return s.Reject(ctx, cause, contract.FailedAttempt{Reason: reason, Evidence: failed.Evidence})
}

// checkInTree writes the work into the user's tree, and runs the checks there.
func (s *submission) checkInTree(ctx context.Context, present workspace.Snapshot) (*verify.FailedCheck, error) {
	w := s.call.Worktree
	s.call.Progressf("checking it in your tree too, because its copy could not be mounted")
	defer s.ctl.ReportTreeChanged(s.call)
	originals := workspace.Originals{SaveIn: s.ctl.OriginalsDir(s.call.Task, s.Ticket.ID)}
	if err := w.Restore(ctx, present, s.merged.Snapshot.Tree, originals); err != nil {
		return nil, treeChangedIfConflict(err)
	}
	snap, err := tree.Snapshot(ctx, w)
	if err != nil {
		return nil, err
	}
	s.merged, err = verify.InTree(s.ctl, s.call, s.work.Contract, s.Step.ID, snap, s.CheckInTree)
	if err != nil {
		return nil, err
	}
	failed, err := s.merged.RunChecks(ctx)
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	if failed != nil && !failed.IsRed && s.merged.SawEdits() {
		return nil, errTreeChanged // The same checks edited nothing in the copy, so the user did.
	}
	return failed, nil
}

// sealInTree seals work whose files are already in place, so the ticket has nothing pending.
func (s *submission) sealInTree(ctx context.Context) error {
	txn, err := s.ctl.Update(ctx, s.call, func(txn *control.Txn) error { return s.addSeal(txn, nil) })
	if err != nil {
		return err
	}
	s.Ticket = txn.Tickets[0]
	return nil
}

// rollBack takes the work out of the user's tree, and keeps what the user has edited meanwhile.
func (s *submission) rollBack(ctx context.Context) error {
	defer s.ctl.ReportTreeChanged(s.call)
	present, err := tree.Snapshot(ctx, s.call.Worktree)
	if err != nil {
		return errors.Join(errors.New("the round's work is still in your tree"), err)
	}
	return s.applyPending(ctx, present, s.call.Worktree.Promote)
}

func treeChangedIfConflict(err error) error {
	if fault.Is(err, fault.Conflict) {
		return errTreeChanged
	}
	return err
}
