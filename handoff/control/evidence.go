package control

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
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/shell"
	"github.com/stepseal/stepseal/handoff/view"
)

// check returns evidence for a demand on the exam's tree: from this exam, from
// an earlier pass on the same tree, or by running the command.
func (x *exam) check(ctx context.Context, d demand) (*result, error) {
	if err := x.c.Runnable(d.command); err != nil {
		return nil, err
	}
	serves := func(e *contract.Evidence) bool { return e.Command == d.command && (e.Isolated || !d.spec.Isolate) }
	for _, res := range x.results {
		if serves(&res.Evidence) {
			return res, nil
		}
	}
	earlier, err := x.ctl.store.EvidenceOn(x.c.ID, x.snap.Tree)
	if err != nil {
		return nil, err
	}
	earlier = slices.DeleteFunc(earlier, func(e contract.Evidence) bool { return !serves(&e) })
	var res *result
	// A red result is never reused: its cause may lie outside the tree.
	if n := len(earlier); n > 0 && earlier[n-1].Outcome == contract.Pass && !x.rerun && len(x.snap.Incomplete) == 0 && len(earlier[n-1].Incomplete) == 0 {
		res = &result{Evidence: earlier[n-1]}
		x.call.say("reusing %s: %s on this same tree", res.ID, res.Describe())
		x.wrote(res.Outputs)
	} else if res, err = x.execute(ctx, d, x.snap.Tree); err != nil {
		return nil, err
	}
	if res.Flaky {
		x.remark("%s is flaky: it passed on try %d", view.Code(res.Command), res.Tries)
	}
	x.results = append(x.results, res)
	return res, nil
}

// execute runs a command, with its retries, and stores the evidence. A tree
// other than the working one can only be run in a copy.
func (x *exam) execute(ctx context.Context, d demand, tree string) (*result, error) {
	res := &result{Evidence: contract.Evidence{
		Step: x.stepID(), Command: d.command, Tree: tree, Isolated: d.spec.Isolate,
		Incomplete: x.snap.Incomplete, By: x.call.Actor, At: x.ctl.now(),
	}}
	if d.sealed != nil {
		res.Step = d.sealed.ID
	}
	var log strings.Builder
	for res.Tries = 1; ; res.Tries++ {
		ran, err := x.try(ctx, d, res)
		if err != nil && ctx.Err() == nil {
			return nil, err
		}
		if ctx.Err() != nil {
			ran.Problem = "it was cancelled"
		}
		res.take(ran, x.cleaner())
		log.WriteString(res.output)
		if res.Outcome != contract.Fail || res.Tries > d.spec.Retries || x.expected(res) {
			break
		}
		fmt.Fprintf(&log, "\n[try %d exited %d]\n", res.Tries, res.Exit)
	}
	res.Flaky = res.Outcome == contract.Pass && res.Tries > 1
	return res, x.save(ctx, res, log.String())
}

func (res *result) take(ran check.Result, c cleaner) {
	res.Exit = ran.Exit
	res.Problem = ran.Problem
	res.output = c.clean(ran.Output)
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

func (x *exam) cleaner() cleaner { return x.call.cleaner(x.c.Scope.Secrets...) }

func (x *exam) try(ctx context.Context, d demand, res *result) (check.Result, error) {
	if x.apart != nil {
		return x.runApart(ctx, d, res)
	}
	if !d.spec.Isolate {
		return x.inPlace(ctx, d, res)
	}
	copies := filepath.Join(x.ctl.dir, copiesDir)
	if err := os.MkdirAll(copies, 0o700); err != nil {
		return check.Result{}, err
	}
	dir, err := os.MkdirTemp(copies, "")
	if err != nil {
		return check.Result{}, err
	}
	defer os.RemoveAll(dir)
	if err := x.call.Worktree.Copy(ctx, res.Tree, dir); err != nil {
		return check.Result{}, err
	}
	return x.shell(ctx, d, dir), nil
}

// copiesDir holds the disposable copies of running checks.
const copiesDir = "copies"

// AgentMarker is set for checks, which run code that an agent wrote.
const AgentMarker = "STEPSEAL_AGENT"

func (x *exam) shell(ctx context.Context, d demand, dir string) check.Result {
	x.call.say("running %s", view.Code(d.command))
	x.run.live.show(&view.Run{Step: x.stepID(), Command: d.command, Started: x.ctl.now()}, x.cleaner())
	x.ctl.notify(Ran)
	defer x.run.live.show(nil, cleaner{})
	return check.Run(ctx, check.Spec{
		Command: d.command, Dir: dir, Timeout: time.Duration(d.spec.Timeout),
		Env: append(slices.Clone(x.call.Env), AgentMarker+"=check"),
		Output: func(output []byte) {
			x.run.live.write(output)
			x.ctl.notify(Ran)
		},
	})
}

// save writes the log before the record that points to it.
func (x *exam) save(ctx context.Context, res *result, log string) error {
	_, err := x.ctl.write(ctx, x.call, func(t *txn) error {
		last, err := x.ctl.store.LastEvidence(t.Task)
		if err != nil {
			return err
		}
		res.ID = last.ID + 1
		res.Log = filepath.Join("evidence", t.Task.String(), res.ID.String()+".log")
		t.Evidence = &res.Evidence
		t.quiet = x.apart != nil // A check in a round's copy has not touched the tree.
		return x.ctl.writeFile(res.Log, log)
	})
	return err
}

func (ctl *Controller) writeFile(name, text string) error {
	path := filepath.Join(ctl.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o600)
}

// compareWithFirst says whether a failing task check was red before any work
// was done, so that no one is blamed for what they found broken.
func (x *exam) compareWithFirst(ctx context.Context, o *obstacle) {
	first, err := x.ctl.checkpoint(&x.c, x.c.First)
	if err != nil {
		return
	}
	earlier, _ := x.ctl.store.EvidenceOn(x.c.ID, first.Tree) // With none, it is run.
	var then *contract.Evidence
	for i := range earlier {
		if earlier[i].Command == o.command && earlier[i].Outcome != contract.Inconclusive {
			then = &earlier[i]
		}
	}
	if then == nil {
		x.call.say("checking whether it was already red at %s, in a copy", first.ID)
		res, err := x.execute(ctx, demand{command: o.command, spec: contract.StepSpec{Isolate: true}}, first.Tree)
		if err != nil {
			return
		}
		then = &res.Evidence
	}
	switch then.Outcome {
	case contract.Fail:
		o.reason += fmt.Sprintf("; it was already red at the first checkpoint (%s, %s)", first.ID, then.ID)
		o.hint = "a person can amend it: stepseal task edit --remove-check " + shell.Quote(o.command) + " --check NEW"
	case contract.Pass:
		o.reason += fmt.Sprintf("; it passed at the first checkpoint (%s, %s)", first.ID, then.ID)
	}
}

// Evidence returns a check's result with its output.
func (ctl *Controller) Evidence(call *Call, id contract.EvidenceID) (view.Evidence, error) {
	c, err := ctl.task(call)
	if err != nil {
		return view.Evidence{}, err
	}
	e, err := ctl.store.Evidence(c.ID, id)
	if err != nil {
		return view.Evidence{}, err
	}
	if e.ID == 0 {
		return view.Evidence{}, fault.New(fault.NotFound, "task %s has no evidence %s", c.ID, id).Try("run `stepseal task show`")
	}
	if e.From != "" {
		return view.Evidence{Evidence: e, Output: "[the output stayed on the machine that ran it]\n"}, nil
	}
	e.Log = filepath.Join(ctl.dir, e.Log)
	output, err := os.ReadFile(e.Log)
	if errors.Is(err, fs.ErrNotExist) {
		output = []byte("[the log has been deleted]\n")
		err = nil
	}
	return view.Evidence{Evidence: e, Output: string(output)}, err
}
