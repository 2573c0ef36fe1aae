package verify

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/stepseal/stepseal/handoff/check"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// agentMarker is set in a check's environment, because a check runs code that an agent wrote.
const agentMarker = "STEPSEAL_AGENT=check"

// runOnce runs a check one time, wherever it has to run.
func (v *Verification) runOnce(ctx context.Context, required requiredCheck, res *result) (check.Result, error) {
	switch {
	case v.checker != nil:
		v.call.Progressf("running %s", view.Code(required.command))
		res.Isolated = true
		return v.checker(ctx, res.Tree, check.Spec{Command: required.command, Timeout: time.Duration(required.spec.Timeout)})
	case required.spec.Isolate:
		return v.runInCopy(ctx, required, res.Tree)
	}
	return v.runInPlace(ctx, required, res)
}

func (v *Verification) runInCopy(ctx context.Context, required requiredCheck, treeID string) (check.Result, error) {
	copies := statedir.CheckCopies(v.ctl.StateDir())
	if err := os.MkdirAll(copies, 0o700); err != nil {
		return check.Result{}, err
	}
	dir, err := os.MkdirTemp(copies, "")
	if err != nil {
		return check.Result{}, err
	}
	defer os.RemoveAll(dir)
	if err := v.call.Worktree.Copy(ctx, treeID, dir); err != nil {
		return check.Result{}, err
	}
	return v.runCommand(ctx, required, dir), nil
}

// runCommand runs a check in a folder, and shows its output as it comes.
func (v *Verification) runCommand(ctx context.Context, required requiredCheck, dir string) check.Result {
	progress := control.CheckProgress{Source: sourceOf(v.call)}
	v.call.Progressf("running %s", view.Code(required.command))
	v.run.live.start(&view.Run{Step: v.stepID(), Command: required.command, Started: control.Now()}, v.cleaner())
	defer v.run.live.stop()
	v.ctl.Events.Publish(progress)

	return check.Run(ctx, check.Spec{
		Command: required.command,
		Dir:     dir,
		Timeout: time.Duration(required.spec.Timeout),
		Env:     append(slices.Clone(v.call.Env), agentMarker),
		Output: func(output []byte) {
			v.run.live.write(output)
			v.ctl.Events.Publish(progress)
		},
	})
}

// runInPlace runs a check in the working tree. Files that the check wrote are
// recorded as its outputs. If anything else changed while it ran, the result is inconclusive.
func (v *Verification) runInPlace(ctx context.Context, required requiredCheck, res *result) (check.Result, error) {
	root := v.call.Worktree.Root
	ran := v.runCommand(ctx, required, root)
	source, unclear, err := v.classifyChanges(ctx, res)
	if err != nil {
		return ran, err
	}

	if len(source) == 0 && len(unclear) > 0 && ran.Problem == "" {
		// An untracked file that was already there may be an old report or new
		// source. If a second run writes it too, it is an output.
		v.call.Progressf("%s changed; running again to see if the check writes it", contract.Names(unclear))
		before := modTimes(root, unclear)
		ran = v.runCommand(ctx, required, root)
		after := modTimes(root, unclear)

		var notRewritten []contract.Content
		for _, file := range unclear {
			if before[file.Path].Equal(after[file.Path]) {
				notRewritten = append(notRewritten, file)
			} else {
				v.addOutput(res, file)
			}
		}
		source, unclear, err = v.classifyChanges(ctx, res)
		if err != nil {
			return ran, err
		}
		unclear = append(unclear, notRewritten...)
	}

	if changed := slices.Concat(source, unclear); len(changed) > 0 && ran.Problem == "" {
		ran.Problem = "files changed while it ran: " + contract.Names(changed)
	}
	return ran, nil
}

// classifyChanges sorts the files that changed during a check. Tracked files are
// source. New untracked files, and those that checks are known to write, are
// recorded as outputs. Other untracked files are unclear.
func (v *Verification) classifyChanges(ctx context.Context, res *result) (source, unclear []contract.Content, err error) {
	before := v.latest
	after, err := tree.Snapshot(ctx, v.call.Worktree)
	if err != nil {
		return nil, nil, err
	}
	changes, err := v.call.Worktree.Diff(ctx, before.Tree, after.Tree)
	if err != nil {
		return nil, nil, err
	}
	v.latest = after
	if len(changes) > 0 {
		v.ctl.ReportTreeChanged(v.call)
	}

	isUntracked := map[contract.Path]bool{}
	for _, name := range slices.Concat(before.Untracked, after.Untracked) {
		isUntracked[contract.Path(name)] = true
	}
	classify := func(file contract.Content, isNew bool) {
		switch {
		case !isUntracked[file.Path]:
			source = append(source, file)
		case isNew || v.isOutput(file.Path):
			v.addOutput(res, file)
		default:
			unclear = append(unclear, file)
		}
	}
	for _, change := range changes {
		classify(contract.Content{Path: contract.Path(change.Path), Blob: change.Blob}, isNewPath(change))
		if change.From != "" {
			classify(contract.Content{Path: contract.Path(change.From)}, false)
		}
	}
	return source, unclear, nil
}

// isNewPath reports whether a change put a file where there was none.
func isNewPath(change workspace.Change) bool { return change.Kind == "added" || change.From != "" }

func (v *Verification) isOutput(path contract.Path) bool {
	return v.comparison.IsCheckOutput(path) ||
		slices.ContainsFunc(v.outputs, func(output contract.Content) bool { return output.Path == path })
}

// addOutput records a file as written by a check.
func (v *Verification) addOutput(res *result, file contract.Content) {
	res.Outputs = contract.Latest(res.Outputs, file)
	v.outputs = contract.Latest(v.outputs, file)
}

func modTimes(root string, files []contract.Content) map[contract.Path]time.Time {
	times := map[contract.Path]time.Time{}
	for _, file := range files {
		if info, err := os.Lstat(filepath.Join(root, string(file.Path))); err == nil {
			times[file.Path] = info.ModTime()
		}
	}
	return times
}
