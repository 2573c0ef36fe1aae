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
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// vet refuses a task that cannot be set up, or that doing nothing would pass.
func (r *run) vet(ctx context.Context) error {
	results, err := r.examine(ctx, r.base)
	if err == nil && !slices.ContainsFunc(results, failing) {
		return errors.New("its check and its acceptance tests pass before any work is done")
	}
	return err
}

func failing(r check.Result) bool { return r.Exit != 0 || r.Problem != "" }

// commands are the visible check, and then the acceptance tests.
func (t *Task) commands() []string { return append([]string{t.Check}, t.Accept...) }

// examine runs a task's commands on a tree. The held-out tests arrive only after
// the visible check, which runs as it did for the agents.
func (r *run) examine(ctx context.Context, tree string) (results []check.Result, err error) {
	rounds, err := r.rounds(r.suite.Routes.policy(Native))
	if err != nil {
		return nil, err
	}
	err = rounds.Examine(ctx, tree, func(dir string, run func(check.Spec) check.Result) error {
		try := func(commands ...string) {
			for _, command := range commands {
				results = append(results, run(check.Spec{Command: command, Timeout: time.Duration(r.suite.Limits.Timeout)}))
			}
		}
		try(r.task.Check)
		if err := r.task.source.overlay(dir); err != nil {
			return err
		}
		try(r.task.Accept...)
		return nil
	})
	return results, err
}

// judge goes by the tests alone, whatever the arm made of its own work.
func (r *run) judge(ctx context.Context, tree string) error {
	if err := r.review(ctx, tree); err != nil {
		return err
	}
	results, err := r.examine(ctx, tree)
	if broke, ok := errors.AsType[*control.SetupError](err); ok && tree != r.base && ctx.Err() == nil {
		r.Outcome = Failed
		r.Reason = "with its changes, " + broke.Reason
		r.PassRate = new(0.0)
		return nil
	} else if err != nil {
		return err
	}
	var output strings.Builder
	passed := 0
	for i, ran := range results {
		command := r.task.commands()[i]
		ending := cmp.Or(ran.Problem, fmt.Sprintf("exit %d", ran.Exit))
		fmt.Fprintf(&output, "$ %s\n%s[%s]\n\n", command, ran.Output, ending)
		if failing(ran) && r.Reason == "" {
			r.Reason = redact.Line(view.Code(command) + ": " + ending)
		}
		if i > 0 && !failing(ran) {
			passed++
		}
	}
	if err := os.WriteFile(r.file("acceptance.log"), []byte(output.String()), 0o600); err != nil {
		return err
	}
	r.Outcome, r.PassRate = Accepted, new(float64(passed)/float64(len(r.task.Accept)))
	if r.Reason != "" {
		r.Outcome, r.Reason = Failed, strings.TrimSuffix(r.Reason+"; "+r.Unfinished, "; ")
	}
	return nil
}

// review keeps the diff. No controller has looked at the native arm's, so that
// one is held to the scope here.
func (r *run) review(ctx context.Context, tree string) error {
	w := r.lab.Call.Worktree
	patch, err := w.Patch(ctx, r.base, tree, nil)
	if err = cmp.Or(err, os.WriteFile(r.file("work.diff"), []byte(redact.New(r.Env).String(patch)), 0o600)); err != nil || r.Arm != Native {
		return err
	}
	c, err := r.lab.Controller.Contract(r.lab.Call)
	if err != nil {
		return err
	}
	changes, err := w.Diff(ctx, r.base, tree)
	outside := func(path string) bool { return path != "" && !c.InScope(contract.Path(path), nil) }
	if slices.ContainsFunc(changes, func(ch workspace.Change) bool { return outside(ch.Path) || outside(ch.From) }) {
		r.ScopeViolations++
	}
	return err
}
