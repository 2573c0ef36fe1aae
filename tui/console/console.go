// Package console drives the real terminal for the workbench.
//
// It handles raw input, painting and the terminal's modes, because Bubble Tea does not do these
// exactly enough to host another program. Keys for the agent and frames from the agent pass only
// through this package, so they never wait for the workbench. The workbench describes the rest of
// the screen as a [Scene], and receives its own input as [Event] values.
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
	in, out       *os.File
	originalState *term.State
	leader        Leader
	probe         *probe
	handle        func(Event)

	signals chan os.Signal
	running sync.WaitGroup
	waiter  *inputWaiter
	closing atomic.Bool // tells the goroutine that reads input why its wait has failed

	// The input goroutine reads these without mu, which a write to a slow terminal may be holding.
	routing atomic.Pointer[routing]
	viewer  atomic.Pointer[pane.Viewer]

	mu        sync.Mutex
	painter   painter
	restored  bool // the terminal is back in its original state, so nothing more is written
	suspended bool // the terminal is restored only until the process is continued
}

// Open puts a terminal in raw mode on the alternate screen. No input is read until
// [Console.Listen]. The caller must call [Console.Close].
func Open(in, out *os.File, leader Leader) (*Console, error) {
	if !term.IsTerminal(in.Fd()) || !term.IsTerminal(out.Fd()) {
		return nil, fault.New(fault.Usage, "the workbench needs a terminal").
			Try("run it in one, or use `stepseal session start` from a script")
	}
	c := &Console{in: in, out: out, leader: leader, probe: newProbe()}
	c.painter.terminalInfo = c.probe.snapshot
	c.routing.Store(&routing{})
	var err error
	c.waiter, err = newInputWaiter(int(in.Fd()))
	if err != nil {
		return nil, fmt.Errorf("open the terminal: %w", err)
	}
	c.catchSignals()
	c.originalState, err = term.MakeRaw(in.Fd())
	if err != nil {
		c.release()
		return nil, fmt.Errorf("put the terminal in raw mode: %w", err)
	}
	c.write([]byte(enterScreen + queries))
	return c, nil
}

// Listen starts reading the terminal. It calls handle from several goroutines. No more input is
// routed until handle returns, so a handler that calls [Console.Show] decides where the very next
// byte goes.
func (c *Console) Listen(handle func(Event)) {
	c.handle = handle
	c.running.Go(c.readInput)
	c.running.Go(c.relaySignals)
}

// Size returns the terminal's size, or 80 by 24 if the terminal reports none.
func (c *Console) Size() pane.Size {
	cols, rows, _ := term.GetSize(c.out.Fd())
	return pane.Size{Cols: cmp.Or(cols, 80), Rows: cmp.Or(rows, 24)}
}

// Outer returns what the terminal reported about itself. Just after [Open], it may wait a moment
// for the replies.
func (c *Console) Outer() pane.Outer {
	c.probe.wait()
	return c.probe.snapshot().Outer
}

// Show paints a scene. From then on, the scene's focus decides where input goes.
func (c *Console) Show(scene Scene) {
	resized := false
	workbenchRows := composeRows(scene) // This runs outside the lock, so that it cannot delay the echo of a key.
	c.paint(func(p *painter) []byte {
		resized = scene.Pane.Size() != p.scene.Pane.Size()
		return p.paintScene(scene, workbenchRows)
	})
	if viewer := c.viewer.Load(); viewer != nil && resized {
		_ = viewer.Resize(scene.Pane.Size()) // Play reports a broken stream.
	}
}

// Close restores the terminal to its original state. The handler must no longer block when Close is
// called.
func (c *Console) Close() {
	c.probe.wait() // Otherwise the shell would read the terminal's replies as input.
	c.Attach(nil)
	c.restore()
	c.release()
}

// RestoreOnPanic restores the terminal before a panic is printed. Every goroutine that runs while
// the console is open should defer it.
func (c *Console) RestoreOnPanic() {
	if reason := recover(); reason != nil {
		c.restore()
		panic(reason)
	}
}

func (c *Console) restore() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.restoreLocked()
	c.suspended = false
}

// suspend restores the terminal and stops the process. [Console.resume] undoes it.
func (c *Console) suspend() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.restored {
		c.restoreLocked()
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

// restoreLocked resets the terminal's modes and leaves raw mode. The caller holds c.mu.
func (c *Console) restoreLocked() {
	if c.restored {
		return
	}
	resetModes := c.painter.modes.appendChange(nil, modes{}, c.probe.snapshot())
	c.write(append(resetModes, leaveScreen...))
	c.restored = true
	_ = term.Restore(c.in.Fd(), c.originalState) // It fails only if the terminal is gone.
}

// release stops the console's goroutines, and waits for them.
func (c *Console) release() {
	c.releaseSignals()
	c.closing.Store(true)
	c.waiter.interrupt()
	c.running.Wait()
	c.waiter.close()
}

// paint runs update on the painter, publishes the routing that results, and sends update's output
// to the terminal in one write.
func (c *Console) paint(update func(*painter) []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	p := &c.painter
	out := update(p)
	c.routing.Store(&routing{
		focus:   p.scene.Focus,
		editing: p.scene.Cursor != nil,
		pane:    p.scene.Pane,
		modes:   p.frame.Modes,
		kitty:   c.probe.snapshot().Kitty,
	})
	c.write(out)
}

func (c *Console) write(out []byte) {
	if len(out) > 0 && !c.restored {
		_, _ = c.out.Write(out) // If the terminal is gone, readInput reports it.
	}
}
