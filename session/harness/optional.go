package harness

import (
	"context"
	"time"
)

// The interfaces in this file are optional, as is [Headless]. An adapter implements
// those that its harness supports, and a session works without the others.

// Meter reads the context usage and the quota from the native transcript. A session
// calls it after each hook and each change of state, so it must be cheap. If a harness
// sends these figures with its events, its adapter sets [Event.Reading] instead.
type Meter interface {
	Measure(native NativeSession) Reading
}

// Watcher reads the state of a harness that shows it only in its window title.
// A session calls it twice a second while there is output. It may use the screen to
// confirm that a dialog is open, but text that an agent printed must never change the answer.
type Watcher interface {
	Watch(title string, screen []Line) (State, *Limit)
}

// Driver sends commands to a harness without keystrokes, so the user's draft is not
// touched. runDir is the launch's private directory. Each method returns when the harness
// has taken the command. The harness's events later confirm that it ran.
type Driver interface {
	Prompt(ctx context.Context, runDir, text string) error
	Compact(ctx context.Context, runDir string) error
}

// SessionLister finds the conversations that a harness had without stepseal.
type SessionLister interface {
	// Conversations lists the conversations that took place in where.Dir or below it (see
	// [Installation.Covers]), in any order.
	// If the harness has never run, the list is empty and there is no error.
	Conversations(ctx context.Context, where Installation) ([]Conversation, error)
}

// Sharer can continue under one login a conversation that took place under another.
type Sharer interface {
	// Share copies a conversation, and nothing else, to where an installation will find it. It returns the copy.
	Share(native NativeSession, to Installation) (NativeSession, error)
}

// Finisher has work to do after its harness exits, before spec.RunDir is removed.
// If the host was killed, the next host calls every Finisher for each leftover launch.
// Then only spec.RunDir is set, and the launch may belong to another harness.
type Finisher interface {
	Finish(spec Spec) error
}

// Installation is one user's installation of a harness, seen from one directory.
type Installation struct {
	Dir     string
	Env     []string
	Command []string // with the program resolved; nil if the harness is not installed
}

// Conversation describes one native session in a list.
type Conversation struct {
	Native      NativeSession
	Dir         string // where it ran; the folder may no longer exist
	Updated     time.Time
	FirstPrompt string // its first prompt, or its title
}

// State is what a harness says that it is doing. The empty State means unknown.
type State string

// The states that a harness can report.
const (
	Idle    State = "idle"
	Working State = "working"
	Blocked State = "blocked" // a dialog waits for the user
)

// Reading is what a harness reports about its resources. A nil field was not reported.
type Reading struct {
	Usage *Usage
	Quota *Quota
	Limit *Limit
	Cost  *RunningCost
}

// RunningCost is what a conversation has cost so far, from a harness whose transcript does not say.
type RunningCost struct {
	Conversation string
	Dollars      float64
}

// Usage is the size of the context, in tokens. Used comes from the latest response and
// includes cached tokens; it is never a sum over requests. Zero means unknown, for example
// between a compaction and the next response.
type Usage struct {
	Used   int
	Window int
}

// Quota is how much of a subscription's usage allowance has been used.
type Quota struct {
	Percent float64
	Reset   time.Time // zero if unknown
}

// Limit says that the latest turn was stopped by a usage limit.
type Limit struct {
	Reset time.Time // zero if unknown
	// At is when the request was refused, if a transcript says so. Such a limit counts even while the harness retries.
	At time.Time
}

// Threshold says when the context should be compacted: at a percentage of the
// window or at a number of tokens, whichever comes first. A zero field is ignored.
type Threshold struct {
	Percent int
	Tokens  int
}
