package terminal

import (
	"bytes"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	suspendPollInterval = 50 * time.Millisecond
	suspendPollDuration = 10 * time.Second
)

// resumer continues a program that has suspended itself.
//
// On Ctrl+Z, an agent puts the terminal back in line mode and waits for SIGCONT.
// No shell runs above it for the user to type fg in, so it would wait forever. For
// the same reason the kernel discards the agent's SIGTSTP and reports no stop. The
// change to line mode is the only sign of a suspend, so the resumer polls for it.
type resumer struct {
	pid  int
	pty  *device
	done <-chan struct{} // closed once the program has exited

	sawCtrlZ  atomic.Bool
	isPolling atomic.Bool
}

// mayHoldCtrlZ reports whether input could hold Ctrl+Z, as a control code or in an
// extended key encoding. A false positive does no harm.
func mayHoldCtrlZ(input []byte) bool {
	const (
		controlCode = 0x1a
		keyCodeOfZ  = "122"
	)
	if bytes.IndexByte(input, controlCode) >= 0 {
		return true
	}
	return bytes.Contains(input, []byte("\x1b[")) && bytes.Contains(input, []byte(keyCodeOfZ))
}

// noteInput starts polling after a Ctrl+Z. The program may suspend itself only
// after the polling has ended, so every later key makes one more check.
func (r *resumer) noteInput(input []byte) {
	if mayHoldCtrlZ(input) {
		r.sawCtrlZ.Store(true)
		if r.isPolling.CompareAndSwap(false, true) {
			go r.poll()
		}
	} else if r.sawCtrlZ.Load() {
		r.resumeIfSuspended()
	}
}

func (r *resumer) poll() {
	defer r.isPolling.Store(false)
	for range suspendPollDuration / suspendPollInterval {
		waitAtMost(r.done, suspendPollInterval)
		r.resumeIfSuspended()
	}
}

// resumeIfSuspended signals only the program's own process group. The jobs of a
// shell are in other groups, so they stay stopped.
func (r *resumer) resumeIfSuspended() {
	if !isClosed(r.done) && r.pty.isInLineMode() {
		_ = syscall.Kill(-r.pid, syscall.SIGCONT) // It fails only if the program is gone.
	}
}
