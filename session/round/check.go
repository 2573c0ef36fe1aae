package round

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/stepseal/stepseal/handoff/check"
	"github.com/stepseal/stepseal/handoff/copies"
)

// runCheck runs a check on a clean copy of tree. It implements [verify.Checker].
//
// A check that edits the tree's files is inconclusive, because its result may be
// about other content. The copy is then set up again for the next check.
func (rs *roundState) runCheck(ctx context.Context, tree string, spec check.Spec) (copies.Result, error) {
	dir, err := rs.checkCopy(ctx, tree)
	if err != nil {
		return copies.Result{}, err
	}
	result, err := rs.runCheckIn(ctx, dir, spec)
	if len(result.Edited) > 0 && result.Problem == "" {
		result.Problem = "files changed while it ran: " + strings.Join(result.Edited, ", ")
	}
	if len(result.Edited) > 0 {
		dir.populatedTree = ""
	}
	return result, err
}

// runCheckIn runs a check in dir, inside the sandbox.
func (rs *roundState) runCheckIn(ctx context.Context, dir *sandboxDir, spec check.Spec) (copies.Result, error) {
	rules := rs.sandboxRules(dir, nil)
	rules.Offline = !rs.Scope().Network
	spec.Env = rs.environment(dir, "check", nil)
	return dir.Run(ctx, spec, rules)
}

// runCheckInTree runs a check in the user's own tree, which the sandbox then lets it write.
// That is needed only where copies cannot be mounted.
func (rs *roundState) runCheckInTree(ctx context.Context, spec check.Spec) check.Result {
	dir := rs.slotDir("check")
	if err := recreateDir(dir.tempDir()); err != nil {
		return check.Result{Exit: -1, Problem: "could not start: " + err.Error()}
	}
	rules := rs.sandboxRules(dir, []string{spec.Dir})
	rules.Offline = !rs.Scope().Network
	spec.Wrap = func(argv []string) []string { return rs.sandbox.Command(rules, argv...) }
	// Python tells versions of a file apart by their size and their second, which work
	// that comes and goes this quickly can share.
	spec.Env = append(rs.environment(dir, "check", nil), "PWD="+spec.Dir, "PYTHONPYCACHEPREFIX="+filepath.Join(dir.tempDir(), "python"))
	spec.Env = append(spec.Env, copies.PrivateCargoDirs(spec.Dir, rs.Call.Env, filepath.Join(dir.tempDir(), "cargo"))...)
	return check.Run(ctx, spec)
}
