package cleanup

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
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
	// KeepDays is how long an ended task keeps everything.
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

// Collect removes what the tasks that ended long enough ago no longer need, and what killed
// processes left behind. It changes nothing of an open task, and keeps every seal, parked
// work and whatever a contract cites. Its jobs are independent, so each runs even if another fails.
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
		case int(time.Since(c.Updated)/day) < gc.KeepDays:
			gc.result.RecentTasks++
		default:
			errs = append(errs, gc.collectTask(ctx, &c, sortedRefs))
		}
	}
	errs = append(errs, gc.shortenHostLog(), gc.removeLeftovers(ctx))
	return gc.result, errors.Join(errs...)
}

func (gc *collector) collectTask(ctx context.Context, c *contract.Contract, sortedRefs []string) error {
	prunable, err := Prunable(gc.ctl.Records, c, 0)
	if err != nil {
		return err
	}
	// The originals are counted first, because dropping a checkpoint deletes them too.
	if err := errors.Join(gc.removeOriginals(c), gc.shortenLogs(c), gc.deleteSpareRefs(ctx, c, sortedRefs)); err != nil {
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

// shortenLogs cuts the output of the rounds, and of the checks that the contract does not cite.
func (gc *collector) shortenLogs(c *contract.Contract) error {
	allEvidence, err := gc.ctl.Records.AllEvidence(c.ID)
	if err != nil {
		return err
	}
	tickets, err := gc.ctl.Records.Tickets(c.ID)
	if err != nil {
		return err
	}

	var errs []error
	_, cited := c.Cited()
	for _, evidence := range allEvidence {
		if !slices.Contains(cited, evidence.ID) {
			errs = append(errs, gc.shortenLog(evidence.Log))
		}
	}
	for _, ticket := range tickets {
		if ticket.Round == nil {
			continue
		}
		for _, turn := range ticket.Round.Turns {
			errs = append(errs, gc.shortenLog(turn.Log))
		}
	}
	return errors.Join(errs...)
}

// IsSpareRef reports whether the last part of a task's ref, after [control.RefPrefix], names
// a snapshot that the task can do without: an agent's turn, or a tree that a record refers to.
func IsSpareRef(name string) bool {
	return strings.HasPrefix(name, "turns/") || strings.HasPrefix(name, "trees/")
}

// deleteSpareRefs deletes the refs of a task's turns, and of the trees that its contract does not cite.
func (gc *collector) deleteSpareRefs(ctx context.Context, c *contract.Contract, sortedRefs []string) error {
	// Searching the whole contract finds a tree's id in whichever field cites it.
	content, err := json.Marshal(c)
	if err != nil {
		return err
	}
	prefix := control.RefPrefix(c)
	first, _ := slices.BinarySearch(sortedRefs, prefix)
	var unneeded []string
	for _, ref := range sortedRefs[first:] {
		name, isTasks := strings.CutPrefix(ref, prefix)
		if !isTasks {
			break
		}
		tree, isPin := strings.CutPrefix(ref, control.TreeRef(c, ""))
		isCited := isPin && bytes.Contains(content, []byte(tree))
		if IsSpareRef(name) && !isCited {
			unneeded = append(unneeded, ref)
		}
	}
	gc.result.Refs += len(unneeded)
	if gc.DryRun {
		return nil
	}
	return gc.call.Worktree.DeleteRefs(ctx, unneeded)
}
