package terminal

import (
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stepseal/stepseal/session/api/pane"
)

// testTimeout is how long a test waits for something that should happen at once.
const testTimeout = 30 * time.Second

// rawMode starts a script whose terminal passes bytes unchanged both ways. With cat
// after it, a test draws on the screen by typing.
const rawMode = "stty raw -echo; printf ready; "

var smallSize = pane.Size{Cols: 40, Rows: 5}

// startScript starts a shell script in a directory of its own.
func startScript(t *testing.T, script string, overrides ...func(*Options, *timing)) *Terminal {
	t.Helper()
	opts := Options{
		Argv: []string{"/bin/sh", "-c", script},
		Env:  []string{"PATH=/usr/bin:/bin"},
		Dir:  t.TempDir(),
		Size: smallSize,
	}
	timing := defaultTiming
	timing.linger = testTimeout
	for _, override := range overrides {
		override(&opts, &timing)
	}
	term, err := start(opts, timing)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		term.Stop(0)
		term.Close()
	})
	return term
}

func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	deadline := time.Now().Add(testTimeout)
	for !condition() {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(time.Millisecond)
	}
}

func receive[T any](t *testing.T, what string, ch <-chan T) (v T) {
	t.Helper()
	select {
	case v = <-ch:
	case <-time.After(testTimeout):
		t.Fatalf("gave up waiting for %s", what)
	}
	return v
}

func awaitText(t *testing.T, term *Terminal, text string) {
	t.Helper()
	eventually(t, text, func() bool { return strings.Contains(term.Text(), text) })
}

// expectFile waits for the script to fill a file, and checks what it holds.
func expectFile(t *testing.T, term *Terminal, name, want string) {
	t.Helper()
	var got []byte
	eventually(t, name, func() bool {
		got, _ = os.ReadFile(filepath.Join(term.cmd.Dir, name))
		return len(got) >= len(want)
	})
	if string(got) != want {
		t.Fatalf("%s holds %.200q, want %.200q", name, got, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// client is a viewer that reads only when a test tells it to. Its connection
// has no buffer, so at other times every write to it blocks.
type client struct {
	*pane.Viewer
	t      *testing.T
	served chan error

	frame   pane.Frame
	rows    map[int]string
	signals string
}

func connect(t *testing.T, term *Terminal) (net.Conn, chan error) {
	t.Helper()
	ours, theirs := net.Pipe()
	must(t, ours.SetDeadline(time.Now().Add(testTimeout)))
	served := make(chan error, 1)
	go func() { served <- term.Serve(t.Context(), theirs) }()
	return ours, served
}

// attach connects a viewer and reads its first frame.
func attach(t *testing.T, term *Terminal, size pane.Size) *client {
	t.Helper()
	conn, served := connect(t, term)
	c := &client{Viewer: pane.NewViewer(conn), t: t, served: served, rows: map[int]string{}}
	must(t, c.Hello(size, pane.Outer{}))
	c.next()
	return c
}

// next reads a frame, and reports false at the end of the stream.
func (c *client) next() bool {
	c.t.Helper()
	frame, err := c.Next()
	if errors.Is(err, io.EOF) {
		return false
	}
	if err != nil {
		c.t.Fatalf("%v, showing %v", err, c.rows)
	}
	c.frame = frame
	c.signals += string(frame.Signals)
	for _, row := range frame.Rows {
		c.rows[row.Y] = string(row.Text)
	}
	return true
}

func (c *client) until(condition func() bool) {
	c.t.Helper()
	for !condition() {
		if !c.next() {
			c.t.Fatalf("the stream ended, showing %v", c.rows)
		}
	}
}

func (c *client) untilRow(y int, text string) {
	c.t.Helper()
	c.until(func() bool { return c.rows[y] == text })
}

func (c *client) send(input string) {
	c.t.Helper()
	must(c.t, c.Input([]byte(input)))
}
