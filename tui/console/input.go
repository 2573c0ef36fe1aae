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
	r := router{destinations: c, leader: c.leader}
	in := int(c.in.Fd())
	buf := make([]byte, 32<<10)
	var timeout time.Duration
	for {
		n := 0
		err := c.waiter.wait(timeout)
		if err == nil {
			n, err = unix.Read(in, buf)
		}

		switch {
		case n > 0:
			timeout = r.feed(buf[:n])
			proc.ReduceLatency()
		case c.closing.Load():
			return
		case errors.Is(err, unix.EINTR), errors.Is(err, unix.EAGAIN):
			continue
		case errors.Is(err, os.ErrDeadlineExceeded):
			timeout = r.expire()
		default: // Another error or an empty read means that the terminal is gone.
			c.handle(Ended{syscall.SIGHUP})
			return
		}
	}
}

func (c *Console) currentRouting() routing        { return *c.routing.Load() }
func (c *Console) toPane(p []byte)                { c.Type(p) }
func (c *Console) toWorkbench(event Event)        { c.handle(event) }
func (c *Console) takeReply(sequence []byte) bool { return c.probe.takeReply(sequence) }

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
		number, _ := caught.(syscall.Signal)
		switch number {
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

// redraw makes the workbench paint every row again. This is needed even if the size is unchanged,
// because a window that shrank and grew back has lost text.
func (c *Console) redraw() {
	c.mu.Lock()
	c.painter.invalidate()
	c.mu.Unlock()
	c.handle(Resized(c.Size()))
}
