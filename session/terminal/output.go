package terminal

import (
	"context"
	"time"

	"github.com/stepseal/stepseal/handoff/fault"
)

const (
	readSize = 32 << 10
	// maxDrain bounds what is read after the program exits. It is more than a pty
	// can hold, so further output comes from a leftover process that may never stop.
	maxDrain = 256 << 10
	// maxStatuses is how many reports may wait for OnStatus before reading output pauses.
	maxStatuses = 1024
)

// readOutput feeds the screen until the pty is interrupted or closed, and then
// reads what the kernel still holds.
func (t *Terminal) readOutput(running context.Context) {
	buf := make([]byte, readSize)
	for {
		n, err := t.pty.master.Read(buf)
		if err != nil {
			break
		}
		t.handleOutput(running, buf[:n])
	}
	for left := maxDrain; left > 0; {
		n := t.pty.readPending(buf)
		if n == 0 {
			break
		}
		t.handleOutput(running, buf[:n])
		left -= n
	}
}

// handleOutput writes output to the screen, and delivers the replies, signals and
// statuses that result.
func (t *Terminal) handleOutput(running context.Context, output []byte) {
	var replies []byte
	var statuses []Status
	t.withScreen(func() {
		t.lastActive = time.Now()
		_, _ = t.screen.Write(output) // It never fails.
		replies = t.screen.Replies()
		statuses = t.screen.Statuses()
		signals := t.screen.Signals()
		for _, v := range t.viewers {
			v.addSignals(signals)
		}
		t.viewers.wakeAll()
	})
	if len(replies) > 0 {
		_ = t.input.tryPut(replies) // If the queue is full, the program is not reading replies anyway.
	}
	if len(statuses) > 0 {
		_ = t.statuses.put(running, statuses) // It fails only if OnStatus is still stuck after the exit.
	}
}

// withScreen calls fn with the lock held, and recovers from a panic. A bug in the
// screen model then loses some output, instead of ending the host and all its agents.
func (t *Terminal) withScreen(fn func()) {
	fault.LogPanics("the screen", func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		fn()
	})
}

// reportStatuses empties the queue even without a callback, so that output never waits.
func (t *Terminal) reportStatuses(onStatus func(Status)) {
	for batch := range t.statuses.batches {
		if onStatus == nil {
			continue
		}
		for _, status := range batch {
			onStatus(status)
		}
	}
}
