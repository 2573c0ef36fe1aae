package api

import (
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
)

// The methods with which a person looks over an agent's changes.
const (
	Changes  Method[ChangesParams, view.Changes]  = "changes"
	TurnList Method[None, []view.Turn]            = "turn.list"
	TurnUndo Method[UndoParams, view.TurnApplied] = "turn.undo"

	CommentList Method[None, []view.Comment] = "comment.list"
	// CommentSave adds a comment, or replaces the text of the one with its id. It returns all of them.
	CommentSave Method[view.Comment, []view.Comment] = "comment.save"
	// CommentDrop returns the comments that are left.
	CommentDrop Method[int, []view.Comment] = "comment.drop"
	// CommentSend returns the comments that it sent.
	CommentSend Method[None, []view.Comment] = "comment.send"
)

// ChangesParams selects the changes of a turn, a step or the task.
type ChangesParams struct {
	Span view.Span       `json:"span,omitempty"` // the default is the last turn, or the step if there is none
	Turn int             `json:"turn,omitempty"`
	Step contract.StepID `json:"step,omitempty"`
}

// UndoParams asks to undo a turn, or to redo it.
type UndoParams struct {
	Number int  `json:"number,omitempty"` // the default is the last turn
	Redo   bool `json:"redo,omitempty"`
	DryRun bool `json:"dry_run,omitempty"`
}
