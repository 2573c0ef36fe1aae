package workspace

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
)

// Base is a checkpoint: Commit holds Tree, and its parent is Head.
type Base struct{ Commit, Tree, Head string }

// Baseline is a checkpoint brought up to date with other people's work.
type Baseline struct {
	// Tree differs from the working tree by the task's own work alone.
	Tree string
	// Commits and Files count what came from upstream.
	Commits, Files int
	// Rewritten is set when the checkpoint's HEAD is no longer an ancestor.
	Rewritten bool
	// Conflicts are the paths where the checkpoint and upstream did not merge.
	// Tree holds upstream's version of them.
	Conflicts []string
}

// Baseline merges into a checkpoint the commits that others have made since.
//
// A commit made in this worktree after the checkpoint is the task's own, even
// once it is pushed; one that arrived by a pull, merge, rebase or checkout is
// not. Authors cannot show this, since one person often uses several clones,
// so it is read from HEAD's reflog. Commits left behind by checking out another
// branch leave the baseline too, while discarding them with a reset is the
// task's own doing.
func (w *Worktree) Baseline(ctx context.Context, from Base, now Snapshot) (Baseline, error) {
	if now.Head == "" || now.Head == from.Head && now.Operation != "merge" {
		return Baseline{Tree: from.Tree, Rewritten: now.Head != from.Head}, nil
	}
	h, err := w.history(ctx, from.Head, w.heads(now))
	if err != nil {
		return Baseline{}, err
	}
	j := w.journey(ctx, from, now.Head)
	if err := w.attribute(ctx, h, j); err != nil {
		return Baseline{}, err
	}

	b := Baseline{Tree: from.Tree, Commits: len(h.others), Rewritten: from.Head != "" && !h.descends(from.Head)}
	if landing := j.elsewhere(); b.Rewritten && landing != "" {
		if err := w.leave(ctx, &b, from.Head, landing); err != nil {
			return Baseline{}, err
		}
	}
	for _, run := range h.arrivals() {
		if err := w.absorb(ctx, &b, run); err != nil {
			return Baseline{}, err
		}
	}
	if err := w.settle(ctx, &b, from.Tree, now.Omit); err != nil {
		return Baseline{}, err
	}
	return b, nil
}

// leave takes out of b the commits that head has and landing lacks.
func (w *Worktree) leave(ctx context.Context, b *Baseline, head, landing string) error {
	fork, err := w.git().line(ctx, "merge-base", head, landing)
	if saidNo(err) {
		// Unrelated histories share only the empty tree.
		fork, err = w.git().line(ctx, "mktree")
	}
	if err != nil || fork == head {
		return err
	}
	undo, err := w.graft(ctx, fork+"^{tree}", head)
	if err != nil {
		return err
	}
	return w.absorb(ctx, b, arrival{tip: undo, bases: []string{head}})
}

// graft commits a tree on the given parents, which is how git 2.38 can be told
// the base of a merge. The date is fixed so that asking again adds no objects,
// and late so that git's newest-first search for that base ends at once.
func (w *Worktree) graft(ctx context.Context, tree string, parents ...string) (string, error) {
	const date = "@4000000000 +0000"
	return commitTree(ctx, w.git().with("GIT_AUTHOR_DATE="+date, "GIT_COMMITTER_DATE="+date), tree, "baseline", parents...)
}

// absorb applies a run's changes to b.
func (w *Worktree) absorb(ctx context.Context, b *Baseline, run arrival) error {
	ours, err := w.graft(ctx, b.Tree, run.bases...)
	if err != nil {
		return err
	}
	// The output is the merged tree and then, with exit status 1, the conflicts.
	out, err := w.git().records(ctx, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages",
		"--allow-unrelated-histories", ours, run.tip)
	if len(out) == 0 || err != nil && !saidNo(err) {
		return err
	}
	var conflicts []string
	for _, path := range out[1:] {
		// Where a file met a directory, git set it aside as PATH~SIDE.
		conflicts = append(conflicts, strings.TrimSuffix(strings.TrimSuffix(path, "~"+ours), "~"+run.tip))
	}
	b.Conflicts = append(b.Conflicts, conflicts...)
	b.Tree, err = w.overlay(ctx, out[0], run.tip, slices.Concat(out[1:], conflicts))
	return err
}

// settle keeps omitted paths out of b, as they are out of both snapshots, and
// sums up how b differs from the checkpoint.
func (w *Worktree) settle(ctx context.Context, b *Baseline, checkpoint string, omit []string) error {
	slices.Sort(b.Conflicts)
	b.Conflicts = slices.DeleteFunc(slices.Compact(b.Conflicts), func(path string) bool { return slices.Contains(omit, path) })
	changes, err := w.compare(ctx, checkpoint, b.Tree)
	if err != nil {
		return err
	}
	var strays []string
	for _, change := range changes {
		if slices.Contains(omit, change.path) {
			strays = append(strays, change.path)
		}
	}
	b.Files = len(changes) - len(strays)
	b.Tree, err = w.overlay(ctx, b.Tree, checkpoint, strays)
	return err
}

// overlay returns tree with the files at paths as source has them, or without
// them where source has none.
func (w *Worktree) overlay(ctx context.Context, tree, source string, paths []string) (string, error) {
	if len(paths) == 0 {
		return tree, nil
	}
	dir, remove, err := w.tempDir()
	if err != nil {
		return "", err
	}
	defer remove()
	g := w.git().index(filepath.Join(dir, "index"))

	entries, err := g.records(ctx, append([]string{"ls-tree", "-r", "-z", source, "--"}, paths...)...)
	if err != nil {
		return "", err
	}
	// Mode 0 removes a path, and the entries after put back those that exist.
	var edits []string
	for _, path := range paths {
		edits = append(edits, "0 "+strings.Repeat("0", len(tree))+"\t"+path)
	}
	if err := g.run(ctx, "read-tree", tree); err != nil {
		return "", err
	}
	if err := g.updateIndex(ctx, append(edits, entries...), "--index-info"); err != nil {
		return "", err
	}
	return g.line(ctx, "write-tree")
}
