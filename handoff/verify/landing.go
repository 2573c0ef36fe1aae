package verify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/stepseal/stepseal/handoff/check"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/copies"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/sandbox"
	"github.com/stepseal/stepseal/handoff/shell"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// Landing is a task together with the tasks that have landed in its target before it.
type Landing struct {
	Task    contract.Contract
	Earlier []contract.Contract
}

// LandingResult is what the checks of a landing found.
type LandingResult struct {
	// Failed is the first check that stops the landing, or nil if none does.
	Failed *FailedCheck
	// Broke is the earlier task that the failed check belongs to, if it is not the landing task's own.
	Broke   contract.TaskID
	Output  string // the end of the failed check's output
	Remarks []string
	// Waiting lists what a person must approve in the work that no seal covers.
	Waiting []contract.Item
	// Rejected is set if a person has rejected some of that work.
	Rejected *contract.Item
}

// LandingTrees are the trees that a landing is judged on.
type LandingTrees struct {
	Target, Merged string
	// SealedOnly is Merged without the work that was committed and never sealed.
	SealedOnly string
}

// landingCheck is a check that a landing requires, and the task that it belongs to.
type landingCheck struct {
	requiredCheck
	task *contract.Contract
}

// checks lists the task's own checks and then those of the earlier tasks, each command once.
// An earlier task's check that no person has accepted in this clone is left out.
func (l *Landing) checks() []landingCheck {
	var all []landingCheck
	isListed := map[string]bool{}
	add := func(c *contract.Contract) {
		for _, required := range checksOfSealedWork(c) {
			mayRun := c == &l.Task || c.CheckAccepted(required.command) == nil
			if mayRun && !isListed[required.command] {
				isListed[required.command] = true
				all = append(all, landingCheck{required, c})
			}
		}
	}
	add(&l.Task)
	for i := range l.Earlier {
		add(&l.Earlier[i])
	}
	return all
}

// checksOfSealedWork lists the checks that a task's sealed work must keep passing. The
// requirements count once no step is left. A test that a step was sealed for making fail
// must pass, because a target is never left red.
func checksOfSealedWork(c *contract.Contract) []requiredCheck {
	var checks []requiredCheck
	isUnfinished := false
	for _, step := range c.Steps {
		isUnfinished = isUnfinished || step.IsUnfinished()
		if step.Status != contract.Verified {
			continue
		}
		spec := step.StepSpec
		spec.ExpectFail = ""
		for _, command := range step.Checks {
			checks = append(checks, requiredCheck{command: command, spec: spec, owner: fmt.Sprintf("the check of “%s”,", step.Title)})
		}
	}
	for _, command := range c.Checks {
		checks = append(checks, requiredCheck{command: command, owner: ownerTask})
	}
	for _, requirement := range c.Requirements {
		if requirement.Check != "" && requirement.Status != contract.RequirementDropped && !isUnfinished {
			checks = append(checks, requiredCheck{command: requirement.Check, owner: fmt.Sprintf("the check of “%s”,", requirement.Text)})
		}
	}
	return checks
}

// Commands lists the commands that [Landing.Check] runs.
func (l *Landing) Commands() []string {
	var commands []string
	for _, required := range l.checks() {
		commands = append(commands, required.command)
	}
	return commands
}

// Check runs the landing's checks on the merged tree, in a copy of the call's worktree, and
// stores them as the task's evidence. An earlier task's check that does not pass on the
// target's own tree either is only remarked on, since this landing did not break it. If the
// checks pass, work that was never sealed is judged as a seal would judge it.
func (l *Landing) Check(ctx context.Context, ctl *control.Controller, call *control.Call, trees LandingTrees) (LandingResult, error) {
	c := l.Task
	for _, earlier := range l.Earlier {
		c.Scope.Secrets = slices.Concat(c.Scope.Secrets, earlier.Scope.Secrets)
	}
	place := &sharedCopy{ctl: ctl, call: call, cleaner: call.Cleaner(&c)}
	defer place.remove()
	v, err := InCopy(ctl, call, c, 0, workspace.Snapshot{Tree: trees.Merged}, place.run)
	if err != nil {
		return LandingResult{}, err
	}
	v.checks.rerun = true
	v.isLanding = true
	if err := control.PinTree(ctx, call.Worktree, &c, trees.Merged); err != nil {
		return LandingResult{}, err
	}

	for _, required := range l.checks() {
		res, err := v.checks.resultOf(ctx, required.requiredCheck)
		if err := errors.Join(err, ctx.Err()); err != nil {
			return LandingResult{}, err
		}
		for _, doubt := range res.Incomplete {
			v.Remark("%s may show less than it seems to: %s", view.CodeSpan(res.Command), doubt)
		}
		failed := v.evaluate(required.requiredCheck, res)
		if failed == nil {
			continue
		}
		result := LandingResult{Failed: failed, Output: OutputTail(failed.output), Remarks: v.remarks}
		if required.task == &l.Task {
			return result, nil
		}

		call.Progressf("checking whether it passes without this task")
		before, err := v.checks.execute(ctx, required.requiredCheck, trees.Target)
		if err := errors.Join(err, ctx.Err(), control.PinTree(ctx, call.Worktree, &c, trees.Target)); err != nil {
			return LandingResult{}, err
		}
		if before.Outcome == contract.Pass {
			failed.Reason = fmt.Sprintf("it breaks %s (%s), which has landed: %s", required.task.Title, required.task.ID, failed.Reason)
			result.Broke = required.task.ID
			return result, nil
		}
		v.Remark("%s of %s (%s) does not pass without this task either, so it does not count",
			view.CodeSpan(res.Command), required.task.Title, required.task.ID)
	}
	if trees.SealedOnly == trees.Merged {
		return LandingResult{Remarks: v.remarks}, nil
	}
	return judgeUnsealed(ctx, v, trees.SealedOnly)
}

// judgeUnsealed judges the changes since a tree by the scope, the gate and the accepted
// tests. It puts whatever needs a person in the inbox.
func judgeUnsealed(ctx context.Context, v *Verification, from string) (LandingResult, error) {
	changes, err := v.call.Worktree.Diff(ctx, from, v.Snapshot.Tree)
	if err != nil {
		return LandingResult{}, err
	}
	review, err := v.reviewChanges(ctx, from, changes)
	if err == nil && review.Rejected == nil {
		err = v.ReviewPass(ctx, review)
	}
	if err := errors.Join(err, ctx.Err()); err != nil {
		return LandingResult{}, err
	}
	result := LandingResult{Remarks: v.remarks, Rejected: review.Rejected}
	if review.Rejected != nil || !review.needsPerson() {
		return result, nil
	}

	if !v.Contract.IsOpen() {
		return result, fault.New(fault.Waiting, "commits that no seal covers need your approval, but task %s is %s", v.Contract.ID, v.Contract.Status).
			Try("reopen it with `stepseal task use %s`, and land again", v.Contract.ID)
	}
	if err := control.PinTree(ctx, v.call.Worktree, &v.Contract, from); err != nil {
		return result, err
	}
	review.Outputs = nil // They were written in the copy.
	txn, err := v.ctl.Apply(ctx, v.call.Unconditional(), &review.HoldSeal)
	if err != nil {
		return result, err
	}
	result.Waiting = txn.Contract.BlockingItems(0)
	return result, nil
}

// EditedJudges lists the scripts that the earlier tasks' checks execute, and that the merge changes.
func (l *Landing) EditedJudges(ctx context.Context, w *workspace.Worktree, trees LandingTrees) ([]string, error) {
	earlier := Landing{Earlier: l.Earlier}
	own := l.Task.Commands()
	// The task's own gate has covered the commands that it shares with them.
	commands := slices.DeleteFunc(earlier.Commands(), func(command string) bool { return slices.Contains(own, command) })
	if len(commands) == 0 {
		return nil, nil
	}
	var errs []error
	readFrom := func(tree, name string) ([]byte, bool) {
		content, found, err := w.ReadFile(ctx, tree, name)
		errs = append(errs, err)
		return content, found
	}
	read := func(name string) ([]byte, bool) { return readFrom(trees.Target, name) }
	list := func() []string {
		names, err := w.Files(ctx, trees.Target)
		errs = append(errs, err)
		return names
	}
	edited := slices.DeleteFunc(shell.GateFiles(commands, read, list), func(name string) bool {
		before, _ := read(name)
		after, _ := readFrom(trees.Merged, name)
		return bytes.Equal(before, after) || !shell.RulesChanged(name, before, after)
	})
	return edited, errors.Join(errs...)
}

// sharedCopy runs checks in one copy. It sets the copy up again only for another tree,
// or after a check has changed the tree's files.
type sharedCopy struct {
	ctl     *control.Controller
	call    *control.Call
	cleaner control.Cleaner

	home string
	copy *copies.Copy
	tree string // what the copy holds; empty if it must be reset
}

// run is a [Checker].
func (s *sharedCopy) run(ctx context.Context, tree string, spec check.Spec) (copies.Result, error) {
	spec.Env = append(slices.Clone(s.call.Env), agentMarker)
	err := s.prepare(ctx, tree, spec.Env)
	if setup, ok := errors.AsType[*copies.SetupError](err); ok {
		return copies.Result{Result: check.Result{Exit: -1, Problem: setup.Reason}}, nil
	}
	if err != nil {
		return copies.Result{}, err
	}
	result, err := s.copy.Run(ctx, spec, sandbox.Rules{})
	if len(result.Edited) > 0 {
		s.tree = ""
	}
	if missing := s.copy.MissingIn(result.Output); result.Exit != 0 && len(missing) > 0 {
		result.Output += fmt.Sprintf("\n[The copy lacks the ignored %s. `copy` under [worktree] in the configuration adds files to it.]\n",
			view.PathList(missing))
	}
	return result, err
}

func (s *sharedCopy) prepare(ctx context.Context, tree string, environ []string) error {
	if s.copy == nil {
		options, err := newCopyOptions(s.ctl, s.call)
		if err != nil {
			return err
		}
		s.home = options.Home
		options.Mounted = copies.WhyNotMounted(ctx, options) == ""
		s.copy = copies.New(options)
	}
	if s.tree == tree {
		return nil
	}
	s.tree = ""
	if err := s.copy.Reset(ctx, tree); err != nil {
		return err
	}
	if err := s.copy.SetUp(ctx, check.Spec{Env: environ}, sandbox.Rules{}, s.cleaner.Clean); err != nil {
		return err
	}
	s.tree = tree
	return nil
}

func (s *sharedCopy) remove() {
	if s.home != "" {
		_ = workspace.RemoveAll(s.home) // A host that starts after a crash removes what is left.
	}
}
