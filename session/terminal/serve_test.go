package terminal

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stepseal/stepseal/session/api/pane"
	"github.com/stepseal/stepseal/session/screen"
)

func TestEchoSendsOneRow(t *testing.T) {
	c := attach(t, startScript(t, rawMode+"cat"), smallSize)
	c.untilRow(0, "ready")
	c.send("!")
	c.untilRow(0, "ready!")
	if len(c.frame.Rows) != 1 || c.frame.Cursor.X != 6 {
		t.Errorf("got %+v", c.frame)
	}
}

func TestLargePasteArrivesIntact(t *testing.T) {
	paste := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(paste)
	term := startScript(t, rawMode+"cat >got")
	c := attach(t, term, smallSize)
	c.untilRow(0, "ready")
	must(t, c.Input(paste))
	expectFile(t, term, "got", string(paste))
}

func TestProgramThatSuspendsItselfIsContinued(t *testing.T) {
	for _, key := range []string{"\x1a", "\x1b[122;5u", "\x1b[27;5;122~"} {
		term := startScript(t, rawMode+"head -c 1 >/dev/null; stty icanon; kill -STOP $$; printf ' again'; read line")
		c := attach(t, term, smallSize)
		c.untilRow(0, "ready")
		c.send(key)
		c.untilRow(0, "ready again")
	}
}

func TestStuckViewerStallsNothingAndCatchesUp(t *testing.T) {
	term := startScript(t, `read line; yes "$(printf 'a\033]9;%01000d\007' 0)" | head -n 4000; printf end; read line`)
	stuck := attach(t, term, smallSize)
	stuck.send("\r")
	awaitText(t, term, "end")
	stuck.untilRow(4, "end")
	if len(stuck.signals) > 2*screen.MaxSignals {
		t.Errorf("%d bytes of signals were kept", len(stuck.signals))
	}
}

func TestSignalsReachOnlyThoseWatching(t *testing.T) {
	term := startScript(t, rawMode+"cat")
	early := attach(t, term, smallSize)
	early.untilRow(0, "ready")
	early.send("\x1b]0;title\a\a")
	const title = "\x1b]0;title\x1b\\"
	early.until(func() bool { return early.signals == title+"\a" })
	late := attach(t, term, smallSize)
	if late.signals != title {
		t.Errorf("a later viewer got %q", late.signals)
	}
}

func TestSynchronizedUpdateIsShownWhole(t *testing.T) {
	term := startScript(t, rawMode+"cat", func(_ *Options, timing *timing) { timing.syncTimeout = time.Hour })
	c := attach(t, term, smallSize)
	c.untilRow(0, "ready")
	c.send("\x1b[?2026h half")
	awaitText(t, term, "half")
	c.send(" whole\x1b[?2026l")
	c.next()
	if c.rows[0] != "ready half whole" {
		t.Errorf("got %q", c.rows[0])
	}
}

func TestUnendedUpdateIsShownAfterATimeout(t *testing.T) {
	c := attach(t, startScript(t, rawMode+"cat"), smallSize)
	c.untilRow(0, "ready")
	c.send("\x1b[?2026h half")
	c.untilRow(0, "ready half")
}

func TestScrollingIsPerViewer(t *testing.T) {
	term := startScript(t, rawMode+"cat")
	reader := attach(t, term, smallSize)
	typist := attach(t, term, smallSize)
	typist.untilRow(0, "ready")
	typist.send(strings.Repeat("\r\n", 9) + "a")
	typist.untilRow(4, "a")
	must(t, reader.Browse(pane.Scroll(-99)))
	reader.until(func() bool { return reader.frame.Offset == 5 })

	typist.send("\r\nb")
	typist.untilRow(4, "b")
	reader.until(func() bool { return reader.frame.Offset == 6 })
	if reader.rows[0] != "ready" || typist.frame.Offset != 0 {
		t.Errorf("the reader sees %v and the typist %+v", reader.rows, typist.frame)
	}
}

func TestBurstOfResizesReachesTheProgramAsTwo(t *testing.T) {
	term := startScript(t, "while read line; do stty size >>sizes; done",
		func(_ *Options, timing *timing) { timing.resizeDebounce = time.Hour })
	c := attach(t, term, smallSize)
	for cols := 51; cols <= 100; cols++ {
		must(t, c.Resize(pane.Size{Cols: cols, Rows: 9}))
	}
	c.send("\r")
	expectFile(t, term, "sizes", "9 51\n")

	term.withScreen(func() { term.resizeTimer.Reset(0) })
	c.until(func() bool { return c.frame.Size.Cols == 100 })
	if len(c.frame.Rows) != 9 {
		t.Errorf("the frame after a resize has %d rows", len(c.frame.Rows))
	}
	c.send("\r")
	expectFile(t, term, "sizes", "9 51\n9 100\n")
	term.withScreen(func() {
		if term.resizeTimer != nil {
			t.Error("a timer is still running")
		}
	})
}

func TestLastActiveViewerSetsTheSize(t *testing.T) {
	large := pane.Size{Cols: 60, Rows: 8}
	term := startScript(t, rawMode+"cat", func(_ *Options, timing *timing) { timing.resizeDebounce = 0 })
	first := attach(t, term, smallSize)
	second := attach(t, term, large)
	second.untilRow(0, "ready")

	first.send(focusOut)
	must(t, first.Browse(pane.Scroll(0))) // The pipe takes this only once the input is handled.
	if got := term.Size(); got != large {
		t.Errorf("losing focus set the size to %v", got)
	}

	first.send("x")
	second.until(func() bool { return second.frame.Size == smallSize })
	must(t, first.Close())
	second.until(func() bool { return second.frame.Size == large })
}

func TestLastScreenOutlivesTheProgram(t *testing.T) {
	term := startScript(t, `printf '\033[?2026hbye'`, func(_ *Options, timing *timing) { timing.syncTimeout = time.Hour })
	receive(t, "the exit", term.Done())
	c := attach(t, term, smallSize)
	c.send("ignored")
	must(t, c.Resize(pane.Size{Cols: 2, Rows: 5}))
	c.untilRow(1, "e")
}

func TestCloseSendsTheLastFrame(t *testing.T) {
	term := startScript(t, "read line; yes | head -n 1000; printf bye")
	c := attach(t, term, smallSize)
	c.send("\r")
	receive(t, "the exit", term.Done())
	term.Close()
	c.untilRow(4, "bye")
	if c.next() {
		t.Errorf("the stream went on with %+v", c.frame)
	}
	must(t, receive(t, "the end of Serve", c.served))
}

func TestCloseEndsAStuckViewer(t *testing.T) {
	term := startScript(t, rawMode+"cat", func(_ *Options, timing *timing) { timing.linger = time.Millisecond })
	conn, served := connect(t, term)
	must(t, pane.NewViewer(conn).Hello(smallSize, pane.Outer{Kitty: true}))
	eventually(t, "the hello", func() bool { return term.Outer().Kitty })
	term.Close()
	must(t, receive(t, "the end of Serve", served))
}

// brokenPipeConn is a connection whose other end has stopped reading.
type brokenPipeConn struct {
	net.Conn
	failed chan struct{}
}

func (d brokenPipeConn) Write([]byte) (int, error) {
	close(d.failed)
	return 0, syscall.EPIPE
}

func TestKeysTypedBeforeLeavingArrive(t *testing.T) {
	term := startScript(t, "cat")
	ours, theirs := net.Pipe()
	conn := brokenPipeConn{theirs, make(chan struct{})}
	served := make(chan error, 1)
	go func() { served <- term.Serve(t.Context(), conn) }()
	v := pane.NewViewer(ours)
	must(t, v.Hello(smallSize, pane.Outer{}))
	receive(t, "the first frame to fail", conn.failed)
	must(t, v.Input([]byte("last words")))
	must(t, v.Close())
	must(t, receive(t, "the end of Serve", served))
	awaitText(t, term, "last words")
}

func TestServeEndsWithItsContext(t *testing.T) {
	term := startScript(t, "cat")
	ctx, cancel := context.WithCancel(t.Context())
	silent, conn := net.Pipe()
	defer silent.Close()
	served := make(chan error)
	go func() { served <- term.Serve(ctx, conn) }()
	cancel()
	must(t, receive(t, "the end of Serve", served))
}

func TestServeRefusesOtherProtocols(t *testing.T) {
	term := startScript(t, "cat")
	for name, send := range map[string]func(net.Conn){
		"garbage":  func(conn net.Conn) { _, _ = conn.Write([]byte("GET / HTTP/1.1\r\n")) },
		"no hello": func(conn net.Conn) { _ = pane.NewViewer(conn).Input([]byte("x")) },
	} {
		conn, served := connect(t, term)
		send(conn)
		if err := receive(t, "the end of Serve", served); !errors.Is(err, pane.ErrMalformed) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestFrameLimiter(t *testing.T) {
	key := pane.Frame{Rows: []pane.Row{{Text: []byte("$ l")}}}
	page := pane.Frame{Rows: []pane.Row{{Text: make([]byte, 4000)}}}
	var limiter frameLimiter
	now := time.Unix(1, 0)
	for range 100 {
		now = now.Add(time.Millisecond)
		if pause := limiter.pauseAfter(key, now); pause != 0 {
			t.Fatalf("paused %v after a key", pause)
		}
	}
	if pause := limiter.pauseAfter(page, now.Add(time.Second)); pause != rateWindow {
		t.Errorf("paused %v after a page", pause)
	}
	var pause time.Duration
	for range 100 {
		pause = limiter.pauseAfter(key, now.Add(2*time.Second))
	}
	if pause != rateWindow {
		t.Errorf("paused %v in a storm of small frames", pause)
	}
}
