package screen

import (
	"bytes"
	"fmt"
)

// What may wait to be collected. Beyond this, whole items are dropped.
const (
	maxReplies  = 1 << 20
	maxStatuses = 4096

	// MaxSignals is the most bytes that [Screen.Signals] returns.
	MaxSignals = maxString + maxText
)

// outbox holds what the screen has to tell the program and its own user.
type outbox struct {
	replies  []byte
	signals  []byte
	statuses []Status
}

// Replies returns and forgets the answers to the program's queries, in the
// order it asked. They belong on its input.
func (s *Screen) Replies() []byte { return take(&s.outbox.replies) }

// Signals returns and forgets the bells, clipboard writes and notifications
// meant for the real terminal. The title is state, so each [View] adds it.
func (s *Screen) Signals() []byte { return take(&s.outbox.signals) }

// Statuses returns and forgets the program's OSC 7501 reports, oldest first.
func (s *Screen) Statuses() []Status { return take(&s.outbox.statuses) }

func take[T any](pending *[]T) []T {
	items := *pending
	*pending = nil
	return items
}

func (o *outbox) reply(format string, args ...any) {
	if len(o.replies) < maxReplies {
		o.replies = fmt.Appendf(o.replies, format, args...)
	}
}

// ring adds a bell, unless one was the last signal.
func (o *outbox) ring() {
	if !bytes.HasSuffix(o.signals, []byte{bel}) {
		o.signal("\a")
	}
}

func (o *outbox) signal(sequence string) {
	if len(o.signals)+len(sequence) <= MaxSignals {
		o.signals = append(o.signals, sequence...)
	}
}

// report adds a status. When full it drops the oldest, as the newest is the truth.
func (o *outbox) report(status Status) {
	if len(o.statuses) == maxStatuses {
		o.statuses = o.statuses[1:]
	}
	o.statuses = append(o.statuses, status)
}
