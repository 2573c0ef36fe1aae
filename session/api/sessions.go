package api

import (
	"encoding/json"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api/pane"
)

// PromptPrefix is the prefix of every prompt that stepseal sends, so that none is
// mistaken for the user's words.
const PromptPrefix = "[stepseal]"

// StartParams asks for a session.
type StartParams struct {
	Harness string   `json:"harness,omitempty"`
	Command []string `json:"command,omitempty"` // a command to run instead of a harness
	Args    []string `json:"args,omitempty"`    // extra arguments for the harness
	Model   string   `json:"model,omitempty"`
	// Size and Outer describe the pane that the session will be shown in, if one is known.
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
	Work  string `json:"work,omitempty"`  // the default is Carry
	Fresh bool   `json:"fresh,omitempty"` // do not resume the target's native session
	// Message is what the user tells the next agent.
	Message string `json:"message,omitempty"`
	// Ask first has the running agent write its notes for the next one, if it is idle.
	Ask bool `json:"ask,omitempty"`
	// AskTimeout is how long it may take over them. Zero means [DefaultAskTimeout].
	AskTimeout contract.Duration `json:"ask_timeout,omitempty"`
}

// DefaultAskTimeout is how long a switch waits for the outgoing agent's notes.
const DefaultAskTimeout = 90 * time.Second

// AdoptParams asks to adopt a conversation. If it names no harness, the
// conversation's own harness resumes it.
type AdoptParams struct {
	StartParams
	ID string `json:"id"` // the conversation's id, or a prefix of it
}

// HookParams is one hook's payload.
type HookParams struct {
	Payload json.RawMessage `json:"payload"`
}

// State is what a session is doing, as far as it reports it.
type State string

// The states of a session. A harness that reports nothing stays Unknown.
const (
	Unknown State = "unknown"
	Idle    State = "idle"
	Working State = "working"
	Blocked State = "blocked" // a dialog waits for the user
	Errored State = "error"   // its last turn failed
	Limited State = "limited" // a usage limit has stopped it
	Exited  State = "exited"
)

// Session is one harness in a pty. A session that has exited is kept, with
// its screen, until it is stopped or replaced.
type Session struct {
	ID       string    `json:"id"`
	Harness  string    `json:"harness"`
	Title    string    `json:"title"`
	Model    string    `json:"model,omitempty"`
	State    State     `json:"state"`
	PID      int       `json:"pid"`
	Context  *Context  `json:"context"`
	ExitCode *int      `json:"exit_code,omitempty"`
	Person   bool      `json:"person"` // a shell, not an agent
	Worktree string    `json:"worktree"`
	Started  time.Time `json:"started"`
	// Lost says that the session ended because its host was killed or the machine went down.
	Lost bool `json:"lost,omitempty"`
	// Reset is when the harness's usage limit ends, if that is known.
	Reset  time.Time `json:"reset,omitzero"`
	Notice *Notice   `json:"notice,omitempty"`
}

// Notice is what a session's user should know now, and what one key would do about it.
type Notice struct {
	Kind NoticeKind `json:"kind"`
	Text string     `json:"text"`
	// Offer completes "press the key to ...". [SessionAccept] takes the offer.
	Offer string `json:"offer,omitempty"`
}

// NoticeKind is what a notice is about.
type NoticeKind string

// The kinds of notice. Those from NoticeCompacting on need no action from the user.
const (
	NoticeLost         NoticeKind = "lost"
	NoticeFailedLaunch NoticeKind = "failed_launch"
	NoticeExited       NoticeKind = "exited"
	NoticeLimit        NoticeKind = "limit"
	NoticeFull         NoticeKind = "full" // compaction failed, or did not help
	NoticeCompactSoon  NoticeKind = "compact_soon"
	NoticeNewTask      NoticeKind = "new_task"  // the user may be starting on another job
	NoticeUnwatched    NoticeKind = "unwatched" // the agent works where stepseal cannot follow it, or without hooks
	NoticeCompacting   NoticeKind = "compacting"
	NoticeQuota        NoticeKind = "quota"
	NoticeVersion      NoticeKind = "version"
)

// Context is how full a session's context window is, in tokens.
type Context struct {
	Used   int `json:"used"`
	Window int `json:"window"` // 0 if the harness does not say
	// Uncertain says that more is in use than the reported window could hold.
	Uncertain bool `json:"uncertain,omitempty"`
}

// Screen is a session's visible text.
type Screen struct {
	Session Session `json:"session"`
	Text    string  `json:"text"`
}

// Harness is an entry of the harness menu.
type Harness struct {
	Name      string   `json:"name"`
	Title     string   `json:"title"`
	Installed bool     `json:"installed"`
	Install   string   `json:"install,omitempty"` // how to get it
	Resumable bool     `json:"resumable"`         // a switch would continue its native session
	Models    []string `json:"models"`            // a few models to choose from
	Person    bool     `json:"person"`            // a shell, not an agent
}

// Switched is the result of a switch. With no task there is nothing to hand
// over, so it has no ticket.
type Switched struct {
	Session Session               `json:"session"`
	Ticket  *view.Handoff         `json:"ticket"`
	Resumed bool                  `json:"resumed"`
	Parked  contract.CheckpointID `json:"parked,omitempty"`
	// ParkedEarlier lists the work that was parked before, and has not been brought back either.
	ParkedEarlier []contract.CheckpointID `json:"parked_earlier,omitempty"`
	// Notes is the entry that holds the outgoing agent's notes, if it was asked for them.
	Notes record.ID `json:"notes,omitempty"`
	// NoNotes says why there are none, although they were asked for.
	NoNotes string `json:"no_notes,omitempty"`
}

// Conversation is a native session that could be adopted.
type Conversation struct {
	ID      string    `json:"id"`
	Harness string    `json:"harness"`
	Title   string    `json:"title"` // the harness's title
	Updated time.Time `json:"updated"`
	Opening string    `json:"opening"`
	// Folder is where it ran, relative to the root of the caller's worktree.
	Folder string `json:"folder"`
	// Worktree is the root of the worktree in which it would be adopted.
	Worktree  string `json:"worktree"`
	Elsewhere bool   `json:"elsewhere"` // that is not the caller's worktree
}

// Adopted is the task that was created from a conversation, and the session that continues it.
type Adopted struct {
	Task contract.TaskID `json:"task"`
	Switched
}
