package verify

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
)

// verifyStep is the verification of one step in the working tree.
func (v *Verification) verifyStep(ctx context.Context) (view.Verdict, error) {
	if !v.isAlreadySealed(ctx) {
		return v.conclude(ctx, sealStep)
	}
	verdict := view.Verdict{
		Outcome:    view.Sealed,
		Summary:    fmt.Sprintf("%s is already sealed, and nothing that it watches has changed", v.Step.ID),
		Checkpoint: v.Step.Seal.Checkpoint,
	}
	return v.completeVerdict(verdict, v.ctl.View(ctx, v.call, v.Contract)), nil
}

func (v *Verification) isAlreadySealed(ctx context.Context) bool {
	if v.Step.Status != contract.Verified {
		return false
	}
	if v.Step.Seal.Basis == contract.ByEvidence && v.checks.mustRunAgain() {
		return false
	}
	return !v.comparison.IsStale(ctx, v.Step)
}

// finishTask is the verification of the whole task, at its end.
func (v *Verification) finishTask(ctx context.Context) (view.Verdict, error) {
	if err := v.Contract.CheckFinishable(); err != nil {
		return view.Verdict{}, err
	}
	for _, step := range v.comparison.StaleSteps(ctx) {
		if step.Seal.Basis == contract.ByConfirmation || step.Seal.Basis == contract.ByAudit {
			return view.Verdict{}, fault.New(fault.Waiting, "the files that step %s watches have changed since it was confirmed", step.ID).
				Try("run `stepseal step confirm %s`", step.ID)
		}
	}
	return v.conclude(ctx, markTaskDone)
}

// conclude runs the checks and reviews the changes. If nothing stands in the
// way, judge gives the verdict.
func (v *Verification) conclude(ctx context.Context, judge Judge) (view.Verdict, error) {
	failed, err := v.RunChecks(ctx)
	if err != nil {
		return view.Verdict{}, err
	}
	if failed != nil {
		return v.recordFailedCheck(ctx, failed)
	}

	review, err := v.Review(ctx)
	if err == nil && review.Rejected == nil {
		err = v.ReviewPass(ctx, review)
	}
	switch {
	case err != nil:
		return view.Verdict{}, err
	case review.Rejected != nil:
		return v.recordRejectedChange(ctx, review.Rejected)
	case review.needsPerson():
		return v.holdForPerson(ctx, review)
	}
	return judge(ctx, v, review)
}

// subject names what is being verified, for the start of a summary.
func (v *Verification) subject() string {
	if v.Step == nil {
		return "task " + v.Contract.ID.String()
	}
	return v.Step.ID.String()
}

func (v *Verification) recordFailedCheck(ctx context.Context, failed *FailedCheck) (view.Verdict, error) {
	verdict := view.Verdict{
		Outcome: view.Failed,
		Summary: fmt.Sprintf("%s failed: %s", v.subject(), failed.Reason),
		Hint:    cmp.Or(failed.hint, fmt.Sprintf("`stepseal evidence %s` has the whole output", failed.Evidence)),
		Output:  OutputTail(failed.output),
	}
	if !failed.IsRed {
		verdict.Outcome = view.Inconclusive
		verdict.Summary = fmt.Sprintf("%s is neither sealed nor failed: %s", v.subject(), failed.Reason)
	}
	if v.Step != nil && !v.call.Actor.IsPerson() {
		verdict.Hint += fmt.Sprintf("; if the check is wrong or cannot be met, do not work around it, but tell the user with "+
			"`stepseal step block %s REASON` (or the note tool: kind blocker, with the step)", v.Step.ID)
	}
	if broken := failed.required.sealedStep; broken != nil && failed.IsRed {
		verdict.Broke = broken.ID
	}
	return v.RecordFailure(ctx, verdict, &contract.NotSealed{
		// At the task's end there is no step in hand, so the broken step takes the blame.
		Step:          cmp.Or(v.stepID(), verdict.Broke),
		FailedAttempt: contract.FailedAttempt{Reason: failed.Reason, Evidence: failed.Evidence, Tests: failed.Tests},
		Failed:        failed.IsRed,
	})
}

func (v *Verification) recordRejectedChange(ctx context.Context, item *contract.Item) (view.Verdict, error) {
	verdict := view.Verdict{
		Outcome: view.Failed,
		Summary: fmt.Sprintf("%s failed: %s", v.subject(), item.RejectionText()),
		Hint:    fmt.Sprintf("undo that change, or a person can still run `stepseal approve %s`", item.ID),
	}
	return v.RecordFailure(ctx, verdict, &contract.NotSealed{
		Step:          v.stepID(),
		FailedAttempt: contract.FailedAttempt{Reason: item.RejectionText()},
		Failed:        true,
	})
}

// RecordFailure stores why there is no seal, and completes the verdict.
func (v *Verification) RecordFailure(ctx context.Context, verdict view.Verdict, op *contract.NotSealed) (view.Verdict, error) {
	op.Outputs = v.checks.outputs
	op.GoneOutputs = v.goneOutputs
	txn, err := v.ctl.Update(ctx, v.call, func(txn *control.Txn) error {
		if op.Step == 0 && !op.Failed && len(op.Outputs) == 0 {
			return nil // An inconclusive end of the task is not worth a version.
		}
		return txn.Apply(op)
	})
	if err != nil {
		return view.Verdict{}, err
	}
	return v.completeVerdict(verdict, txn.View(ctx)), nil
}

func (v *Verification) holdForPerson(ctx context.Context, review *Review) (view.Verdict, error) {
	txn, err := v.ctl.Apply(ctx, v.call, &review.HoldSeal)
	if err != nil {
		return view.Verdict{}, err
	}
	var ids, questions []string
	for _, item := range txn.Contract.BlockingItems(v.stepID()) {
		ids = append(ids, item.ID.String())
		question := item.Summary
		if why := view.WhySettingsWait(&item); why != "" {
			question += " (" + why + ")"
		}
		questions = append(questions, question)
	}
	verdict := view.Verdict{
		Outcome: view.Waiting,
		Summary: fmt.Sprintf("%s waits for a person: %s", v.subject(), strings.Join(questions, "; ")),
		Hint: fmt.Sprintf("a person sees it with `stepseal inbox --diff`, and accepts it with `stepseal approve %s`",
			strings.Join(ids, " ")),
	}
	if v.Step == nil {
		verdict.Hint += "; then run `stepseal task done` again"
	}
	return v.completeVerdict(verdict, txn.View(ctx)), nil
}

// sealStep is the [Judge] of a plain verification.
func sealStep(ctx context.Context, v *Verification, review *Review) (view.Verdict, error) {
	if len(review.TestsToProtect) > 0 {
		v.Remark("protected from now on: %s", contract.Join(review.TestsToProtect))
	}
	if review.Unchanged {
		v.Remark("no file has changed since %s, so this seal adds no work", v.Contract.Accepted)
	}
	op := review.SealOp()
	return v.Seal(ctx, &op, &op.SealEvidence)
}

// Seal applies an op that seals the step. evidence points into op, and is filled in here.
func (v *Verification) Seal(ctx context.Context, op contract.Op, evidence *contract.SealEvidence) (view.Verdict, error) {
	verdict, err := v.accept(ctx, "sealed "+v.Step.ID.String(), op, evidence)
	if err != nil {
		return view.Verdict{}, err
	}
	verdict.Summary = fmt.Sprintf("%s is sealed at %s (%s): %s", v.Step.ID, verdict.Checkpoint, verdict.Step.Label(), v.Step.Title)
	return verdict, nil
}

// markTaskDone is the [Judge] at the task's end.
func markTaskDone(ctx context.Context, v *Verification, _ *Review) (view.Verdict, error) {
	if len(v.Contract.Commands()) == 0 {
		v.Remark("the task has no checks, so this rests on your word alone")
	}
	op := &contract.Done{}
	verdict, err := v.accept(ctx, "task done", op, &op.SealEvidence)
	if err != nil {
		return view.Verdict{}, err
	}
	verdict.Summary = fmt.Sprintf("task %s is done, at %s", v.Contract.ID, verdict.Checkpoint)
	if !v.Contract.HasAnythingToVerify() {
		verdict.Summary += ", with nothing verified"
	}
	return verdict, nil
}

// accept takes the verified checkpoint and applies op, in one transaction.
func (v *Verification) accept(ctx context.Context, message string, op contract.Op, evidence *contract.SealEvidence) (view.Verdict, error) {
	txn, err := v.ctl.Update(ctx, v.call, func(txn *control.Txn) error {
		if !txn.Contract.SameReviewRules(&v.Contract, v.stepID()) {
			return fault.New(fault.Conflict, "the terms of task %s changed while its checks ran", txn.Task).Try("repeat the command")
		}
		cp, err := txn.AddCheckpoint(v.Snapshot, message)
		if err != nil {
			return err
		}
		cp.Verified = true
		cp.Step = v.stepID()
		*evidence = v.SealEvidence(cp.ID)
		if err := txn.Apply(op); err != nil {
			return err
		}
		txn.AfterSave = v.unpinTree
		return txn.AdvanceHandoff(contract.Launched, contract.TicketClosed, "")
	})
	if err != nil {
		return view.Verdict{}, err
	}
	return v.completeVerdict(view.Verdict{Outcome: view.Sealed, Checkpoint: txn.Checkpoint.ID}, txn.View(ctx)), nil
}

// unpinTree deletes the ref that kept the tree until its checkpoint did. A ref that stays does no harm.
func (v *Verification) unpinTree(ctx context.Context) {
	_ = v.call.Worktree.DeleteRefs(ctx, []string{control.TreeRef(&v.Contract, v.Snapshot.Tree)})
}

// completeVerdict fills in what every verdict has. task is the result of the verification's last write.
func (v *Verification) completeVerdict(verdict view.Verdict, task view.Task) view.Verdict {
	verdict.Next = task.Next
	verdict.Evidence = v.Evidence()
	verdict.Remarks = v.remarks
	if len(v.checks.outputs) > 0 {
		remark := "written by the checks, and left out of scope and freshness: " + contract.FileNames(v.checks.outputs)
		verdict.Remarks = append(verdict.Remarks, remark)
	}
	if v.Step == nil {
		verdict.Task = &task
	} else {
		i := slices.IndexFunc(task.Steps, func(step view.Step) bool { return step.ID == v.Step.ID })
		verdict.Step = &task.Steps[i]
	}
	for _, item := range task.BlockingItems(v.stepID()) {
		verdict.Waiting = append(verdict.Waiting, view.NewItem(&task.Contract, item))
	}

	v.checks.run.tree = v.checks.latest.Tree
	v.checks.run.version = task.Version
	return verdict
}
