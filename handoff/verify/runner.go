package verify

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/testreport"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// runner gets the results of checks on a target, and stores them as evidence.
type runner struct {
	*Target
	run     *run
	rerun   bool        // no earlier evidence may be reused
	checker Checker     // set if the tree is not on disk
	inTree  TreeChecker // set if a round's work is being checked in the user's tree

	latest    workspace.Snapshot // the working tree after the latest check
	sawEdits  bool               // whether source files changed while a check ran
	results   []*result
	outputs   []contract.FileVersion // the files that the checks wrote
	isWritten map[contract.Path]bool // the set of their paths
}

// mustRunAgain reports whether earlier evidence is not to be trusted, because
// the caller said so or because the snapshot does not cover every file.
func (r *runner) mustRunAgain() bool { return r.rerun || len(r.Snapshot.Incomplete) > 0 }

// result is evidence together with its redacted output, and all that its test runners reported.
type result struct {
	contract.Evidence
	required requiredCheck
	output   string
	report   testreport.Report
}

// resultOf returns a check's result on the verification's tree. It comes from
// this verification, from an earlier pass on the same tree, or from running the command.
func (r *runner) resultOf(ctx context.Context, required requiredCheck) (*result, error) {
	if err := r.Contract.CheckAccepted(required.command); err != nil {
		return nil, err
	}
	for _, res := range r.results {
		if required.isAnsweredBy(&res.Evidence) {
			return res, nil
		}
	}

	res, err := r.reusableResult(required)
	if err != nil {
		return nil, err
	}
	if res != nil {
		r.call.Progressf("reusing %s: %s on this same tree", res.ID, res.Describe())
		r.noteOutputs(res.Outputs)
	} else {
		res, err = r.execute(ctx, required, r.Snapshot.Tree)
		if err != nil {
			return nil, err
		}
	}
	if res.Flaky {
		r.Remark("%s is flaky: it passed on try %d", view.CodeSpan(res.Command), res.Tries)
	}
	res.required = required
	r.results = append(r.results, res)
	return res, nil
}

func (c requiredCheck) isAnsweredBy(evidence *contract.Evidence) bool {
	return evidence.Command == c.command && (evidence.Isolated || !c.spec.Isolate) &&
		(evidence.Report == c.spec.Report || c.spec.Report == "")
}

// reusableResult returns a check's latest result on this tree if that was a
// pass, and otherwise nil. A red result is never reused, because its cause may
// lie outside the tree.
func (r *runner) reusableResult(required requiredCheck) (*result, error) {
	if r.mustRunAgain() {
		return nil, nil
	}
	earlier, err := r.ctl.Records.EvidenceOn(r.Contract.ID, r.Snapshot.Tree)
	if err != nil {
		return nil, err
	}
	for _, evidence := range slices.Backward(earlier) {
		if !required.isAnsweredBy(&evidence) {
			continue
		}
		if evidence.Outcome == contract.Pass && len(evidence.Incomplete) == 0 {
			return r.storedResult(evidence), nil
		}
		break
	}
	return nil, nil
}

// execute runs a command, with its retries, and stores the evidence. A tree
// other than the working tree can only be checked in a copy.
func (r *runner) execute(ctx context.Context, required requiredCheck, treeID string) (*result, error) {
	res := &result{Evidence: contract.Evidence{
		Step:       r.stepID(),
		Command:    required.command,
		Tree:       treeID,
		Isolated:   required.spec.Isolate,
		Report:     required.spec.Report,
		Incomplete: r.Snapshot.Incomplete,
		By:         r.call.Actor,
		At:         control.Now(),
	}}
	if required.sealedStep != nil {
		res.Step = required.sealedStep.ID
	}

	var log strings.Builder
	for res.Tries = 1; ; res.Tries++ {
		ran, err := r.runOnce(ctx, required, res)
		if ctx.Err() != nil {
			ran.Problem = "it was cancelled"
		} else if err != nil {
			return nil, err
		}
		r.setOutcome(res, required, ran)
		log.WriteString(res.output)

		shouldRetry := res.Outcome == contract.Fail && res.Tries <= required.spec.Retries && !r.isExpectedFailure(res)
		if !shouldRetry {
			break
		}
		fmt.Fprintf(&log, "\n[try %d exited %d]\n", res.Tries, res.Exit)
	}
	res.Flaky = res.Outcome == contract.Pass && res.Tries > 1
	if err := r.saveEvidence(ctx, res, log.String()); err != nil {
		return nil, err
	}
	return res, nil
}

// saveEvidence writes the log first, and then the record that points to it.
func (r *runner) saveEvidence(ctx context.Context, res *result, log string) error {
	_, err := r.ctl.Update(ctx, r.call, func(txn *control.Txn) error {
		last, err := r.ctl.Records.LastEvidence(txn.Task)
		if err != nil {
			return err
		}
		res.ID = last.ID + 1
		res.Log = filepath.Join("evidence", txn.Task.String(), res.ID.String()+".log")
		txn.Evidence = &res.Evidence
		return errors.Join(r.ctl.WriteFile(res.Log, log), r.saveReport(res))
	})
	return err
}

// evidenceAt returns a command's latest conclusive result at a checkpoint. If
// there is none, it runs the command in a copy.
func (r *runner) evidenceAt(ctx context.Context, cp contract.Checkpoint, command string) (contract.Evidence, error) {
	earlier, err := r.ctl.Records.EvidenceOn(r.Contract.ID, cp.Tree)
	if err != nil {
		return contract.Evidence{}, err
	}
	for _, evidence := range slices.Backward(earlier) {
		if evidence.Command == command && evidence.Outcome != contract.Inconclusive {
			return evidence, nil
		}
	}
	r.call.Progressf("checking whether it was already red at %s, in a copy", cp.ID)
	res, err := r.execute(ctx, requiredCheck{command: command, spec: contract.StepSpec{Isolate: true}}, cp.Tree)
	if err != nil {
		return contract.Evidence{}, err
	}
	return res.Evidence, nil
}
