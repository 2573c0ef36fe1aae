package control

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// trees are those, other than its checkpoints', that a task keeps from git's pruning.
func (r *records) trees() []string {
	var trees []string
	for _, e := range r.evidence {
		if e.From == "" {
			trees = append(trees, e.Tree)
		}
	}
	for _, n := range r.Notes {
		trees = append(trees, n.Tree)
	}
	for _, ticket := range r.tickets {
		if ticket.Round != nil && ticket.Round.Ref != "" {
			trees = append(trees, ticket.Round.Tree)
		}
	}
	slices.Sort(trees)
	return slices.DeleteFunc(slices.Compact(trees), func(tree string) bool { return tree == "" })
}

// objects looks in git for what a task's records name.
func (in *inspection) objects(ctx context.Context, r *records) error {
	w := in.call.Worktree
	refs, err := w.Refs(ctx, refPrefix(&r.Contract))
	if err != nil {
		return err
	}
	objects := slices.Concat(r.trees(), slices.Collect(maps.Values(refs)))
	for _, cp := range r.checkpoints {
		objects = append(objects, cp.Commit, cp.Tree)
	}
	broken, err := w.Broken(ctx, objects)
	if err != nil {
		return err
	}
	in.checkpoints(r, refs, broken)
	for _, ref := range slices.Sorted(maps.Keys(refs)) {
		in.ref(r, ref, broken[refs[ref]])
	}
	in.pins(r, refs, broken)
	return nil
}

func (in *inspection) checkpoints(r *records, refs map[string]string, broken map[string]bool) {
	var lost []contract.CheckpointID
	for _, cp := range r.checkpoints {
		switch {
		case broken[cp.Tree]:
			lost = append(lost, cp.ID)
		case broken[cp.Commit]:
			in.mendable(view.Finding{Task: r.ID, Problem: fmt.Sprintf("git has lost the commit of checkpoint %s, but not its files", cp.ID), Effect: "commits them again"},
				func(ctx context.Context) error { return in.recommit(ctx, r.ID, cp) })
		case refs[cp.Ref] != cp.Commit:
			in.mendable(view.Finding{Task: r.ID, Problem: fmt.Sprintf("the ref of checkpoint %s was deleted or moved: %s", cp.ID, cp.Ref), Effect: "puts it back"},
				func(ctx context.Context) error { return in.call.Worktree.SetRef(ctx, cp.Ref, cp.Commit) })
		}
		delete(refs, cp.Ref)
	}
	if len(lost) == 0 {
		return
	}
	effect := "carries on without them; only a backup has their files"
	if slices.Contains(lost, r.Accepted) {
		effect += ". What was not committed at " + r.Accepted.String() + " counts as unverified again"
	}
	in.mendable(view.Finding{Task: r.ID, Problem: "git has lost the files of checkpoint " + contract.Join(lost), Effect: effect},
		func(ctx context.Context) error { return in.ctl.giveUp(ctx, in.call.following(r.ID), lost) })
}

// ref looks at one that is no recorded checkpoint's.
func (in *inspection) ref(r *records, ref string, broken bool) {
	var id contract.CheckpointID
	stray := id.Set(strings.TrimPrefix(ref, refPrefix(&r.Contract))) == nil
	if !stray && !broken {
		return
	}
	problem := ref + " is no checkpoint that the store knows"
	if broken {
		problem = "git has lost the files of " + ref
	}
	in.mendable(view.Finding{Task: r.ID, Problem: problem, Harmless: !broken, Effect: "deletes the ref"}, func(ctx context.Context) error {
		in.ctl.writing.Lock()
		defer in.ctl.writing.Unlock()
		if cp, err := in.ctl.store.Checkpoint(r.ID, id); err != nil || cp.ID != 0 { // It was being taken.
			return err
		}
		return in.call.Worktree.DeleteRefs(ctx, []string{ref})
	})
}

// pins finds the cited trees that git's next pruning would take. One that has
// gone already is no finding: a step that was sealed on it is only stale.
func (in *inspection) pins(r *records, refs map[string]string, broken map[string]bool) {
	held := map[string]bool{}
	for _, cp := range r.checkpoints {
		held[cp.Tree] = true
	}
	for _, ticket := range r.tickets {
		if round := ticket.Round; round != nil && refs[round.Ref] != "" {
			held[round.Tree] = true
		}
	}
	for _, tree := range r.trees() {
		if !held[tree] && !broken[tree] && refs[treeRef(&r.Contract, tree)] == "" && refs[parcelRef(&r.Contract)] == "" {
			in.mendable(view.Finding{Task: r.ID, Problem: fmt.Sprintf("no ref keeps the tree %.12s, which a record cites", tree), Harmless: true, Effect: "gives it one"},
				func(ctx context.Context) error { return pin(ctx, in.call.Worktree, &r.Contract, tree) })
		}
	}
}

// recommit gives a checkpoint whose tree has survived a new commit.
func (in *inspection) recommit(ctx context.Context, task contract.TaskID, cp contract.Checkpoint) (err error) {
	in.ctl.writing.Lock()
	defer in.ctl.writing.Unlock()
	w := in.call.Worktree
	write := Write{Task: task, Checkpoint: &cp}
	write.Handoff, err = in.ctl.store.Handoff(task, cp.ID)
	if err != nil {
		return err
	}
	if !w.Has(ctx, cp.Head) {
		cp.Head = ""
	}
	cp.Commit, err = w.Commit(ctx, cp.Tree, cp.Head, checkpointMessage(task, cp.ID))
	if err != nil {
		return err
	}
	if err := w.SetRef(ctx, cp.Ref, cp.Commit); err != nil {
		return err
	}
	return in.ctl.store.Commit(write)
}

// giveUp forgets checkpoints that cannot be restored, and takes one in their place.
func (ctl *Controller) giveUp(ctx context.Context, call *Call, lost []contract.CheckpointID) error {
	w := call.Worktree
	present, err := snapshot(ctx, w)
	if err != nil {
		return err
	}
	t, err := ctl.write(ctx, call, func(t *txn) error {
		instead, err := ctl.standIn(ctx, w, &t.Contract, lost, present)
		if err != nil {
			return err
		}
		cp, err := t.checkpoint(instead, "in place of lost checkpoints")
		if err != nil {
			return err
		}
		t.Prune = lost[:min(len(lost), pruneBatch)]
		return t.apply(&contract.Lost{Checkpoints: lost, Instead: cp.ID})
	})
	for rest := range slices.Chunk(lost[len(t.Prune):], pruneBatch) {
		if err == nil {
			err = ctl.store.Commit(Write{Task: t.Task, Prune: rest})
		}
	}
	if err != nil {
		return err
	}
	var refs []string
	for _, id := range lost {
		refs = append(refs, checkpointRef(&t.Contract, id))
	}
	ctl.show(ctx, call, t.Contract)
	return w.DeleteRefs(ctx, refs)
}

// standIn is the accepted checkpoint, or if that is lost the commit that it was
// taken on. It is never the present, which would accept work that no one verified.
func (ctl *Controller) standIn(ctx context.Context, w *workspace.Worktree, c *contract.Contract, lost []contract.CheckpointID, present workspace.Snapshot) (workspace.Snapshot, error) {
	accepted, err := ctl.checkpoint(c, c.Accepted)
	snap := workspace.Snapshot{Tree: accepted.Tree, Head: accepted.Head, Branch: accepted.Branch}
	if err != nil || !slices.Contains(lost, c.Accepted) {
		return snap, err
	}
	if snap.Head != "" && !w.Has(ctx, snap.Head) {
		snap.Head = present.Head
	}
	snap.Tree, err = w.Committed(ctx, snap.Head, present.Omit)
	return snap, err
}
