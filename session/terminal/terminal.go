// Package terminal runs one program in a pty, keeps its screen, and shows that
// screen to any number of viewers.
//
// The program never waits for a viewer: its output is read and its queries are
// answered whether viewers are absent, slow or stuck. One mutex guards the
// screen, and nothing that can block happens under it. An idle terminal has no
// timers running.
package terminal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/stepseal/stepseal/handoff/proc"
	"github.com/stepseal/stepseal/session/api/pane"
	"github.com/stepseal/stepseal/session/screen"
)

// Options says what to run, and in what kind of terminal.
type Options struct {
	Argv  []string // Argv[0] is an absolute path
	Env   []string // the whole environment: nothing is inherited or added
	Dir   string
	Size  pane.Size // zero means 120x40
	Outer pane.Outer
	// OnStatus, if set, receives the program's reports in order, on a goroutine
	// of its own, and may call any method. Unless it blocks, it has received
	// every report by the time Done is closed.
	OnStatus func(Status)
}

// Status is what the program says about itself with OSC 7501.
type Status = screen.Status

// timing holds the waits that tests lengthen, so that their results do not depend on speed.
type timing struct {
	resizeDebounce time.Duration // Resizes this close together count as one.
	syncTimeout    time.Duration // the longest that a synchronized update holds frames back
	linger         time.Duration // the longest that shutting down waits for a viewer or for OnStatus
}

var defaultTiming = timing{
	resizeDebounce: 100 * time.Millisecond,
	syncTimeout:    200 * time.Millisecond,
	linger:         time.Second,
}

const defaultCols, defaultRows = 120, 40

// Terminal is a program in a pty. Its methods are safe for concurrent use.
type Terminal struct {
	cmd      *exec.Cmd
	pty      *device
	timing   timing
	input    *queue[byte]
	statuses *queue[Status]
	resumer  *resumer

	done        chan struct{}
	exitCode    int // set before done is closed
	stopOnce    sync.Once
	survivors   []int           // set by the first Stop
	lifetime    context.Context // ends when Close is called
	endLifetime context.CancelFunc

	mu          sync.Mutex
	screen      *screen.Screen
	viewers     viewerList
	resizeTimer *time.Timer // set during a burst of resizes
	lastActive  time.Time
	lastKey     time.Time
}

// Start runs a program as the leader of a new session. When finished with it,
// call [Terminal.Stop] and then [Terminal.Close].
func Start(opts Options) (*Terminal, error) { return start(opts, defaultTiming) }

func start(opts Options, timing timing) (*Terminal, error) {
	if len(opts.Argv) == 0 || !filepath.IsAbs(opts.Argv[0]) {
		return nil, errors.New("start terminal: the program must be given by its absolute path")
	}
	env := append([]string{}, opts.Env...) // A nil Env would pass on this process's environment.
	size := pane.Size{Cols: cmp.Or(opts.Size.Cols, defaultCols), Rows: cmp.Or(opts.Size.Rows, defaultRows)}
	t := &Terminal{
		cmd:        &exec.Cmd{Path: opts.Argv[0], Args: opts.Argv, Env: env, Dir: opts.Dir},
		timing:     timing,
		input:      newQueue[byte](maxInput),
		statuses:   newQueue[Status](maxStatuses),
		done:       make(chan struct{}),
		screen:     screen.New(size),
		lastActive: time.Now(),
	}
	t.screen.SetOuter(opts.Outer)

	var err error
	t.pty, err = startInPTY(t.cmd, t.screen.Size())
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", opts.Argv[0], err)
	}
	t.input.fastPath = t.pty.writeNow
	t.resumer = &resumer{pid: t.PID(), pty: t.pty, done: t.done}
	t.lifetime, t.endLifetime = context.WithCancel(context.Background())
	go t.run(opts.OnStatus)
	return t, nil
}

// run moves the program's input and output until it exits, and then closes t.done.
func (t *Terminal) run(onStatus func(Status)) {
	running, markExited := context.WithCancel(context.Background())
	var copiers sync.WaitGroup
	copiers.Go(func() { t.readOutput(running) })
	copiers.Go(t.writeInput)
	reported := make(chan struct{})
	go func() {
		defer close(reported)
		t.reportStatuses(onStatus)
	}()

	_ = t.cmd.Wait() // exitCode reads the result from ProcessState.
	t.exitCode = exitCode(t.cmd)
	markExited()
	t.input.close()
	t.pty.interrupt()
	copiers.Wait()
	t.withScreen(func() {
		t.screen.EndSync()
		t.viewers.wakeAll()
	})
	t.statuses.close()
	waitAtMost(reported, t.timing.linger)
	close(t.done)
}

// exitCode follows the shell's convention for a program that a signal ended.
func exitCode(cmd *exec.Cmd) int {
	if cmd.ProcessState == nil {
		return -1
	}
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return cmd.ProcessState.ExitCode()
}

// waitAtMost waits for done to be closed, but no longer than limit.
func waitAtMost(done <-chan struct{}, limit time.Duration) {
	select {
	case <-done:
	case <-time.After(limit):
	}
}

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// PID returns the program's process id.
func (t *Terminal) PID() int { return t.cmd.Process.Pid }

// Done is closed once the program has exited and all it wrote is on the screen,
// even if a process that it left behind still holds the pty.
func (t *Terminal) Done() <-chan struct{} { return t.done }

// ExitCode returns the program's exit status, 128+n if signal n ended it, or -1
// until [Terminal.Done] is closed.
func (t *Terminal) ExitCode() int {
	if !isClosed(t.done) {
		return -1
	}
	return t.exitCode
}

// Text returns the visible rows, as [screen.Screen.Text] does.
func (t *Terminal) Text() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.screen.Text()
}

// Title returns the window title that the program has set.
func (t *Terminal) Title() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.screen.Title()
}

// Lines returns the visible rows, as [screen.Screen.Lines] does.
func (t *Terminal) Lines() []screen.Line {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.screen.Lines()
}

// Size returns the size that the program sees.
func (t *Terminal) Size() pane.Size {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.screen.Size()
}

// Outer returns what is known about the real terminal of the latest leading viewer.
func (t *Terminal) Outer() pane.Outer {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.screen.Outer()
}

// LastActive returns the time of the latest input or output, or of the start.
func (t *Terminal) LastActive() time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.lastActive
}

// LastKey returns when a viewer last sent input, or zero.
func (t *Terminal) LastKey() time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.lastKey
}

// Scrollback returns up to n rows of history and then the visible ones, with their styles.
func (t *Terminal) Scrollback(n int) []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	var rows []string
	for y := -min(n, t.screen.HistoryLen()); y < t.screen.Size().Rows; y++ {
		rows = append(rows, t.screen.ANSI(y))
	}
	return rows
}

// Stop ends the program and every process that it started, even if the program
// itself has already exited. It sends SIGHUP and SIGTERM, then SIGKILL after grace,
// and returns when the processes are gone. Later calls only wait for the first.
func (t *Terminal) Stop(grace time.Duration) {
	t.stopOnce.Do(func() {
		t.survivors = proc.Stop(t.PID(), grace)
		// The limit is for a process that even SIGKILL could not end.
		waitAtMost(t.done, 5*t.timing.linger)
	})
}

// Survivors returns the processes that [Terminal.Stop] could not end, and that still exist. Call it only after Stop.
func (t *Terminal) Survivors() []int {
	return slices.DeleteFunc(slices.Clone(t.survivors), func(pid int) bool {
		_, err := proc.Parent(pid)
		return err != nil
	})
}

// Close sends viewers the last screen, ends their streams and frees the pty,
// which hangs up on a program that is still running. The screen stays readable.
func (t *Terminal) Close() {
	t.endLifetime()
	t.input.close()
	t.pty.close()
}
