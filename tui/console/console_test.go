package console

import (
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/term"
	"github.com/creack/pty"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session/api/pane"
	"github.com/stepseal/stepseal/session/screen"
)

// fakeTerminal is a terminal emulator on a pty, with a console open in it.
type fakeTerminal struct {
	*Console
	master, tty   *os.File
	originalState term.State
	events        chan Event

	changed *sync.Cond
	screen  *screen.Screen
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func openFakeTerminal(t *testing.T) *fakeTerminal {
	t.Helper()
	f := &fakeTerminal{
		screen:  screen.New(framedScene().Size),
		changed: sync.NewCond(new(sync.Mutex)),
		events:  make(chan Event, 16),
	}
	f.screen.SetOuter(pane.Outer{Background: "rgb:1111/2222/3333", Kitty: true})
	var err error
	f.master, f.tty, err = pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = f.tty.Close()
		_ = f.master.Close()
	})
	f.originalState = *must(term.GetState(f.tty.Fd()))
	go f.emulate()
	f.Console = must(Open(f.tty, f.tty, DefaultLeader))
	f.Listen(func(event Event) { f.events <- event })
	<-f.probe.answered
	return f
}

func (f *fakeTerminal) emulate() {
	buf := make([]byte, 4096)
	for {
		n, err := f.master.Read(buf)
		if err != nil {
			return
		}
		f.changed.L.Lock()
		_, _ = f.screen.Write(buf[:n])
		_, _ = f.master.Write(f.screen.Replies())
		f.changed.L.Unlock()
		f.changed.Broadcast()
	}
}

func (f *fakeTerminal) waitFor(done func(*screen.Screen) bool) {
	f.changed.L.Lock()
	defer f.changed.L.Unlock()
	for !done(f.screen) {
		f.changed.Wait()
	}
}

// attach shows an agent that has every mode on, and returns the host's end of the stream.
func (f *fakeTerminal) attach() *pane.Host {
	viewerEnd, hostEnd := net.Pipe()
	viewer := pane.NewViewer(viewerEnd)
	host := pane.NewHost(hostEnd)
	f.Show(framedScene())
	f.Attach(viewer)
	go f.Play(viewer) //nolint:errcheck // It ends when the console closes the stream.
	_ = host.Send(pane.Frame{
		Size: framedScene().Pane.Size(), Rows: []pane.Row{{Y: 0, Text: []byte("agent")}}, Cursor: pane.Cursor{Shape: 5},
		Modes: pane.Modes{
			CursorKeys: true, Keypad: true, Paste: true, Focus: true, Mouse: 1003, KittyFlags: 7, ModifyOtherKeys: 2,
		},
	})
	f.waitFor(func(s *screen.Screen) bool { return strings.Contains(s.Text(), "|agent") && s.Modes().KittyFlags == 7 })
	return host
}

func (f *fakeTerminal) expectRestored(t *testing.T) {
	t.Helper()
	if *must(term.GetState(f.tty.Fd())) != f.originalState {
		t.Error("the terminal is still raw")
	}
	f.waitFor(func(s *screen.Screen) bool { return !s.Modes().AltScreen })
	modes := f.screen.Modes()
	cursor := f.screen.Cursor()
	if modes != (pane.Modes{}) || cursor != (pane.Cursor{Visible: true}) {
		t.Errorf("the terminal was left with %+v and %+v", modes, cursor)
	}
}

func TestConsoleCarriesKeysAndRestoresTheTerminal(t *testing.T) {
	f := openFakeTerminal(t)
	if got := f.Outer(); got != (pane.Outer{Background: "rgb:1111/2222/3333", Kitty: true}) {
		t.Errorf("the terminal is described as %+v", got)
	}
	host := f.attach()
	must(io.WriteString(f.master, "\x03\x1b[92;5u"))
	if got, ok := must(host.Next()).(pane.Input); !ok || string(got) != "\x03" {
		t.Errorf("the agent got %q", got)
	}
	if key, ok := (<-f.events).(Key); !ok || !key.Leader {
		t.Errorf("the workbench got %+v", key)
	}
	f.Close()
	f.expectRestored(t)
}

func TestPanicRestoresTheTerminal(t *testing.T) {
	f := openFakeTerminal(t)
	defer f.Close()
	f.attach()
	defer func() {
		if reason := recover(); reason != "a bug" {
			t.Errorf("the panic became %v", reason)
		}
		f.expectRestored(t)
	}()
	defer f.RestoreOnPanic()
	panic("a bug")
}

func TestSignalsBecomeEvents(t *testing.T) {
	f := openFakeTerminal(t)
	defer f.Close()
	if err := pty.Setsize(f.master, &pty.Winsize{Cols: 100, Rows: 30}); err != nil {
		t.Fatal(err)
	}
	for signal, want := range map[syscall.Signal]Event{
		syscall.SIGWINCH: Resized{Cols: 100, Rows: 30},
		syscall.SIGTERM:  Ended{syscall.SIGTERM},
	} {
		if err := syscall.Kill(os.Getpid(), signal); err != nil {
			t.Fatal(err)
		}
		if got := <-f.events; got != want {
			t.Errorf("%v became %+v", signal, got)
		}
	}
}

func TestOpenRequiresATerminal(t *testing.T) {
	null := must(os.Open(os.DevNull))
	defer null.Close()
	if _, err := Open(null, null, DefaultLeader); !fault.Is(err, fault.Usage) {
		t.Errorf("got %v", err)
	}
}
