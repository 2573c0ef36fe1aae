package console

import (
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/stepseal/stepseal/handoff/proc"
)

// readInput routes the terminal's input until the console or the terminal closes.
func (c *Console) readInput() {
	defer c.RestoreOnPanic()
	r := router{exits: c, leader: c.leader}
	in := int(c.in.Fd())
	wake := int(c.wake.Fd())
	buf := make([]byte, 32<<10)
	var patience time.Duration
	for {
		ready, err := await(patience, in, wake)
		n := 0
		if err == nil && ready.IsSet(in) && !ready.IsSet(wake) {
			n, err = unix.Read(in, buf)
		}
		switch {
		case errors.Is(err, unix.EINTR), errors.Is(err, unix.EAGAIN):
		case n > 0:
			patience = r.feed(buf[:n])
			proc.Hurry()
		case ready.IsSet(wake):
			return
		case err != nil, ready.IsSet(in):
			c.handle(Ended{syscall.SIGHUP})
			return
		default:
			patience = r.expire()
		}
	}
}

// await waits until a file can be read: for ever, if patience is 0. It uses
// select because on macOS neither poll nor kqueue works on /dev/tty.
func await(patience time.Duration, a, b int) (ready unix.FdSet, err error) {
	ready.Set(a)
	ready.Set(b)
	var timeout *unix.Timeval
	if patience > 0 {
		timeout = new(unix.NsecToTimeval(patience.Nanoseconds()))
	}
	if _, err = unix.Select(max(a, b)+1, &ready, nil, nil, timeout); err != nil {
		ready.Zero()
	}
	return ready, err
}

func (c *Console) route() route                { return *c.routing.Load() }
func (c *Console) toPane(p []byte)             { c.Type(p) }
func (c *Console) toWorkbench(event Event)     { c.handle(event) }
func (c *Console) answer(sequence []byte) bool { return c.probe.answer(sequence) }

func (c *Console) catchSignals() {
	caught := []os.Signal{
		syscall.SIGWINCH, syscall.SIGTSTP, syscall.SIGCONT, syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM,
	}
	c.signals = make(chan os.Signal, 4*len(caught))
	signal.Notify(c.signals, caught...)
}

func (c *Console) releaseSignals() {
	signal.Stop(c.signals)
	close(c.signals)
}

func (c *Console) relaySignals() {
	defer c.RestoreOnPanic()
	for caught := range c.signals {
		switch number, _ := caught.(syscall.Signal); number {
		case syscall.SIGTSTP:
			c.suspend()
		case syscall.SIGCONT:
			c.resume()
			c.redraw()
		case syscall.SIGWINCH:
			c.redraw()
		default:
			c.handle(Ended{number})
		}
	}
}

// redraw has everything painted again. Even at the same size text may have been
// lost, by a window that shrank and grew back.
func (c *Console) redraw() {
	c.mu.Lock()
	c.painter.forget()
	c.mu.Unlock()
	c.handle(Resized(c.Size()))
}
