package pane

import (
	"fmt"
	"io"
	"slices"
	"sync"
)

// maxInputChunk is the most input that one message carries, so that the host
// holds little of a large paste at a time.
const maxInputChunk = 64 << 10

// Viewer is the workbench's end of the stream. One goroutine may call
// [Viewer.Next] while any number call the other methods.
type Viewer struct {
	link    *link
	inputMu sync.Mutex // keeps the chunks of one Input together
}

// NewViewer returns the workbench's end of conn. Call [Viewer.Hello] first.
func NewViewer(conn io.ReadWriteCloser) *Viewer {
	return &Viewer{link: newLink(conn)}
}

// Hello opens the stream with the pane's size and what the real terminal said
// about itself. The host answers with a full frame.
func (v *Viewer) Hello(size Size, outer Outer) error {
	return v.link.send(kindHello, func(e *encoder) {
		e.size(size)
		e.bytes([]byte(outer.Foreground))
		e.bytes([]byte(outer.Background))
		e.flags(&outer.Kitty)
	})
}

// Input sends bytes to the program exactly as given.
func (v *Viewer) Input(p []byte) error {
	v.inputMu.Lock()
	defer v.inputMu.Unlock()
	for chunk := range slices.Chunk(p, maxInputChunk) {
		if err := v.link.send(kindInput, func(e *encoder) { e.bytes(chunk) }); err != nil {
			return err
		}
	}
	return nil
}

// Resize reports the pane's new size.
func (v *Viewer) Resize(size Size) error {
	return v.link.send(kindResize, func(e *encoder) { e.size(size) })
}

// Next waits for a frame, which the caller may keep. It returns io.EOF once
// the host has closed the stream.
func (v *Viewer) Next() (Frame, error) {
	kind, d, err := v.link.receive()
	if err != nil {
		return Frame{}, err
	}
	if kind != kindFrame {
		return Frame{}, fmt.Errorf("%w: kind %d", ErrMalformed, kind)
	}
	frame := d.frame()
	if d.err != nil {
		return Frame{}, d.err
	}
	return frame, nil
}

// Close ends the stream, which interrupts [Viewer.Next]. The program keeps running.
func (v *Viewer) Close() error { return v.link.conn.Close() }
