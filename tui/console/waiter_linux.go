package console

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// inputWaiter waits for the terminal's input in Go's poller. A wait in a system call would keep the
// runtime's monitor thread awake for 10 ms after each key.
//
// The poller takes only a file that does not block, and the terminal's flags are shared with the
// user's shell. So the poller is given an epoll instance that watches the terminal.
type inputWaiter struct{ epoll *os.File }

func newInputWaiter(terminal int) (*inputWaiter, error) {
	fd, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, err
	}
	watchErr := unix.EpollCtl(fd, unix.EPOLL_CTL_ADD, terminal, &unix.EpollEvent{Events: unix.EPOLLIN})
	if err := errors.Join(watchErr, unix.SetNonblock(fd, true)); err != nil {
		return nil, errors.Join(err, unix.Close(fd))
	}
	return &inputWaiter{epoll: os.NewFile(uintptr(fd), "epoll")}, nil
}

// wait returns nil once the terminal can be read, or [os.ErrDeadlineExceeded] after timeout.
// A timeout of 0 waits for ever. Input that is already there wins over a timeout that has passed.
func (w *inputWaiter) wait(timeout time.Duration) error {
	var deadline time.Time
	if timeout > 0 {
		deadline = time.Now().Add(timeout)
	}
	raw, err := w.epoll.SyscallConn()
	if err != nil {
		return err
	}
	if err := w.epoll.SetReadDeadline(deadline); err != nil {
		return err
	}
	err = raw.Read(hasEvent)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		_ = raw.Control(func(epoll uintptr) { // If this fails, so does the next wait.
			if hasEvent(epoll) {
				err = nil
			}
		})
	}
	return err
}

func hasEvent(epoll uintptr) bool {
	var events [1]unix.EpollEvent
	n, _ := unix.EpollWait(int(epoll), events[:], 0) // A call that does not wait cannot be interrupted.
	return n > 0
}

// interrupt makes the current wait and all later ones fail.
func (w *inputWaiter) interrupt() { _ = w.epoll.Close() }

// close has nothing left to free after interrupt.
func (w *inputWaiter) close() {}
