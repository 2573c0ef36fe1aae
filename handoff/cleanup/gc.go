package cleanup

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

const day = 24 * time.Hour

// Collection says what [Collect] may remove.
type Collection struct {
	DryRun bool
	// KeepDays is how long an ended task keeps everything, and an open one all that a check or a round left.
	KeepDays int
	// IsBusy reports whether a session, a check or a run may be using its temporary folders.
	IsBusy func() bool
	// TempDir is the system's temporary folder.
	TempDir string
}

// collector is the state of one [Collect].
type collector struct {
	Collection
	ctl    *control.Controller
	call   *control.Call
	result view.Collected
}

// Collect removes what old checks, old rounds and tasks that ended long ago no longer need, and what
// killed processes left behind. It keeps an open task's checkpoints, every seal, parked work and
// whatever a contract cites. Its jobs are independent, so each runs even if another fails.
func Collect(ctx context.Context, ctl *control.Controller, call *control.Call, collection Collection) (view.Collected, error) {
	if collection.KeepDays < 0 {
		return view.Collected{}, fault.New(fault.Usage, "cannot keep tasks for %d days", collection.KeepDays).
			Try("give --keep-days a number from 0")
	}
	gc := &collector{Collection: collection, ctl: ctl, call: call}
	gc.result = view.Collected{DryRun: gc.DryRun, KeepDays: gc.KeepDays}
	refs, err := call.Worktree.Refs(ctx, workspace.Namespace)
	if err != nil {
		return view.Collected{}, err
	}
	sortedRefs := slices.Sorted(maps.Keys(refs))

	var errs []error
	for _, c := range ctl.Records.Contracts() {
		switch {
		case c.IsOpen():
			errs = append(errs, gc.thinOut(ctx, &c, sortedRefs))
		case gc.isOld(c.Updated):
			errs = append(errs, gc.thinOut(ctx, &c, sortedRefs), gc.dropCheckpoints(ctx, &c))
		default:
			gc.result.RecentTasks++
		}
	}
	errs = append(errs, gc.shortenHostLog(), gc.removeWorktreeFiles(), gc.removeLeftovers(ctx))
	return gc.result, errors.Join(errs...)
}

func (gc *collector) isOld(at time.Time) bool { return int(time.Since(at)/day) >= gc.KeepDays }

// removeWorktreeFiles removes the files that were saved from worktrees which were removed long ago.
func (gc *collector) removeWorktreeFiles() error {
	dir := statedir.RemovedWorktrees(gc.ctl.StateDir())
	entries, _ := os.ReadDir(dir) // Most repositories have no such folder.
	var errs []error
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && gc.isOld(info.ModTime()) {
			gc.result.Originals++
			errs = append(errs, gc.remove(filepath.Join(dir, entry.Name())))
		}
	}
	return errors.Join(errs...)
}

// dropCheckpoints removes the checkpoints and the originals that an ended task can do without.
func (gc *collector) dropCheckpoints(ctx context.Context, c *contract.Contract) error {
	prunable, err := Prunable(gc.ctl.Records, c, 0)
	if err != nil {
		return err
	}
	// The originals are counted first, because dropping a checkpoint deletes them too.
	if err := gc.removeOriginals(c); err != nil {
		return err
	}
	gc.result.Checkpoints += len(prunable)
	if gc.DryRun || len(prunable) == 0 {
		return nil
	}

	// If the task has been reopened meanwhile, its version has risen and it keeps its checkpoints.
	call := gc.call.ForTask(c.ID)
	call.Expect = &c.Version
	return Drop(ctx, gc.ctl, call, prunable)
}

// removeOriginals keeps the exact files of only parked work and the latest checkpoint.
// Any other checkpoint that stays is restored as git holds it.
func (gc *collector) removeOriginals(c *contract.Contract) error {
	dir := statedir.Originals(gc.ctl.StateDir(), c.ID.String(), "")
	entries, _ := os.ReadDir(dir) // Most tasks have no such folder.
	if len(entries) == 0 {
		return nil
	}
	kept, err := gc.ctl.Records.ParkedCheckpoints(c.ID)
	if err != nil {
		return err
	}
	latest, err := gc.ctl.Records.LastCheckpoint(c.ID)
	if err != nil {
		return err
	}
	kept = append(kept, latest.ID)

	for _, entry := range entries {
		if slices.ContainsFunc(kept, func(id contract.CheckpointID) bool { return id.String() == entry.Name() }) {
			continue
		}
		gc.result.Originals++
		if err := gc.remove(filepath.Join(dir, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}
