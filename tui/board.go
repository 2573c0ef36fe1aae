package tui

import (
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

// board is the host's board, with what the panes derive from it.
type board struct {
	api.Board
	steps []view.Step // without those that were dropped
	next  *view.Step  // the one that verify would take
	files []view.File
	terms []term

	idCols int // of the longest step id
}

func newBoard(from api.Board) board {
	b := board{Board: from, files: filesOf(from.Drift)}
	if b.Task == nil {
		return b
	}
	// The contract knows which step is next, but travels without its steps.
	rules := b.Task.Contract
	rules.Steps = nil
	for _, s := range b.Task.Steps {
		rules.Steps = append(rules.Steps, s.Step)
		if s.Status != contract.Dropped {
			b.steps, b.idCols = append(b.steps, s), max(b.idCols, len(s.ID.String()))
		}
	}
	next := rules.Current()
	if next == nil {
		next = rules.Next()
	}
	if next != nil && rules.Open() {
		b.next = &b.steps[b.stepIndex(next.ID)]
	}
	b.terms = termsOf(b.Task)
	return b
}

func (b *board) stepIndex(id contract.StepID) int {
	return slices.IndexFunc(b.steps, func(s view.Step) bool { return s.ID == id })
}

// filesOf lists the drift, and then the unverified files that a checkpoint has
// taken out of it: they still stand between the step and its seal.
func filesOf(d *view.Drift) []view.File {
	if d == nil {
		return nil
	}
	files := slices.Clone(d.Files)
	listed := map[contract.Path]bool{}
	for _, f := range d.Files {
		listed[f.Path] = true
	}
	for _, f := range d.Unverified {
		if !listed[f.Path] {
			files = append(files, f)
		}
	}
	return files
}

// open reports whether there is a task that can still change.
func (b *board) open() bool { return b.Task != nil && b.Task.Open() }

// setback is the step whose latest check went wrong, or nil.
func (b *board) setback() *view.Step {
	if b.next != nil && b.next.FailedAttempt != nil {
		return b.next
	}
	if i := slices.IndexFunc(b.steps, func(s view.Step) bool { return s.FailedAttempt != nil }); i >= 0 {
		return &b.steps[i]
	}
	return nil
}

// show takes a board, but keeps a later version of its task: a write's result may have come first.
func (b *board) show(next api.Board) {
	if b.Task != nil && next.Task != nil && next.Task.UID == b.Task.UID && next.Task.Version < b.Task.Version {
		next.Task = b.Task
	}
	*b = newBoard(next)
}

// showTask takes the task from a write's result, so that the next key acts on it.
func (b *board) showTask(task view.Task) {
	next := b.Board
	next.Task = &task
	b.show(next)
}
