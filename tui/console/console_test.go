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

// window is a terminal emulator with a console open in it.
type window struct {
	*Console
	master, tty *os.File
	cooked      term.State
	events      chan Event

	changed *sync.Cond
	screen  *screen.Screen
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func openWindow(t *testing.T) *window {
	t.Helper()
	w := &window{screen: screen.New(framed().Size), changed: sync.NewCond(new(sync.Mutex)), events: make(chan Event, 16)}
	w.screen.SetOuter(pane.Outer{Background: "rgb:1111/2222/3333", Kitty: true})
	var err error
	w.master, w.tty, err = pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = w.tty.Close()
		_ = w.master.Close()
	})
	w.cooked = *must(term.GetState(w.tty.Fd()))
	go w.emulate()
	w.Console = must(Open(w.tty, w.tty, DefaultLeader))
	w.Listen(func(event Event) { w.events <- event })
	<-w.probe.answered
	return w
}

func (w *window) emulate() {
	buf := make([]byte, 4096)
	for {
		n, err := w.master.Read(buf)
		if err != nil {
			return
		}
		w.changed.L.Lock()
		_, _ = w.screen.Write(buf[:n])
		_, _ = w.master.Write(w.screen.Replies())
		w.changed.L.Unlock()
		w.changed.Broadcast()
	}
}

func (w *window) until(done func(*screen.Screen) bool) {
	w.changed.L.Lock()
	defer w.changed.L.Unlock()
	for !done(w.screen) {
		w.changed.Wait()
	}
}

// attach shows an agent that has every mode on, and returns the host's end.
func (w *window) attach() *pane.Host {
	near, far := net.Pipe()
	viewer := pane.NewViewer(near)
	host := pane.NewHost(far)
	w.Show(framed())
	w.Attach(viewer)
	go w.Play(viewer) //nolint:errcheck // It ends when the console closes the stream.
	_ = host.Send(pane.Frame{
		Size: framed().Pane.Size(), Rows: []pane.Row{{Y: 0, Text: []byte("agent")}}, Cursor: pane.Cursor{Shape: 5},
		Modes: pane.Modes{CursorKeys: true, Keypad: true, Paste: true, Focus: true, Mouse: 1003, KittyFlags: 7, ModifyOtherKeys: 2},
	})
	w.until(func(s *screen.Screen) bool { return strings.Contains(s.Text(), "|agent") && s.Modes().KittyFlags == 7 })
	return host
}

func (w *window) expectRestored(t *testing.T) {
	t.Helper()
	if *must(term.GetState(w.tty.Fd())) != w.cooked {
		t.Error("the terminal is still raw")
	}
	w.until(func(s *screen.Screen) bool { return !s.Modes().AltScreen })
	if modes, cursor := w.screen.Modes(), w.screen.Cursor(); modes != (pane.Modes{}) || cursor != (pane.Cursor{Visible: true}) {
		t.Errorf("the terminal was left with %+v and %+v", modes, cursor)
	}
}

func TestConsoleCarriesKeysAndRestoresTheTerminal(t *testing.T) {
	w := openWindow(t)
	if got := w.Outer(); got != (pane.Outer{Background: "rgb:1111/2222/3333", Kitty: true}) {
		t.Errorf("the terminal is described as %+v", got)
	}
	host := w.attach()
	must(io.WriteString(w.master, "\x03\x1b[92;5u"))
	if got, ok := must(host.Next()).(pane.Input); !ok || string(got) != "\x03" {
		t.Errorf("the agent got %q", got)
	}
	if key, ok := (<-w.events).(Key); !ok || !key.Leader {
		t.Errorf("the workbench got %+v", key)
	}
	w.Close()
	w.expectRestored(t)
}

func TestPanicRestoresTheTerminal(t *testing.T) {
	w := openWindow(t)
	defer w.Close()
	w.attach()
	defer func() {
		if reason := recover(); reason != "a bug" {
			t.Errorf("the panic became %v", reason)
		}
		w.expectRestored(t)
	}()
	defer w.RestoreOnPanic()
	panic("a bug")
}

func TestSignalsBecomeEvents(t *testing.T) {
	w := openWindow(t)
	defer w.Close()
	if err := pty.Setsize(w.master, &pty.Winsize{Cols: 100, Rows: 30}); err != nil {
		t.Fatal(err)
	}
	for signal, want := range map[syscall.Signal]Event{syscall.SIGWINCH: Resized{Cols: 100, Rows: 30}, syscall.SIGTERM: Ended{syscall.SIGTERM}} {
		if err := syscall.Kill(os.Getpid(), signal); err != nil {
			t.Fatal(err)
		}
		if got := <-w.events; got != want {
			t.Errorf("%v became %+v", signal, got)
		}
	}
}

func TestOpenRefusesWhatIsNoTerminal(t *testing.T) {
	null := must(os.Open(os.DevNull))
	defer null.Close()
	if _, err := Open(null, null, DefaultLeader); !fault.Is(err, fault.Usage) {
		t.Errorf("got %v", err)
	}
}
