// Package console is the real terminal under the workbench.
//
// It owns what Bubble Tea would otherwise do less exactly: raw input, painting,
// and the terminal's modes. Keys for the agent and frames from it pass through
// here alone, so neither waits for the workbench. The workbench describes the
// rest of the screen as a [Scene], and hears of its own input as an [Event].
package console

import (
	"cmp"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/charmbracelet/x/term"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session/api/pane"
)

// Console is a terminal in raw mode. Its methods are safe for concurrent use.
type Console struct {
	in, out *os.File
	cooked  *term.State
	leader  Leader
	probe   *probe
	handle  func(Event)

	signals    chan os.Signal
	stop, wake *os.File // closing stop makes wake readable, which ends the reader
	running    sync.WaitGroup

	// Input reads these without the lock, which a slow terminal may be holding.
	routing atomic.Pointer[route]
	viewer  atomic.Pointer[pane.Viewer]

	mu        sync.Mutex
	painter   painter
	restored  bool
	suspended bool // restored only until the process is continued
}

// Open takes over a terminal. Input waits until [Console.Listen], and the
// caller must call [Console.Close].
func Open(in, out *os.File, leader Leader) (*Console, error) {
	if !term.IsTerminal(in.Fd()) || !term.IsTerminal(out.Fd()) {
		return nil, fault.New(fault.Usage, "the workbench needs a terminal").
			Try("run it in one, or use `stepseal session start` from a script")
	}
	c := &Console{in: in, out: out, leader: leader, probe: newProbe()}
	c.painter.facts = c.probe.known
	c.routing.Store(&route{})
	var err error
	c.wake, c.stop, err = os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("open the terminal: %w", err)
	}
	c.catchSignals()
	c.cooked, err = term.MakeRaw(in.Fd())
	if err != nil {
		c.release()
		return nil, fmt.Errorf("put the terminal in raw mode: %w", err)
	}
	c.write([]byte(enterScreen + queries))
	return c, nil
}

// Listen starts reading the terminal. It calls handle from several goroutines.
// Input is held until handle returns, so a handler that calls [Console.Show]
// decides where the very next byte goes.
func (c *Console) Listen(handle func(Event)) {
	c.handle = handle
	c.running.Go(c.readInput)
	c.running.Go(c.relaySignals)
}

// Size is the terminal's size. One that does not say is taken to be 80 by 24.
func (c *Console) Size() pane.Size {
	cols, rows, _ := term.GetSize(c.out.Fd())
	return pane.Size{Cols: cmp.Or(cols, 80), Rows: cmp.Or(rows, 24)}
}

// Outer is what the terminal said about itself. Just after [Open] it may wait
// a moment for the answers.
func (c *Console) Outer() pane.Outer {
	c.probe.wait()
	return c.probe.known().Outer
}

// Show paints a scene, and routes input by it from now on.
func (c *Console) Show(scene Scene) {
	resized := false
	chrome := compose(scene) // Outside the lock, which an echo may be waiting for.
	c.paint(func(p *painter) []byte {
		resized = scene.Pane.Size() != p.scene.Pane.Size()
		return p.show(scene, chrome)
	})
	if viewer := c.viewer.Load(); viewer != nil && resized {
		_ = viewer.Resize(scene.Pane.Size()) // Play reports a broken stream.
	}
}

// Close gives the terminal back as it was found. The handler must no longer block.
func (c *Console) Close() {
	c.probe.wait() // Or the shell would read the answers.
	c.Attach(nil)
	c.restore()
	c.release()
}

// RestoreOnPanic gives the terminal back before a panic is printed. Every
// goroutine that runs while the console is open should defer it.
func (c *Console) RestoreOnPanic() {
	if reason := recover(); reason != nil {
		c.restore()
		panic(reason)
	}
}

func (c *Console) restore() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.giveBack()
	c.suspended = false
}

// suspend gives the terminal back and stops the process, until resume.
func (c *Console) suspend() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.restored {
		c.giveBack()
		c.suspended = true
		_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP) // A process may always signal itself.
	}
}

func (c *Console) resume() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.suspended {
		_, _ = term.MakeRaw(c.in.Fd()) // It fails only if the terminal is gone.
		c.suspended = false
		c.restored = false
		c.painter.modes = modes{}
		c.write([]byte(enterScreen))
	}
}

func (c *Console) giveBack() {
	if c.restored {
		return
	}
	c.write(append(c.painter.modes.appendChange(nil, modes{}, c.probe.known()), leaveScreen...))
	c.restored = true
	_ = term.Restore(c.in.Fd(), c.cooked) // It fails only if the terminal is gone.
}

func (c *Console) release() {
	c.releaseSignals()
	_ = c.stop.Close()
	c.running.Wait()
	_ = c.wake.Close()
}

// paint runs one update of the painter, as one write.
func (c *Console) paint(update func(*painter) []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	p := &c.painter
	out := update(p)
	c.routing.Store(&route{
		focus: p.scene.Focus, editing: p.scene.Cursor != nil, pane: p.scene.Pane,
		modes: p.frame.Modes, kitty: c.probe.known().Kitty,
	})
	c.write(out)
}

func (c *Console) write(out []byte) {
	if len(out) > 0 && !c.restored {
		_, _ = c.out.Write(out) // The reader reports a terminal that is gone.
	}
}
