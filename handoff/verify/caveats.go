package verify

import (
	"context"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/shell"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// warnOfChangedTests names the edits to existing tests, where no runner has said what became of them.
func (v *Verification) warnOfChangedTests(work *split) {
	var changed, deleted []contract.FileVersion
	for _, file := range changedExistingFiles(work.changes) {
		if !shell.IsTest(string(file.Path)) || v.isMeantToChange(string(file.Path)) {
			continue
		}
		if file.Blob == "" {
			deleted = append(deleted, file)
		} else {
			changed = append(changed, file)
		}
	}
	if len(deleted) > 0 {
		v.addCaveat("existing tests were deleted or moved: " + contract.FileNames(deleted))
	}
	if len(changed) > 0 {
		v.addCaveat("existing tests were changed: " + contract.FileNames(changed))
	}
}

// WarnOfLeftOut names what an executor made in its copy that the seal does not bring to the user's tree.
func (v *Verification) WarnOfLeftOut(files []workspace.SkippedFile) {
	if len(files) == 0 {
		return
	}
	var named []contract.FileVersion
	for _, file := range files {
		named = append(named, contract.FileVersion{Path: contract.Path(file.Path)})
	}
	v.addCaveat("the executor made files that a checkpoint cannot hold, and they were not kept: " + contract.FileNames(named))
}

// warnOfHiddenFailures names the endings, such as `|| true`, that let a check
// pass although its tests failed. It leaves out a check whose test runner was
// heard to the end, because a failure there would have been seen.
func (v *Verification) warnOfHiddenFailures() {
	commands := v.Contract.Commands()
	if v.Step != nil {
		commands = slices.Concat(v.Step.Checks, v.Contract.Checks)
	}
	wasHeard := func(command string) bool {
		return slices.ContainsFunc(v.checks.results, func(res *result) bool {
			return res.Command == command && res.report.Found() && !res.report.Cut
		})
	}
	for _, command := range commands {
		if ending := shell.MaskingSuffix(command); ending != "" && !wasHeard(command) {
			v.addCaveat("a check ends in " + view.CodeSpan(ending) + ", so it passes even if the command before that fails")
		}
	}
}

// warnOfUnusedGlobs names the globs that match no file. After a typo in one, a
// seal would never go stale, or a protected file could be edited unseen.
func (v *Verification) warnOfUnusedGlobs(ctx context.Context, changes []workspace.Change) error {
	var watched contract.Globs
	if v.Step != nil {
		watched = v.Step.Watch
	}
	protected := v.Contract.Scope.Protect
	if len(watched) == 0 && len(protected) == 0 {
		return nil
	}
	names, err := v.call.Worktree.Files(ctx, v.Snapshot.Tree)
	if err != nil {
		return err
	}
	// A file that has just been removed still counts.
	for _, file := range changedExistingFiles(changes) {
		names = append(names, string(file.Path))
	}

	for _, glob := range unusedGlobs(watched, names) {
		v.addCaveat("the watched glob " + view.CodeSpan(glob) + " matches no file")
	}
	for _, glob := range unusedGlobs(protected, names) {
		v.Remark("the protected glob %s matches no file", view.CodeSpan(glob))
	}
	return nil
}

func unusedGlobs(globs contract.Globs, names []string) contract.Globs {
	return slices.DeleteFunc(slices.Clone(globs), func(glob string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return contract.Globs{glob}.Match(contract.Path(name)) })
	})
}
