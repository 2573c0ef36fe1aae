package terminal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/stepseal/stepseal/handoff/proc"
	"github.com/stepseal/stepseal/session/api/pane"
	"github.com/stepseal/stepseal/session/screen"
)

// focusOut is the one input that says the user is somewhere else.
const focusOut = "\x1b[O"

// inFlight is about how many bytes of frames may wait in a socket. The default
// would leave a viewer on a slow link to replay seconds of what is already gone.
const inFlight = 4 << 10

// viewer is one attached workbench. No frames queue for it: when it is ready
// for one, it gets the difference between the screen and what it last saw.
type viewer struct {
	stream *pane.Host
	wake   chan struct{} // holds a token if the screen may have changed

	// Guarded by Terminal.mu.
	view    *screen.View
	size    pane.Size
	outer   pane.Outer
	signals []byte
}

// Serve shows the terminal to the [pane.Viewer] at the other end of conn, until
// it leaves, ctx ends or the terminal is closed. After the program exits it
// goes on showing the last screen. It closes conn, and returns an error only if
// the viewer broke the protocol.
func (t *Terminal) Serve(ctx context.Context, conn io.ReadWriteCloser) error {
	ctx, leave := context.WithCancel(ctx)
	defer leave()
	v := &viewer{stream: pane.NewHost(conn), wake: make(chan struct{}, 1)}
	defer conn.Close()
	if socket, ok := conn.(interface{ SetWriteBuffer(bytes int) error }); ok {
		_ = socket.SetWriteBuffer(inFlight) // Without it, a slow viewer only lags more.
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	defer context.AfterFunc(t.open, func() {
		await(ctx.Done(), t.timing.linger) // for the last frame
		leave()
	})()

	err := t.greet(v)
	if err == nil {
		defer t.detach(v)
		painted := make(chan struct{})
		go func() {
			defer close(painted)
			if t.paint(ctx, v) != nil {
				await(ctx.Done(), t.timing.linger) // for what it typed before leaving
			}
			leave()
		}()
		err = t.listen(ctx, v)
		leave()
		<-painted
	}
	if errors.Is(err, pane.ErrMalformed) {
		return fmt.Errorf("serve viewer: %w", err)
	}
	return nil
}

// greet waits for the viewer's hello and attaches it.
func (t *Terminal) greet(v *viewer) error {
	req, err := v.stream.Next()
	if err != nil {
		return err
	}
	hello, ok := req.(pane.Hello)
	if !ok {
		return fmt.Errorf("%w: %T before hello", pane.ErrMalformed, req)
	}
	t.withScreen(func() {
		v.view = t.screen.NewView()
		v.size = hello.Size
		v.outer = hello.Outer
		t.lead(v)
		t.resizeNow() // so that the first frame fits
		v.notify()
	})
	return nil
}

func (t *Terminal) detach(v *viewer) {
	t.withScreen(func() {
		t.forget(v)
		if n := len(t.viewers); n > 0 {
			t.lead(t.viewers[n-1])
			t.resizeSoon()
		}
	})
}

func (t *Terminal) forget(v *viewer) {
	t.viewers = slices.DeleteFunc(t.viewers, func(other *viewer) bool { return other == v })
}

// listen acts on the viewer's requests until its stream ends.
func (t *Terminal) listen(ctx context.Context, v *viewer) error {
	for {
		req, err := v.stream.Next()
		if err != nil {
			return err
		}
		t.withScreen(func() { t.handle(v, req) })
		if input, ok := req.(pane.Input); ok {
			_ = t.input.put(ctx, input) // It fails only if the program or the viewer is gone.
			proc.Hurry()
			t.afterInput(input)
		}
	}
}

func (t *Terminal) handle(v *viewer, req pane.Request) {
	switch req := req.(type) {
	case pane.Input:
		t.lastActive = time.Now()
		t.lastKey = t.lastActive
		if t.viewers[len(t.viewers)-1] != v && string(req) != focusOut {
			t.lead(v)
			t.resizeSoon()
		}
	case pane.Resize:
		v.size = pane.Size(req)
		t.lead(v)
		t.resizeSoon()
	case pane.Browse:
		v.view.Browse(req)
		v.notify()
	}
}

func (t *Terminal) wakeViewers() {
	for _, v := range t.viewers {
		v.notify()
	}
}

func (v *viewer) notify() {
	select {
	case v.wake <- struct{}{}:
	default:
	}
}

// addSignals keeps signals for the next frame, unless the viewer is far behind.
func (v *viewer) addSignals(signals []byte) {
	if len(v.signals)+len(signals) <= screen.MaxSignals {
		v.signals = append(v.signals, signals...)
	}
}
