package screen

import (
	"bytes"
	"fmt"
)

// These limits bound what waits to be collected. An item that does not fit is
// dropped, never cut short.
const (
	maxReplyBytes = 1 << 20
	maxStatuses   = 4096

	// MaxSignals is the most bytes that [Screen.Signals] returns.
	MaxSignals = maxOSCBytes + maxOSCText
)

// outbox holds the screen's replies, signals and statuses until they are collected.
type outbox struct {
	replies  []byte
	signals  []byte
	statuses []Status
}

// Replies returns and forgets the answers to the program's queries, in the
// order it asked. The caller must write them to its input.
func (s *Screen) Replies() []byte { return drain(&s.outbox.replies) }

// Signals returns and forgets the bells, clipboard writes and notifications
// meant for the real terminal. They do not include the title, which each
// [View] sends to its own viewer.
func (s *Screen) Signals() []byte { return drain(&s.outbox.signals) }

// Statuses returns and forgets the program's OSC 7501 reports, oldest first.
func (s *Screen) Statuses() []Status { return drain(&s.outbox.statuses) }

func drain[T any](pending *[]T) []T {
	items := *pending
	*pending = nil
	return items
}

func (o *outbox) addReply(format string, args ...any) {
	if len(o.replies) < maxReplyBytes {
		o.replies = fmt.Appendf(o.replies, format, args...)
	}
}

// addBell adds a bell, unless the last signal was a bell too.
func (o *outbox) addBell() {
	if !bytes.HasSuffix(o.signals, []byte{bel}) {
		o.addSignal("\a")
	}
}

// forwardOSC passes an OSC on to the real terminal.
func (o *outbox) forwardOSC(body string) {
	o.addSignal("\x1b]" + stripControls(body) + stringTerminator)
}

func (o *outbox) addSignal(sequence string) {
	if len(o.signals)+len(sequence) <= MaxSignals {
		o.signals = append(o.signals, sequence...)
	}
}

// addStatus drops the oldest status when the outbox is full, because the newest
// one describes the program now.
func (o *outbox) addStatus(status Status) {
	if len(o.statuses) == maxStatuses {
		o.statuses = o.statuses[1:]
	}
	o.statuses = append(o.statuses, status)
}
