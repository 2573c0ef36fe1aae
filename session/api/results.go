package api

import (
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
)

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

// Session is one harness in a pty. One that has exited is kept, with its
// screen, until it is stopped or replaced.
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
	// Lost says that it ended with a host that was killed, or with the machine.
	Lost bool `json:"lost,omitempty"`
	// Reset is when its usage limit ends, if that is known.
	Reset  time.Time `json:"reset,omitzero"`
	Notice *Notice   `json:"notice,omitempty"`
}

// Notice is what a session's user should know now, and what one key would do about it.
type Notice struct {
	Kind NoticeKind `json:"kind"`
	Text string     `json:"text"`
	// Offer completes "press the key to ...". [SessionAccept] does it.
	Offer string `json:"offer,omitempty"`
}

// NoticeKind is what a notice is about.
type NoticeKind string

// The kinds of notice. The last three only inform.
const (
	NoticeLost         NoticeKind = "lost"
	NoticeFailedLaunch NoticeKind = "failed_launch"
	NoticeExited       NoticeKind = "exited"
	NoticeLimit        NoticeKind = "limit"
	NoticeFull         NoticeKind = "full" // compaction failed, or did not help
	NoticeCompactSoon  NoticeKind = "compact_soon"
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
	Models    []string `json:"models"`            // a few to choose from
	Person    bool     `json:"person"`            // a shell, not an agent
}

// Switched is the result of a switch. With no task there is nothing to hand
// over, so it has no ticket.
type Switched struct {
	Session Session               `json:"session"`
	Ticket  *view.Handoff         `json:"ticket"`
	Resumed bool                  `json:"resumed"`
	Parked  contract.CheckpointID `json:"parked,omitempty"`
}

// Conversation is a native session that could be adopted.
type Conversation struct {
	ID      string    `json:"id"`
	Harness string    `json:"harness"`
	Title   string    `json:"title"` // of the harness
	Updated time.Time `json:"updated"`
	Opening string    `json:"opening"`
}

// Adopted is the task made of a conversation, and the session that carries it on.
type Adopted struct {
	Task contract.TaskID `json:"task"`
	Switched
}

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

// Trusted is the repository's configuration as a person accepted it.
type Trusted struct {
	Path    string   `json:"path"`
	Content string   `json:"content,omitempty"`
	Created bool     `json:"created"`
	Unknown []string `json:"unknown"` // keys that are ignored, each with its line
	// Policy is the routing policy at PolicyPath, if there is one.
	Policy     string `json:"policy,omitempty"`
	PolicyPath string `json:"policy_path,omitempty"`
}

// Host describes a repository's background process.
type Host struct {
	Running  bool   `json:"running"`
	PID      int    `json:"pid"`
	StateDir string `json:"state_dir"`
	Version  string `json:"version,omitempty"`
	Sessions int    `json:"sessions"`
}
