package fsck

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// citedTrees lists the trees, other than its checkpoints', that a task keeps git from pruning.
func (task *storedTask) citedTrees() []string {
	var trees []string
	for _, evidence := range task.evidence {
		if evidence.From == "" {
			trees = append(trees, evidence.Tree)
		}
	}
	for _, note := range task.Notes {
		trees = append(trees, note.Tree)
	}
	for _, ticket := range task.tickets {
		if ticket.Round != nil && ticket.Round.Ref != "" {
			trees = append(trees, ticket.Round.Tree)
		}
	}
	slices.Sort(trees)
	return slices.DeleteFunc(slices.Compact(trees), func(id string) bool { return id == "" })
}

// checkObjects looks in git for the refs and objects that a task's records name.
func (in *inspection) checkObjects(ctx context.Context, task *storedTask) error {
	w := in.call.Worktree
	refs, err := w.Refs(ctx, control.RefPrefix(&task.Contract))
	if err != nil {
		return err
	}
	objects := slices.Concat(task.citedTrees(), slices.Collect(maps.Values(refs)))
	for _, cp := range task.checkpoints {
		objects = append(objects, cp.Commit, cp.Tree)
	}
	isBroken, err := workspace.FindBroken(ctx, w, objects)
	if err != nil {
		return err
	}

	in.checkCheckpoints(task, refs, isBroken)
	for _, cp := range task.checkpoints {
		delete(refs, cp.Ref)
	}
	for _, ref := range slices.Sorted(maps.Keys(refs)) {
		in.checkOtherRef(task, ref, isBroken[refs[ref]])
	}
	return in.checkPinnedTrees(ctx, task, refs, isBroken)
}

func (in *inspection) checkCheckpoints(task *storedTask, refs map[string]string, isBroken map[string]bool) {
	var lost []contract.CheckpointID
	for _, cp := range task.checkpoints {
		switch {
		case isBroken[cp.Tree]:
			lost = append(lost, cp.ID)
		case isBroken[cp.Commit]:
			in.addRepairable(view.Finding{
				Task:    task.ID,
				Problem: fmt.Sprintf("git has lost the commit of checkpoint %s, but not its files", cp.ID),
				Effect:  "commits them again",
			}, func(ctx context.Context) error { return in.recommit(ctx, task.ID, cp) })
		case refs[cp.Ref] != cp.Commit:
			in.addRepairable(view.Finding{
				Task:    task.ID,
				Problem: fmt.Sprintf("the ref of checkpoint %s was deleted or moved: %s", cp.ID, cp.Ref),
				Effect:  "puts it back",
			}, func(ctx context.Context) error { return in.call.Worktree.SetRef(ctx, cp.Ref, cp.Commit) })
		}
	}
	if len(lost) == 0 {
		return
	}

	effect := "carries on without them; only a backup has their files"
	if slices.Contains(lost, task.Accepted) {
		effect += ". What was not committed at " + task.Accepted.String() + " counts as unverified again"
	}
	in.addRepairable(view.Finding{
		Task:    task.ID,
		Problem: "git has lost the files of checkpoint " + contract.Join(lost),
		Effect:  effect,
	}, func(ctx context.Context) error { return in.replaceLostCheckpoints(ctx, task.ID, lost) })
}

// checkOtherRef checks a ref of a task that belongs to none of its recorded checkpoints.
func (in *inspection) checkOtherRef(task *storedTask, ref string, isBroken bool) {
	var id contract.CheckpointID
	looksLikeCheckpoint := id.Set(strings.TrimPrefix(ref, control.RefPrefix(&task.Contract))) == nil
	finding := view.Finding{Task: task.ID, Effect: "deletes the ref"}
	switch {
	case isBroken:
		finding.Problem = "git has lost the files of " + ref
	case looksLikeCheckpoint:
		finding.Problem = ref + " is no checkpoint that the store knows"
		finding.Harmless = true
	default:
		return
	}
	in.addRepairable(finding, func(ctx context.Context) error { return in.deleteUnrecordedRef(ctx, task.ID, id, ref) })
}

// checkPinnedTrees finds the cited trees that git's next pruning would delete. A
// tree that has already gone is no finding: a step that was sealed on it is only stale.
func (in *inspection) checkPinnedTrees(ctx context.Context, task *storedTask, refs map[string]string, isBroken map[string]bool) error {
	if refs[control.BundleRef(&task.Contract)] != "" {
		return nil // A pulled task's cited trees are kept by its bundle.
	}
	isKept := map[string]bool{}
	for _, cp := range task.checkpoints {
		isKept[cp.Tree] = true
	}
	for _, ticket := range task.tickets {
		if round := ticket.Round; round != nil && refs[round.Ref] != "" {
			isKept[round.Tree] = true
			isKept[round.Base] = true
		}
	}
	// `stepseal gc` lets go of the trees that only old evidence refers to.
	isMentioned := task.Mentions()
	for _, id := range task.citedTrees() {
		if !isMentioned(id) || isKept[id] || isBroken[id] || refs[control.TreeRef(&task.Contract, id)] != "" {
			continue
		}
		// `stepseal forget` lets go of the trees that hold its text. A ref would keep that text for good.
		isForgotten, err := workspace.TreeHolds(ctx, in.call.Worktree, id, in.ctl.Forgotten.Matcher().StreamHolds)
		if err != nil {
			return err
		}
		if isForgotten {
			continue
		}
		in.addRepairable(view.Finding{
			Task:     task.ID,
			Problem:  fmt.Sprintf("no ref keeps the tree %.12s, which a record cites", id),
			Harmless: true,
			Effect:   "gives it one",
		}, func(ctx context.Context) error { return control.PinTree(ctx, in.call.Worktree, &task.Contract, id) })
	}
	return nil
}

// checkUnknownRefs names the refs of tasks that the store does not have. They come
// from a state folder that was deleted, or from the repository that this is a copy of.
func (in *inspection) checkUnknownRefs(ctx context.Context) error {
	refs, err := in.call.Worktree.Refs(ctx, workspace.Namespace)
	if err != nil {
		return err
	}
	refsByUID := map[string]int{}
	for ref := range refs {
		uid, _, _ := strings.Cut(strings.TrimPrefix(ref, workspace.Namespace), "/")
		refsByUID[uid]++
	}
	for _, c := range in.ctl.Records.Contracts() {
		delete(refsByUID, c.UID)
	}
	for _, uid := range slices.Sorted(maps.Keys(refsByUID)) {
		count := contract.Count(refsByUID[uid], "ref")
		in.problems = append(in.problems, problem{Finding: view.Finding{
			Problem:  fmt.Sprintf("%s%s/ holds %s of a task that the store does not have", workspace.Namespace, uid, count),
			Harmless: true,
			Repair:   recoverCommand,
			Effect:   "brings the task back, if you have a backup; git can still read its checkpoints",
		}})
	}
	return nil
}
