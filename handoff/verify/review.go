package verify

import (
	"context"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/shell"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// Review is what the changes since the accepted checkpoint mean for a seal.
type Review struct {
	// Held lists what a person must approve first.
	contract.HoldSeal
	// Rejected is set if a person rejected content that is still in the tree.
	Rejected *contract.Item
	// Unchanged says that the seal would add no work.
	Unchanged bool
	// TestsToProtect are the tests that a step with an expected failure wrote.
	TestsToProtect []contract.Path

	// These are set by [Verification.ReviewPass].
	Proof         contract.Proof
	TestsAccepted bool // the work changed what tests expect, and that was allowed
}

// SealOp returns the op that seals a step after this review, without its evidence.
func (r *Review) SealOp() contract.Sealed {
	return contract.Sealed{Step: r.Step, Unchanged: r.Unchanged, Tests: r.TestsToProtect, Proof: r.Proof, TestsAccepted: r.TestsAccepted}
}

func (r *Review) needsPerson() bool {
	return len(r.OutOfScope) > 0 || len(r.Gate) > 0 || r.Confirm || r.Tests != nil || r.NoWork
}

// isCheckOutput reports whether a change is to an untracked file that the checks write.
func (v *Verification) isCheckOutput(change workspace.Change) bool {
	return change.From == "" && v.checks.isOutput(contract.Path(change.Path)) && v.isUntracked[change.Path]
}

// Review judges the changes in the tree itself, whatever the hooks allowed on the way.
func (v *Verification) Review(ctx context.Context) (*Review, error) {
	accepted, err := v.ctl.Records.FindCheckpoint(v.Contract.ID, v.Contract.Accepted)
	if err != nil {
		return nil, err
	}
	work, err := v.comparison.WorkSince(ctx, accepted)
	if err != nil {
		return nil, err
	}
	changes := slices.DeleteFunc(slices.Clone(work.Changes), v.isCheckOutput)
	review, err := v.reviewChanges(ctx, work.Base.Tree, changes)
	if err != nil {
		return nil, err
	}
	v.warnOfHiddenFailures()
	if err := v.warnOfUnusedGlobs(ctx, changes); err != nil {
		return nil, err
	}
	return review, ctx.Err()
}

// reviewChanges judges the changes since a tree by the scope and the gate.
func (v *Verification) reviewChanges(ctx context.Context, from string, changes []workspace.Change) (*Review, error) {
	gateEdits, err := gateReader{v.Target}.gateEdits(ctx, from, changes)
	if err != nil {
		return nil, err
	}
	v.isGateEdit = map[contract.Path]bool{}
	for _, file := range gateEdits {
		v.isGateEdit[file.Path] = true
	}

	hasUnseenWork := v.warnOfWorkInHugeFolders()
	review := &Review{
		HoldSeal: contract.HoldSeal{
			Step: v.stepID(), From: from, To: v.Snapshot.Tree, Outputs: v.checks.outputs, GoneOutputs: v.goneOutputs,
		},
		Unchanged: len(changes) == 0 && !hasUnseenWork,
	}
	review.Confirm = v.needsConfirmation()
	if review.Confirm {
		review.Work = tree.Contents(changes)
	}
	review.OutOfScope = review.undecided(&v.Contract, contract.ItemOutOfScope, v.outOfScope(changes))
	review.Gate = review.undecided(&v.Contract, contract.ItemGate, slices.Concat(gateEdits, v.hugeFoldersToAskAbout(contract.ItemGate)))
	if v.Step != nil && v.Step.ExpectFail != "" {
		review.TestsToProtect = testsAmong(changes)
	}
	return review, nil
}

// needsConfirmation reports whether the step has no check, and no one to say that it is done.
func (v *Verification) needsConfirmation() bool {
	if v.Step == nil || len(v.Step.Checks) > 0 || v.hasJudge {
		return false
	}
	// A person may have confirmed the step while the task's checks ran.
	latest, _ := v.ctl.Records.Contract(v.Contract.ID)
	step, err := latest.Step(v.Step.ID)
	return err != nil || !step.Confirmed
}

// undecided drops the files whose content a person has already approved or
// rejected. It notes a rejection in the review.
func (r *Review) undecided(c *contract.Contract, kind contract.ItemKind, files []contract.FileVersion) []contract.FileVersion {
	var undecided []contract.FileVersion
	decisions := c.LatestDecisions(kind)
	for _, file := range files {
		decision := decisions[file]
		if decision == nil {
			undecided = append(undecided, file)
		} else if decision.Status == contract.ItemRejected {
			r.Rejected = decision
		}
	}
	return undecided
}

func (v *Verification) outOfScope(changes []workspace.Change) []contract.FileVersion {
	isInScope := v.scopeOfWork()
	files := slices.DeleteFunc(tree.Contents(changes), func(file contract.FileVersion) bool { return isInScope(file.Path) })
	return append(files, v.hugeFoldersToAskAbout(contract.ItemOutOfScope)...)
}

// changedExistingFiles lists what became of the files that were there before.
// A file that was renamed is listed as deleted.
func changedExistingFiles(changes []workspace.Change) []contract.FileVersion {
	var files []contract.FileVersion
	for _, change := range changes {
		switch {
		case change.From != "":
			files = append(files, contract.FileVersion{Path: contract.Path(change.From)})
		case change.Kind != "added":
			files = append(files, contract.FileVersion{Path: contract.Path(change.Path), Blob: change.Blob})
		}
	}
	return files
}

// testsAmong picks the tests out of a step's files. If none looks like a test,
// it returns them all, because the step was still about writing one.
func testsAmong(changes []workspace.Change) []contract.Path {
	var all, tests []contract.Path
	for _, change := range changes {
		if change.Blob == "" {
			continue
		}
		all = append(all, contract.Path(change.Path))
		if shell.IsTest(change.Path) {
			tests = append(tests, contract.Path(change.Path))
		}
	}
	if len(tests) == 0 {
		return all
	}
	return tests
}
