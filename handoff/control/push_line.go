package control

import (
	"context"
	"errors"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// A line is a chain of commits of a worktree's files. It descends from its HEAD
// and from all that it has pushed or restored, so git can merge two clones' work.

// sharedRef is the line of the parcel that this clone last sent or took in.
func sharedRef(c *contract.Contract) string { return refPrefix(c) + "shared" }

// lineRef is a worktree's own line.
func lineRef(c *contract.Contract, w *workspace.Worktree) string {
	return refPrefix(c) + "lines/" + w.ID
}

// extendLine commits the working tree on top of the worktree's line.
func extendLine(ctx context.Context, w *workspace.Worktree, line string, snap workspace.Snapshot) (string, error) {
	if line != "" && (snap.Head == "" || w.Contains(ctx, line, snap.Head)) {
		if tree, err := w.TreeOf(ctx, line); err != nil || tree == snap.Tree {
			return line, err
		}
	}
	return w.Join(ctx, snap.Tree, "stepseal: a working tree", line, snap.Head)
}

// undoRef is a worktree's line as it was at a checkpoint, just before pulled
// work was restored.
func undoRef(c *contract.Contract, w *workspace.Worktree, saved string) string {
	return refPrefix(c) + "undo/" + w.ID + "/" + saved
}

// rewindLine follows a restore that goes back past pulled work. Otherwise the
// next push would pass for a decision to delete that work.
func rewindLine(ctx context.Context, w *workspace.Worktree, c *contract.Contract, to contract.CheckpointID) error {
	prefix := undoRef(c, w, "")
	refs, err := w.Refs(ctx, prefix)
	var since []contract.CheckpointID
	for ref := range refs {
		var saved contract.CheckpointID
		if saved.UnmarshalText([]byte(ref[len(prefix):])) == nil && saved >= to {
			since = append(since, saved)
		}
	}
	if err != nil || len(since) == 0 {
		return err
	}
	return w.SetRef(ctx, lineRef(c, w), refs[prefix+slices.Min(since).String()])
}

// lineFor returns the commit of the files to send, and checkpoints them. Work that
// was pulled but never restored is merged in, so that a push never takes it back.
func (ctl *Controller) lineFor(ctx context.Context, call *Call, s *shipment, c *contract.Contract, dryRun bool) (line string, err error) {
	own := s.refs[lineRef(c, s.w)]
	shared := s.refs[sharedRef(c)]
	if err := ctl.stand(ctx, s, c); err != nil {
		return "", err
	}
	s.own, err = extendLine(ctx, s.w, own, s.snap)
	if err != nil {
		return "", err
	}
	switch {
	case shared == "" || s.w.Contains(ctx, s.own, shared):
		if !dryRun && !s.movedOn {
			err = ctl.Preserve(ctx, call, "pushed to "+s.remote.Name)
		}
		return s.own, err
	case s.w.Contains(ctx, shared, s.own):
		return shared, nil
	}
	tree, conflicts, err := s.w.MergeCommits(ctx, s.own, shared, s.snap.Omit)
	if err != nil {
		return "", err
	}
	if len(conflicts) > 0 {
		return "", fault.New(fault.Conflict, "the files here conflict with pulled work that was never restored, in %s; nothing was pushed", contract.Path(conflicts[0])).
			Try("run `stepseal pull %s --restore`, resolve the conflicts, then push again", s.remote.Name)
	}
	return s.w.Join(ctx, tree, "stepseal: two working trees", s.own, shared)
}

// stand chooses the files that stand for the task. Once the worktree has gone on
// to other work, those are the latest checkpoint's.
func (ctl *Controller) stand(ctx context.Context, s *shipment, c *contract.Contract) error {
	place, errPlace := ctl.store.Place(s.w.ID)
	all, errAll := ctl.store.Checkpoints(c.ID)
	if err := errors.Join(errPlace, errAll); err != nil || len(all) == 0 || place.Task == c.ID && c.Open() {
		return err
	}
	var ours contract.Checkpoint
	for _, cp := range all {
		if cp.From == "" {
			ours = cp
		}
	}
	latest := all[len(all)-1]
	s.movedOn = s.snap.Tree != latest.Tree && s.snap.Tree != ours.Tree
	if !s.movedOn {
		return nil
	}
	if ours.ID != 0 && latest.From != "" && !s.w.Contains(ctx, s.refs[lineRef(c, s.w)], s.refs[sharedRef(c)]) {
		return fault.New(fault.Conflict, "the files of task %s here were never merged with those pulled, and the worktree has gone on; nothing was pushed", c.ID).
			Try("run `stepseal checkpoint restore %s --task %s`, then `stepseal pull %s --restore --task %[2]s`, then push again", ours.ID, c.ID, s.remote.Name)
	}
	s.snap = workspace.Snapshot{Tree: latest.Tree, Head: latest.Head}
	return nil
}
