package rig

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"github.com/stepseal/stepseal/cmd/internal/picture"
	"github.com/stepseal/stepseal/session/api/pane"
	"github.com/stepseal/stepseal/session/screen"
)

// The bytes that a terminal sends for special keys.
const (
	Enter  = "\r"
	Escape = "\x1b"
	Tab    = "\t"
	Up     = "\x1b[A"
	Down   = "\x1b[B"

	leader = "\x1c"
)

// Terminal is a terminal window with stepseal running in it.
type Terminal struct {
	t      testing.TB
	cmd    *exec.Cmd
	pty    *os.File
	exited chan struct{}

	mu     sync.Mutex
	screen *screen.Screen
}

// Open runs stepseal in a terminal that is wide enough for the sidebar.
func (w *World) Open(args ...string) *Terminal {
	w.t.Helper()
	return w.OpenProgram("stepseal", args...)
}

// OpenProgram is like Open, for any program on the world's PATH.
func (w *World) OpenProgram(program string, args ...string) *Terminal {
	w.t.Helper()
	return w.OpenIn(Window{Size: pane.Size{Cols: 160, Rows: 45}}, program, args...)
}

// OpenSized runs stepseal in a terminal of the given size.
func (w *World) OpenSized(size pane.Size, args ...string) *Terminal {
	w.t.Helper()
	return w.OpenIn(Window{Size: size}, "stepseal", args...)
}

// Window describes a terminal.
type Window struct {
	Size  pane.Size
	Kitty bool // whether it supports the kitty keyboard protocol
	// Tap, if set, is called with each piece of output before it is drawn. While Tap blocks, the terminal reads nothing.
	Tap func(output []byte)
}

// OpenIn runs any program on the world's PATH in the given kind of terminal. If the test fails, the screen
// is logged.
func (w *World) OpenIn(window Window, program string, args ...string) *Terminal {
	w.t.Helper()
	cmd := w.command(program, args)
	size := window.Size
	master, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: uint16(size.Cols), Rows: uint16(size.Rows)})
	check(w.t, err)
	// Close cannot interrupt a blocking read, so with a blocking pty the program would never see a hang-up.
	check(w.t, syscall.SetNonblock(int(master.Fd()), true))

	term := &Terminal{t: w.t, cmd: cmd, pty: master, exited: make(chan struct{}), screen: screen.New(size)}
	term.screen.SetOuter(pane.Outer{Foreground: "rgb:ffff/ffff/ffff", Background: "rgb:0000/0000/0000", Kitty: window.Kitty})
	go term.readOutput(window.Tap)
	w.t.Cleanup(func() {
		if w.t.Failed() {
			w.t.Logf("the screen of %s %q:\n%s", program, args, term.Text())
		}
		defer cmd.Process.Kill() //nolint:errcheck // Kill fails if the hang-up has already ended the process.
		term.Hangup()
	})
	return term
}

// readOutput draws the program's output and answers its terminal queries, until either side closes the pty.
func (term *Terminal) readOutput(tap func([]byte)) {
	defer close(term.exited)
	buf := make([]byte, 32<<10)
	for {
		n, err := term.pty.Read(buf)
		if err != nil {
			_ = term.cmd.Wait() // Terminal.Wait reports the exit code.
			return
		}
		if tap != nil {
			tap(buf[:n])
		}
		term.mu.Lock()
		_, _ = term.screen.Write(buf[:n]) // Writing to a screen never fails.
		replies := term.screen.Replies()
		term.mu.Unlock()
		_, _ = term.pty.Write(replies) // If this fails, the next read fails too.
	}
}

// Text returns what the screen shows.
func (term *Terminal) Text() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.screen.Text()
}

// Type sends keys.
func (term *Terminal) Type(keys string) {
	term.t.Helper()
	_, err := term.pty.WriteString(keys)
	check(term.t, err)
}

// Paste sends text as a bracketed paste.
func (term *Terminal) Paste(text string) {
	term.t.Helper()
	term.Type("\x1b[200~" + text + "\x1b[201~")
}

// Leader sends the default leader, Ctrl+\, and then a key.
func (term *Terminal) Leader(key string) {
	term.t.Helper()
	term.Type(leader + key)
}

// WaitFor waits until the screen shows text within one row.
func (term *Terminal) WaitFor(text string) {
	term.t.Helper()
	Eventually(term.t, fmt.Sprintf("the screen to show %q", text), func() bool {
		return strings.Contains(term.Text(), text)
	})
}

// WaitGone waits until the screen no longer shows text.
func (term *Terminal) WaitGone(text string) {
	term.t.Helper()
	Eventually(term.t, fmt.Sprintf("%q to leave the screen", text), func() bool {
		return !strings.Contains(term.Text(), text)
	})
}

// Wait waits for the program to exit, and returns its exit code, or -1 if a signal ended it.
func (term *Terminal) Wait() int {
	term.t.Helper()
	Eventually(term.t, "stepseal to exit", func() bool {
		select {
		case <-term.exited:
			return true
		default:
			return false
		}
	})
	return term.cmd.ProcessState.ExitCode()
}

// Hangup closes the window, and waits for stepseal to exit.
func (term *Terminal) Hangup() {
	term.t.Helper()
	_ = term.pty.Close() // Close fails if the test has already hung up.
	term.Wait()
}

// Process returns the program that runs in the terminal.
func (term *Terminal) Process() *os.Process { return term.cmd.Process }

// Inspect calls inspect with the screen, which does not change during the call.
func (term *Terminal) Inspect(inspect func(*screen.Screen)) {
	term.mu.Lock()
	defer term.mu.Unlock()
	inspect(term.screen)
}

// Resize changes the window's size.
func (term *Terminal) Resize(size pane.Size) {
	term.t.Helper()
	term.Inspect(func(s *screen.Screen) { s.Resize(size) })
	raw, err := term.pty.SyscallConn() // Fd would make the pty's reads blocking again.
	check(term.t, err)
	check(term.t, raw.Control(func(fd uintptr) {
		err = unix.IoctlSetWinsize(int(fd), unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(size.Cols), Row: uint16(size.Rows)})
	}))
	check(term.t, err)
}

// Picture draws the screen as SVG.
func (term *Terminal) Picture(theme picture.Theme) string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return picture.SVG(term.screen, theme)
}
