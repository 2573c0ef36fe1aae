package api

import (
	"time"

	"github.com/stepseal/stepseal/handoff/view"
)

// Board is everything that a workbench shows beside the pane.
type Board struct {
	Root    string             `json:"root"`
	Task    *view.Task         `json:"task"` // nil until there is a task
	Drift   *view.Drift        `json:"drift"`
	Inbox   []view.Item        `json:"inbox"`
	Run     *view.RunningCheck `json:"run"`
	Session *Session           `json:"session"`
	// LastViewed is when the previous workbench was closed. It is zero if another was open when this one started.
	LastViewed time.Time `json:"left,omitzero"`
	// Rounds is the worktree's latest run of unattended rounds, which may have ended with an earlier host.
	Rounds *view.Rounds `json:"rounds,omitempty"`
	// Offers is what one key would add to the task.
	Offers view.Offers `json:"offers"`
	// Peers are the agents of the other worktrees.
	Peers []Peer `json:"peers,omitempty"`
	// Overlaps are the tasks of other worktrees that have changed the same files.
	Overlaps []view.Overlap `json:"overlaps,omitempty"`
	// Problem says why the board may be out of date.
	Problem string `json:"problem,omitempty"`
}

// Worktree is one line of `stepseal status`.
type Worktree struct {
	Root    string        `json:"root"`
	Task    *view.Summary `json:"task"`
	Session *Session      `json:"session"`
	Waiting int           `json:"waiting"`
	Rounds  *view.Rounds  `json:"rounds,omitempty"` // the same as [Board.Rounds]
	// Attention is zero unless the worktree has an agent.
	Attention Attention      `json:"attention,omitzero"`
	Overlaps  []view.Overlap `json:"overlaps"`
}
