package terminal

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/stepseal/stepseal/handoff/proc"
	"github.com/stepseal/stepseal/session/api/pane"
	"github.com/stepseal/stepseal/session/screen"
)

// focusOut is the input that a terminal sends when the user leaves its window. It
// is the only input that does not make its viewer the leader.
const focusOut = "\x1b[O"

// viewer is one attached workbench. Frames never queue for a viewer. When it is
// ready for a frame, it gets the difference between the screen and what it last saw.
type viewer struct {
	term   *Terminal
	stream *pane.Host
	wakeup chan struct{} // holds a value if the screen may have changed

	// Terminal.mu guards these fields.
	view    *screen.View
	size    pane.Size
	outer   pane.Outer
	signals []byte
}

// serve reads the viewer's requests and sends it frames, until either side ends.
// disconnect must cancel ctx and interrupt the stream.
func (v *viewer) serve(ctx context.Context, disconnect func()) error {
	if err := v.attach(); err != nil {
		return err
	}
	defer v.detach()

	framesDone := make(chan struct{})
	go func() {
		defer close(framesDone)
		if err := v.sendFrames(ctx); err != nil {
			// The viewer has left, but the last keys that it sent may still be unread.
			waitAtMost(ctx.Done(), v.term.timing.linger)
		}
		disconnect()
	}()
	err := v.readRequests(ctx)
	disconnect()
	<-framesDone
	return err
}

// attach waits for the viewer's hello, and then makes it the leader.
func (v *viewer) attach() error {
	req, err := v.stream.Next()
	if err != nil {
		return err
	}
	hello, ok := req.(pane.Hello)
	if !ok {
		return fmt.Errorf("%w: %T before hello", pane.ErrMalformed, req)
	}
	t := v.term
	t.withScreen(func() {
		v.view = t.screen.NewView()
		v.size = hello.Size
		v.outer = hello.Outer
		t.setLeader(v)
		t.resizeNow() // The first frame must fit the viewer, so this resize is not delayed.
		v.wake()
	})
	return nil
}

func (v *viewer) detach() {
	t := v.term
	t.withScreen(func() {
		t.viewers.remove(v)
		if leader := t.viewers.leader(); leader != nil {
			t.setLeader(leader)
			t.resizeDebounced()
		}
	})
}

// readRequests acts on the viewer's requests until its stream ends.
func (v *viewer) readRequests(ctx context.Context) error {
	t := v.term
	for {
		req, err := v.stream.Next()
		if err != nil {
			return err
		}
		t.withScreen(func() { v.applyRequest(req) })
		// Queueing input can block, so it happens outside the lock.
		if input, ok := req.(pane.Input); ok {
			_ = t.input.put(ctx, input) // It fails only if the program or the viewer is gone.
			proc.ReduceLatency()
			t.resumer.noteInput(input)
		}
	}
}

// applyRequest does the part of a request that needs Terminal.mu, which the caller holds.
func (v *viewer) applyRequest(req pane.Request) {
	t := v.term
	switch req := req.(type) {
	case pane.Input:
		t.lastActive = time.Now()
		t.lastKey = t.lastActive
		if t.viewers.leader() != v && string(req) != focusOut {
			t.setLeader(v)
			t.resizeDebounced()
		}
	case pane.Resize:
		v.size = pane.Size(req)
		t.setLeader(v)
		t.resizeDebounced()
	case pane.Browse:
		v.view.Browse(req)
		v.wake()
	}
}

// wake tells sendFrames to look for changes. It never blocks.
func (v *viewer) wake() {
	select {
	case v.wakeup <- struct{}{}:
	default:
	}
}

// addSignals keeps signals for the next frame, unless the viewer is far behind.
func (v *viewer) addSignals(signals []byte) {
	if len(v.signals)+len(signals) <= screen.MaxSignals {
		v.signals = append(v.signals, signals...)
	}
}

// viewerList holds the attached viewers, with the most recently used one last.
// That viewer is the leader: the program sees its size and its real terminal.
type viewerList []*viewer

// leader returns nil if no viewer is attached.
func (l viewerList) leader() *viewer {
	if len(l) == 0 {
		return nil
	}
	return l[len(l)-1]
}

func (l *viewerList) remove(v *viewer) {
	*l = slices.DeleteFunc(*l, func(other *viewer) bool { return other == v })
}

func (l viewerList) views() []*screen.View {
	views := make([]*screen.View, len(l))
	for i, v := range l {
		views[i] = v.view
	}
	return views
}

func (l viewerList) wakeAll() {
	for _, v := range l {
		v.wake()
	}
}
