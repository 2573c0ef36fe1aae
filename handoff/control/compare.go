package control

import (
	"context"
	"slices"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// comparison answers how one snapshot differs from a task's earlier trees.
// It goes by content, and asks git about each tree once.
type comparison struct {
	w     *workspace.Worktree
	c     *contract.Contract
	snap  workspace.Snapshot
	diffs map[string][]workspace.Change
	// outputs is what checks last wrote in each of their own files.
	outputs map[contract.Path]string
}

func newComparison(w *workspace.Worktree, c *contract.Contract, snap workspace.Snapshot) *comparison {
	cmp := &comparison{w: w, c: c, snap: snap, diffs: map[string][]workspace.Change{}, outputs: map[contract.Path]string{}}
	for _, o := range c.Outputs {
		cmp.outputs[o.Path] = o.Blob
	}
	return cmp
}

// since lists the changes from a tree to the snapshot, less the files that
// are just as a check left them. Once anyone else edits such a file, it counts.
func (cmp *comparison) since(ctx context.Context, tree string) ([]workspace.Change, error) {
	if changes, ok := cmp.diffs[tree]; ok {
		return changes, nil
	}
	changes, err := cmp.w.Diff(ctx, tree, cmp.snap.Tree)
	if err != nil {
		return nil, err
	}
	changes = slices.DeleteFunc(changes, func(ch workspace.Change) bool {
		blob, output := cmp.outputs[contract.Path(ch.Path)]
		return output && ch.From == "" && (ch.Blob == blob || ch.Blob == "")
	})
	cmp.diffs[tree] = changes
	return changes, nil
}

// work is the task's own changes since a checkpoint.
type work struct {
	base    workspace.Baseline
	changes []workspace.Change
}

func (cmp *comparison) workSince(ctx context.Context, cp contract.Checkpoint) (done work, err error) {
	done.base, err = baseline(ctx, cmp.w, cp, cmp.snap)
	if err == nil {
		done.changes, err = cmp.since(ctx, done.base.Tree)
	}
	if err != nil && ctx.Err() == nil && !cmp.w.Has(ctx, cp.Commit) {
		err = fault.New(fault.Failed, "git no longer has checkpoint %s: %s was deleted and pruned", cp.ID, cp.Ref).
			Try("`stepseal fsck` prints the repair")
	}
	return done, err
}

func baseline(ctx context.Context, w *workspace.Worktree, cp contract.Checkpoint, now workspace.Snapshot) (workspace.Baseline, error) {
	return w.Baseline(ctx, workspace.Base{Commit: cp.Commit, Tree: cp.Tree, Head: cp.Head}, now)
}

// touched reports whether any path that matters differs from a tree. A tree
// that cannot be read vouches for nothing.
func (cmp *comparison) touched(ctx context.Context, tree string, matters func(contract.Path) bool) bool {
	changes, err := cmp.since(ctx, tree)
	return err != nil || slices.ContainsFunc(changes, func(ch workspace.Change) bool {
		return slices.ContainsFunc(paths(ch), matters)
	})
}

// aged reports whether a sealed step's watched files have changed, or its
// checks are still to pass on this machine.
func (cmp *comparison) aged(ctx context.Context, s *contract.Step) bool {
	return s.Seal.Elsewhere && s.Seal.Basis == contract.ByEvidence || cmp.touched(ctx, s.Seal.Tree, s.AgesWith)
}

// stale lists the sealed steps that have aged.
func (cmp *comparison) stale(ctx context.Context) []*contract.Step {
	var steps []*contract.Step
	for i := range cmp.c.Steps {
		s := &cmp.c.Steps[i]
		if s.Status == contract.Verified && cmp.aged(ctx, s) {
			steps = append(steps, s)
		}
	}
	return steps
}

func (cmp *comparison) revalidations(ctx context.Context, now time.Time) []view.Revalidation {
	var due []view.Revalidation
	for i := range cmp.c.Notes {
		switch n := &cmp.c.Notes[i]; {
		case n.Kind != contract.Decision || n.Status != contract.NoteOpen:
		case n.Overdue(now):
			due = append(due, view.Revalidation{Note: n.ID, Reason: "its date, " + n.Revalidate + ", has passed"})
		case n.Tree != "" && cmp.touched(ctx, n.Tree, n.Paths.Match):
			due = append(due, view.Revalidation{Note: n.ID, Reason: "its files have changed"})
		}
	}
	return due
}

func (cmp *comparison) drift(ctx context.Context, latest, accepted contract.Checkpoint, now time.Time) (view.Drift, error) {
	recent, err := cmp.workSince(ctx, latest)
	if err != nil {
		return view.Drift{}, err
	}
	unverified := recent
	if accepted.ID != latest.ID {
		unverified, err = cmp.workSince(ctx, accepted)
		if err != nil {
			return view.Drift{}, err
		}
	}
	snap := cmp.snap
	drift := view.Drift{
		Checkpoint: latest.ID, CheckpointAt: latest.At, Accepted: accepted.ID, Tree: snap.Tree,
		Files: files(cmp.c, recent.changes), Unverified: files(cmp.c, unverified.changes),
		Branch: snap.Branch, WasBranch: latest.Branch, BranchChanged: otherBranch(latest, snap),
		HeadChanged: snap.Head != latest.Head, HeadRewritten: recent.base.Rewritten,
		Upstream:  view.Upstream{Commits: unverified.base.Commits, Files: unverified.base.Files},
		Operation: snap.Operation, Revalidate: cmp.revalidations(ctx, now), Skipped: skipped(snap),
	}
	for _, name := range snap.Conflicts {
		drift.Conflicts = append(drift.Conflicts, contract.Path(name))
	}
	for _, s := range cmp.stale(ctx) {
		drift.Stale = append(drift.Stale, s.ID)
	}
	return drift, ctx.Err()
}

// otherBranch does not count the detached HEAD of a rebase or a bisect, then or now.
func otherBranch(cp contract.Checkpoint, snap workspace.Snapshot) bool {
	passing := cp.Branch == "" || snap.Branch == "" && snap.Operation != ""
	return cp.Branch != snap.Branch && !passing
}

func files(c *contract.Contract, changes []workspace.Change) []view.File {
	step := c.Current()
	list := make([]view.File, len(changes))
	for i, ch := range changes {
		list[i] = view.File{
			Path: contract.Path(ch.Path), From: contract.Path(ch.From), Change: ch.Kind,
			InScope: inScope(c, step, ch), Added: ch.Added, Removed: ch.Removed,
		}
	}
	return list
}

// inScope needs both ends of a rename to be in scope.
func inScope(c *contract.Contract, step *contract.Step, ch workspace.Change) bool {
	return !slices.ContainsFunc(paths(ch), func(p contract.Path) bool { return !c.InScope(p, step) })
}

func paths(ch workspace.Change) []contract.Path {
	if ch.From == "" {
		return []contract.Path{contract.Path(ch.Path)}
	}
	return []contract.Path{contract.Path(ch.Path), contract.Path(ch.From)}
}
