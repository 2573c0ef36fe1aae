package promote

import (
	"context"
	"errors"
	"fmt"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/verify"
	"github.com/stepseal/stepseal/handoff/view"
)

// AuditInput is all that an auditor is shown besides the contract.
type AuditInput struct {
	Tree   string
	Patch  string // redacted
	Checks []view.Evidence
	// Tests is set if accepted tests fail or no longer run. The auditor decides whether the step called for that.
	Tests *contract.ChangedTests
}

// addCheck adds a check's result, with the end of its output.
func (input *AuditInput) addCheck(ctl *control.Controller, call *control.Call, id contract.EvidenceID) error {
	evidence, err := verify.ReadEvidence(ctl, call, id)
	if err != nil {
		return err
	}
	evidence.Output = verify.OutputTail(evidence.Output)
	input.Checks = append(input.Checks, evidence)
	return nil
}

// Auditor asks an agent with a fresh context for its verdict on a round's work.
type Auditor func(ctx context.Context, r *Round, input AuditInput) (contract.Audit, error)

// ErrNoVerdict is wrapped by an [Auditor] whose answer cannot be used.
var ErrNoVerdict = errors.New("the auditor gave no verdict")

// runAudit has the changes since base audited, once their checks have passed.
func (r *Round) runAudit(ctx context.Context, auditor Auditor, v *verify.Verification, base string, tests *contract.ChangedTests) (*contract.Audit, error) {
	patch, err := r.call.Worktree.Patch(ctx, base, v.Snapshot.Tree, nil)
	if err != nil {
		return nil, err
	}
	input := AuditInput{Tree: v.Snapshot.Tree, Patch: r.Clean(patch), Tests: tests}
	for _, result := range v.Evidence() {
		if err := input.addCheck(r.ctl, r.call, result.ID); err != nil {
			return nil, err
		}
	}

	audit, err := auditor(ctx, r, input)
	if err != nil {
		return nil, err
	}
	audit.Tree = input.Tree
	audit.Reason = r.ShortLine(audit.Reason)
	r.Ticket.Round.Audits = append(r.Ticket.Round.Audits, audit)
	return &audit, nil
}

func describeFailedAudit(audit *contract.Audit) string {
	return fmt.Sprintf("the auditor (%s) failed it: %s", audit.Route, audit.Reason)
}

// AuditRequest asks for an audit of the work in the user's own tree.
type AuditRequest struct {
	verify.Request
	Route   contract.Route
	Auditor Auditor
}

// VerifyAudited verifies a step with an auditor, who is asked only if the checks
// pass. The auditor's pass also stands in for a person on a step with no check.
func VerifyAudited(ctx context.Context, ctl *control.Controller, verifier *verify.Verifier, call *control.Call, req AuditRequest) (view.Verdict, error) {
	if err := call.Actor.MustBePerson("ask for an audit"); err != nil {
		return view.Verdict{}, err
	}
	judge := func(ctx context.Context, v *verify.Verification, review *verify.Review) (view.Verdict, error) {
		assignment := Assignment{Step: v.Step.ID, Role: contract.Auditor, Route: req.Route, Owner: call.Actor}
		r, err := OpenRound(ctx, ctl, call.ForTask(v.Contract.ID), assignment)
		if err != nil {
			return view.Verdict{}, err
		}
		verdict, err := r.auditInPlace(ctx, v, review, req.Auditor)
		if err != nil {
			// The ticket must not stay open, whatever went wrong.
			endErr := r.End(ctx, contract.RoundStopped, err.Error())
			return view.Verdict{}, errors.Join(err, endErr)
		}
		return verdict, r.End(ctx, contract.RoundAnswered, verdict.Summary)
	}
	return verifier.VerifyAndJudge(ctx, call, req.Request, judge)
}

func (r *Round) auditInPlace(ctx context.Context, v *verify.Verification, review *verify.Review, auditor Auditor) (view.Verdict, error) {
	base, err := r.treeBeforeStep(v, review)
	if err != nil {
		return view.Verdict{}, err
	}
	step := v.Step.ID
	audit, err := r.runAudit(ctx, auditor, v, base, nil)
	switch {
	case errors.Is(err, ErrNoVerdict):
		reason := r.ShortLine(err.Error())
		verdict := view.Verdict{
			Outcome: view.Inconclusive,
			Summary: fmt.Sprintf("the audit of %s is inconclusive: %s", step, reason),
			Hint:    "repeat the command",
		}
		return v.RecordFailure(ctx, verdict, &contract.NotSealed{Step: step, FailedAttempt: contract.FailedAttempt{Reason: reason}})
	case err != nil:
		return view.Verdict{}, err
	case !audit.Pass:
		attempt := contract.FailedAttempt{Reason: describeFailedAudit(audit)}
		verdict := view.Verdict{Outcome: view.Failed, Summary: fmt.Sprintf("%s failed: %s", step, attempt.Reason)}
		return v.RecordFailure(ctx, verdict, &contract.NotSealed{Step: step, FailedAttempt: attempt, Failed: true})
	}

	v.Remark("the auditor (%s) passed it: %s", audit.Route, audit.Reason)
	op := r.sealOp(review, audit)
	return v.Seal(ctx, op, &op.SealEvidence)
}

// treeBeforeStep returns the tree that a step's work began from. For a step that
// is already sealed, that is the last tree that was accepted before its first seal.
func (r *Round) treeBeforeStep(v *verify.Verification, review *verify.Review) (string, error) {
	if v.Step.Seal == nil {
		return review.From, nil
	}
	checkpoints, err := r.ctl.Records.Checkpoints(v.Contract.ID)
	if err != nil {
		return "", err
	}
	accepted := review.From
	for _, cp := range checkpoints {
		if cp.Verified && cp.Step == v.Step.ID {
			return accepted, nil
		}
		if cp.Verified || cp.ID == v.Contract.FirstCheckpoint {
			accepted = cp.Tree
		}
	}
	return review.From, nil
}
