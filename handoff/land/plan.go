package land

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/lesson"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// plan is the commits that would put a task's seals on the current branch.
type plan struct {
	ctl  *control.Controller
	call *control.Call
	w    *workspace.Worktree
	task contract.Contract

	first    contract.Checkpoint
	present  workspace.Snapshot
	headTree string
	commits  []plannedCommit
	remarks  []string

	// editedBefore lists the files that had uncommitted edits when the task began.
	editedBefore workspace.Paths
	// uncommitted maps each file that has uncommitted changes now to its content.
	uncommitted map[string]string
	// outputs holds every version of a file that a check has written.
	outputs map[contract.FileVersion]bool
}

type plannedCommit struct {
	tree, message string
	step          contract.StepID
}

func (c plannedCommit) view(id string) view.Commit {
	subject, _, _ := strings.Cut(c.message, "\n")
	commit := view.Commit{ID: id, Subject: subject}
	if c.step != 0 {
		commit.Step = &c.step
	}
	return commit
}

// finalTree returns what the branch holds once the plan is carried out.
func (p *plan) finalTree() string {
	if len(p.commits) == 0 {
		return p.headTree
	}
	return p.commits[len(p.commits)-1].tree
}

// makePlan plans the commits of the call's task. It changes no ref and no file.
func makePlan(ctx context.Context, ctl *control.Controller, call *control.Call, squash bool) (*plan, error) {
	p := &plan{ctl: ctl, call: call, w: call.Worktree}
	if err := p.read(ctx); err != nil {
		return nil, err
	}
	committed, _, err := sealsIn(ctx, ctl.Records, p.w, p.present.Head)
	if err != nil {
		return nil, err
	}
	previous, err := ctl.Records.Checkpoint(p.task.ID, committed[p.task.UID])
	if err != nil {
		return nil, err
	}
	if !previous.Verified {
		previous = p.first
	}
	seals, err := standingSeals(ctl.Records, &p.task, previous.ID)
	if err != nil {
		return nil, err
	}
	if len(seals) == 0 {
		if !previous.Verified {
			p.remarks = append(p.remarks, "Nothing is sealed yet. `stepseal step verify` seals a step, and `stepseal task done` a whole task.")
		}
		return p, nil
	}
	if last := seals[len(seals)-1]; tree.LeftBranch(ctx, p.w, last.Checkpoint, p.present) {
		return nil, fault.New(fault.Conflict, "task %s was sealed on the branch %s, and this worktree is not on it", p.task.ID, last.Branch).
			Try("go back to that branch, or verify the work again here")
	}
	return p, p.addSeals(ctx, previous, seals, squash)
}

// read fills in what the plan needs to know about the task and the worktree.
func (p *plan) read(ctx context.Context) (err error) {
	p.task, err = p.ctl.ExpectedTask(p.call)
	if err != nil {
		return err
	}
	p.present, err = tree.Snapshot(ctx, p.w)
	if err != nil {
		return err
	}
	if err := p.w.CheckPromotable(ctx, p.present, p.present.Tree); err != nil {
		return err
	}
	if p.present.Branch == "" {
		return fault.New(fault.Conflict, "HEAD is detached, so there is no branch to commit on").Try("run `git switch -c NAME`")
	}
	p.headTree, err = p.w.TreeOf(ctx, p.present.Head)
	if err != nil {
		return err
	}

	p.first, err = p.ctl.Records.FindCheckpoint(p.task.ID, p.task.FirstCheckpoint)
	if err != nil {
		return err
	}
	firstHead, err := p.w.TreeOf(ctx, p.first.Head)
	if err != nil {
		return err
	}
	p.editedBefore, err = workspace.ChangedPaths(ctx, p.w, firstHead, p.first.Tree)
	if err != nil {
		return err
	}
	p.uncommitted, err = p.contents(ctx, p.headTree, p.present.Tree)
	if err != nil {
		return err
	}

	evidence, err := p.ctl.Records.AllEvidence(p.task.ID)
	p.outputs = map[contract.FileVersion]bool{}
	for _, e := range evidence {
		for _, output := range e.Outputs {
			p.outputs[output] = output.Blob != ""
		}
	}
	return err
}

// contents maps each path that differs between two trees to its blob in the second.
func (p *plan) contents(ctx context.Context, from, to string) (map[string]string, error) {
	changes, err := p.w.Diff(ctx, from, to)
	blobs := map[string]string{}
	for _, file := range tree.Contents(changes) {
		blobs[string(file.Path)] = file.Blob
	}
	return blobs, err
}

// addSeals plans a commit for each seal that changes a file, or one for them all.
func (p *plan) addSeals(ctx context.Context, previous contract.Checkpoint, seals []seal, squash bool) error {
	for _, s := range seals {
		next, err := p.applySeal(ctx, previous, s)
		if err != nil {
			return err
		}
		if next != p.finalTree() {
			p.commits = append(p.commits, plannedCommit{tree: next, message: commitMessage(&p.task, []seal{s}, false), step: s.Step})
		}
		previous = s.Checkpoint
	}
	if !squash {
		return nil
	}
	all := plannedCommit{tree: p.finalTree(), message: commitMessage(&p.task, seals, true)}
	p.commits = nil
	if all.tree != p.headTree {
		p.commits = []plannedCommit{all}
	}
	return nil
}

// applySeal returns the plan's final tree with a seal's own work added. That work is what
// changed since the previous checkpoint, except for what was committed in between.
func (p *plan) applySeal(ctx context.Context, previous contract.Checkpoint, s seal) (string, error) {
	previousHead, previousErr := p.w.TreeOf(ctx, previous.Head)
	sealHead, sealErr := p.w.TreeOf(ctx, s.Head)
	if err := errors.Join(previousErr, sealErr); err != nil {
		return "", err
	}
	base, _, err := p.w.MergeTrees(ctx, previousHead, sealHead, previous.Tree)
	if err != nil {
		return "", err
	}
	onto := p.finalTree()
	merged, conflicts, err := p.w.MergeTrees(ctx, base, onto, s.Tree)
	if err != nil {
		return "", err
	}
	work, workErr := p.contents(ctx, base, s.Tree)
	committedSince, sinceErr := workspace.ChangedPaths(ctx, p.w, sealHead, p.headTree)
	if err := errors.Join(workErr, sinceErr); err != nil {
		return "", err
	}

	// A folder that has since grown huge is left out whole, and not committed in part.
	leftOut, err := workspace.LeftOutSince(ctx, p.w, s.Tree, p.present)
	if err != nil {
		return "", err
	}
	var whole, mixed []string
	for path, blob := range work {
		_, isUncommitted := p.uncommitted[path]
		isSettledByHand := sealHead != p.headTree && !isUncommitted
		switch {
		case p.isNoWork(path, blob) || isSettledByHand:
			leftOut = append(leftOut, path)
		case !slices.Contains(conflicts, path):
		case committedSince.Has(path):
			p.remarks = append(p.remarks, fmt.Sprintf("%s was committed differently after “%s” was sealed, and that commit stands.", path, s.title))
		case p.editedBefore.Has(path):
			mixed = append(mixed, path)
		default:
			whole = append(whole, path)
		}
	}
	if len(mixed) > 0 {
		slices.Sort(mixed)
		return "", fault.New(fault.Conflict, "“%s” builds on edits that were there before the task, so the two cannot be committed apart: %s",
			s.title, view.PathList(mixed)).Try("commit those earlier edits, or the whole files, yourself; then repeat the command")
	}
	merged, err = workspace.Graft(ctx, p.w, merged, s.Tree, whole, nil)
	if err != nil {
		return "", err
	}
	return workspace.Graft(ctx, p.w, merged, onto, leftOut, nil)
}

// isNoWork reports whether a file is one that snapshots leave out, or is as a check wrote it.
func (p *plan) isNoWork(path, blob string) bool {
	if p.isOmitted(path) {
		return true
	}
	isOutput := func(blob string) bool { return p.outputs[contract.FileVersion{Path: contract.Path(path), Blob: blob}] }
	return isOutput(blob) || isOutput(p.uncommitted[path])
}

func (p *plan) isOmitted(path string) bool {
	return slices.Contains(p.present.Omit, path) || strings.HasPrefix(path, lesson.Dir+"/")
}

// describe returns the result of a plan whose commits have not been made.
func (p *plan) describe(ctx context.Context) (view.Committed, error) {
	result := view.Committed{Task: p.task.ID, Branch: p.present.Branch, Remarks: p.remarks, DryRun: true}
	for _, commit := range p.commits {
		result.Commits = append(result.Commits, commit.view(""))
	}
	var err error
	result.LeftOut, err = p.leftOut(ctx, p.present, p.finalTree())
	return result, err
}

// leftOut lists the files of a snapshot that differ from what is committed.
func (p *plan) leftOut(ctx context.Context, snap workspace.Snapshot, committed string) ([]contract.Path, error) {
	changed, err := workspace.ChangedPaths(ctx, p.w, committed, snap.Tree)
	var paths []contract.Path
	for _, path := range changed {
		if !p.isOmitted(path) {
			paths = append(paths, contract.Path(path))
		}
	}
	for _, file := range snap.Skipped {
		paths = append(paths, contract.Path(file.Path))
	}
	return paths, err
}

// isComplete reports whether the task is open with nothing left to do. leftOut lists its uncommitted files.
func (p *plan) isComplete(ctx context.Context, leftOut []contract.Path) (bool, error) {
	isFinishable := p.task.CheckFinishable() == nil
	if !isFinishable || p.task.Accepted == p.first.ID {
		return false, nil
	}
	accepted, err := p.ctl.Records.FindCheckpoint(p.task.ID, p.task.Accepted)
	if err != nil {
		return false, err
	}
	sinceSeal, err := p.contents(ctx, accepted.Tree, p.present.Tree)
	isNewWork := func(path contract.Path) bool {
		blob, isChanged := sinceSeal[string(path)]
		return isChanged && !p.isNoWork(string(path), blob)
	}
	return !slices.ContainsFunc(leftOut, isNewWork), err
}
