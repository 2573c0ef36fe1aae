package terminal

import (
	"bytes"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// On Ctrl+Z an agent puts the terminal back in line mode and waits for SIGCONT.
// It has no shell above it to type fg in, so it would wait for ever. The kernel
// discards its SIGTSTP for the same reason, so there is no stop to be told of:
// the change of mode is the only sign.
const (
	suspendCheck = 50 * time.Millisecond
	suspendWatch = 10 * time.Second
)

// maySuspend reports whether input could hold Ctrl+Z, as a control code or in
// an extended encoding, where z is 122. A false alarm does no harm.
func maySuspend(input []byte) bool {
	return bytes.IndexByte(input, 0x1a) >= 0 || bytes.Contains(input, []byte("\x1b[")) && bytes.Contains(input, []byte("122"))
}

// watchForSuspend continues the program whenever it is in line mode, for a
// while. A shell's jobs are in groups of their own, and stay stopped.
func (t *Terminal) watchForSuspend() {
	if t.suspendUntil.Swap(time.Now().Add(suspendWatch).UnixNano()) != 0 {
		return
	}
	go func() {
		for {
			select {
			case <-t.done:
				return
			case <-time.After(suspendCheck):
			}
			if t.pty.inLineMode() {
				_ = syscall.Kill(-t.PID(), syscall.SIGCONT) // It fails only if the program is gone.
			}
			if until := t.suspendUntil.Load(); time.Now().UnixNano() > until && t.suspendUntil.CompareAndSwap(until, 0) {
				return
			}
		}
	}()
}

func (d *device) inLineMode() (lines bool) {
	_ = control(d.slave, func(fd int) error { // A closed pty is in no mode.
		settings, err := unix.IoctlGetTermios(fd, getTermios)
		lines = err == nil && settings.Lflag&unix.ICANON != 0
		return err
	})
	return lines
}
