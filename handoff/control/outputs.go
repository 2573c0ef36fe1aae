package control

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/stepseal/stepseal/handoff/check"
	"github.com/stepseal/stepseal/handoff/contract"
)

// inPlace runs a check in the working tree, and tells the files that it wrote
// itself from source that changed under it, which leaves it inconclusive.
func (x *exam) inPlace(ctx context.Context, d demand, res *result) (check.Result, error) {
	ran := x.shell(ctx, d, x.call.Worktree.Root)
	source, doubtful, err := x.sortChanges(ctx, res)
	if err != nil {
		return ran, err
	}
	if len(source) == 0 && len(doubtful) > 0 && ran.Problem == "" {
		// An untracked file that was already there may be an old report or new
		// source. If a second run writes it too, it is the check's.
		x.call.say("%s changed; running again to see if the check writes it", contract.Names(doubtful))
		before := x.modTimes(doubtful)
		ran = x.shell(ctx, d, x.call.Worktree.Root)
		after := x.modTimes(doubtful)
		doubtful = slices.DeleteFunc(doubtful, func(f contract.Content) bool {
			rewritten := !before[f.Path].Equal(after[f.Path])
			if rewritten {
				x.own(res, f)
			}
			return rewritten
		})
		var more []contract.Content
		source, more, err = x.sortChanges(ctx, res)
		if err != nil {
			return ran, err
		}
		source = append(source, more...)
	}
	source = append(source, doubtful...)
	if len(source) > 0 && ran.Problem == "" {
		ran.Problem = "files changed while it ran: " + contract.Names(source)
	}
	return ran, nil
}

// sortChanges looks at what changed during a check. New untracked files, and
// those that checks are known to write, are recorded as its own.
func (x *exam) sortChanges(ctx context.Context, res *result) (source, doubtful []contract.Content, err error) {
	before := x.now
	after, err := snapshot(ctx, x.call.Worktree)
	if err != nil {
		return nil, nil, err
	}
	changes, err := x.call.Worktree.Diff(ctx, before.Tree, after.Tree)
	if err != nil {
		return nil, nil, err
	}
	x.now = after
	untracked := map[contract.Path]bool{}
	for _, name := range slices.Concat(before.Untracked, after.Untracked) {
		untracked[contract.Path(name)] = true
	}
	sort := func(file contract.Content, isNew bool) {
		switch {
		case !untracked[file.Path]:
			source = append(source, file)
		case isNew || x.isOutput(file.Path):
			x.own(res, file)
		default:
			doubtful = append(doubtful, file)
		}
	}
	for _, ch := range changes {
		sort(contract.Content{Path: contract.Path(ch.Path), Blob: ch.Blob}, ch.Kind == "added" || ch.From != "")
		if ch.From != "" {
			sort(contract.Content{Path: contract.Path(ch.From)}, false)
		}
	}
	return source, doubtful, nil
}

func (x *exam) isOutput(p contract.Path) bool {
	_, known := x.cmp.outputs[p]
	return known || slices.ContainsFunc(x.outputs, func(o contract.Content) bool { return o.Path == p })
}

// own records a file as written by a check.
func (x *exam) own(res *result, file contract.Content) {
	res.Outputs = contract.Latest(res.Outputs, file)
	x.outputs = contract.Latest(x.outputs, file)
}

func (x *exam) wrote(files []contract.Content) { x.outputs = contract.Latest(x.outputs, files...) }

func (x *exam) modTimes(files []contract.Content) map[contract.Path]time.Time {
	times := map[contract.Path]time.Time{}
	for _, f := range files {
		if info, err := os.Lstat(filepath.Join(x.call.Worktree.Root, string(f.Path))); err == nil {
			times[f.Path] = info.ModTime()
		}
	}
	return times
}
