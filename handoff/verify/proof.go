package verify

import (
	"context"
	"log"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/testreport"
)

// ownChecks lists the step's own checks.
func (v *Verification) ownChecks() []requiredCheck {
	var checks []requiredCheck
	for _, command := range v.Step.Checks {
		checks = append(checks, requiredCheck{command: command, spec: v.Step.StepSpec})
	}
	return checks
}

// exitNotFound is the shell's exit status for a missing program.
const exitNotFound = 127

// pendingProof is the runs that could still show an unbroken seal to be proven.
type pendingProof struct {
	tree   string // the accepted code with the new tests
	work   *split
	checks []requiredCheck
	// failures holds the results on that tree that only lack the sign that a copy can be trusted.
	failures map[string]*result
}

// knownProof returns what the evidence so far shows. It runs nothing, and leaves
// the runs that could show more for [Verification.Prove].
func (v *Verification) knownProof(ctx context.Context, review *Review) (contract.Proof, error) {
	var earlier contract.Proof
	if v.Step.Seal != nil {
		earlier = v.ctl.Records.WithLaterProof(v.Contract.ID, *v.Step.Seal).Proof
	}
	switch {
	case len(v.Step.Checks) == 0:
		return contract.ProofConfirmed, nil
	case earlier == contract.Proven, earlier != "" && review.Unchanged:
		return earlier, nil
	case review.Unchanged:
		return contract.Already, nil
	case v.Step.ExpectFail != "":
		return contract.Unbroken, nil
	}

	work, err := v.splitSince(ctx, review.From)
	if err != nil || len(work.CodePaths()) == 0 {
		return contract.Unbroken, err
	}
	pending := &pendingProof{work: work, failures: map[string]*result{}}
	pending.tree, err = work.oldCodeTree(ctx)
	if err != nil {
		return "", err
	}
	for _, required := range v.ownChecks() {
		before, err := v.trials.known(required, pending.tree, false)
		switch {
		case err != nil:
			return "", err
		case v.copyFails[required.command], before != nil && before.isUsable() && before.Outcome != contract.Fail:
			continue
		case before == nil, !work.ChangesBehaviour():
			// A comment cannot have mended an earlier failure, so only new runs can tell.
		case before.Outcome == contract.Fail && (!before.Isolated || v.trials.isCopyKnownToWork(required)):
			return contract.Proven, nil
		default:
			pending.failures[required.command] = before
		}
		pending.checks = append(pending.checks, required)
	}
	if len(pending.checks) > 0 {
		v.pendingProof = pending
	}
	return contract.Unbroken, nil
}

// Prove runs the new tests on the accepted code, after the seal at a checkpoint. If
// they fail there, the seal is proven. It can be called again if ctx ends it early.
func (v *Verification) Prove(ctx context.Context, sealed contract.CheckpointID) error {
	pending := v.pendingProof
	if pending == nil {
		return nil
	}
	v.trials.isUnrecorded = true
	hasRunsLeft := func() bool {
		total := 0
		for _, required := range v.ownChecks() {
			total += v.trials.counts[required.command]
		}
		return total < maxTrials
	}

	for ; len(pending.checks) > 0; pending.checks = pending.checks[1:] {
		required := pending.checks[0]
		before := pending.failures[required.command]
		if before == nil && hasRunsLeft() {
			var err error
			before, err = v.trials.runOn(ctx, required, pending.tree, "the check fails on the accepted code")
			if err != nil {
				return err
			}
			pending.failures[required.command] = before
		}
		// A program that the work adds is missing from the accepted code, and that is no fault of the copy.
		if before != nil && !before.isUsable() && before.Exit != exitNotFound {
			return v.observe(ctx, sealed, func(cp *contract.Checkpoint) { cp.Unproven = copyCaveat(required, before.Problem) })
		}
		isRed := before != nil && (before.Outcome == contract.Fail || before.Exit == exitNotFound)
		if !isRed || (!hasRunsLeft() && !v.trials.isCopyKnownToWork(required)) {
			continue
		}
		problem, err := v.trials.whyCopyFails(ctx, required)
		if err != nil {
			return err
		}
		if problem != "" {
			return v.observe(ctx, sealed, func(cp *contract.Checkpoint) { cp.Unproven = copyCaveat(required, problem) })
		}
		if lost := pending.work.Lost(before.report, v.checks.reportFor(required)); len(lost) > 0 {
			return v.observe(ctx, sealed, func(cp *contract.Checkpoint) { cp.Unproven = "with the new code, " + lost[0].String() })
		}
		return v.observe(ctx, sealed, func(cp *contract.Checkpoint) { cp.Proven = before.Describe() })
	}
	return nil
}

// reportFor returns what a check reported on the work.
func (r *runner) reportFor(required requiredCheck) testreport.Report {
	i := slices.IndexFunc(r.results, func(res *result) bool { return res.Command == required.command })
	return r.results[i].report
}

// observe adds what a later run found to a seal's checkpoint.
func (v *Verification) observe(ctx context.Context, id contract.CheckpointID, change func(*contract.Checkpoint)) error {
	_, err := v.ctl.Update(ctx, v.call, func(txn *control.Txn) error {
		cp, err := v.ctl.Records.FindCheckpoint(txn.Task, id)
		if err != nil {
			return err
		}
		change(&cp)
		txn.Checkpoint = &cp
		txn.Handoff, err = v.ctl.Records.Handoff(txn.Task, id)
		return err
	})
	return err
}

// proveLater runs [Verification.Prove] while nothing else needs the worktree.
// It gives way at once to any other check, and begins again after that.
func (vr *Verifier) proveLater(v *Verification, sealed contract.CheckpointID) {
	if v.pendingProof == nil {
		return
	}
	// The caller has its verdict, and is not to be shown any more.
	call := *v.call
	call.Progress = nil
	v.call = &call
	v.checks.run = &run{}

	vr.runs.startInBackground(sourceOf(v.call), func(ctx context.Context) {
		for ctx.Err() == nil {
			turn, release, err := vr.ctl.BorrowWorktree(ctx, v.call)
			if err != nil {
				return
			}
			wasWanted := func() bool {
				defer release()
				err = v.Prove(turn, sealed)
				return err != nil && turn.Err() != nil
			}()
			if wasWanted {
				continue
			}
			if err != nil {
				log.Printf("the seal at %s stays unbroken: %v", sealed, err)
			}
			return
		}
	})
}
