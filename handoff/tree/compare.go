package tree

import (
	"context"
	"slices"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// Comparison tells how one snapshot differs from a task's earlier trees. It
// compares content, not times, and asks git about each tree once.
type Comparison struct {
	worktree *workspace.Worktree
	task     *contract.Contract
	snap     workspace.Snapshot
	diffs    map[string][]workspace.Change // by the earlier tree
	// cited holds the changes since the trees of seals and decisions, without renames or line counts.
	cited   map[string][]workspace.Change
	outputs map[contract.Path]string // the blob that a check last wrote at each path
}

// Compare begins a comparison of snap with the trees that task cites.
func Compare(w *workspace.Worktree, task *contract.Contract, snap workspace.Snapshot) *Comparison {
	c := &Comparison{
		worktree: w,
		task:     task,
		snap:     snap,
		diffs:    map[string][]workspace.Change{},
		outputs:  map[contract.Path]string{},
	}
	for _, output := range task.Outputs {
		c.outputs[output.Path] = output.Blob
	}
	return c
}

// IsCheckOutput reports whether one of the task's checks is known to write a file.
func (c *Comparison) IsCheckOutput(path contract.Path) bool {
	_, known := c.outputs[path]
	return known
}

// IsAsCheckLeftIt reports whether a file has the content that one of the task's checks last gave it.
func (c *Comparison) IsAsCheckLeftIt(file contract.FileVersion) bool {
	written, known := c.outputs[file.Path]
	return known && written == file.Blob
}

// changesSince lists the changes from a tree to the snapshot.
func (c *Comparison) changesSince(ctx context.Context, tree string) ([]workspace.Change, error) {
	if changes, ok := c.diffs[tree]; ok {
		return changes, nil
	}
	changes, err := c.worktree.Diff(ctx, tree, c.snap.Tree)
	if err != nil {
		return nil, err
	}
	c.diffs[tree] = c.onlyWork(changes)
	return c.diffs[tree], nil
}

// onlyWork drops the changes that are no one's work, such as a file that is just as a
// check left it. Once anyone else edits that file, it counts.
func (c *Comparison) onlyWork(changes []workspace.Change) []workspace.Change {
	changes = workspace.WithoutLeftOut(c.worktree, c.snap.HugeFolders(), changes)
	return slices.DeleteFunc(changes, func(change workspace.Change) bool {
		written, isOutput := c.outputs[contract.Path(change.Path)]
		return isOutput && change.From == "" && (change.Blob == written || change.Blob == "")
	})
}

// compareCitedTrees fills in c.cited. Each seal and decision may have a tree of its own, so git
// is asked about them all at once. A tree that cannot be read this way is left out.
func (c *Comparison) compareCitedTrees(ctx context.Context) {
	var trees []string
	for i := range c.task.Steps {
		if seal := c.task.Steps[i].Seal; seal != nil {
			trees = append(trees, seal.Tree)
		}
	}
	for i := range c.task.Notes {
		if note := &c.task.Notes[i]; note.Status == contract.NoteOpen {
			trees = append(trees, note.Tree)
		}
	}
	slices.Sort(trees)
	trees = slices.DeleteFunc(slices.Compact(trees), func(tree string) bool {
		_, isKnown := c.diffs[tree]
		return isKnown || tree == "" || tree == c.snap.Tree
	})

	c.cited = map[string][]workspace.Change{}
	if len(trees) == 0 {
		return
	}
	diffs, _ := workspace.DiffEach(ctx, c.worktree, trees, c.snap.Tree)
	for tree, changes := range diffs {
		c.cited[tree] = c.onlyWork(changes)
	}
}

// Work is the task's own changes since a checkpoint. Others' commits are in Base.
type Work struct {
	Base    workspace.Baseline
	Changes []workspace.Change
}

// WorkSince returns the work that was done after a checkpoint.
func (c *Comparison) WorkSince(ctx context.Context, cp contract.Checkpoint) (Work, error) {
	base, err := Baseline(ctx, c.worktree, c.task, cp, c.snap)
	if err != nil {
		return Work{}, c.explainFailure(ctx, cp, err)
	}
	changes, err := c.changesSince(ctx, base.Tree)
	if err != nil {
		return Work{}, c.explainFailure(ctx, cp, err)
	}
	return Work{Base: base, Changes: changes}, nil
}

// explainFailure replaces git's error with a plainer one if the checkpoint has been lost.
func (c *Comparison) explainFailure(ctx context.Context, cp contract.Checkpoint, err error) error {
	if ctx.Err() != nil || c.worktree.HasObject(ctx, cp.Commit) {
		return err
	}
	return fault.New(fault.Failed, "git no longer has checkpoint %s: %s was deleted and pruned", cp.ID, cp.Ref).
		Try("`stepseal fsck` prints the repair")
}

// anyChanged reports whether a path that matches differs from a tree. A tree
// that cannot be read counts as changed, so an error never keeps evidence fresh.
func (c *Comparison) anyChanged(ctx context.Context, tree string, matches func(contract.Path) bool) bool {
	if c.cited == nil {
		c.compareCitedTrees(ctx)
	}
	changes, isCompared := c.cited[tree]
	if !isCompared {
		var err error
		changes, err = c.changesSince(ctx, tree)
		if err != nil {
			return true
		}
	}
	return slices.ContainsFunc(changes, func(change workspace.Change) bool {
		return slices.ContainsFunc(changedPaths(change), matches)
	})
}

// IsStale reports whether a sealed step's watched files have changed, or its
// checks have only passed on another machine.
func (c *Comparison) IsStale(ctx context.Context, step *contract.Step) bool {
	if step.Seal.Elsewhere && step.Seal.Basis == contract.ByEvidence {
		return true
	}
	return c.anyChanged(ctx, step.Seal.Tree, step.IsMadeStaleBy)
}

// StaleSteps lists the sealed steps that are stale.
func (c *Comparison) StaleSteps(ctx context.Context) []*contract.Step {
	var stale []*contract.Step
	for i := range c.task.Steps {
		step := &c.task.Steps[i]
		if step.Status == contract.Verified && c.IsStale(ctx, step) {
			stale = append(stale, step)
		}
	}
	return stale
}

// decisionsToRevalidate lists the open decisions whose date has passed or whose files have changed.
func (c *Comparison) decisionsToRevalidate(ctx context.Context, now time.Time) []view.Revalidation {
	var due []view.Revalidation
	for i := range c.task.Notes {
		note := &c.task.Notes[i]
		if note.Kind != contract.Decision || note.Status != contract.NoteOpen {
			continue
		}
		switch {
		case note.IsOverdue(now):
			due = append(due, view.Revalidation{Note: note.ID, Reason: "its date, " + note.Revalidate + ", has passed"})
		case note.Tree != "" && c.anyChanged(ctx, note.Tree, note.Paths.Match):
			due = append(due, view.Revalidation{Note: note.ID, Reason: "its files have changed"})
		}
	}
	return due
}

// Drift describes the snapshot against the latest and the accepted checkpoint.
func (c *Comparison) Drift(ctx context.Context, latest, accepted contract.Checkpoint, now time.Time) (view.Drift, error) {
	recent, err := c.WorkSince(ctx, latest)
	if err != nil {
		return view.Drift{}, err
	}
	unverified := recent
	if accepted.ID != latest.ID {
		unverified, err = c.WorkSince(ctx, accepted)
		if err != nil {
			return view.Drift{}, err
		}
	}

	drift := view.Drift{
		Checkpoint:    latest.ID,
		CheckpointAt:  latest.At,
		Accepted:      accepted.ID,
		Tree:          c.snap.Tree,
		Files:         Files(c.task, recent.Changes),
		Unverified:    Files(c.task, unverified.Changes),
		Branch:        c.snap.Branch,
		WasBranch:     latest.Branch,
		BranchChanged: LeftBranch(ctx, c.worktree, latest, c.snap),
		HeadChanged:   c.snap.Head != latest.Head,
		HeadRewritten: recent.Base.Rewritten,
		Upstream:      view.Upstream{Commits: unverified.Base.Commits, Files: unverified.Base.Files},
		Operation:     c.snap.Operation,
		Revalidate:    c.decisionsToRevalidate(ctx, now),
		Skipped:       SkippedFiles(c.snap),
		Incomplete:    c.snap.Incomplete,
	}
	for _, name := range c.snap.Conflicts {
		drift.Conflicts = append(drift.Conflicts, contract.Path(name))
	}
	for _, step := range c.StaleSteps(ctx) {
		drift.Stale = append(drift.Stale, step.ID)
	}
	// A cancelled comparison would have called every step stale.
	return drift, ctx.Err()
}
