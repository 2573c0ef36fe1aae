package forget

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/cleanup"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/lesson"
	"github.com/stepseal/stepseal/handoff/remote"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// gitSearch finds the text in stepseal's git objects, and on request removes it from them.
type gitSearch struct {
	*removal
	holders *workspace.Holders
	drop    bool
	// paths holds the name of every file that was seen with the text.
	paths map[string]bool
}

func (r *removal) searchGit(ctx context.Context, req Request) error {
	holders, err := workspace.FindHolders(ctx, r.call.Worktree, r.whole.StreamHolds)
	if err != nil {
		return err
	}
	s := &gitSearch{removal: r, holders: holders, drop: req.Drop, paths: map[string]bool{}}

	otherRefs := maps.Clone(holders.Refs)
	for _, c := range r.ctl.Records.Contracts() {
		if err := s.searchCheckpoints(ctx, &c, otherRefs); err != nil {
			return err
		}
		if err := s.searchOtherRefs(ctx, &c, otherRefs); err != nil {
			return err
		}
	}
	for _, ref := range slices.Sorted(maps.Keys(otherRefs)) {
		if holders.Reaches(otherRefs[ref]) {
			r.noteRemaining(ref + ", which belongs to no task here; `git update-ref -d` deletes it")
		}
	}
	if holders.HasOwn() && !slices.ContainsFunc(slices.Collect(maps.Values(holders.Refs)), holders.Reaches) {
		r.result.OtherCopies = append(r.result.OtherCopies, "the git objects that earlier snapshots left")
	}

	// A snapshot that is being taken may count on an object that git already has.
	mayBeReused := s.searchOwnFiles() && req.HasRunningAgent
	if req.Drop && !mayBeReused {
		if err := holders.Erase(ctx); err != nil {
			return err
		}
	}
	if !req.Drop && holders.HasOwn() {
		return nil // The objects have been named by what holds them.
	}
	blobs, err := holders.Remaining(ctx)
	if len(blobs) > 0 {
		r.noteRemaining(fmt.Sprintf("%s, such as %.12s, which `git gc --prune=now` deletes once no commit, ref or reflog needs it",
			contract.Count(len(blobs), "git object"), blobs[0]))
	}
	return err
}

// searchCheckpoints deals with a task's checkpoints, and takes their refs out of otherRefs.
func (s *gitSearch) searchCheckpoints(ctx context.Context, c *contract.Contract, otherRefs map[string]string) error {
	checkpoints, err := s.ctl.Records.Checkpoints(c.ID)
	if err != nil {
		return err
	}
	prunable, err := cleanup.Prunable(s.ctl.Records, c, 0)
	if err != nil {
		return err
	}

	var toDrop []contract.CheckpointID
	for _, cp := range checkpoints {
		delete(otherRefs, cp.Ref)
		holding := s.describe(c, cp, slices.Contains(prunable, cp.ID))
		if holding.Remedy != view.RemedyDrop && s.holders.ParentsReach(cp.Commit) {
			s.noteRemaining("a commit of yours that is on no branch, but that checkpoints of task " + c.ID.String() + " were taken on")
		}
		if len(holding.Files) == 0 {
			continue
		}
		s.result.Checkpoints = append(s.result.Checkpoints, holding)
		if s.drop && holding.Remedy == view.RemedyDrop {
			toDrop = append(toDrop, cp.ID)
		}
		if s.drop && holding.Remedy == view.RemedyRewrite {
			if err := s.rewrite(ctx, c.ID, cp); err != nil {
				return err
			}
		}
	}
	return cleanup.Drop(ctx, s.ctl, s.call.ForTask(c.ID), toDrop)
}

func (s *gitSearch) describe(c *contract.Contract, cp contract.Checkpoint, isPrunable bool) view.HoldingCheckpoint {
	holding := view.HoldingCheckpoint{Task: c.ID, ID: cp.ID, Remedy: view.RemedyRewrite}
	for _, file := range s.holders.Files(cp.Tree) {
		s.paths[file.Path] = true
		holding.Files = append(holding.Files, contract.Path(s.whole.MaskText(file.Path)))
	}
	if len(s.holders.OwnFiles(cp.Tree)) == 0 {
		holding.Remedy = view.RemedyNone
	} else if isPrunable {
		holding.Remedy = view.RemedyDrop
	}
	return holding
}

// rewrite puts the marker in the files of a checkpoint that its task cannot do without.
// Evidence stays bound to the old tree, so no check counts as having passed on the new one.
func (s *gitSearch) rewrite(ctx context.Context, task contract.TaskID, old contract.Checkpoint) error {
	w := s.call.Worktree
	contents := map[string]string{}
	for _, path := range s.holders.OwnFiles(old.Tree) {
		content, _, err := w.ReadFile(ctx, old.Tree, path)
		if err != nil {
			return err
		}
		contents[path] = string(s.whole.Mask(content))
	}
	tree, err := workspace.Graft(ctx, w, old.Tree, old.Tree, nil, contents)
	if err != nil {
		return err
	}
	commit, err := workspace.WithTree(ctx, w, old.Commit, tree)
	if err != nil {
		return err
	}

	_, err = s.ctl.Update(ctx, s.call.ForTask(task), func(txn *control.Txn) error {
		cp, err := s.ctl.Records.FindCheckpoint(task, old.ID)
		if err != nil {
			return err
		}
		cp.Tree = tree
		cp.Commit = commit
		txn.Checkpoint = &cp
		txn.Handoff, err = s.ctl.Records.Handoff(task, cp.ID)
		if err != nil {
			return err
		}
		return w.SetRef(ctx, cp.Ref, cp.Commit)
	})
	if err != nil {
		return err
	}
	// Without this, a restore would no longer give those files their modes and exact bytes.
	return workspace.RelinkOriginals(ctx, w, statedir.Originals(s.ctl.StateDir(), task.String(), ""), old.Tree, tree)
}

// searchOtherRefs deals with a task's refs that are no checkpoints, and takes them out of otherRefs.
func (s *gitSearch) searchOtherRefs(ctx context.Context, c *contract.Contract, otherRefs map[string]string) error {
	waiting, err := s.waitingRounds(c)
	if err != nil {
		return err
	}
	var toDelete []string
	for _, ref := range slices.Sorted(maps.Keys(otherRefs)) {
		name, isTasks := strings.CutPrefix(ref, control.RefPrefix(c))
		if !isTasks {
			continue
		}
		commit := otherRefs[ref]
		delete(otherRefs, ref)
		if !s.holders.Reaches(commit) {
			continue
		}

		for _, file := range s.holders.Files(commit) {
			s.paths[file.Path] = true
		}
		isBundle := ref == control.BundleRef(c)
		if isBundle {
			s.result.Pushed = append(s.result.Pushed, view.PushedText{Task: c.ID, Ref: remote.Ref(c)})
		}
		switch {
		case isBundle, remote.IsSyncRef(name):
			s.noteRemaining(fmt.Sprintf("this clone's copy of what was pushed or pulled of task %s, which later pushes and pulls build on", c.ID))
		case waiting[ref] != 0:
			s.noteRemaining(fmt.Sprintf("the work of a round of task %s, which waits in the inbox as %s; "+
				"forget it again once you have dealt with that work", c.ID, waiting[ref]))
		case cleanup.IsSpareRef(name):
			toDelete = append(toDelete, ref)
		default:
			s.noteRemaining("the commits under " + ref)
		}
	}
	if len(toDelete) == 0 {
		return nil
	}
	s.result.OtherCopies = append(s.result.OtherCopies,
		fmt.Sprintf("%s that task %s kept for its turns, checks, decisions or rounds", contract.Count(len(toDelete), "snapshot"), c.ID))
	if !s.drop {
		return nil
	}
	return cleanup.DeleteSpareRefs(ctx, s.ctl, s.call.ForTask(c.ID), toDelete)
}

// waitingRounds maps the ref of each round whose work waits in the inbox to its item.
func (s *gitSearch) waitingRounds(c *contract.Contract) (map[string]contract.ItemID, error) {
	tickets, err := s.ctl.Records.Tickets(c.ID)
	waiting := map[string]contract.ItemID{}
	for _, item := range c.Inbox {
		if !item.HoldsWork() {
			continue
		}
		for _, ticket := range tickets {
			if ticket.Round != nil && ticket.Round.Tree == item.To {
				waiting[ticket.Round.Ref] = item.ID
			}
		}
	}
	return waiting, err
}

// searchOwnFiles names the user's files that still hold the text, among the lessons and
// the files that held it in a snapshot. It reports whether there are any.
func (s *gitSearch) searchOwnFiles() (isFound bool) {
	for _, w := range s.worktrees {
		for _, name := range slices.Concat(slices.Sorted(maps.Keys(s.paths)), lesson.Paths(w.Root)) {
			path := filepath.Join(w.Root, name)
			isHeld, _ := s.fileHolds(path) // A file that cannot be read is in no later checkpoint.
			if isHeld {
				s.noteRemaining(fmt.Sprintf("your file %s; remove it there, and then forget it again", contract.Path(path)))
				isFound = true
			}
		}
	}
	return isFound
}
