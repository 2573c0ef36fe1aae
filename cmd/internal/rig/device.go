package rig

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/stepseal/stepseal/session/api/pane"
	"github.com/stepseal/stepseal/session/screen"
)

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

// Borrow puts one of the machine's own programs, such as vim, on the world's PATH.
func (w *World) Borrow(name string) {
	w.t.Helper()
	path, err := exec.LookPath(name)
	check(w.t, err)
	w.Link(name, path)
}

// Tmux is a tmux server of the world's own, with no configuration.
type Tmux struct{ w *World }

// Tmux installs tmux. Its server ends with the test.
func (w *World) Tmux() Tmux {
	w.t.Helper()
	w.Borrow("tmux")
	x := Tmux{w}
	w.t.Cleanup(func() { w.start("tmux", x.Args("kill-server"))() }) // It fails if none is left.
	return x
}

// Args are the arguments that give this server a command.
func (x Tmux) Args(command ...string) []string {
	return append([]string{"-S", filepath.Join(x.w.Home, "tmux"), "-f", os.DevNull}, command...)
}

// Must runs a command, which must succeed, and returns its output without the last newline.
func (x Tmux) Must(command ...string) string {
	x.w.t.Helper()
	return strings.TrimSuffix(x.w.must("tmux", x.Args(command...)), "\n")
}
