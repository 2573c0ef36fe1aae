package tui

import (
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

// board is the state that the host publishes, together with the lists that the sidebar derives from
// it.
type board struct {
	api.Board
	steps        []view.Step // the steps that were not dropped
	next         *view.Step  // the step that a bare verify would check
	files        []view.File
	contractRows []contractRow

	idCols int // the width of the longest step id
}

func newBoard(from api.Board) board {
	b := board{Board: from, files: changedFiles(from.Drift)}
	if b.Task == nil {
		return b
	}

	// The contract decides which step is next. The host sends the steps separately, so they are
	// put back into a copy of the contract first.
	withSteps := b.Task.Contract
	withSteps.Steps = nil
	for _, s := range b.Task.Steps {
		withSteps.Steps = append(withSteps.Steps, s.Step)
		if s.Status != contract.Dropped {
			b.steps = append(b.steps, s)
			b.idCols = max(b.idCols, len(s.ID.String()))
		}
	}

	next := withSteps.CurrentStep()
	if next != nil && withSteps.IsOpen() {
		b.next = &b.steps[b.stepIndex(next.ID)]
	}
	b.contractRows = contractRows(b.Task)
	return b
}

func (b *board) stepIndex(id contract.StepID) int {
	return slices.IndexFunc(b.steps, func(s view.Step) bool { return s.ID == id })
}

// changedFiles lists the files changed since the latest checkpoint, and then the unverified files
// changed before it. The earlier files are listed because they still have to pass before the step
// is sealed.
func changedFiles(d *view.Drift) []view.File {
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

// hasOpenTask reports whether there is a task that can still change.
func (b *board) hasOpenTask() bool { return b.Task != nil && b.Task.IsOpen() }

// failedStep returns a step whose latest verification did not seal it, or nil. It prefers the next
// step.
func (b *board) failedStep() *view.Step {
	if b.next != nil && b.next.FailedAttempt != nil {
		return b.next
	}
	if i := slices.IndexFunc(b.steps, func(s view.Step) bool { return s.FailedAttempt != nil }); i >= 0 {
		return &b.steps[i]
	}
	return nil
}

// set replaces the board. It keeps the current task if that is a later version, because the reply
// to a write can arrive before an older board does.
func (b *board) set(next api.Board) {
	isSameTask := b.Task != nil && next.Task != nil && next.Task.UID == b.Task.UID
	if isSameTask && next.Task.Version < b.Task.Version {
		next.Task = b.Task
	}
	*b = newBoard(next)
}

// setTask shows the task that a write returned, so that the next key acts on the new version.
func (b *board) setTask(task view.Task) {
	next := b.Board
	next.Task = &task
	b.set(next)
}
