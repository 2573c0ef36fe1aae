package round

import (
	"context"
	"strings"

	"github.com/stepseal/stepseal/handoff/check"
	"github.com/stepseal/stepseal/handoff/shell"
)

// runCheck runs a check on a clean copy of tree. It implements [control.Checker].
//
// A check that edits the tree's files is inconclusive, because its result may be
// about other content. The copy is then set up again for the next check.
func (rs *roundState) runCheck(ctx context.Context, tree string, spec check.Spec) (check.Result, error) {
	dir, err := rs.checkCopy(ctx, tree)
	if err != nil {
		return check.Result{}, err
	}
	result := rs.runSandboxed(ctx, dir, spec, rs.Scope().Network)
	edited, err := dir.Edited(ctx)
	if err != nil {
		return check.Result{}, err
	}
	if len(edited) > 0 && result.Problem == "" {
		dir.populatedTree = ""
		result.Problem = "files changed while it ran: " + strings.Join(edited, ", ")
	}
	return result, nil
}

// runSandboxed runs a shell command in dir, inside the sandbox.
func (rs *roundState) runSandboxed(ctx context.Context, dir *sandboxDir, spec check.Spec, allowNetwork bool) check.Result {
	rules := rs.sandboxRules(dir, nil)
	rules.Offline = !allowNetwork
	argv := rs.sandbox.Command(rules, "/bin/sh", "-c", "--", spec.Command)
	for i, arg := range argv {
		argv[i] = shell.Quote(arg)
	}
	spec.Command = "exec " + strings.Join(argv, " ")
	spec.Dir = dir.Dir
	spec.Env = rs.environment(dir, "check", nil)
	return check.Run(ctx, spec)
}
