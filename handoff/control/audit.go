package control

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
)

// Case is all that an auditor is shown besides the contract.
type Case struct {
	Tree   string
	Patch  string // redacted
	Checks []view.Evidence
}

// Auditor asks a fresh context for its verdict on a round's work.
type Auditor func(ctx context.Context, r *Round, c Case) (contract.Audit, error)

// ErrNoVerdict is wrapped by an [Auditor] whose answer cannot be used.
var ErrNoVerdict = errors.New("the auditor gave no verdict")

// consult has the changes from base audited, once their checks have passed.
func (r *Round) consult(ctx context.Context, auditor Auditor, x *exam, base string) (*contract.Audit, error) {
	patch, err := r.call.Worktree.Patch(ctx, base, x.snap.Tree, nil)
	if err != nil {
		return nil, err
	}
	c := Case{Tree: x.snap.Tree, Patch: r.Clean(patch)}
	for _, res := range x.results {
		e, err := r.ctl.Evidence(r.call, res.ID)
		if err != nil {
			return nil, err
		}
		e.Output = lastOutput(e.Output)
		c.Checks = append(c.Checks, e)
	}
	audit, err := auditor(ctx, r, c)
	if err != nil {
		return nil, err
	}
	audit.Tree, audit.Reason = c.Tree, r.line(audit.Reason)
	r.Ticket.Round.Audits = append(r.Ticket.Round.Audits, audit)
	return &audit, nil
}

func failedAudit(a *contract.Audit) string {
	return fmt.Sprintf("the auditor (%s) failed it: %s", a.Route, a.Reason)
}

// InHand finds a step: by default the one being worked on, else the next.
func InHand(c *contract.Contract, id contract.StepID) (*contract.Step, error) {
	id, err := stepInHand(c, id)
	if err != nil {
		return nil, err
	}
	return c.Step(id)
}

// VerifyAudited is [Controller.Verify] with an auditor, who is asked only if the
// checks pass. Its pass also stands in for a person on a step with no check.
func (ctl *Controller) VerifyAudited(ctx context.Context, call *Call, v Verification, route contract.Route, auditor Auditor) (view.Verdict, error) {
	c, err := ctl.expected(call)
	if err = errors.Join(err, call.Actor.MustBePerson("ask for an audit")); err != nil {
		return view.Verdict{}, err
	}
	v.Step, err = stepInHand(&c, v.Step)
	if err != nil {
		return view.Verdict{}, err
	}
	call = call.following(c.ID)
	if err := ctl.claim(ctx, call, v); err != nil {
		return view.Verdict{}, err
	}
	return ctl.sit(ctx, call, &run{}, v.Step, v.Rerun, func(x *exam, ctx context.Context) (view.Verdict, error) {
		x.audited = true
		return x.conclude(ctx, func(ctx context.Context, rev *review) (view.Verdict, error) {
			r, err := ctl.OpenRound(ctx, call, Assignment{Step: v.Step, Role: contract.Auditor, Route: route, Owner: call.Actor})
			if err != nil {
				return view.Verdict{}, err
			}
			verdict, err := r.auditInPlace(ctx, x, rev, auditor)
			if err != nil {
				return verdict, errors.Join(err, r.End(ctx, contract.RoundStopped, err.Error()))
			}
			return verdict, r.End(ctx, contract.RoundAnswered, verdict.Summary)
		})
	})
}

func (r *Round) auditInPlace(ctx context.Context, x *exam, rev *review, auditor Auditor) (view.Verdict, error) {
	base, err := x.before(rev)
	if err != nil {
		return view.Verdict{}, err
	}
	id := x.step.ID
	audit, err := r.consult(ctx, auditor, x, base)
	switch {
	case errors.Is(err, ErrNoVerdict):
		reason := r.line(err.Error())
		v := view.Verdict{Outcome: view.Inconclusive, Summary: fmt.Sprintf("the audit of %s is inconclusive: %s", id, reason), Hint: "repeat the command"}
		return x.unsealed(ctx, v, &contract.Unsealed{Step: id, FailedAttempt: contract.FailedAttempt{Reason: reason}})
	case err != nil:
		return view.Verdict{}, err
	case !audit.Pass:
		v := view.Verdict{Outcome: view.Red, Summary: fmt.Sprintf("%s failed: %s", id, failedAudit(audit))}
		return x.unsealed(ctx, v, &contract.Unsealed{Step: id, FailedAttempt: contract.FailedAttempt{Reason: failedAudit(audit)}, Red: true})
	}
	op := r.judged(x, rev, audit)
	t, err := x.accept(ctx, "sealed "+id.String(), op, &op.SealEvidence)
	if err != nil {
		return view.Verdict{}, err
	}
	x.remark("the auditor (%s) passed it: %s", audit.Route, audit.Reason)
	v := x.verdict(ctx, t.Contract, view.Verdict{Outcome: view.Sealed, Checkpoint: t.Checkpoint.ID})
	v.Summary = fmt.Sprintf("%s is sealed at %s (%s): %s", id, v.Checkpoint, v.Step.Label(), x.step.Title)
	return v, nil
}

// before is the tree that a step's work began from. For a step that is already
// sealed, that is the last one accepted before any seal of it.
func (x *exam) before(rev *review) (string, error) {
	if x.step.Seal == nil {
		return rev.From, nil
	}
	all, err := x.ctl.store.Checkpoints(x.c.ID)
	tree := rev.From
	for _, cp := range all[:max(0, slices.IndexFunc(all, func(cp contract.Checkpoint) bool { return cp.Verified && cp.Step == x.step.ID }))] {
		if cp.Verified || cp.ID == x.c.First {
			tree = cp.Tree
		}
	}
	return tree, err
}
