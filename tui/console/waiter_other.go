//go:build !linux

package console

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// inputWaiter waits for the terminal's input with select, because on macOS neither poll nor kqueue works on /dev/tty.
type inputWaiter struct {
	terminal int
	// Closing wakeWriter makes wakeReader readable, which ends a wait.
	wakeReader, wakeWriter *os.File
}

func newInputWaiter(terminal int) (*inputWaiter, error) {
	wakeReader, wakeWriter, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	return &inputWaiter{terminal: terminal, wakeReader: wakeReader, wakeWriter: wakeWriter}, nil
}

// wait returns nil once the terminal can be read, or [os.ErrDeadlineExceeded] after timeout.
// A timeout of 0 waits for ever.
func (w *inputWaiter) wait(timeout time.Duration) error {
	wake := int(w.wakeReader.Fd())
	var ready unix.FdSet
	ready.Set(w.terminal)
	ready.Set(wake)
	var limit *unix.Timeval
	if timeout > 0 {
		limit = new(unix.NsecToTimeval(timeout.Nanoseconds()))
	}
	n, err := unix.Select(max(w.terminal, wake)+1, &ready, nil, nil, limit)
	switch {
	case err != nil:
		return err
	case n == 0:
		return os.ErrDeadlineExceeded
	case ready.IsSet(wake):
		return os.ErrClosed
	}
	return nil
}

// interrupt makes the current wait and all later ones fail.
func (w *inputWaiter) interrupt() { _ = w.wakeWriter.Close() }

// close frees the waiter, after interrupt and the last wait.
func (w *inputWaiter) close() { _ = w.wakeReader.Close() }
