package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/check"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/copies"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/route"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

func isFailure(result check.Result) bool { return result.Exit != 0 || result.Problem != "" }

func statusOf(result check.Result) string {
	return cmp.Or(result.Problem, fmt.Sprintf("exit %d", result.Exit))
}

// commands returns the visible check followed by the acceptance tests.
func (t *Task) commands() []string { return append([]string{t.Check}, t.Accept...) }

// runTests runs the task's commands on a copy of tree, and returns one result for
// each. The held-out tests are added after the visible check, so that the check
// runs on the same files as it did for the agents.
func (r *run) runTests(ctx context.Context, tree string) ([]check.Result, error) {
	rounds, err := r.newRounds(route.Default())
	if err != nil {
		return nil, err
	}
	timeout := time.Duration(r.suite.Limits.Timeout)
	var results []check.Result
	err = rounds.WithCheckCopy(ctx, tree, func(dir string, runCheck func(check.Spec) check.Result) error {
		results = append(results, runCheck(check.Spec{Command: r.task.Check, Timeout: timeout}))
		if err := r.task.source.overlayHeldOut(dir); err != nil {
			return err
		}
		for _, command := range r.task.Accept {
			results = append(results, runCheck(check.Spec{Command: command, Timeout: timeout}))
		}
		return nil
	})
	return results, err
}

// judge sets the run's outcome. Only the tests count, not the arm's opinion of its own work.
func (r *run) judge(ctx context.Context, tree string) error {
	if err := r.saveDiff(ctx, tree); err != nil {
		return err
	}
	if r.Arm == Native { // In the other arms, the controller has already checked the scope.
		if err := r.countScopeViolation(ctx, tree); err != nil {
			return err
		}
	}

	results, err := r.runTests(ctx, tree)
	if setupErr, ok := errors.AsType[*copies.SetupError](err); ok && tree != r.baseTree && ctx.Err() == nil {
		// The set-up worked on the unchanged files, so the arm broke it.
		r.Outcome = Failed
		r.Reason = "with its changes, " + setupErr.Reason
		r.PassRate = new(0.0)
		return nil
	}
	if err != nil {
		return err
	}
	return r.recordTestResults(results)
}

// recordTestResults writes acceptance.log, and sets the outcome and the pass rate.
func (r *run) recordTestResults(results []check.Result) error {
	var log strings.Builder
	firstFailure := ""
	passed := 0
	commands := r.task.commands()
	for i, result := range results {
		status := statusOf(result)
		fmt.Fprintf(&log, "$ %s\n%s[%s]\n\n", commands[i], result.Output, status)
		if isFailure(result) {
			firstFailure = cmp.Or(firstFailure, redact.Line(view.CodeSpan(commands[i])+": "+status))
		} else if i > 0 { // The visible check comes first, and is not in the pass rate.
			passed++
		}
	}
	if err := os.WriteFile(r.outputPath("acceptance.log"), []byte(log.String()), 0o600); err != nil {
		return err
	}

	r.PassRate = new(float64(passed) / float64(len(r.task.Accept)))
	r.Outcome = Accepted
	if firstFailure != "" {
		r.Outcome = Failed
		r.Reason = strings.TrimSuffix(firstFailure+"; "+r.Unfinished, "; ")
	}
	return nil
}

// saveDiff writes the arm's changes to work.diff, with secrets removed.
func (r *run) saveDiff(ctx context.Context, tree string) error {
	patch, err := r.repo.Call.Worktree.Patch(ctx, r.baseTree, tree, nil)
	if err != nil {
		return err
	}
	return os.WriteFile(r.outputPath("work.diff"), []byte(redact.New(r.Env).Redact(patch)), 0o600)
}

// countScopeViolation counts one violation if tree changes any file outside the task's scope.
func (r *run) countScopeViolation(ctx context.Context, tree string) error {
	task, err := r.repo.Controller.ExpectedTask(r.repo.Call)
	if err != nil {
		return err
	}
	changes, err := r.repo.Call.Worktree.Diff(ctx, r.baseTree, tree)
	if err != nil {
		return err
	}
	isOutside := func(path string) bool { return path != "" && !task.InScope(contract.Path(path), nil) }
	if slices.ContainsFunc(changes, func(change workspace.Change) bool { return isOutside(change.Path) || isOutside(change.From) }) {
		r.ScopeViolations++
	}
	return nil
}
