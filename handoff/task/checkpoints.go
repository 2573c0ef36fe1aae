package task

import (
	"context"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/remote"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// Checkpoints lists a task's checkpoints, oldest first.
func Checkpoints(ctl *control.Controller, call *control.Call) ([]contract.Checkpoint, error) {
	c, err := ctl.Task(call)
	if err != nil {
		return nil, err
	}
	return ctl.Records.Checkpoints(c.ID)
}

// DocumentAt returns handoff.md as it was at a checkpoint.
func DocumentAt(ctl *control.Controller, call *control.Call, id contract.CheckpointID) (string, error) {
	c, err := ctl.Task(call)
	if err != nil {
		return "", err
	}
	if _, err := ctl.Records.FindCheckpoint(c.ID, id); err != nil {
		return "", err
	}
	return ctl.Records.Handoff(c.ID, id)
}

// DiffOptions says what to compare.
type DiffOptions struct {
	From  contract.CheckpointID // zero means the latest checkpoint
	To    contract.CheckpointID // zero means the working tree
	Paths []contract.Path       // empty means every file
}

// Diff compares a checkpoint with another, or with the working tree.
func Diff(ctx context.Context, ctl *control.Controller, call *control.Call, opts DiffOptions) (view.Diff, error) {
	c, err := ctl.Task(call)
	if err != nil {
		return view.Diff{}, err
	}
	scratch, discard, err := call.Worktree.ScratchView()
	if err != nil {
		return view.Diff{}, err
	}
	defer discard()
	from, to, err := treesToCompare(ctx, ctl.Records, scratch, c.ID, opts)
	if err != nil {
		return view.Diff{}, err
	}

	changes, err := scratch.Diff(ctx, from, to)
	if err != nil {
		return view.Diff{}, err
	}
	var names []string
	for _, path := range opts.Paths {
		names = append(names, string(path))
	}
	patch, err := scratch.Patch(ctx, from, to, names)
	if err != nil {
		return view.Diff{}, err
	}
	files := tree.Files(&c, changes)
	if len(opts.Paths) > 0 {
		files = slices.DeleteFunc(files, func(file view.File) bool { return !slices.Contains(opts.Paths, file.Path) })
	}
	return view.Diff{Files: files, Patch: call.Cleaner(&c).Clean(patch)}, nil
}

func treesToCompare(ctx context.Context, records control.Records, w *workspace.Worktree, task contract.TaskID, opts DiffOptions) (from, to string, err error) {
	var start contract.Checkpoint
	if opts.From == 0 {
		start, err = records.LastCheckpoint(task)
	} else {
		start, err = records.FindCheckpoint(task, opts.From)
	}
	if err != nil {
		return "", "", err
	}
	if opts.To == 0 {
		snap, err := tree.Snapshot(ctx, w)
		if err != nil {
			return "", "", err
		}
		to, err = workspace.TreeWithLeftOut(ctx, w, start.Tree, snap)
		return start.Tree, to, err
	}
	end, err := records.FindCheckpoint(task, opts.To)
	if err != nil {
		return "", "", err
	}
	to, err = workspace.TreeWithLeftOut(ctx, w, start.Tree, tree.SnapshotAt(end))
	return start.Tree, to, err
}

// Restore puts the working tree back to a checkpoint, after taking a checkpoint
// of the present. It keeps the commits that others have made since, or refuses.
func Restore(ctx context.Context, ctl *control.Controller, call *control.Call, id contract.CheckpointID) (view.Restored, error) {
	return restore(ctx, ctl, call, &contract.Restored{To: id})
}

// Park moves unverified work out of the tree and into a checkpoint. It returns
// that checkpoint, or zero if there was no such work.
func Park(ctx context.Context, ctl *control.Controller, call *control.Call) (contract.CheckpointID, error) {
	ctl.Trackers.For(call.Worktree).Doubt()
	state, err := ctl.ReadState(ctx, call)
	if err != nil {
		return 0, err
	}
	if len(state.Drift.Unverified) == 0 {
		return 0, nil
	}
	restored, err := restore(ctx, ctl, call, &contract.Restored{To: state.Task.Accepted, Park: true, ListsEarlier: true})
	return restored.Saved, err
}

func restore(ctx context.Context, ctl *control.Controller, call *control.Call, op *contract.Restored) (view.Restored, error) {
	if err := call.Actor.MustBePerson("restore a checkpoint"); err != nil {
		return view.Restored{}, err
	}
	unlock, err := ctl.LockWorktree(ctx, call)
	if err != nil {
		return view.Restored{}, err
	}
	defer unlock()

	w := call.Worktree
	c, err := ctl.ExpectedTask(call)
	if err != nil {
		return view.Restored{}, err
	}
	target, err := ctl.Records.FindCheckpoint(c.ID, op.To)
	if err != nil {
		return view.Restored{}, err
	}
	present, err := tree.Snapshot(ctx, w)
	if err != nil {
		return view.Restored{}, err
	}
	plan, err := planRestore(ctx, w, &c, present, target)
	if err != nil {
		return view.Restored{}, err
	}
	reusable, err := originalsAt(ctl, c.ID, target.ID)
	if err != nil {
		return view.Restored{}, err
	}

	// The plan was made for this task, even if another has become current since.
	firstWrite := *call
	firstWrite.Task = c.ID
	saved, err := ctl.Update(ctx, &firstWrite, func(txn *control.Txn) error {
		txn.RefreshLater = true
		_, err := txn.AddCheckpoint(present, "before restoring "+op.To.String())
		return err
	})
	if err != nil {
		return view.Restored{}, err
	}
	op.Saved = saved.Checkpoint.ID

	// From here on, a caller that leaves must not leave half of the files written.
	ctx = context.WithoutCancel(ctx)
	call = call.ForTask(c.ID)
	err = w.Restore(ctx, present, plan.tree, workspace.Originals{SaveIn: ctl.OriginalsDir(c.ID, op.Saved), ReuseFrom: reusable})
	ctl.ReportTreeChanged(call)
	if err != nil {
		return view.Restored{}, err
	}
	txn, err := ctl.Apply(ctx, call, op)
	if err != nil {
		return view.Restored{}, err
	}
	if err := remote.RewindChain(ctx, w, &c, op.To); err != nil {
		return view.Restored{}, err
	}
	return view.Restored{
		To:        op.To,
		Saved:     op.Saved,
		Files:     tree.Files(&txn.Contract, plan.changes),
		Upstream:  plan.upstreamCommits,
		LeftAlone: plan.leftAlone,
	}, nil
}

// originalsAt lists the folders that may hold the exact files of a checkpoint: that of
// the restore which took it, and those of the rounds that were promoted over it.
func originalsAt(ctl *control.Controller, task contract.TaskID, id contract.CheckpointID) ([]string, error) {
	tickets, err := ctl.Records.Tickets(task)
	if err != nil {
		return nil, err
	}
	dirs := []string{ctl.OriginalsDir(task, id)}
	for _, ticket := range tickets {
		if ticket.Round != nil && ticket.Round.Outcome == contract.RoundSealed && ticket.Checkpoint >= id {
			dirs = append(dirs, ctl.OriginalsDir(task, ticket.ID))
		}
	}
	return dirs, nil
}

// restorePlan is what a restore will do.
type restorePlan struct {
	tree            string
	changes         []workspace.Change // from the present to tree
	upstreamCommits int
	leftAlone       []contract.Path
}

// planRestore works out the tree to restore. It keeps others' commits, and the files
// that the checkpoint could not have recorded.
func planRestore(ctx context.Context, w *workspace.Worktree, c *contract.Contract, present workspace.Snapshot, target contract.Checkpoint) (plan restorePlan, err error) {
	if present.Operation != "" {
		return plan, fault.New(fault.Conflict, "a %s is in progress; nothing was restored", present.Operation).
			Try("finish or abort it first")
	}
	work, err := tree.Compare(w, c, present).WorkSince(ctx, target)
	if err != nil {
		return plan, err
	}
	if conflicts := work.Base.Conflicts; len(conflicts) > 0 {
		return plan, fault.New(fault.Conflict,
			"%s does not merge with the commits that others have made since, in %s; nothing was restored",
			target.ID, redact.Line(strings.Join(conflicts, ", "))).
			Try("see it with `stepseal checkpoint diff %s`, and take what you need by hand", target.ID)
	}
	plan.upstreamCommits = work.Base.Commits

	var skipped, kept []string
	for _, file := range target.Skipped {
		skipped = append(skipped, string(file.Path))
	}
	plan.tree, kept, err = workspace.KeepUnrecorded(ctx, w, present, work.Base.Tree, skipped)
	if err != nil {
		return plan, err
	}
	huge := present.HugeFolders()
	for _, name := range slices.Concat(huge, kept) {
		plan.leftAlone = append(plan.leftAlone, contract.Path(name))
	}
	plan.changes, err = w.Diff(ctx, present.Tree, plan.tree)
	// The restore either finds such a file as the checkpoint has it, or refuses to overwrite it.
	plan.changes = slices.DeleteFunc(plan.changes, func(change workspace.Change) bool {
		return change.Kind == "added" && workspace.IsLeftOut(w, huge, change.Path)
	})
	return plan, err
}
