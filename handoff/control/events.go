package control

import (
	"slices"
	"sync"

	"github.com/stepseal/stepseal/handoff/contract"
)

// Event tells subscribers that something has changed. It is one of the structs
// in this file. Events are not stored: a subscriber reads what it needs again.
type Event interface {
	// Where names the task and the worktree that the event is about.
	Where() Source
}

// Source is the task and the worktree that an event is about.
type Source struct {
	Task     contract.TaskID
	Worktree string // its id
}

// Where implements [Event] for the structs that embed a Source.
func (s Source) Where() Source { return s }

// TaskChanged says that a worktree's current task has changed, or that another
// task has become current. It is sent once for each worktree that works on the task.
type TaskChanged struct{ Source }

// StepSealed says that a step was sealed in a worktree, by whatever means.
type StepSealed struct {
	Source
	Step contract.StepID
	By   contract.Actor
}

// CheckpointTaken says that a worktree has a new checkpoint.
type CheckpointTaken struct {
	Source
	Checkpoint contract.CheckpointID
}

// InboxChanged says that what waits for a person has changed. Every worktree
// shows the whole repository's inbox, so this concerns them all.
type InboxChanged struct{ Source }

// TicketChanged says that a handoff or a round was opened or has moved on.
type TicketChanged struct {
	Source
	Ticket contract.TicketID
}

// TreeChanged says that a worktree's files may have changed.
type TreeChanged struct{ Source }

// CheckProgress says that a check has started, printed something or ended.
type CheckProgress struct{ Source }

// Bus delivers events to subscribers. Its zero value is ready to use.
type Bus struct {
	mu          sync.Mutex // guards subscribers; it is not held while they run
	subscribers []*subscriber
}

type subscriber struct{ receive func(Event) }

// Subscribe calls receive with every later event, until cancel is called.
//
// receive runs on the publisher's goroutine, which may hold any lock that comes
// before the write lock. It must only queue the event, and never block.
func (b *Bus) Subscribe(receive func(Event)) (cancel func()) {
	added := &subscriber{receive}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.subscribers = append(b.subscribers, added)
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		// A publisher may still be ranging over the old slice, so it is copied.
		b.subscribers = slices.DeleteFunc(slices.Clone(b.subscribers), func(s *subscriber) bool { return s == added })
	}
}

// Publish sends events to every subscriber, in order.
func (b *Bus) Publish(events ...Event) {
	b.mu.Lock()
	subscribers := b.subscribers
	b.mu.Unlock()
	for _, event := range events {
		for _, s := range subscribers {
			s.receive(event)
		}
	}
}
