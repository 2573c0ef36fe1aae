package verify

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/check"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/shell"
	"github.com/stepseal/stepseal/handoff/view"
)

// result is evidence together with its redacted output.
type result struct {
	contract.Evidence
	output string
}

// resultOf returns a check's result on the verification's tree. It comes from
// this verification, from an earlier pass on the same tree, or from running the command.
func (v *Verification) resultOf(ctx context.Context, required requiredCheck) (*result, error) {
	if err := v.Contract.Runnable(required.command); err != nil {
		return nil, err
	}
	for _, res := range v.results {
		if required.isAnsweredBy(&res.Evidence) {
			return res, nil
		}
	}

	res, err := v.reusableResult(required)
	if err != nil {
		return nil, err
	}
	if res != nil {
		v.call.Progressf("reusing %s: %s on this same tree", res.ID, res.Describe())
		v.outputs = contract.Latest(v.outputs, res.Outputs...)
	} else {
		res, err = v.execute(ctx, required, v.Snapshot.Tree)
		if err != nil {
			return nil, err
		}
	}
	if res.Flaky {
		v.Remark("%s is flaky: it passed on try %d", view.Code(res.Command), res.Tries)
	}
	v.results = append(v.results, res)
	return res, nil
}

func (r requiredCheck) isAnsweredBy(evidence *contract.Evidence) bool {
	return evidence.Command == r.command && (evidence.Isolated || !r.spec.Isolate)
}

// reusableResult returns a check's latest result on this tree if that was a
// pass, and otherwise nil. A red result is never reused, because its cause may
// lie outside the tree.
func (v *Verification) reusableResult(required requiredCheck) (*result, error) {
	if v.mustRunAgain() {
		return nil, nil
	}
	earlier, err := v.ctl.Records.EvidenceOn(v.Contract.ID, v.Snapshot.Tree)
	if err != nil {
		return nil, err
	}
	for _, evidence := range slices.Backward(earlier) {
		if !required.isAnsweredBy(&evidence) {
			continue
		}
		if evidence.Outcome == contract.Pass && len(evidence.Incomplete) == 0 {
			return &result{Evidence: evidence}, nil
		}
		break
	}
	return nil, nil
}

// execute runs a command, with its retries, and stores the evidence. A tree
// other than the working tree can only be checked in a copy.
func (v *Verification) execute(ctx context.Context, required requiredCheck, treeID string) (*result, error) {
	res := &result{Evidence: contract.Evidence{
		Step:       v.stepID(),
		Command:    required.command,
		Tree:       treeID,
		Isolated:   required.spec.Isolate,
		Incomplete: v.Snapshot.Incomplete,
		By:         v.call.Actor,
		At:         control.Now(),
	}}
	if required.sealedStep != nil {
		res.Step = required.sealedStep.ID
	}

	var log strings.Builder
	for res.Tries = 1; ; res.Tries++ {
		ran, err := v.runOnce(ctx, required, res)
		if ctx.Err() != nil {
			ran.Problem = "it was cancelled"
		} else if err != nil {
			return nil, err
		}
		res.setOutcome(ran, v.cleaner())
		log.WriteString(res.output)

		shouldRetry := res.Outcome == contract.Fail && res.Tries <= required.spec.Retries && !v.isExpectedFailure(res)
		if !shouldRetry {
			break
		}
		fmt.Fprintf(&log, "\n[try %d exited %d]\n", res.Tries, res.Exit)
	}
	res.Flaky = res.Outcome == contract.Pass && res.Tries > 1
	if err := v.saveEvidence(ctx, res, log.String()); err != nil {
		return nil, err
	}
	return res, nil
}

func (res *result) setOutcome(ran check.Result, cleaner control.Cleaner) {
	res.Exit = ran.Exit
	res.Problem = ran.Problem
	res.output = cleaner.Clean(ran.Output)
	res.Duration = contract.Duration(ran.Duration.Round(time.Millisecond))
	switch {
	case ran.Problem != "":
		res.Outcome = contract.Inconclusive
	case ran.Exit == 0:
		res.Outcome = contract.Pass
	default:
		res.Outcome = contract.Fail
	}
}

func (v *Verification) cleaner() control.Cleaner { return v.call.Cleaner(&v.Contract) }

// saveEvidence writes the log first, and then the record that points to it.
func (v *Verification) saveEvidence(ctx context.Context, res *result, log string) error {
	_, err := v.ctl.Update(ctx, v.call, func(txn *control.Txn) error {
		last, err := v.ctl.Records.LastEvidence(txn.Task)
		if err != nil {
			return err
		}
		res.ID = last.ID + 1
		res.Log = filepath.Join("evidence", txn.Task.String(), res.ID.String()+".log")
		txn.Evidence = &res.Evidence
		return v.ctl.WriteFile(res.Log, log)
	})
	return err
}

// compareWithFirstCheckpoint adds to a failure of the task's check whether it
// was red before any work was done, so that no one is blamed for what they
// found broken. The failure stands either way, so an error only omits this.
func (v *Verification) compareWithFirstCheckpoint(ctx context.Context, failed *FailedCheck) {
	first, err := v.ctl.Records.FindCheckpoint(v.Contract.ID, v.Contract.First)
	if err != nil {
		return
	}
	command := failed.required.command
	evidence, err := v.evidenceAt(ctx, first, command)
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

// evidenceAt returns a command's latest conclusive result at a checkpoint. If
// there is none, it runs the command in a copy.
func (v *Verification) evidenceAt(ctx context.Context, cp contract.Checkpoint, command string) (contract.Evidence, error) {
	earlier, err := v.ctl.Records.EvidenceOn(v.Contract.ID, cp.Tree)
	if err != nil {
		return contract.Evidence{}, err
	}
	for _, evidence := range slices.Backward(earlier) {
		if evidence.Command == command && evidence.Outcome != contract.Inconclusive {
			return evidence, nil
		}
	}
	v.call.Progressf("checking whether it was already red at %s, in a copy", cp.ID)
	res, err := v.execute(ctx, requiredCheck{command: command, spec: contract.StepSpec{Isolate: true}}, cp.Tree)
	if err != nil {
		return contract.Evidence{}, err
	}
	return res.Evidence, nil
}

// ReadEvidence returns a check's stored result with its output.
func ReadEvidence(ctl *control.Controller, call *control.Call, id contract.EvidenceID) (view.Evidence, error) {
	c, err := ctl.Task(call)
	if err != nil {
		return view.Evidence{}, err
	}
	evidence, err := ctl.Records.Evidence(c.ID, id)
	if err != nil {
		return view.Evidence{}, err
	}
	if evidence.ID == 0 {
		return view.Evidence{}, fault.New(fault.NotFound, "task %s has no evidence %s", c.ID, id).Try("run `stepseal task show`")
	}
	if evidence.From != "" {
		return view.Evidence{Evidence: evidence, Output: "[the output stayed on the machine that ran it]\n"}, nil
	}

	evidence.Log = ctl.Path(evidence.Log)
	output, err := os.ReadFile(evidence.Log)
	if errors.Is(err, fs.ErrNotExist) {
		return view.Evidence{Evidence: evidence, Output: "[the log has been deleted]\n"}, nil
	}
	return view.Evidence{Evidence: evidence, Output: string(output)}, err
}

// OutputTail returns as much of the end of a check's output as an agent should read.
func OutputTail(output string) string {
	const maxBytes = 4000
	if len(output) <= maxBytes {
		return output
	}
	tail := output[len(output)-maxBytes:]
	if _, wholeLines, _ := strings.Cut(tail, "\n"); wholeLines != "" {
		tail = wholeLines
	}
	return "[…]\n" + strings.ToValidUTF8(tail, "")
}
