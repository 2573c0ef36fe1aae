package verify

import (
	"context"
	"fmt"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/shell"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// Verification checks one tree against one version of a contract, for a step
// or for the whole task. One goroutine uses it at a time.
type Verification struct {
	*Target
	checks   *runner
	hasJudge bool // a judge stands in for a person's confirmation
	// isAgentsClaim is set if only an agent says that the step is done.
	isAgentsClaim bool
	// isLanding is set for a merged tree, which no earlier checkpoint can be compared with.
	isLanding    bool
	trials       *trials
	isGateEdit   map[contract.Path]bool // set by [Verification.Review]
	splits       map[string]*split      // by the tree that they begin from
	copyFails    map[string]bool        // the commands that a copy cannot run
	pendingProof *pendingProof
	renewed      []contract.StepID // the sealed steps whose checks were run again
}

// InCopy returns a verification of a tree that is not on disk, such as a round's work.
func InCopy(ctl *control.Controller, call *control.Call, c contract.Contract, step contract.StepID, snap workspace.Snapshot, checker Checker) (*Verification, error) {
	v, err := newVerification(ctl, call, c, step, snap)
	if err != nil {
		return nil, err
	}
	v.checks.checker = checker
	v.isAgentsClaim = true
	return v, nil
}

func newVerification(ctl *control.Controller, call *control.Call, c contract.Contract, step contract.StepID, snap workspace.Snapshot) (*Verification, error) {
	target := &Target{Contract: c, Snapshot: snap, ctl: ctl, call: call, isUntracked: setOf(snap.Untracked)}
	target.comparison = tree.Compare(call.Worktree, &target.Contract, snap)
	if step != 0 {
		var err error
		target.Step, err = target.Contract.WorkableStep(step)
		if err != nil {
			return nil, err
		}
	}
	checks := &runner{Target: target, run: &run{}, latest: snap, isWritten: map[contract.Path]bool{}}
	return &Verification{
		Target:    target,
		checks:    checks,
		trials:    &trials{runner: checks, counts: map[string]int{}, worksInCopy: map[string]bool{}},
		splits:    map[string]*split{},
		copyFails: map[string]bool{},
	}, nil
}

// requiredCheck is a command that must pass, and whose check it is.
type requiredCheck struct {
	command string
	spec    contract.StepSpec // how to run it
	// At most one of these is set. With neither, it is the step's own check.
	sealedStep *contract.Step // an earlier step that must still pass
	owner      string         // the task or a requirement, in words

	requirement contract.RequirementID // set if the owner is a requirement
}

// ownerTask is the owner of the checks that must pass at every seal.
const ownerTask = "the task's check"

// requiredChecks lists the step's own checks, the task's, those of the sealed
// steps that are stale and, at the task's end, those of the requirements.
func (v *Verification) requiredChecks(ctx context.Context) []requiredCheck {
	var checks []requiredCheck
	if v.Step != nil {
		checks = v.ownChecks()
	}
	for _, command := range v.Contract.Checks {
		checks = append(checks, requiredCheck{command: command, owner: ownerTask})
	}
	for _, step := range v.Contract.Steps {
		isSealedByEvidence := step.Status == contract.Verified && step.Seal.Basis == contract.ByEvidence
		if !isSealedByEvidence || step.ID == v.stepID() {
			continue
		}
		if !v.checks.mustRunAgain() && !v.comparison.IsStale(ctx, &step) {
			continue
		}
		v.renewed = append(v.renewed, step.ID)
		for _, command := range step.Checks {
			checks = append(checks, requiredCheck{command: command, spec: step.StepSpec, sealedStep: &step})
		}
	}
	if v.Step != nil {
		return checks
	}
	return append(checks, finalChecks(&v.Contract)...)
}

// finalChecks lists the checks that must pass only at the task's end. They are the
// tests that a step was sealed for making fail, and those of the requirements.
func finalChecks(c *contract.Contract) []requiredCheck {
	var checks []requiredCheck
	for _, step := range c.Steps {
		if step.Status != contract.Verified || step.Seal.Basis != contract.ByExpectedFail {
			continue
		}
		spec := step.StepSpec
		spec.ExpectFail = ""
		owner := fmt.Sprintf("the failing test of %s (%s) must pass in the end, but", step.ID, step.Title)
		for _, command := range step.Checks {
			checks = append(checks, requiredCheck{command: command, spec: spec, owner: owner})
		}
	}
	for _, requirement := range c.Requirements {
		if requirement.Check != "" && requirement.Status != contract.RequirementDropped {
			owner := "the check of requirement " + requirement.ID.String()
			checks = append(checks, requiredCheck{command: requirement.Check, owner: owner, requirement: requirement.ID})
		}
	}
	return checks
}

// FailedCheck is the first required check that did not pass.
type FailedCheck struct {
	Reason   string
	Evidence contract.EvidenceID
	// IsRed is false if the check could not run, and so says nothing about the work.
	IsRed bool
	Tests *contract.TestCounts

	required requiredCheck
	output   string
	hint     string
}

// RunChecks runs the required checks in order, each distinct command once. It
// returns the first that does not pass, or nil if all do.
func (v *Verification) RunChecks(ctx context.Context) (*FailedCheck, error) {
	if err := control.PinTree(ctx, v.call.Worktree, &v.Contract, v.Snapshot.Tree); err != nil {
		return nil, err
	}
	for _, required := range v.requiredChecks(ctx) {
		res, err := v.checks.resultOf(ctx, required)
		if err != nil {
			return nil, err
		}
		failed := v.evaluate(required, res)
		if failed == nil {
			continue
		}
		// After a seal, a shared check is known to have passed since the first checkpoint.
		isFirstShared := required.spec.SharesChecks && v.Contract.Accepted == v.Contract.FirstCheckpoint
		if (required.owner == ownerTask || isFirstShared) && res.Outcome == contract.Fail && v.checks.inTree == nil {
			v.compareWithFirstCheckpoint(ctx, failed)
		}
		return failed, nil
	}
	return nil, nil
}

// compareWithFirstCheckpoint adds to a failure of the task's check whether it
// was red before any work was done, so that no one is blamed for what they
// found broken. The failure stands either way, so an error only omits this.
func (v *Verification) compareWithFirstCheckpoint(ctx context.Context, failed *FailedCheck) {
	first, err := v.ctl.Records.FindCheckpoint(v.Contract.ID, v.Contract.FirstCheckpoint)
	if err != nil {
		return
	}
	command := failed.required.command
	evidence, err := v.checks.evidenceAt(ctx, first, command)
	if err != nil {
		return
	}
	switch evidence.Outcome {
	case contract.Fail:
		failed.Reason += fmt.Sprintf("; it was already red at the first checkpoint (%s, %s)", first.ID, evidence.ID)
		failed.hint = "a person can amend it: stepseal task edit --remove-check " + shell.Quote(command) + " --check NEW"
	case contract.Pass:
		failed.Reason += fmt.Sprintf("; it passed at the first checkpoint (%s, %s)", first.ID, evidence.ID)
	}
}

// RunOwnChecks runs only the step's own checks, and returns the first outcome
// that is not a pass, if there is one.
func (v *Verification) RunOwnChecks(ctx context.Context) (contract.Outcome, error) {
	for _, command := range v.Step.Checks {
		res, err := v.checks.resultOf(ctx, requiredCheck{command: command})
		if err != nil {
			return contract.Inconclusive, err
		}
		if res.Outcome != contract.Pass {
			return res.Outcome, ctx.Err()
		}
	}
	return contract.Pass, nil
}

// evaluate returns nil if a result is the one that its check requires.
func (v *Verification) evaluate(required requiredCheck, res *result) *FailedCheck {
	shouldFail := required.spec.ExpectFail != ""
	if res.Outcome == contract.Pass && !shouldFail {
		return nil
	}
	if v.isExpectedFailure(res) {
		return nil
	}

	reason := res.Describe()
	earlier := required.sealedStep
	switch {
	case res.Outcome == contract.Pass:
		reason += ", but it was expected to fail"
	case res.Outcome == contract.Fail && shouldFail:
		reason += ", but its output does not match " + view.CodeSpan(required.spec.ExpectFail)
	case earlier != nil && res.Outcome == contract.Fail && v.Step != nil:
		reason = fmt.Sprintf("it broke %s (%s): %s", earlier.ID, earlier.Title, reason)
	case earlier != nil:
		reason = fmt.Sprintf("the check of %s (%s), %s", earlier.ID, earlier.Title, reason)
	case required.owner != "":
		reason = required.owner + " " + reason
	}
	return &FailedCheck{
		Reason:   reason,
		Evidence: res.ID,
		IsRed:    res.Outcome != contract.Inconclusive,
		Tests:    res.Tests,
		required: required,
		output:   res.output,
	}
}

// SealEvidence returns what the checks found, for the contract to judge.
func (v *Verification) SealEvidence(checkpoint contract.CheckpointID) contract.SealEvidence {
	evidence := contract.SealEvidence{
		Checkpoint:  checkpoint,
		Tree:        v.Snapshot.Tree,
		Renewed:     v.renewed,
		Outputs:     v.checks.outputs,
		GoneOutputs: v.goneOutputs,
		Caveats:     v.caveats,
	}
	for _, res := range v.checks.results {
		proof := contract.CheckResult{Evidence: res.ID, Command: res.Command, Tree: res.Tree, Outcome: res.Outcome, Flaky: res.Flaky, Tests: res.Tests}
		if v.isExpectedFailure(res) {
			proof.Expected = v.Step.ExpectFail
		}
		evidence.Results = append(evidence.Results, proof)
	}
	return evidence
}

// Evidence lists the results of the checks so far, in the order that they ran.
func (v *Verification) Evidence() []contract.Evidence {
	var all []contract.Evidence
	for _, res := range v.checks.results {
		all = append(all, res.Evidence)
	}
	return all
}
