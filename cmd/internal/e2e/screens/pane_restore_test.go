package screens

import (
	"context"
	"net"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/api/pane"
	"github.com/stepseal/stepseal/session/screen"
	"github.com/stepseal/stepseal/tui"
)

// fromShell is a script that runs a workbench as an interactive shell would, and takes the terminal back
// afterwards.
const fromShell = `printf '\033]0;my title\007my prompt\n'; stty -g >../before
sh -c 'echo $$ >../pid; exec "$@"' sh "$@"
stty -g >../after; echo the shell again; read line`

// attachFromShell attaches to a program that has turned every mode on.
func (ps *passiveSession) attachFromShell(command ...string) *rig.Terminal {
	ps.t.Helper()
	ps.start()
	term := ps.OpenIn(kittyWindow, "sh", append([]string{"-c", fromShell, "sh"}, command...)...)
	term.WaitFor("ready")
	ps.print("\x1b]0;the agent's title\a")
	ps.enableEveryMode(term)
	return term
}

func (ps *passiveSession) signal(pid int, signal syscall.Signal) {
	ps.t.Helper()
	if err := syscall.Kill(pid, signal); err != nil {
		ps.t.Fatal(err)
	}
}

func (ps *passiveSession) signalWorkbench(signal syscall.Signal) {
	ps.t.Helper()
	pid, err := strconv.Atoi(strings.TrimSpace(ps.Read("../pid")))
	if err != nil {
		ps.t.Fatal(err)
	}
	ps.signal(pid, signal)
}

func isRestoredForShell(s *screen.Screen) bool {
	cursor := s.Cursor()
	return s.Modes() == pane.Modes{} && cursor.Visible && cursor.Shape == 0 && s.Title() == "my title"
}

func (ps *passiveSession) expectRestored(term *rig.Terminal) {
	ps.t.Helper()
	term.WaitFor("the shell again")
	ps.await(term, "the terminal's modes, cursor and title to be restored", isRestoredForShell)
	if before, after := ps.Read("../before"), ps.Read("../after"); before == "" || after != before {
		ps.t.Errorf("the terminal's settings were %s, and are now %s", before, after)
	}
}

func TestTerminalIsRestored(t *testing.T) {
	t.Parallel()
	for name, leave := range map[string]func(*passiveSession, *rig.Terminal){
		"detach":       func(_ *passiveSession, term *rig.Terminal) { term.Leader("d") },
		"quit":         func(_ *passiveSession, term *rig.Terminal) { term.Leader("qy") },
		"SIGTERM":      func(b *passiveSession, _ *rig.Terminal) { b.signalWorkbench(syscall.SIGTERM) },
		"SIGINT":       func(b *passiveSession, _ *rig.Terminal) { b.signalWorkbench(syscall.SIGINT) },
		"SIGHUP":       func(b *passiveSession, _ *rig.Terminal) { b.signalWorkbench(syscall.SIGHUP) },
		"SIGQUIT":      func(b *passiveSession, _ *rig.Terminal) { b.signalWorkbench(syscall.SIGQUIT) },
		"host stopped": func(b *passiveSession, _ *rig.Terminal) { b.Must("host", "stop", "--force") },
		"agent killed": func(b *passiveSession, term *rig.Terminal) {
			b.signal(sessions(b.World)[0].PID, syscall.SIGKILL)
			term.WaitFor("exited")
			term.Leader("d")
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newPassiveSession(t)
			term := b.attachFromShell("stepseal")
			leave(b, term)
			b.expectRestored(term)
			term.WaitFor("my prompt")
		})
	}
}

func TestTerminalIsRestoredWhileSuspended(t *testing.T) {
	b := newPassiveSession(t)
	term := b.attachFromShell("stepseal")
	b.signalWorkbench(syscall.SIGTSTP)
	b.await(term, "the terminal to be given back", isRestoredForShell)
	// The process may not have stopped yet, and then one signal would be lost.
	b.await(term, "the workbench to return", func(s *screen.Screen) bool {
		b.signalWorkbench(syscall.SIGCONT)
		return s.Modes().KittyFlags == 7 && strings.Contains(s.Text(), "ready")
	})
	b.awaitKeys(term)
	term.Leader("d")
	b.expectRestored(term)
}

// The binary cannot be made to panic, so this test runs itself in the terminal
// as a workbench whose connections do, once a file exists.
func TestTerminalIsRestoredOnPanic(t *testing.T) {
	const trigger = "PANIC_ONCE_THERE_IS"
	if path := os.Getenv(trigger); path != "" {
		runWorkbenchThatPanics(t, path)
		return
	}
	b := newPassiveSession(t)
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	term := b.attachFromShell("env", trigger+"="+b.Path("../bug"), self, "-test.run=^"+t.Name()+"$")
	b.Write("../bug", "")
	term.Leader("qy")
	b.expectRestored(term)
	term.WaitFor("panic: a bug")
}

// runWorkbenchThatPanics runs a workbench whose connections panic once the trigger file exists. The real
// binary cannot be made to panic, so the test binary runs itself in the terminal and calls this.
func runWorkbenchThatPanics(t *testing.T, trigger string) {
	dir, _ := os.Getwd()
	home, err := statedir.Locate(t.Context(), dir, os.Environ())
	if err != nil {
		t.Fatal(err)
	}
	dial := func(ctx context.Context) (net.Conn, error) {
		if _, err := os.Stat(trigger); err == nil {
			panic("a bug")
		}
		socket, _ := statedir.Socket(home.StateDir) // An empty path fails to dial.
		return api.Dialer(socket)(ctx)
	}
	_, err = tui.Run(t.Context(), tui.Options{Client: api.Client{Dial: dial, Dir: dir, Env: os.Environ()}})
	t.Fatalf("the workbench returned: %v", err)
}
