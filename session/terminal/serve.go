package terminal

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/stepseal/stepseal/session/api/pane"
)

// socketBufferSize is about how many bytes of frames may wait in a socket. With the
// default size, a viewer on a slow link would replay seconds of outdated frames.
const socketBufferSize = 4 << 10

// Serve shows the terminal to the [pane.Viewer] at the other end of conn, until
// the viewer leaves, ctx ends or the terminal is closed. After the program exits,
// Serve keeps showing the last screen. It closes conn, and returns an error only
// if the viewer broke the protocol.
func (t *Terminal) Serve(ctx context.Context, conn io.ReadWriteCloser) error {
	ctx, disconnect := context.WithCancel(ctx)
	defer disconnect()
	defer conn.Close()
	if socket, ok := conn.(interface{ SetWriteBuffer(bytes int) error }); ok {
		_ = socket.SetWriteBuffer(socketBufferSize) // If this fails, a slow viewer only lags more.
	}

	// Closing conn interrupts any read or write that is blocked on it.
	stopWatchingCtx := context.AfterFunc(ctx, func() { conn.Close() })
	defer stopWatchingCtx()
	stopWatchingTerminal := context.AfterFunc(t.lifetime, func() {
		waitAtMost(ctx.Done(), t.timing.linger) // Give the viewer time to take the last frame.
		disconnect()
	})
	defer stopWatchingTerminal()

	v := &viewer{term: t, stream: pane.NewHost(conn), wakeup: make(chan struct{}, 1)}
	err := v.serve(ctx, disconnect)
	if errors.Is(err, pane.ErrMalformed) {
		return fmt.Errorf("serve viewer: %w", err)
	}
	return nil
}
