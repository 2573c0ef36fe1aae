package pane

import (
	"fmt"
	"io"
)

// Request is a message from a viewer: a [Hello], [Input], [Resize] or [Browse].
type Request interface{ request() }

// Hello is a viewer's first request.
type Hello struct {
	Size  Size
	Outer Outer
}

// Input is bytes for the program.
type Input []byte

// Resize is a viewer's new size.
type Resize Size

func (Hello) request()  {}
func (Input) request()  {}
func (Resize) request() {}

// Host is the host's end of the stream. One goroutine may call [Host.Next]
// while any number call the other methods.
type Host struct{ link *link }

// NewHost returns the host's end of conn.
func NewHost(conn io.ReadWriteCloser) *Host { return &Host{link: newLink(conn)} }

// Next waits for a request, which the caller may keep. It returns io.EOF once
// the viewer has closed the stream.
func (h *Host) Next() (Request, error) {
	kind, d, err := h.link.receive()
	if err != nil {
		return nil, err
	}
	var req Request
	switch kind {
	case kindHello:
		hello := Hello{Size: d.size()}
		hello.Outer.Foreground = string(d.bytes())
		hello.Outer.Background = string(d.bytes())
		d.flags(&hello.Outer.Kitty)
		req = hello
	case kindInput:
		req = Input(d.bytes())
	case kindResize:
		req = Resize(d.size())
	case kindScroll:
		req = Scroll(d.signed())
	case kindSearch:
		req = Search{Text: string(d.bytes()), Step: d.signed()}
	case kindSelect:
		req = min(Select(d.int()), SelectRange)
	case kindCopy:
		var c Copy
		d.flags(&c.All)
		req = c
	default:
		return nil, fmt.Errorf("%w: kind %d", ErrMalformed, kind)
	}
	if d.err != nil {
		return nil, d.err
	}
	return req, nil
}

// Send writes a frame. The caller may reuse the frame afterwards.
func (h *Host) Send(f Frame) error {
	return h.link.send(kindFrame, func(e *encoder) { e.frame(f) })
}
