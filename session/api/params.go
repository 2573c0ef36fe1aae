package api

import (
	"encoding/json"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/session/api/pane"
)

// CreateParams is a new task.
type CreateParams struct {
	Plan contract.Plan `json:"plan"`
	Repo string        `json:"repo,omitempty"`
}

// How a verification is asked for.
const (
	Verify  = ""        // a person runs the checks
	Claim   = "claim"   // anyone says that the step is finished
	Confirm = "confirm" // a person vouches for a step that has no check
)

// VerifyParams asks for checks to be run.
type VerifyParams struct {
	Step  contract.StepID `json:"step,omitempty"` // none: the step being worked on, else the next
	How   string          `json:"how,omitempty"`
	Text  string          `json:"text,omitempty"`  // the words of a claim
	Rerun bool            `json:"rerun,omitempty"` // do not reuse evidence
	// Patience is how long to wait before answering "running"; none is for ever.
	Patience contract.Duration `json:"patience,omitempty"`
}

// ResumeParams asks for the packet.
type ResumeParams struct {
	Budget int `json:"budget,omitempty"` // in bytes; none is the default
}

// HandoffParams opens a handoff ticket.
type HandoffParams struct {
	Target string `json:"target"`
	Source string `json:"source,omitempty"`
}

// DecideParams answers inbox items.
type DecideParams struct {
	Items   []contract.ItemID `json:"items,omitempty"`
	All     bool              `json:"all,omitempty"` // every open item of the task
	Approve bool              `json:"approve"`
	Why     string            `json:"why,omitempty"`
}

// CheckpointParams describes a checkpoint.
type CheckpointParams struct {
	Message  string `json:"message,omitempty"`
	Platform string `json:"platform,omitempty"`
}

// DiffParams selects a diff.
type DiffParams struct {
	From  contract.CheckpointID `json:"from,omitempty"` // none: the latest
	To    contract.CheckpointID `json:"to,omitempty"`   // none: the working tree
	Paths []contract.Path       `json:"paths,omitempty"`
}

// PruneParams says how many of the latest checkpoints to keep, beside those cited.
type PruneParams struct {
	Keep int `json:"keep"`
}

// OwnPrompt opens every prompt that stepseal sends, so that none is ever taken
// for the user's words.
const OwnPrompt = "[stepseal]"

// StartParams asks for a session.
type StartParams struct {
	Harness string   `json:"harness,omitempty"`
	Command []string `json:"command,omitempty"` // instead of a harness
	Args    []string `json:"args,omitempty"`    // for the harness
	Model   string   `json:"model,omitempty"`
	// Size and Outer describe the pane that it will be shown in, if one is known.
	Size  pane.Size  `json:"size"`
	Outer pane.Outer `json:"outer"`
}

// What a switch does with unverified work.
const (
	Carry       = "carry"  // leave it in the tree, labelled as unverified
	VerifyFirst = "verify" // verify the current step; anything but a seal cancels the switch
	Park        = "park"   // keep it in a checkpoint, and start from the accepted one
)

// SwitchParams hands the worktree to another harness.
type SwitchParams struct {
	StartParams
	Work  string `json:"work,omitempty"`  // none is Carry
	Fresh bool   `json:"fresh,omitempty"` // do not resume its native session
}

// AdoptParams takes over a conversation. With no harness named, its own resumes it.
type AdoptParams struct {
	StartParams
	ID string `json:"id"` // or the start of one
}

// HookParams is one hook's payload.
type HookParams struct {
	Payload json.RawMessage `json:"payload"`
}

// StopParams stops the host.
type StopParams struct {
	Force bool `json:"force,omitempty"` // even if that ends running sessions
}
