package changes

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// KeptTurns is how many turns a worktree keeps, of all its tasks together.
const KeptTurns = 20

// storedTurn is the checkpoint of a turn.
type storedTurn struct {
	view.Turn
	// Ref keeps both trees from being pruned.
	Ref string `json:"ref"`
	// Before is the tree when the turn began, with any commits of others that arrived during it.
	Before string `json:"before"`
	After  string `json:"after"`
	// Skipped lists the files that existed before the turn, but that no snapshot holds.
	Skipped []contract.SkippedFile `json:"skipped,omitempty"`
}

// String names the turn's folder of originals, and the topic of its bulletin.
func (t *storedTurn) String() string { return "turn-" + strconv.Itoa(t.Number) }

// originalsDir returns the folder for the exact files that undoing or redoing the turn overwrites.
func (t *storedTurn) originalsDir(ctl *control.Controller, w *workspace.Worktree) string {
	return ctl.OriginalsDir(t.Task, t) + "-" + w.ID
}

func turnsFile(ctl *control.Controller, call *control.Call) listFile[storedTurn] {
	return openList[storedTurn](ctl, call, "turns.json")
}

// OpenTurn is a turn that has begun. Nothing is stored until it ends.
type OpenTurn struct {
	start contract.Checkpoint
}

// BeginTurn notes the working tree as an agent begins a turn. It returns nil if there is no active task.
func BeginTurn(ctx context.Context, ctl *control.Controller, call *control.Call) (*OpenTurn, error) {
	if _, ok := ctl.ActiveTask(call); !ok {
		return nil, nil
	}
	start := contract.Checkpoint{At: control.Now()}
	snap, err := ctl.Trackers.Snapshot(ctx, call.Worktree)
	if err != nil {
		return nil, err
	}
	start.Tree = snap.Tree
	start.Head = snap.Head
	start.Skipped = tree.SkippedFiles(snap)
	// The commit marks the place in the reflog, by which others' commits are told apart later.
	start.Commit, err = call.Worktree.Commit(ctx, snap.Tree, snap.Head, "stepseal: a turn began")
	if err != nil {
		return nil, err
	}
	return &OpenTurn{start: start}, nil
}

// End stores the turn's checkpoint, if the turn changed files, and deletes the checkpoints of old turns.
func (open *OpenTurn) End(ctx context.Context, ctl *control.Controller, call *control.Call) error {
	// The turn belongs to the task that is current now, since a split may have moved it.
	c, err := ctl.Task(call)
	if err != nil {
		return err
	}
	w := call.Worktree
	snap, err := ctl.Trackers.Snapshot(ctx, w)
	if err != nil {
		return err
	}
	if snap.Tree == open.start.Tree {
		return nil
	}
	base, err := tree.Baseline(ctx, w, &c, open.start, snap)
	if err != nil {
		return err
	}
	after, err := workspace.TreeWithLeftOut(ctx, w, base.Tree, snap)
	if err != nil {
		return err
	}
	changed, err := w.Diff(ctx, base.Tree, after)
	if err != nil || len(changed) == 0 {
		return err
	}

	turn := storedTurn{
		Turn:    view.Turn{Task: c.ID, Harness: call.Harness, Began: open.start.At, Ended: control.Now(), FileCount: len(changed)},
		Before:  base.Tree,
		After:   after,
		Skipped: open.start.Skipped,
	}
	for _, change := range changed {
		turn.Added += change.Added
		turn.Removed += change.Removed
	}
	return storeTurn(ctx, ctl, call, &c, turn)
}

// storeTurn numbers a turn and adds it to the worktree's list. The ref is written before the list that names it.
func storeTurn(ctx context.Context, ctl *control.Controller, call *control.Call, c *contract.Contract, turn storedTurn) error {
	w := call.Worktree
	before, err := w.CommitWithParents(ctx, turn.Before, "stepseal: before a turn of task "+c.ID.String())
	if err != nil {
		return err
	}
	after, err := w.CommitWithParents(ctx, turn.After, "stepseal: after a turn of task "+c.ID.String(), before)
	if err != nil {
		return err
	}

	var expired []storedTurn
	err = turnsFile(ctl, call).update(func(turns []storedTurn) ([]storedTurn, error) {
		turn.Number = 1
		for _, earlier := range turns {
			turn.Number = earlier.Number + 1
			// An agent has made a turn since, so it has heard of any undoing.
			ctl.Bulletins.Post(w.ID, earlier.String(), "")
		}
		turn.Ref = fmt.Sprintf("%sturns/%s/%d", control.RefPrefix(c), w.ID, turn.Number)
		turns = append(turns, turn)
		firstKept := max(len(turns)-KeptTurns, 0)
		expired = turns[:firstKept]
		return turns[firstKept:], w.SetRef(ctx, turn.Ref, after)
	})
	if err != nil {
		return err
	}
	return deleteTurns(ctx, ctl, w, expired)
}

// deleteTurns deletes the refs and the originals of turns that are no longer listed.
func deleteTurns(ctx context.Context, ctl *control.Controller, w *workspace.Worktree, turns []storedTurn) error {
	var refs []string
	var errs []error
	for _, turn := range turns {
		refs = append(refs, turn.Ref)
		errs = append(errs, os.RemoveAll(turn.originalsDir(ctl, w)))
	}
	return errors.Join(append(errs, w.DeleteRefs(ctx, refs))...)
}

// DropTurns deletes the turns that have one of these refs, in every worktree.
func DropTurns(ctx context.Context, ctl *control.Controller, call *control.Call, refs []string) error {
	worktrees, err := call.Worktree.AllWorktrees(ctx)
	if err != nil {
		return err
	}
	isDropped := func(turn storedTurn) bool { return slices.Contains(refs, turn.Ref) }
	for _, w := range worktrees {
		file := turnsFile(ctl, call.In(w))
		turns, _ := file.read() // A damaged list offers no turn to anyone.
		dropped := slices.DeleteFunc(turns, func(turn storedTurn) bool { return !isDropped(turn) })
		if len(dropped) == 0 {
			continue
		}
		err := file.update(func(turns []storedTurn) ([]storedTurn, error) { return slices.DeleteFunc(turns, isDropped), nil })
		if err != nil {
			return err
		}
		if err := deleteTurns(ctx, ctl, w, dropped); err != nil {
			return err
		}
	}
	return nil
}

// Turns lists the kept turns of the call's task in its worktree, oldest first.
func Turns(ctl *control.Controller, call *control.Call) ([]view.Turn, error) {
	stored, err := taskTurns(ctl, call)
	var turns []view.Turn
	for _, turn := range stored {
		turns = append(turns, turn.Turn)
	}
	return turns, err
}

func taskTurns(ctl *control.Controller, call *control.Call) ([]storedTurn, error) {
	c, err := ctl.Task(call)
	if err != nil {
		return nil, err
	}
	turns, err := turnsFile(ctl, call).read()
	return slices.DeleteFunc(turns, func(turn storedTurn) bool { return turn.Task != c.ID }), err
}

// findTurn returns the turn with a number.
func findTurn(turns []storedTurn, number int) (*storedTurn, error) {
	i := slices.IndexFunc(turns, func(turn storedTurn) bool { return turn.Number == number })
	if i < 0 {
		return nil, fault.New(fault.NotFound, "the task has no turn %d here; only the latest %d are kept", number, KeptTurns).
			Try("run `stepseal turn list`")
	}
	return &turns[i], nil
}

// lastStanding returns the index of the latest turn that is not undone, or -1.
func lastStanding(turns []storedTurn) int {
	for i, turn := range slices.Backward(turns) {
		if !turn.Undone {
			return i
		}
	}
	return -1
}

// checkExists returns an error if git has lost the turn's trees.
func (t *storedTurn) checkExists(ctx context.Context, w *workspace.Worktree) error {
	types, err := w.ObjectTypes(ctx, []string{t.Before, t.After})
	if err == nil && slices.Contains(types, "") {
		return fault.New(fault.NotFound, "git no longer has the files of turn %d", t.Number).
			Try("`stepseal checkpoint list` shows the checkpoints that are left")
	}
	return err
}
