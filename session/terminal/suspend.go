package terminal

import (
	"bytes"
	"sync/atomic"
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

// resumer continues a program that has suspended itself.
type resumer struct {
	asked    atomic.Bool // Ctrl+Z has been typed
	watching atomic.Bool
}

// afterInput watches for a suspend for a while after Ctrl+Z. In case the
// program was slower than that, any later key looks again.
func (t *Terminal) afterInput(input []byte) {
	r := &t.resumer
	if !maySuspend(input) {
		if r.asked.Load() {
			t.resume()
		}
		return
	}
	r.asked.Store(true)
	if r.watching.Swap(true) {
		return
	}
	go func() {
		defer r.watching.Store(false)
		for range suspendWatch / suspendCheck {
			await(t.done, suspendCheck)
			t.resume()
		}
	}()
}

// resume leaves a shell's jobs stopped, since they are in groups of their own.
func (t *Terminal) resume() {
	if t.ExitCode() < 0 && t.pty.inLineMode() {
		_ = syscall.Kill(-t.PID(), syscall.SIGCONT) // It fails only if the program is gone.
	}
}

func (d *device) inLineMode() (lines bool) {
	_ = control(d.slave, func(fd int) error { // A closed pty is in no mode.
		settings, err := unix.IoctlGetTermios(fd, getTermios)
		lines = err == nil && settings.Lflag&unix.ICANON != 0
		return err
	})
	return lines
}
