package terminal

import (
	"context"
	"time"

	"github.com/stepseal/stepseal/handoff/fault"
)

const (
	readSize = 32 << 10
	// maxDrain is more than a pty can hold, so output beyond it was written
	// after the exit, by a process left behind that may never stop.
	maxDrain = 256 << 10
	// maxStatuses is how many reports may wait for OnStatus before output does.
	maxStatuses = 1024
)

// readOutput feeds the screen until the pty is interrupted or closed, then
// takes what the kernel still holds.
func (t *Terminal) readOutput(running context.Context) {
	buf := make([]byte, readSize)
	for {
		n, err := t.pty.master.Read(buf)
		if err != nil {
			break
		}
		t.show(running, buf[:n])
	}
	for left := maxDrain; left > 0; {
		n := t.pty.readPending(buf)
		if n == 0 {
			break
		}
		t.show(running, buf[:n])
		left -= n
	}
}

// show puts output on the screen and passes on what comes of it.
func (t *Terminal) show(running context.Context, output []byte) {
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
		t.wakeViewers()
	})
	if len(replies) > 0 {
		_ = t.input.offer(replies) // A program that reads nothing is not waiting for these.
	}
	if len(statuses) > 0 {
		_ = t.statuses.put(running, statuses) // It fails only after the exit, with OnStatus stuck.
	}
}

// withScreen runs use under the lock. A panic in the screen model then costs
// some output, rather than the host and every agent that it runs.
func (t *Terminal) withScreen(use func()) {
	fault.Contain("the screen", func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		use()
	})
}

func (t *Terminal) reportStatuses(onStatus func(Status)) {
	for batch := t.statuses.take(); batch != nil; batch = t.statuses.take() {
		if onStatus == nil {
			continue
		}
		for _, status := range batch {
			onStatus(status)
		}
	}
}
