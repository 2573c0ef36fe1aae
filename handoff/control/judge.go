package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/check"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// Checker runs a command on a tree, apart from the user's worktree. It chooses
// the folder and the environment.
type Checker func(ctx context.Context, tree string, spec check.Spec) (check.Result, error)

// SetupError says that a copy could not be made ready, so no check ran in it.
type SetupError struct{ Reason string }

func (e *SetupError) Error() string { return e.Reason }

// Panel is what judges a round's work.
type Panel struct {
	Check Checker
	Audit Auditor // optional
	// Promoting is held from the last look at the accepted checkpoint until it
	// has moved, so that parallel rounds do not overtake each other for ever.
	Promoting chan struct{}
}

// hearing is a round's work, merged with what has happened since it began.
type hearing struct {
	*Round
	Panel
	present workspace.Snapshot // the user's tree
	base    string             // the accepted checkpoint
	review  *review
	// work examined the accepted checkpoint with the round's changes, and
	// merged examined that with the user's edits too. They may be one.
	work, merged *exam
	audit        *contract.Audit
}

// What was examined may no longer be what would be promoted.
var (
	errMoved     = errors.New("your tree kept changing while its checks ran")
	errOvertaken = errors.New("another round or an approval came first")
)

// promotionTries bounds how often a tree that is being edited is checked again.
const promotionTries = 4

// Judge validates the submitted work, runs the checks and the audit, and
// promotes it if nothing stands in the way. The ticket says how it ended.
func (r *Round) Judge(ctx context.Context, panel Panel) error {
	t := &hearing{Round: r, Panel: panel}
	if err := t.hear(ctx); err != nil || !r.Ticket.Open() {
		return r.unlessStale(ctx, err)
	}
	select {
	case panel.Promoting <- struct{}{}:
		defer func() { <-panel.Promoting }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for moves := 0; ; {
		switch err := t.promote(ctx); {
		case errors.Is(err, errMoved):
			moves++
			if moves == promotionTries {
				return t.refer(ctx, err.Error())
			}
		case !errors.Is(err, errOvertaken):
			return r.unlessStale(ctx, err)
		}
		if err := t.hear(ctx); err != nil || !r.Ticket.Open() {
			return r.unlessStale(ctx, err)
		}
	}
}

// hear takes the work through each stage, until one ends the round.
func (t *hearing) hear(ctx context.Context) error {
	for _, stage := range []func(context.Context) error{t.rebase, t.validate, t.checkWork, t.auditWork, t.checkMerged} {
		if err := stage(ctx); err != nil || !t.Ticket.Open() {
			return err
		}
	}
	return nil
}

// rebase merges the work with the steps that have been sealed since it began.
func (t *hearing) rebase(ctx context.Context) error {
	release, err := t.ctl.takeTurn(ctx, t.call) // Another round's seal and its files are seen together.
	if err != nil {
		return err
	}
	defer release()
	c, err := t.ctl.task(t.call)
	if err = errors.Join(err, t.current(&c)); err != nil {
		return err
	}
	accepted, err := t.ctl.checkpoint(&c, c.Accepted)
	if err != nil {
		return err
	}
	w := t.call.Worktree
	record := t.Ticket.Round
	t.present, err = snapshot(ctx, w)
	if err != nil {
		return err
	}
	if otherBranch(accepted, t.present) && t.present.Branch != t.state.Drift.Branch {
		return fault.New(fault.Conflict, "the worktree has moved to %s", view.BranchName(t.present.Branch)).Try("go back to the task's branch, and run again")
	}
	base, err := baseline(ctx, w, accepted, t.present)
	if err != nil {
		return err
	}
	tree, conflicts, err := w.Merge(ctx, record.Base, base.Tree, record.Tree)
	if err != nil {
		return err
	}
	if len(conflicts) > 0 {
		return t.refuse(ctx, contract.RoundConflict, contract.FailedAttempt{Reason: "it conflicts with work accepted meanwhile, in " + strings.Join(conflicts, ", ")})
	}
	t.base = base.Tree
	t.work, err = t.exam(c, tree)
	return err
}

// exam is of a tree that is not on disk.
func (t *hearing) exam(c contract.Contract, tree string) (x *exam, err error) {
	snap := workspace.Snapshot{Tree: tree, Head: t.present.Head, Branch: t.present.Branch, Omit: t.present.Omit}
	x = &exam{ctl: t.ctl, call: t.call, run: &run{}, c: c, snap: snap, now: snap, apart: t.Check}
	x.cmp = newComparison(t.call.Worktree, &x.c, snap)
	x.step, err = x.c.Workable(t.Step.ID)
	return x, err
}

// validate judges the changed paths before any of their code is run.
func (t *hearing) validate(ctx context.Context) (err error) {
	t.review, err = t.work.review(ctx)
	if err != nil {
		return err
	}
	switch r := t.review; {
	case len(r.Gate) > 0:
		return t.Reject(ctx, contract.ByGate, contract.FailedAttempt{Reason: "it edited what judges the work: " + contract.Names(r.Gate)})
	case len(r.OutOfScope) > 0:
		return t.Reject(ctx, contract.ByScope, contract.FailedAttempt{Reason: "it changed files out of scope: " + contract.Names(r.OutOfScope)})
	case r.refused != nil:
		return t.Reject(ctx, contract.ByScope, contract.FailedAttempt{Reason: r.refused.Refusal()})
	}
	return nil
}

func (t *hearing) checkWork(ctx context.Context) error {
	o, err := t.work.examine(ctx)
	if setup, ok := errors.AsType[*SetupError](err); ok {
		return t.Reject(ctx, contract.BySetup, contract.FailedAttempt{Reason: "with its changes, " + setup.Reason})
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case o == nil:
		return err
	case !o.red():
		return t.Reject(ctx, contract.ByInconclusive, contract.FailedAttempt{Reason: o.reason, Evidence: o.ID})
	case t.base != t.Ticket.Round.Base:
		return t.refuse(ctx, contract.RoundConflict, contract.FailedAttempt{Reason: "with the work accepted meanwhile, " + o.reason, Evidence: o.ID})
	}
	return t.Reject(ctx, contract.ByCheck, contract.FailedAttempt{Reason: o.reason, Evidence: o.ID})
}

func (t *hearing) auditWork(ctx context.Context) (err error) {
	step := t.work.step
	switch {
	case t.approval != 0, t.audit != nil && t.audit.Tree == t.work.snap.Tree:
		return nil
	case t.Audit == nil && len(step.Checks) == 0:
		return t.refer(ctx, "it has no check, and there is no auditor")
	case t.Audit == nil && step.NeedsJudge():
		return t.refer(ctx, "it is high-risk, and there is no auditor for it")
	case t.Audit == nil && t.work.c.PlannerChoseChecks(step):
		return t.referIfVacuous(ctx)
	case t.Audit == nil:
		return nil
	}
	t.audit, err = t.consult(ctx, t.Audit, t.work, t.base)
	switch {
	case errors.Is(err, ErrNoVerdict):
		return t.refer(ctx, err.Error())
	case err != nil || t.audit.Pass:
		return err
	}
	return t.Reject(ctx, contract.ByAuditor, contract.FailedAttempt{Reason: failedAudit(t.audit)})
}

// referIfVacuous holds work whose checks pass without it. A planner that picks
// such a check would otherwise spare any work its audit.
func (t *hearing) referIfVacuous(ctx context.Context) error {
	before, err := t.exam(t.work.c, t.base)
	if err != nil {
		return err
	}
	t.call.say("checking whether its checks pass without its changes too")
	for _, command := range before.step.Checks {
		if res, err := before.check(ctx, demand{command: command}); err != nil || res.Outcome != contract.Pass {
			return cmp.Or(err, ctx.Err())
		}
	}
	return t.refer(ctx, "the checks that the planner chose pass without it too, and there is no auditor")
}

// checkMerged runs the checks on the tree that the user would be left with.
func (t *hearing) checkMerged(ctx context.Context) error {
	w := t.call.Worktree
	tree, conflicts, err := w.Merge(ctx, t.base, t.present.Tree, t.work.snap.Tree)
	if err != nil {
		return err
	}
	if len(conflicts) > 0 {
		return t.refer(ctx, "it conflicts with your edits to "+strings.Join(conflicts, ", "))
	}
	t.merged = t.work
	if tree == t.work.snap.Tree {
		return nil
	}
	t.call.say("checking it together with your edits")
	t.merged, err = t.exam(t.work.c, tree)
	if err != nil {
		return err
	}
	o, err := t.merged.examine(ctx)
	if setup, ok := errors.AsType[*SetupError](err); ok {
		return t.refer(ctx, "together with your edits, "+setup.Reason)
	}
	if o != nil && ctx.Err() == nil {
		return t.refer(ctx, fmt.Sprintf("together with your edits, %s (%s)", o.reason, o.ID))
	}
	return errors.Join(err, ctx.Err())
}

// refer holds the work for a person. Both of its trees are already kept by refs.
func (t *hearing) refer(ctx context.Context, why string) error {
	record := t.Ticket.Round
	changes, err := t.call.Worktree.Diff(ctx, record.Base, record.Tree)
	if err != nil {
		return err
	}
	op := &contract.HoldRound{Ticket: t.Ticket.ID, Step: t.Step.ID, Why: t.line(why), From: record.Base, To: record.Tree}
	for _, ch := range changes {
		op.Files = append(op.Files, contract.Content{Path: contract.Path(ch.Path), Blob: ch.Blob})
		if ch.From != "" {
			op.Files = append(op.Files, contract.Content{Path: contract.Path(ch.From)})
		}
	}
	return t.conclude(ctx, contract.RoundHeld, why, op)
}

// runApart is a try of an exam whose tree is not on disk.
func (x *exam) runApart(ctx context.Context, d demand, res *result) (check.Result, error) {
	x.call.say("running %s", view.Code(d.command))
	res.Isolated = true
	return x.apart(ctx, res.Tree, check.Spec{Command: d.command, Timeout: time.Duration(d.spec.Timeout)})
}

// LastFailure is the end of the output that a step's latest setback cites, if any.
func (r *Round) LastFailure() string {
	if r.Step.FailedAttempt == nil || r.Step.FailedAttempt.Evidence == 0 {
		return ""
	}
	e, _ := r.ctl.Evidence(r.call, r.Step.FailedAttempt.Evidence) // The packet still says what failed.
	return lastOutput(e.Output)
}

// Ready lists the steps that a round could take up now, in order.
func Ready(c *contract.Contract) []contract.Step {
	return slices.DeleteFunc(slices.Clone(c.Steps), func(s contract.Step) bool {
		return !s.Unfinished() || s.Status == contract.Blocked || len(c.Unmet(&s)) > 0 || len(c.Holding(s.ID)) > 0
	})
}
