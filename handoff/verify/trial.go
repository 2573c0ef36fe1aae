package verify

import (
	"cmp"
	"context"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
)

// maxTrials is how many more times a check may run for one seal.
const maxTrials = 2

// trials runs checks on trees that mix the work with what came before it. They run in copies.
type trials struct {
	*runner
	ran []*result
	// These are by command.
	counts      map[string]int
	worksInCopy map[string]bool
	// isUnrecorded is set once the verdict is out. Evidence is numbered, and would then appear unasked.
	isUnrecorded bool
}

// isUsable reports whether a result says anything about its tree.
func (res *result) isUsable() bool {
	return res.Outcome != contract.Inconclusive || res.report.RanNothing()
}

func (t *trials) mayRun(required requiredCheck) bool { return t.counts[required.command] < maxTrials }

// known returns a check's latest usable result on a tree, or nil.
func (t *trials) known(required requiredCheck, treeID string, mustBeInCopy bool) (*result, error) {
	for _, res := range t.ran {
		if res.Command == required.command && res.Tree == treeID {
			return res, nil
		}
	}
	if t.mustRunAgain() {
		return nil, nil
	}
	earlier, err := t.ctl.Records.EvidenceOn(t.Contract.ID, treeID)
	if err != nil {
		return nil, err
	}
	for _, evidence := range slices.Backward(earlier) {
		isComplete := len(evidence.Incomplete) == 0 && evidence.From == ""
		if !required.isAnsweredBy(&evidence) || !isComplete || (mustBeInCopy && !evidence.Isolated) {
			continue
		}
		res := t.storedResult(evidence)
		if res != nil && res.isUsable() {
			return res, nil
		}
	}
	return nil, nil
}

// resultOn returns a check's result on a tree, from earlier evidence or from a
// run. why completes the words "checking whether".
func (t *trials) resultOn(ctx context.Context, required requiredCheck, treeID, why string) (*result, error) {
	res, err := t.known(required, treeID, false)
	if res != nil || err != nil {
		return res, err
	}
	return t.runOn(ctx, required, treeID, why)
}

// runOn runs a check in a copy. If the copy cannot be trusted, the result is inconclusive.
func (t *trials) runOn(ctx context.Context, required requiredCheck, treeID, why string) (*result, error) {
	t.call.Progressf("checking whether %s, in a copy", why)
	res := &result{Evidence: contract.Evidence{
		Step: t.stepID(), Command: required.command, Tree: treeID, Isolated: true, Report: required.spec.Report,
		Incomplete: t.Snapshot.Incomplete, By: t.call.Actor, At: control.Now(),
	}}
	for res.Tries = 1; ; res.Tries++ {
		ran, err := t.runInCopy(ctx, required, treeID)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err != nil {
			ran.Problem = "the copy could not be made: " + t.cleaner().Clean(err.Error())
		}
		ran.Problem = cmp.Or(ran.Doubt, ran.Problem)
		t.setOutcome(res, required, ran.Result)
		if ran.Problem != "" {
			res.report.Counted = false
		}
		if res.Outcome != contract.Fail || res.Tries > required.spec.Retries {
			break
		}
	}
	t.ran = append(t.ran, res)
	t.counts[required.command]++
	if t.isUnrecorded {
		return res, nil
	}
	if err := control.PinTree(ctx, t.call.Worktree, &t.Contract, treeID); err != nil {
		return nil, err
	}
	return res, t.saveEvidence(ctx, res, res.output)
}

// isCopyKnownToWork reports whether the check has passed in a copy of the new code.
func (t *trials) isCopyKnownToWork(required requiredCheck) bool {
	isPassInCopy := func(res *result) bool {
		return res != nil && res.Command == required.command && res.Isolated && res.Outcome == contract.Pass && len(res.Incomplete) == 0
	}
	earlier, _ := t.known(required, t.Snapshot.Tree, true) // After an error, nothing is known.
	return t.worksInCopy[required.command] || slices.ContainsFunc(t.results, isPassInCopy) || isPassInCopy(earlier)
}

// whyCopyFails returns "" if the check passes in a copy of the working tree, as
// it did in the tree itself. Only then does a failure in a copy say something about the code.
func (t *trials) whyCopyFails(ctx context.Context, required requiredCheck) (string, error) {
	if t.isCopyKnownToWork(required) {
		return "", nil
	}
	res, err := t.known(required, t.Snapshot.Tree, true)
	if res == nil && err == nil {
		res, err = t.runOn(ctx, required, t.Snapshot.Tree, "the check passes on the new code")
	}
	switch {
	case err != nil:
		return "", err
	case res.Outcome == contract.Pass:
		t.worksInCopy[required.command] = true
		return "", nil
	}
	return cmp.Or(res.Problem, "it fails there on the same files"), nil
}
