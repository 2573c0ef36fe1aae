package api

import (
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
)

// Method is a call that the host serves, with parameters P and result R.
type Method[P, R any] string

// None is the parameters or result of a method that has none.
type None struct{}

// The methods of sessions and of the host itself.
const (
	Harnesses      Method[None, []Harness]        = "harness.list"
	SessionStart   Method[StartParams, Session]   = "session.start"
	SessionSwitch  Method[SwitchParams, Switched] = "session.switch"
	SessionList    Method[None, []Session]        = "session.list"
	SessionScreen  Method[None, Screen]           = "session.screen"
	SessionSend    Method[string, Session]        = "session.send"
	SessionCompact Method[None, Session]          = "session.compact"
	SessionStop    Method[None, Session]          = "session.stop"
	// SessionAccept takes the offer of the session's notice, if the notice is still of the given kind.
	SessionAccept Method[NoticeKind, Session] = "session.accept"
	// SessionPreview returns the packet that a switch to the named harness would deliver.
	SessionPreview Method[string, view.Packet]  = "session.preview"
	Conversations  Method[None, []Conversation] = "adopt.list"
	Adopt          Method[AdoptParams, Adopted] = "adopt"
	Hook           Method[HookParams, string]   = "hook"

	Init       Method[None, Trusted]        = "init"
	Trust      Method[None, Trusted]        = "trust"
	Status     Method[None, []Worktree]     = "status"
	Caller     Method[None, contract.Actor] = "caller" // returns who the host thinks the caller is
	HostStatus Method[None, Host]           = "host.status"
	HostStop   Method[StopParams, Host]     = "host.stop"

	// WatchedFolders counts the folders that the host watches in the caller's worktree. Its error says why there are none.
	WatchedFolders Method[None, int] = "host.watched"
)

// The methods that keep their connection open.
const (
	// Watch sends a Board at once and after every change.
	Watch Method[None, Board] = "watch"
	// Attach turns the connection into the pane stream of the session with the given id.
	Attach Method[string, None] = "attach"
)
