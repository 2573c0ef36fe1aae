package control

import (
	"context"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/shell"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// caveat is a remark that stays with the seal: why it may prove less than it seems to.
func (x *exam) caveat(text string) {
	if !slices.Contains(x.caveats, text) {
		x.caveats, x.remarks = append(x.caveats, text), append(x.remarks, text)
	}
}

func (x *exam) pointOutTests(changes []workspace.Change) {
	var changed, deleted []contract.Content
	for _, f := range existing(changes) {
		switch {
		case !shell.IsTest(string(f.Path)):
		case f.Blob == "":
			deleted = append(deleted, f)
		default:
			changed = append(changed, f)
		}
	}
	if len(deleted) > 0 {
		x.caveat("existing tests were deleted or moved: " + contract.Names(deleted))
	}
	if len(changed) > 0 {
		x.caveat("existing tests were changed: " + contract.Names(changed))
	}
}

// pointOutMasks names the endings that let a check pass though its tests failed.
func (x *exam) pointOutMasks() {
	commands := x.c.Commands()
	if x.step != nil {
		commands = slices.Concat(x.step.Checks, x.c.Checks)
	}
	for _, command := range commands {
		if mask := shell.Mask(command); mask != "" {
			x.caveat("a check ends in " + view.Code(mask) + ", so it passes even if the command before that fails")
		}
	}
}

// pointOutIdleGlobs names the globs that select nothing. After a slip in one,
// a seal would never age, or a protected file could be edited unseen.
func (x *exam) pointOutIdleGlobs(ctx context.Context, changes []workspace.Change) error {
	var watch contract.Globs
	if x.step != nil {
		watch = x.step.Watch
	}
	if len(watch)+len(x.c.Scope.Protect) == 0 {
		return nil
	}
	files, err := x.call.Worktree.Files(ctx, x.snap.Tree)
	if err != nil {
		return err
	}
	for _, f := range existing(changes) { // A file that has just been removed still counts.
		files = append(files, string(f.Path))
	}
	for _, glob := range idle(watch, files) {
		x.caveat("the watched glob " + view.Code(glob) + " matches no file")
	}
	for _, glob := range idle(x.c.Scope.Protect, files) {
		x.remark("the protected glob %s matches no file", view.Code(glob))
	}
	return nil
}

func idle(globs contract.Globs, files []string) contract.Globs {
	return slices.DeleteFunc(slices.Clone(globs), func(glob string) bool {
		return slices.ContainsFunc(files, func(name string) bool { return contract.Globs{glob}.Match(contract.Path(name)) })
	})
}
