package tui

import (
	"fmt"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func (m *model) undoLastTurn() { m.askToUndo(api.UndoParams{}) }

// undoShownTurn undoes the turn that is on view, or redoes it if it is undone.
func (d *diffView) undoShownTurn(m *model) {
	m.askToUndo(api.UndoParams{Number: d.shown.Turn.Number, Redo: d.shown.Turn.Undone})
}

func (d *diffView) undoHint() string {
	if d.shown.Turn.Undone {
		return "redo"
	}
	return "undo"
}

// askToUndo lists the files that would change, and changes them if the user confirms.
func (m *model) askToUndo(params api.UndoParams) {
	params.DryRun = true
	sendRequest(m, jobBlocking, "Comparing", call(api.TurnUndo, params), func(plan view.TurnApplied) {
		// The turn is named, so that one that ends meanwhile is not undone in its place.
		confirmed := api.UndoParams{Number: plan.Turn.Number, Redo: params.Redo}
		turn := fmt.Sprintf("the turn that %s ended at %s", plan.Turn.Harness, formatTime(plan.Turn.Ended, m.now()))
		question := &confirmation{
			title:    "Undo",
			text:     "Take out the changes of " + turn + "? Later edits stay, and you can put it back.",
			yesLabel: "undo it",
			onYes: func() {
				sendRequest(m, jobBlocking, "Changing the files", call(api.TurnUndo, confirmed), m.onTurnApplied)
			},
		}
		if params.Redo {
			question.title = "Redo"
			question.text = "Put back the changes of " + turn + "?"
			question.yesLabel = "put it back"
		}
		if len(plan.Sealed) > 0 {
			question.text += "\n\nSealed with those changes: " + strings.Join(plan.Sealed, ", ") + "."
		}
		for i := range plan.Files {
			question.list = append(question.list, plannedChange(&plan.Files[i]))
		}
		m.pushLayer(question)
	})
}

// plannedChange says what will happen to a file.
func plannedChange(file *view.File) string {
	verb := "change"
	switch file.Letter() {
	case "A":
		verb = "bring back"
	case "D":
		verb = "remove"
	}
	return muted.render(fitWidth(verb, len("bring back "))) + file.Name()
}

func (m *model) onTurnApplied(applied view.TurnApplied) {
	files := contract.Count(len(applied.Files), "file")
	text := "Put the turn back, in " + files + "."
	if applied.Turn.Undone {
		text = "Undid the turn, in " + files + ". The agent is told with your next prompt."
	}
	m.showToast(good, text)
	if d, ok := m.topLayer().(*diffView); ok && d.shown.Span != "" {
		d.reload(m, api.ChangesParams{Span: view.SpanTurn, Turn: applied.Turn.Number})
	}
}

func (d *diffView) olderTurn(m *model) { d.showTurnBeside(m, -1) }
func (d *diffView) newerTurn(m *model) { d.showTurnBeside(m, 1) }

// showTurnBeside shows the turn that is a number of places after the one on view.
func (d *diffView) showTurnBeside(m *model, places int) {
	sendRequest(m, jobBlocking, "Listing the turns", call(api.TurnList, api.None{}), func(turns []view.Turn) {
		for i, turn := range turns {
			if turn.Number == d.shown.Turn.Number && clampIndex(i+places, len(turns)) != i {
				d.reload(m, api.ChangesParams{Span: view.SpanTurn, Turn: turns[i+places].Number})
				return
			}
		}
		m.showToast(plain, "There is no other turn that way.")
	})
}

func needTurn(m *model) string {
	d, ok := findLayer[*diffView](m)
	return unless(ok && d.shown.Turn != nil, "That key acts on a turn.")
}

func isTurnOver(m *model) bool {
	return isLive(m.session) && m.session.State == api.Idle && m.board.Drift != nil && len(m.board.files) > 0
}
