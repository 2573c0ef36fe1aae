package api

import (
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
)

// SessionWait returns when a session meets a condition.
const SessionWait Method[WaitParams, Waited] = "session.wait"

// Activity sums up an agent for someone who runs several.
type Activity string

// These are the activities. A shell has none.
const (
	ActivityUnknown  Activity = "unknown" // it is starting, or does not report its state
	ActivityWorking  Activity = "working"
	ActivityIdle     Activity = "idle"     // it has not had a turn yet
	ActivityFinished Activity = "finished" // its turn has ended
	ActivityAsks     Activity = "asks"     // a dialog of its own, or its item in the inbox, waits for an answer
	ActivityStopped  Activity = "stopped"  // it has failed, hit a limit or exited
)

// NeedsUser reports whether an agent has done what it can, and now waits for its user.
func (a Activity) NeedsUser() bool {
	return a == ActivityFinished || a == ActivityAsks || a == ActivityStopped
}

// Attention is what an agent is doing, and since when.
type Attention struct {
	Activity Activity  `json:"activity"`
	Since    time.Time `json:"since,omitzero"`
}

// Peer is the agent of another worktree.
type Peer struct {
	Root string `json:"root"`
	Attention
	// Seen says that a workbench has shown the agent since it finished or stopped.
	Seen bool `json:"seen"`
}

// IsWaiting reports whether the user should go to the agent. A question waits until it is answered.
func (p *Peer) IsWaiting() bool {
	return p.Activity == ActivityAsks || (p.Activity.NeedsUser() && !p.Seen)
}

// The conditions of [WaitParams.For].
const (
	UntilNeeded = ""       // the agent is not working, for whatever reason
	UntilIdle   = "idle"   // the agent is waiting for a prompt
	UntilAsks   = "asks"   // see [ActivityAsks]
	UntilSealed = "sealed" // a step has been sealed since the agent's latest prompt
	UntilExited = "exited"
)

// WaitParams says what to wait for.
type WaitParams struct {
	For string `json:"for,omitempty"`
	// Any waits for the agent of any worktree. Of several, the one that has waited longest is returned.
	Any     bool              `json:"any,omitempty"`
	Timeout contract.Duration `json:"timeout,omitempty"` // zero means no limit
}

// Waited is the session that met the condition.
type Waited struct {
	Session
	Attention
	Overlaps []view.Overlap `json:"overlaps"`
}
