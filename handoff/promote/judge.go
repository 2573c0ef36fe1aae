package promote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/copies"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/handoff/verify"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// Verifiers are what judges a round's work.
type Verifiers struct {
	Check verify.Checker
	// CheckInTree is set if copies cannot be mounted. The checks must then pass in the user's tree too.
	CheckInTree verify.TreeChecker
	HasSetup    bool    // whether copies run a set-up command
	Audit       Auditor // optional
	// Promoting is a lock that the rounds of one run share. A round holds it from
	// its last read of the accepted checkpoint until it has moved that, so parallel
	// rounds cannot overtake each other for ever. Take it before the worktree lock.
	Promoting chan struct{}
}

// submission is a round's work, merged with what has happened since the round began.
type submission struct {
	*Round
	Verifiers
	userTree workspace.Snapshot
	base     string // the tree of the accepted checkpoint

	// work verifies the accepted checkpoint with the round's changes.
	work     *verify.Verification
	review   *verify.Review
	audit    *contract.Audit
	sealedAt contract.CheckpointID
	// merged verifies that together with the user's edits. It is work itself if there are none.
	merged *verify.Verification
}

// These say that what was verified is no longer what would be promoted.
var (
	errTreeChanged = errors.New("your tree kept changing while its checks ran")
	errOvertaken   = errors.New("another round or an approval came first")
)

// maxPromotionTries bounds how often a tree that is being edited is checked again.
const maxPromotionTries = 4

// Judge validates the submitted work, runs the checks and the audit, and
// promotes the work if nothing stands in the way. The ticket says how it ended.
func (r *Round) Judge(ctx context.Context, verifiers Verifiers) error {
	s := &submission{Round: r, Verifiers: verifiers}
	if err := r.endIfStale(ctx, s.evaluateAndPromote(ctx)); err != nil || r.Ticket.Round.Outcome != contract.RoundSealed {
		return err
	}
	// The step is sealed and its files are in place. This only improves the seal's
	// label, but it needs the round's sandbox, so it cannot be left for later.
	if err := s.work.Prove(ctx, s.sealedAt); err != nil {
		r.call.Progressf("the seal stays unbroken: %v", err)
	}
	return nil
}

func (s *submission) evaluateAndPromote(ctx context.Context) error {
	if passed, err := s.evaluate(ctx); !passed {
		return err
	}
	select {
	case s.Promoting <- struct{}{}:
		defer func() { <-s.Promoting }()
	case <-ctx.Done():
		return ctx.Err()
	}

	treeChanges := 0
	for {
		err := s.promote(ctx)
		if !errors.Is(err, errTreeChanged) && !errors.Is(err, errOvertaken) {
			return err
		}
		if errors.Is(err, errTreeChanged) {
			treeChanges++
		}
		if treeChanges == maxPromotionTries {
			return s.holdForUser(ctx, err.Error())
		}
		if passed, err := s.evaluate(ctx); !passed {
			return err
		}
	}
}

// evaluate takes the work through each stage. A stage that does not pass it ends the round.
func (s *submission) evaluate(ctx context.Context) (passed bool, err error) {
	stages := []func(context.Context) error{
		s.rebase, s.reviewPaths, s.checkWork, s.reviewPass, s.auditWork, s.holdForPaths,
		s.acceptChangedTests, s.warnOfLeftOut, s.checkMerged,
	}
	for _, stage := range stages {
		if err := stage(ctx); err != nil {
			return false, err
		}
		if !s.Ticket.IsOpen() {
			return false, nil
		}
	}
	return true, nil
}

// rebase merges the work with the steps that have been sealed since the round began.
func (s *submission) rebase(ctx context.Context) error {
	// With the lock held, another round's seal and its files are seen together.
	unlock, err := s.ctl.LockWorktree(ctx, s.call)
	if err != nil {
		return err
	}
	defer unlock()

	c, err := s.ctl.Task(s.call)
	if err != nil {
		return err
	}
	if err := s.checkUnchanged(); err != nil {
		return err
	}
	accepted, err := s.ctl.Records.FindCheckpoint(c.ID, c.Accepted)
	if err != nil {
		return err
	}
	w := s.call.Worktree
	s.userTree, err = tree.Snapshot(ctx, w)
	if err != nil {
		return err
	}
	if tree.BranchChanged(accepted, s.userTree) && s.userTree.Branch != s.state.Drift.Branch {
		return fault.New(fault.Conflict, "the worktree has moved to %s", view.BranchName(s.userTree.Branch)).
			Try("go back to the task's branch, and run again")
	}

	base, err := tree.Baseline(ctx, w, &c, accepted, s.userTree)
	if err != nil {
		return err
	}
	record := s.Ticket.Round
	rebased, conflicts, err := w.MergeTrees(ctx, record.Base, base.Tree, record.Tree)
	if err != nil {
		return err
	}
	if len(conflicts) > 0 {
		reason := "it conflicts with work accepted meanwhile, in " + strings.Join(conflicts, ", ")
		return s.endInConflict(ctx, contract.FailedAttempt{Reason: reason})
	}
	s.base = base.Tree
	s.work, err = s.newVerification(c, rebased)
	return err
}

func (s *submission) newVerification(c contract.Contract, treeID string) (*verify.Verification, error) {
	return verifyInCopy(s.Round, c, s.Step.ID, s.userTree, treeID, s.Check)
}

// verifyInCopy returns a verification of a tree that is not on disk, as if it were on the user's branch.
func verifyInCopy(
	r *Round, c contract.Contract, step contract.StepID, userTree workspace.Snapshot, treeID string, checker verify.Checker,
) (*verify.Verification, error) {
	snap := workspace.Snapshot{Tree: treeID, Head: userTree.Head, Branch: userTree.Branch, Omit: userTree.Omit}
	return verify.InCopy(r.ctl, r.call, c, step, snap, checker)
}

// reviewPaths finds the changes to the gate and those out of scope. They wait until the
// work has passed, unless a person has already rejected them.
func (s *submission) reviewPaths(ctx context.Context) error {
	var err error
	s.review, err = s.work.Review(ctx)
	if err != nil {
		return err
	}
	if s.review.Rejected != nil {
		return s.Reject(ctx, contract.ByScope, contract.FailedAttempt{Reason: s.review.Rejected.RejectionText()})
	}
	return nil
}

// unapprovedPaths describes the changes that only a person can allow. It returns no text if
// there are none, or if a person has approved the work.
func (s *submission) unapprovedPaths() (text string, cause contract.RejectionCause) {
	if s.approval != 0 {
		return "", ""
	}
	var problems []string
	if len(s.review.Gate) > 0 {
		problems = append(problems, "edited what judges the work: "+contract.FileNames(s.review.Gate))
		cause = contract.ByGate
	}
	if len(s.review.OutOfScope) > 0 {
		problems = append(problems, "changed files out of scope: "+contract.FileNames(s.review.OutOfScope))
		cause = contract.ByScope
	}
	return strings.Join(problems, "; and "), cause
}

func (s *submission) holdForPaths(ctx context.Context) error {
	if paths, _ := s.unapprovedPaths(); paths != "" {
		return s.holdForUser(ctx, "its checks pass")
	}
	return nil
}

func (s *submission) checkWork(ctx context.Context) error {
	failed, err := s.work.RunChecks(ctx)
	if setup, ok := errors.AsType[*copies.SetupError](err); ok {
		return s.Reject(ctx, contract.BySetup, contract.FailedAttempt{Reason: "with its changes, " + setup.Reason})
	}
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return err
	}
	if failed == nil {
		return nil
	}

	attempt := contract.FailedAttempt{Reason: failed.Reason, Evidence: failed.Evidence, Tests: failed.Tests}
	paths, cause := s.unapprovedPaths()
	if paths != "" {
		attempt.Reason += "; it also " + paths
	}
	switch {
	case !failed.IsRed:
		return s.Reject(ctx, contract.ByInconclusive, attempt)
	case s.base != s.Ticket.Round.Base:
		attempt.Reason = "with the work accepted meanwhile, " + attempt.Reason
		return s.endInConflict(ctx, attempt)
	}
	return s.Reject(ctx, cmp.Or(cause, contract.ByCheck), attempt)
}

// reviewPass holds work that did not earn its pass, unless an auditor is there to judge the tests.
func (s *submission) reviewPass(ctx context.Context) error {
	if err := s.work.ReviewPass(ctx, s.review); err != nil {
		return err
	}
	switch {
	case s.approval != 0:
		return nil
	case s.review.Rejected != nil:
		return s.Reject(ctx, contract.ByGate, contract.FailedAttempt{Reason: s.review.Rejected.RejectionText()})
	case s.review.NoWork:
		return s.holdForUser(ctx, "it changed nothing, and its checks passed before")
	case s.review.Tests != nil && s.Audit == nil:
		return s.holdForUser(ctx, "it "+s.review.Tests.Summary()+", and there is no auditor")
	}
	return nil
}

// acceptChangedTests keeps on the seal that the auditor or a person let changed tests through.
func (s *submission) acceptChangedTests(context.Context) error {
	if s.review.Tests == nil {
		return nil
	}
	who := "the auditor"
	if s.approval != 0 {
		who = "a person"
	}
	s.work.AcceptChangedTests(s.review, who, s.review.Tests.Summary())
	return nil
}

func (s *submission) warnOfLeftOut(context.Context) error {
	s.work.WarnOfLeftOut(s.leftOut)
	return nil
}

func (s *submission) auditWork(ctx context.Context) error {
	isAlreadyAudited := s.audit != nil && s.audit.Tree == s.work.Snapshot.Tree
	if s.approval != 0 || isAlreadyAudited {
		return nil
	}
	if s.Step.WasReopenedOn(s.work.Snapshot.Tree) {
		return s.holdForUser(ctx, "it is the same work as when "+s.Step.Reopened.Text())
	}
	if s.Audit == nil {
		return s.holdIfAuditNeeded(ctx)
	}

	var err error
	s.audit, err = s.runAudit(ctx, s.Audit, s.work, s.base, s.review.Tests)
	switch {
	case errors.Is(err, ErrNoVerdict):
		return s.holdForUser(ctx, err.Error())
	case err != nil:
		return err
	case !s.audit.Pass:
		return s.Reject(ctx, contract.ByAuditor, contract.FailedAttempt{Reason: describeFailedAudit(s.audit)})
	}
	return nil
}

// holdIfAuditNeeded holds work that checks alone cannot seal, in a run that has no auditor.
func (s *submission) holdIfAuditNeeded(ctx context.Context) error {
	step := s.work.Step
	switch {
	case len(step.Checks) == 0:
		return s.holdForUser(ctx, "it has no check, and there is no auditor")
	case step.NeedsAuditOrApproval():
		return s.holdForUser(ctx, "it is high-risk, and there is no auditor for it")
	case s.work.Contract.PlannerChoseChecks(step):
		return s.holdIfChecksPassWithoutWork(ctx)
	}
	return nil
}

// holdIfChecksPassWithoutWork keeps a planner from sparing any work its audit
// by picking checks that always pass.
func (s *submission) holdIfChecksPassWithoutWork(ctx context.Context) error {
	withoutWork, err := s.newVerification(s.work.Contract, s.base)
	if err != nil {
		return err
	}
	s.call.Progressf("checking whether its checks pass without its changes too")
	outcome, err := withoutWork.RunOwnChecks(ctx)
	switch {
	case err != nil:
		return err
	case outcome == contract.Pass:
		return s.holdForUser(ctx, "the checks that the planner chose pass without it too, and there is no auditor")
	case outcome == contract.Inconclusive:
		return s.holdForUser(ctx, "the checks that the planner chose could not be run without it, and there is no auditor")
	}
	return nil
}

// checkMerged runs the checks on the tree that the user would be left with.
func (s *submission) checkMerged(ctx context.Context) error {
	mergedTree, conflicts, err := s.call.Worktree.MergeTrees(ctx, s.base, s.userTree.Tree, s.work.Snapshot.Tree)
	if err != nil {
		return err
	}
	if len(conflicts) > 0 {
		return s.holdForUser(ctx, "it conflicts with your edits to "+strings.Join(conflicts, ", "))
	}
	if mergedTree == s.work.Snapshot.Tree {
		s.merged = s.work
		return nil
	}

	s.call.Progressf("checking it together with your edits")
	s.merged, err = s.newVerification(s.work.Contract, mergedTree)
	if err != nil {
		return err
	}
	failed, err := s.merged.RunChecks(ctx)
	if setup, ok := errors.AsType[*copies.SetupError](err); ok {
		return s.holdForUser(ctx, "together with your edits, "+setup.Reason)
	}
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return err
	}
	if failed != nil {
		return s.holdForUser(ctx, fmt.Sprintf("together with your edits, %s (%s)", failed.Reason, failed.Evidence))
	}
	return nil
}

// holdForUser ends the round with its work in the inbox. Refs already keep both of its trees.
// An approval covers the gate and the scope too, so the reason always names such changes.
func (s *submission) holdForUser(ctx context.Context, reason string) error {
	record := s.Ticket.Round
	files, err := s.changedFiles(ctx)
	if err != nil {
		return err
	}
	if paths, cause := s.unapprovedPaths(); paths != "" {
		reason += "; it " + paths
		record.Cause = cause
	}
	return s.endWith(ctx, contract.RoundHeld, reason, &contract.HoldRound{
		Ticket: s.Ticket.ID,
		Step:   s.Step.ID,
		Why:    s.ShortLine(reason),
		From:   record.Base,
		To:     record.Tree,
		Files:  files,
	})
}
