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

// Keys that have no letter.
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

// OpenProgram runs any program of the world's PATH in such a terminal.
func (w *World) OpenProgram(program string, args ...string) *Terminal {
	w.t.Helper()
	return w.OpenIn(Window{Size: pane.Size{Cols: 160, Rows: 45}}, program, args...)
}

// OpenSized runs stepseal in a terminal. If the test fails, its screen is logged.
func (w *World) OpenSized(size pane.Size, args ...string) *Terminal {
	w.t.Helper()
	return w.OpenIn(Window{Size: size}, "stepseal", args...)
}

// Window describes a terminal.
type Window struct {
	Size  pane.Size
	Kitty bool // it speaks the kitty keyboard protocol
	// Tap, if set, sees output before the screen does. While it blocks, the terminal reads nothing.
	Tap func(output []byte)
}

// OpenIn runs any program of the world's PATH in a terminal of any kind.
func (w *World) OpenIn(window Window, program string, args ...string) *Terminal {
	w.t.Helper()
	cmd := w.command(program, args)
	size := window.Size
	master, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: uint16(size.Cols), Rows: uint16(size.Rows)})
	check(w.t, err)
	// Close cannot interrupt a blocking read, and then nothing would hang up.
	check(w.t, syscall.SetNonblock(int(master.Fd()), true))

	term := &Terminal{t: w.t, cmd: cmd, pty: master, exited: make(chan struct{}), screen: screen.New(size)}
	term.screen.SetOuter(pane.Outer{Foreground: "rgb:ffff/ffff/ffff", Background: "rgb:0000/0000/0000", Kitty: window.Kitty})
	go term.show(window.Tap)
	w.t.Cleanup(func() {
		if w.t.Failed() {
			w.t.Logf("the screen of %s %q:\n%s", program, args, term.Text())
		}
		defer cmd.Process.Kill() //nolint:errcheck // It fails when the hang-up was enough.
		term.Hangup()
	})
	return term
}

// show draws the output and answers its queries, until either side closes.
func (term *Terminal) show(tap func([]byte)) {
	defer close(term.exited)
	buf := make([]byte, 32<<10)
	for {
		n, err := term.pty.Read(buf)
		if err != nil {
			_ = term.cmd.Wait() // Wait reports the exit code.
			return
		}
		if tap != nil {
			tap(buf[:n])
		}
		term.mu.Lock()
		_, _ = term.screen.Write(buf[:n]) // It never fails.
		replies := term.screen.Replies()
		term.mu.Unlock()
		_, _ = term.pty.Write(replies) // The next read fails too.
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
	Eventually(term.t, fmt.Sprintf("the screen to show %q", text), func() bool { return strings.Contains(term.Text(), text) })
}

// WaitGone waits until the screen no longer shows text.
func (term *Terminal) WaitGone(text string) {
	term.t.Helper()
	Eventually(term.t, fmt.Sprintf("%q to leave the screen", text), func() bool { return !strings.Contains(term.Text(), text) })
}

// Wait waits for stepseal to exit, and returns its exit code: -1 after a signal.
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
	_ = term.pty.Close() // A second hang-up finds it closed.
	term.Wait()
}

// Process is the program that runs in the terminal.
func (term *Terminal) Process() *os.Process { return term.cmd.Process }

// Inspect calls look with the screen, which stands still meanwhile.
func (term *Terminal) Inspect(look func(*screen.Screen)) {
	term.mu.Lock()
	defer term.mu.Unlock()
	look(term.screen)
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
