package changes

import (
	"context"
	"fmt"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// UndoOptions says which turn to undo or to redo.
type UndoOptions struct {
	// Number is the turn. Zero means the latest that is not undone, or for a redo the one after that.
	Number int
	Redo   bool
	DryRun bool
}

func (opts UndoOptions) verb() string {
	if opts.Redo {
		return "redo"
	}
	return "undo"
}

// Undo takes a turn's changes out of the working tree, or puts them back. Edits that
// were made since are kept. If they touch the same lines, nothing is changed.
func Undo(ctx context.Context, ctl *control.Controller, call *control.Call, opts UndoOptions) (applied view.TurnApplied, err error) {
	if err := call.Actor.MustBePerson(opts.verb() + " a turn"); err != nil {
		return applied, err
	}
	unlock, err := ctl.LockWorktree(ctx, call)
	if err != nil {
		return applied, err
	}
	defer unlock()

	c, err := ctl.ExpectedTask(call)
	if err != nil {
		return applied, err
	}
	turns, err := taskTurns(ctl, call.ForTask(c.ID))
	if err != nil {
		return applied, err
	}
	turn, err := chooseTurn(turns, opts)
	if err != nil {
		return applied, err
	}

	w := call.Worktree
	present, err := tree.Snapshot(ctx, w)
	if err != nil {
		return applied, err
	}
	target, err := turn.targetTree(ctx, w, present, opts)
	if err != nil {
		return applied, err
	}
	changed, err := w.Diff(ctx, present.Tree, target)
	if err != nil {
		return applied, err
	}
	applied = view.TurnApplied{Turn: turn.Turn, Files: tree.Files(&c, changed)}
	if !opts.Redo {
		applied.Sealed = stepsSealedWith(ctl, &c, turn)
	}
	if opts.DryRun {
		return applied, nil
	}

	// From here on, a caller that leaves must not leave half of the files written.
	ctx = context.WithoutCancel(ctx)
	originals := turn.originalsDir(ctl, w)
	err = w.Restore(ctx, present, target, workspace.Originals{SaveIn: originals, ReuseFrom: []string{originals}})
	ctl.ReportTreeChanged(call.ForTask(c.ID))
	if err != nil {
		return view.TurnApplied{}, err
	}
	applied.Turn.Undone = !opts.Redo
	ctl.Bulletins.Post(w.ID, turn.String(), undoBulletin(&applied))
	return applied, turnsFile(ctl, call).update(func(turns []storedTurn) ([]storedTurn, error) {
		if stored, err := findTurn(turns, turn.Number); err == nil {
			stored.Undone = applied.Turn.Undone
		}
		return turns, nil
	})
}

func chooseTurn(turns []storedTurn, opts UndoOptions) (*storedTurn, error) {
	if opts.Number == 0 {
		i := lastStanding(turns)
		if opts.Redo {
			i++
		}
		if i < 0 || i == len(turns) {
			return nil, fault.New(fault.NotFound, "there is no turn to %s", opts.verb()).Try("`stepseal turn list` shows the turns that changed files")
		}
		return &turns[i], nil
	}

	turn, err := findTurn(turns, opts.Number)
	switch {
	case err != nil:
		return nil, err
	case turn.Undone && !opts.Redo:
		return nil, fault.New(fault.Conflict, "turn %d is already undone", turn.Number).Try("`stepseal turn redo %d` puts it back", turn.Number)
	case !turn.Undone && opts.Redo:
		return nil, fault.New(fault.Conflict, "turn %d is not undone", turn.Number).Try("run `stepseal turn list`")
	}
	return turn, nil
}

// targetTree returns the present tree without the turn's changes, or for a redo with them.
func (t *storedTurn) targetTree(ctx context.Context, w *workspace.Worktree, present workspace.Snapshot, opts UndoOptions) (string, error) {
	if err := t.checkExists(ctx, w); err != nil {
		return "", err
	}
	from, to := t.After, t.Before
	if opts.Redo {
		from, to = to, from
	}
	merged, conflicts, err := w.MergeTrees(ctx, from, present.Tree, to)
	if err != nil {
		return "", err
	}
	if len(conflicts) > 0 {
		return "", fault.New(fault.Conflict, "cannot %s turn %d, because the same lines of %s have changed since; no file was changed",
			opts.verb(), t.Number, redact.Line(strings.Join(conflicts, ", "))).
			Try("see the turn with `stepseal diff turn %d`, and edit by hand", t.Number)
	}

	// A file that the turn only made visible, by editing .gitignore, was there before it and must stay.
	var skipped []string
	for _, file := range t.Skipped {
		skipped = append(skipped, string(file.Path))
	}
	target, _, err := workspace.KeepUnrecorded(ctx, w, present, merged, skipped)
	return target, err
}

// stepsSealedWith returns the titles of the steps that were sealed after a turn began.
func stepsSealedWith(ctl *control.Controller, c *contract.Contract, turn *storedTurn) []string {
	var titles []string
	for _, step := range c.Steps {
		if step.Seal == nil {
			continue
		}
		cp, err := ctl.Records.Checkpoint(c.ID, step.Seal.Checkpoint)
		if err == nil && cp.At.After(turn.Began) {
			titles = append(titles, step.Title)
		}
	}
	return titles
}

// undoBulletin tells an agent that the files are no longer as it remembers them.
func undoBulletin(applied *view.TurnApplied) string {
	if len(applied.Files) == 0 {
		return ""
	}
	files := make([]contract.FileVersion, len(applied.Files))
	for i, file := range applied.Files {
		files[i].Path = file.Path
	}
	action := "put back the file changes of a turn that they had undone"
	if applied.Turn.Undone {
		action = "undid the file changes of an earlier turn"
	}
	return fmt.Sprintf("stepseal: the user %s, in %s. Read those files again before you edit them.", action, contract.FileNames(files))
}
