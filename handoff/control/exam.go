package control

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// exam is one verification of one tree: of a step, or of the whole task.
type exam struct {
	ctl   *Controller
	call  *Call
	run   *run
	rerun bool
	apart Checker // runs the checks of a tree that is not on disk
	// audited says that an auditor will stand in for a person's confirmation.
	audited bool

	c    contract.Contract
	step *contract.Step     // nil at the task's end
	snap workspace.Snapshot // all of the exam's evidence binds to this tree
	now  workspace.Snapshot // the tree after the latest check
	cmp  *comparison

	results []*result
	renewed []contract.StepID
	outputs []contract.Content
	remarks []string
	caveats []string // the remarks that stay with a seal
}

// result is evidence with its redacted output.
type result struct {
	contract.Evidence
	output string
}

// demand is a command that has to hold, and on whose behalf.
type demand struct {
	command string
	spec    contract.StepSpec // how to run it
	sealed  *contract.Step    // the earlier step whose check it is
	owner   string            // otherwise, what it belongs to if not the step itself
}

// ownerTask marks the checks that must pass at every seal.
const ownerTask = "the task's check"

// begin snapshots the tree for an exam. The caller holds the worktree's turn.
func (ctl *Controller) begin(ctx context.Context, call *Call, r *run, step contract.StepID, rerun bool) (x *exam, err error) {
	x = &exam{ctl: ctl, call: call, run: r, rerun: rerun}
	x.c, err = ctl.task(call)
	if err != nil {
		return nil, err
	}
	if step != 0 {
		x.step, err = x.c.Workable(step)
		if err != nil {
			return nil, err
		}
	}
	x.snap, err = snapshot(ctx, call.Worktree)
	if err != nil {
		return nil, err
	}
	x.now, x.cmp = x.snap, newComparison(call.Worktree, &x.c, x.snap)
	for _, why := range x.snap.Incomplete {
		x.remark("the evidence does not cover everything: %s", why)
	}
	return x, nil
}

func (x *exam) remark(format string, args ...any) {
	x.remarks = append(x.remarks, fmt.Sprintf(format, args...))
}

// demands lists what must hold: the step's own checks, the task's, those of
// the sealed steps that are stale, and at the task's end the requirements'.
func (x *exam) demands(ctx context.Context) []demand {
	var all []demand
	if x.step != nil {
		for _, command := range x.step.Checks {
			all = append(all, demand{command: command, spec: x.step.StepSpec})
		}
	}
	for _, command := range x.c.Checks {
		all = append(all, demand{command: command, owner: ownerTask})
	}
	for _, s := range x.c.Steps {
		if s.Status != contract.Verified || s.Seal.Basis != contract.ByEvidence || x.step != nil && s.ID == x.step.ID {
			continue
		}
		if x.rerun || len(x.snap.Incomplete) > 0 || x.cmp.aged(ctx, &s) {
			x.renewed = append(x.renewed, s.ID)
			for _, command := range s.Checks {
				all = append(all, demand{command: command, spec: s.StepSpec, sealed: &s})
			}
		}
	}
	for _, r := range x.c.Requirements {
		if x.step == nil && r.Check != "" && r.Status != contract.RequirementDropped {
			all = append(all, demand{command: r.Check, owner: "the check of requirement " + r.ID.String()})
		}
	}
	return all
}

// obstacle is the first demand that did not hold.
type obstacle struct {
	demand
	*result
	reason string
	hint   string
}

func (o *obstacle) red() bool { return o.Outcome != contract.Inconclusive }

// examine runs the demands in order, each distinct command once, and stops at
// the first that does not hold.
func (x *exam) examine(ctx context.Context) (*obstacle, error) {
	if err := pin(ctx, x.call.Worktree, &x.c, x.snap.Tree); err != nil {
		return nil, err
	}
	for _, d := range x.demands(ctx) {
		res, err := x.check(ctx, d)
		if err != nil {
			return nil, err
		}
		if o := x.weigh(d, res); o != nil {
			if d.owner == ownerTask && res.Outcome == contract.Fail {
				x.compareWithFirst(ctx, o)
			}
			return o, nil
		}
	}
	return nil, nil
}

// weigh returns nil if a result satisfies its demand.
func (x *exam) weigh(d demand, res *result) *obstacle {
	o := &obstacle{demand: d, result: res, reason: res.Describe()}
	wantsRed := d.spec.ExpectFail != ""
	switch {
	case res.Outcome == contract.Pass && !wantsRed, x.expected(res):
		return nil
	case res.Outcome == contract.Pass:
		o.reason += ", but it was expected to fail"
	case res.Outcome == contract.Fail && wantsRed:
		o.reason += ", but its output does not match " + view.Code(d.spec.ExpectFail)
	case d.sealed != nil && res.Outcome == contract.Fail && x.step != nil:
		o.reason = fmt.Sprintf("it broke %s (%s): %s", d.sealed.ID, d.sealed.Title, o.reason)
	case d.sealed != nil:
		o.reason = fmt.Sprintf("the check of %s (%s), %s", d.sealed.ID, d.sealed.Title, o.reason)
	case d.owner != "":
		o.reason = d.owner + " " + o.reason
	}
	return o
}

// expected reports whether a result is the failure that the step is meant to
// cause. The new failing test excuses any suite that it turns red.
func (x *exam) expected(res *result) bool {
	if x.step == nil || x.step.ExpectFail == "" || res.Outcome != contract.Fail {
		return false
	}
	pattern, err := regexp.Compile("(?m)" + x.step.ExpectFail)
	return err == nil && pattern.MatchString(res.output)
}

// grounds is what the exam found, for the contract to judge.
func (x *exam) grounds(checkpoint contract.CheckpointID) contract.SealEvidence {
	g := contract.SealEvidence{Checkpoint: checkpoint, Tree: x.snap.Tree, Renewed: x.renewed, Outputs: x.outputs, Caveats: x.caveats}
	for _, res := range x.results {
		proof := contract.Proof{Evidence: res.ID, Command: res.Command, Tree: res.Tree, Outcome: res.Outcome, Flaky: res.Flaky}
		if x.expected(res) {
			proof.Expected = x.step.ExpectFail
		}
		g.Proofs = append(g.Proofs, proof)
	}
	return g
}

// verdict fills in what every verdict has, once the exam's write is made.
func (x *exam) verdict(ctx context.Context, c contract.Contract, v view.Verdict) view.Verdict {
	task := x.ctl.show(ctx, x.call, c)
	v.Remarks = x.remarks
	v.Next = task.Next
	for _, res := range x.results {
		v.Evidence = append(v.Evidence, res.Evidence)
	}
	if len(x.outputs) > 0 {
		v.Remarks = append(v.Remarks, "written by the checks, and left out of scope and freshness: "+contract.Names(x.outputs))
	}
	if x.step == nil {
		v.Task = &task
	} else {
		v.Step = &task.Steps[slices.IndexFunc(task.Steps, func(s view.Step) bool { return s.ID == x.step.ID })]
	}
	for _, it := range c.Holding(x.stepID()) {
		v.Waiting = append(v.Waiting, view.NewItem(&c, it))
	}
	x.run.tree = x.now.Tree
	x.run.version = c.Version
	return v
}

func (x *exam) stepID() contract.StepID {
	if x.step == nil {
		return 0
	}
	return x.step.ID
}

// lastOutput is as much of the end of a check's output as an agent should read.
func lastOutput(output string) string {
	const most = 4000
	if len(output) <= most {
		return output
	}
	tail := output[len(output)-most:]
	if _, whole, ok := strings.Cut(tail, "\n"); ok && whole != "" {
		tail = whole
	}
	return "[…]\n" + strings.ToValidUTF8(tail, "")
}
