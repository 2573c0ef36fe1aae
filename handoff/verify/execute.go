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
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// agentMarker is set in a check's environment, because a check runs code that an agent wrote.
const agentMarker = "STEPSEAL_AGENT=check"

// runOnce runs a check one time, wherever it has to run.
func (r *runner) runOnce(ctx context.Context, required requiredCheck, res *result) (check.Result, error) {
	if r.inTree == nil && (r.checker != nil || required.spec.Isolate) {
		return r.runIsolated(ctx, required, res)
	}
	return r.runInPlace(ctx, required, res)
}

// runCommand runs a check in a folder, and shows its output as it comes.
func (r *runner) runCommand(ctx context.Context, required requiredCheck, dir string) check.Result {
	spec, finish := r.startLive(required)
	defer finish()
	spec.Dir = dir
	if r.inTree != nil {
		return r.inTree(ctx, spec)
	}
	return check.Run(ctx, spec)
}

// startLive announces a check. It returns a spec that shows the check's output as it
// comes, and a function to call when the check has ended.
func (r *runner) startLive(required requiredCheck) (spec check.Spec, finish func()) {
	progress := control.CheckProgress{Source: sourceOf(r.call)}
	r.call.Progressf("running %s", view.CodeSpan(required.command))
	r.run.live.start(&view.RunningCheck{Step: r.stepID(), Command: required.command, Started: control.Now()}, r.cleaner())
	r.ctl.Events.Publish(progress)

	spec = required.checkSpec()
	spec.Env = append(slices.Clone(r.call.Env), agentMarker)
	spec.Output = func(output []byte) {
		r.run.live.write(output)
		r.ctl.Events.Publish(progress)
	}
	return spec, r.run.live.stop
}

// runInPlace runs a check in the working tree. Files that the check wrote are
// recorded as its outputs. If anything else changed while it ran, the result is inconclusive.
func (r *runner) runInPlace(ctx context.Context, required requiredCheck, res *result) (check.Result, error) {
	root := r.call.Worktree.Root
	ran := r.runCommand(ctx, required, root)
	source, unclear, err := r.classifyChanges(ctx, res)
	if err != nil {
		return ran, err
	}

	if len(source) == 0 && len(unclear) > 0 && ran.Problem == "" {
		// An untracked file that was already there may be an old report or new
		// source. If a second run writes it too, it is an output.
		r.call.Progressf("%s changed; running again to see if the check writes it", contract.FileNames(unclear))
		before := modTimes(root, unclear)
		ran = r.runCommand(ctx, required, root)
		after := modTimes(root, unclear)

		var rewritten, notRewritten []contract.FileVersion
		for _, file := range unclear {
			if before[file.Path].Equal(after[file.Path]) {
				notRewritten = append(notRewritten, file)
			} else {
				rewritten = append(rewritten, file)
			}
		}
		r.addOutputs(res, rewritten)
		source, unclear, err = r.classifyChanges(ctx, res)
		if err != nil {
			return ran, err
		}
		unclear = append(unclear, notRewritten...)
	}

	if changed := slices.Concat(source, unclear); len(changed) > 0 && ran.Problem == "" {
		r.sawEdits = true
		ran.Problem = "files changed while it ran: " + contract.FileNames(changed)
	}
	return ran, nil
}

// classifyChanges sorts the files that changed during a check. Tracked files are
// source. New untracked files, and those that checks are known to write, are
// recorded as outputs. Other untracked files are unclear.
func (r *runner) classifyChanges(ctx context.Context, res *result) (source, unclear []contract.FileVersion, err error) {
	before := r.latest
	after, err := tree.Snapshot(ctx, r.call.Worktree)
	if err != nil {
		return nil, nil, err
	}
	changes, err := r.call.Worktree.Diff(ctx, before.Tree, after.Tree)
	if err != nil {
		return nil, nil, err
	}
	changes = workspace.WithoutLeftOut(r.call.Worktree, after.HugeFolders(), changes)
	r.latest = after
	if len(changes) > 0 {
		r.ctl.ReportTreeChanged(r.call)
	}

	isUntracked := map[contract.Path]bool{}
	for _, name := range slices.Concat(before.Untracked, after.Untracked) {
		isUntracked[contract.Path(name)] = true
	}
	outputs, err := r.writtenHugeFolders(ctx)
	if err != nil {
		return nil, nil, err
	}
	classify := func(file contract.FileVersion, isNew bool) {
		switch {
		case !isUntracked[file.Path]:
			source = append(source, file)
		case isNew || r.isOutput(file.Path):
			outputs = append(outputs, file)
		default:
			unclear = append(unclear, file)
		}
	}
	for _, change := range changes {
		classify(contract.FileVersion{Path: contract.Path(change.Path), Blob: change.Blob}, isNewPath(change))
		if change.From != "" {
			classify(contract.FileVersion{Path: contract.Path(change.From)}, false)
		}
	}
	r.addOutputs(res, outputs)
	return source, unclear, nil
}

// isNewPath reports whether a change put a file where there was none.
func isNewPath(change workspace.Change) bool { return change.Kind == "added" || change.From != "" }

func (r *runner) isOutput(path contract.Path) bool {
	return r.comparison.IsCheckOutput(path) || r.isWritten[path]
}

// addOutputs records files as written by a check. Each call copies the lists, so pass many at once.
func (r *runner) addOutputs(res *result, files []contract.FileVersion) {
	res.Outputs = contract.MergeVersions(res.Outputs, files...)
	r.noteOutputs(files)
}

// noteOutputs adds files to those that this verification's checks wrote.
func (r *runner) noteOutputs(files []contract.FileVersion) {
	r.outputs = contract.MergeVersions(r.outputs, files...)
	for _, file := range files {
		r.isWritten[file.Path] = true
	}
}

func modTimes(root string, files []contract.FileVersion) map[contract.Path]time.Time {
	times := map[contract.Path]time.Time{}
	for _, file := range files {
		if info, err := os.Lstat(filepath.Join(root, string(file.Path))); err == nil {
			times[file.Path] = info.ModTime()
		}
	}
	return times
}
