package view

import (
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
)

// Forgotten says where a text was removed, and where it still is. It never holds the text.
type Forgotten struct {
	// Marker now stands in the text's place.
	Marker string `json:"marker"`
	// Records and Files count the stored records and the files that held the text.
	Records int `json:"records"`
	Files   int `json:"files"`
	// ChangedChecks lists the checks of open tasks that held the text, as they are now.
	ChangedChecks []string `json:"changed_checks"`

	// Checkpoints lists those that hold the text in a file, or did.
	Checkpoints []HoldingCheckpoint `json:"checkpoints"`
	// OtherCopies describes what else holds the text, or did, and can only be dropped whole.
	OtherCopies []string `json:"other_copies"`
	// Dropped is true if the checkpoints and the other copies have been dealt with.
	Dropped bool `json:"dropped"`

	// Pushed lists the tasks that went to a remote, or came from one, with the text.
	Pushed []PushedText `json:"pushed"`
	// Remaining describes where the text is that stepseal cannot or may not remove.
	Remaining []string `json:"remaining"`
}

// CanDrop reports whether dropping would remove the text from more places.
func (f *Forgotten) CanDrop() bool {
	isDroppable := func(cp HoldingCheckpoint) bool { return cp.Remedy != RemedyNone }
	return !f.Dropped && (len(f.OtherCopies) > 0 || slices.ContainsFunc(f.Checkpoints, isDroppable))
}

// HoldingCheckpoint is a checkpoint with files that hold a text.
type HoldingCheckpoint struct {
	Task   contract.TaskID       `json:"task"`
	ID     contract.CheckpointID `json:"id"`
	Files  []contract.Path       `json:"files"`
	Remedy Remedy                `json:"remedy"`
}

// Remedy is how a checkpoint is rid of a text.
type Remedy string

// A checkpoint is dropped only if `checkpoint prune` could delete it.
const (
	RemedyDrop    Remedy = "drop"
	RemedyRewrite Remedy = "rewrite" // it stays, with the marker in those files
	RemedyNone    Remedy = "none"    // the user's own commits hold the same files
)

// PushedText is a task that a remote has with a text in it.
type PushedText struct {
	Task contract.TaskID `json:"task"`
	Ref  string          `json:"ref"` // its ref on the remote
}
