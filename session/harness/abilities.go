package harness

import (
	"context"
	"time"
)

// The interfaces here are optional. An adapter has those that its harness
// allows, and a session does without the rest. [Headless] is one more.

// Meter reads the context and the quota from the native transcript. A session
// asks after each hook and change of state, so it must be cheap. A harness
// that pushes its figures puts them in [Event.Reading] instead.
type Meter interface {
	Measure(native Native) Reading
}

// Watcher reads the state of a harness that shows it only in its window title.
// A session asks twice a second while there is output. The screen may confirm
// a dialog that the title allows for; text that an agent printed must never
// change the answer.
type Watcher interface {
	Watch(title string, screen []Line) (State, *Limit)
}

// Driver gives orders without keystrokes, which leaves a draft alone. runDir is
// that of the launch. Each returns once the order is handed over; the
// harness's events then confirm it.
type Driver interface {
	Prompt(ctx context.Context, runDir, text string) error
	Compact(ctx context.Context, runDir string) error
}

// SessionLister finds the conversations that a harness had without stepseal.
type SessionLister interface {
	// Conversations lists those held in where.Dir, in any order. A harness
	// that has never run has none, and that is no error.
	Conversations(ctx context.Context, where Where) ([]Conversation, error)
	// Replay reads one whole: the user's own prompts, oldest first, and the
	// agent's last doings.
	Replay(ctx context.Context, where Where, native Native) (prompts []string, memory Memory, err error)
}

// Finisher has work to do once its harness has exited, before spec.RunDir is removed.
// After a host was killed, it is given a spec that has only RunDir, of any harness.
type Finisher interface {
	Finish(spec Spec) error
}

// Where is one user's installation of a harness, seen from one directory.
type Where struct {
	Dir     string
	Env     []string
	Command []string // resolved; nil if the harness is not installed
}

// Conversation is a native session in a list.
type Conversation struct {
	Native  Native
	Updated time.Time
	Opening string // its first prompt, or its title
}

// State is what a harness says that it is doing. Empty is unknown.
type State string

// The states that a harness can report.
const (
	Idle    State = "idle"
	Working State = "working"
	Blocked State = "blocked" // a dialog waits for the user
)

// Reading is what a harness reports of its resources. A nil part says nothing.
type Reading struct {
	Usage *Usage
	Quota *Quota
	Limit *Limit
}

// Usage is the context in use, in tokens: that of the latest response, cache
// included, and never a sum over requests. Zero is unknown, as it is after a
// compaction until the next response.
type Usage struct {
	Used   int
	Window int
}

// Quota is how much of a usage allowance is gone.
type Quota struct {
	Percent float64
	Reset   time.Time // zero if unknown
}

// Limit says that the latest turn was stopped by a usage limit.
type Limit struct {
	Reset time.Time // zero if unknown
}

// Threshold is when the context should be compacted: at a percentage of the
// window or at a number of tokens, whichever comes first. Zero is never.
type Threshold struct {
	Percent int
	Tokens  int
}
