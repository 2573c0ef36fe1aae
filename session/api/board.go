package api

import (
	"time"

	"github.com/stepseal/stepseal/handoff/view"
)

// Board is everything that a workbench shows beside the pane.
type Board struct {
	Root    string      `json:"root"`
	Task    *view.Task  `json:"task"` // none until a task is made
	Drift   *view.Drift `json:"drift"`
	Inbox   []view.Item `json:"inbox"`
	Run     *view.Run   `json:"run"`
	Session *Session    `json:"session"`
	// Left is when the last workbench was closed, if none was open when this one began.
	Left time.Time `json:"left,omitzero"`
	// Rounds is the latest run of unattended rounds, if this host has had one here.
	Rounds *view.Rounds `json:"rounds,omitempty"`
	// Problem says why the board may be out of date.
	Problem string `json:"problem,omitempty"`
}

// Worktree is one line of `stepseal status`.
type Worktree struct {
	Root    string        `json:"root"`
	Task    *view.Summary `json:"task"`
	Session *Session      `json:"session"`
	Waiting int           `json:"waiting"`
	Rounds  *view.Rounds  `json:"rounds,omitempty"` // as on the board
}
