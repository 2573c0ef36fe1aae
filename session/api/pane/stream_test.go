package pane

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// bufferConn is a connection whose reads return what was written to it.
type bufferConn struct{ bytes.Buffer }

func (*bufferConn) Close() error { return nil }

func connWith(data string) *bufferConn {
	conn := new(bufferConn)
	conn.WriteString(data)
	return conn
}

var sampleFrame = Frame{
	Size:   Size{Cols: 300, Rows: 40},
	Rows:   []Row{{Y: 0, Text: []byte("\x1b[1m世界\x1b[m")}, {Y: 39}},
	Cursor: Cursor{X: 299, Y: 7, Visible: true, Shape: 5},
	Modes: Modes{
		AltScreen: true, Keypad: true, Focus: true, MouseSGR: true,
		Mouse: 1003, KittyFlags: 7, ModifyOtherKeys: 2,
	},
	Signals: []byte("\a"),
	Place:   Place{History: 10000, Offset: 12, Match: 2, Matches: 3, Selected: 4},
	Copied:  &Copied{Text: "a\nb", Truncated: true},
}

func TestFramesArriveAsSent(t *testing.T) {
	conn := new(bufferConn)
	host := NewHost(conn)
	viewer := NewViewer(conn)
	frames := []Frame{sampleFrame, {}, {Modes: Modes{CursorKeys: true, Paste: true}}}
	for _, f := range frames {
		if err := host.Send(f); err != nil {
			t.Fatal(err)
		}
	}
	var got []Frame
	f, err := viewer.Next()
	for err == nil {
		got = append(got, f)
		f, err = viewer.Next()
	}
	if diff := cmp.Diff(frames, got); diff != "" || !errors.Is(err, io.EOF) {
		t.Errorf("ended with %v; frames (-want +got):\n%s", err, diff)
	}
}

func readRequests(t *testing.T, conn *bufferConn) []Request {
	t.Helper()
	var all []Request
	host := NewHost(conn)
	for {
		req, err := host.Next()
		if errors.Is(err, io.EOF) {
			return all
		}
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, req)
	}
}

func TestRequestsArriveAsSent(t *testing.T) {
	conn := new(bufferConn)
	v := NewViewer(conn)
	hello := Hello{Size{80, 24}, Outer{Foreground: "rgb:ff/ff/ff", Background: "rgb:00/00/00", Kitty: true}}
	err := errors.Join(v.Hello(hello.Size, hello.Outer), v.Input([]byte("\x00\xff")), v.Resize(Size{200, 50}),
		v.Browse(Scroll(9)), v.Browse(Scroll(-1)), v.Browse(Search{"é", -1}), v.Browse(SelectRange), v.Browse(Copy{All: true}))
	if err != nil {
		t.Fatal(err)
	}
	want := []Request{
		hello, Input("\x00\xff"), Resize{200, 50},
		Scroll(9), Scroll(-1), Search{"é", -1}, SelectRange, Copy{All: true},
	}
	if diff := cmp.Diff(want, readRequests(t, conn)); diff != "" {
		t.Errorf("requests (-want +got):\n%s", diff)
	}
}

func TestLargeInputsDoNotInterleave(t *testing.T) {
	const letters, each = "abcd", 5 * maxInputChunk
	conn := new(bufferConn)
	v := NewViewer(conn)
	var wg sync.WaitGroup
	for _, c := range []byte(letters) {
		wg.Go(func() {
			if err := v.Input(bytes.Repeat([]byte{c}, each)); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	var got []byte
	for _, req := range readRequests(t, conn) {
		got = append(got, req.(Input)...)
	}
	size := len(got)
	runs := len(slices.Compact(got))
	if size != len(letters)*each || runs != len(letters) {
		t.Errorf("got %d bytes in %d runs, want %d in %d", size, runs, len(letters)*each, len(letters))
	}
}

func TestGarbageIsAnError(t *testing.T) {
	for name, tc := range map[string]struct {
		data string
		want error
	}{
		"text":           {"GET / HTTP/1.1\r\n", ErrMalformed},
		"empty message":  {"\x00\x00\x00\x00", ErrMalformed},
		"unknown kind":   {"\x00\x00\x00\x01\x7f", ErrMalformed},
		"no fields":      {"\x00\x00\x00\x01\x05", ErrMalformed},
		"string too big": {"\x00\x00\x00\x03\x02\x09a", ErrMalformed},
		"endless number": {"\x00\x00\x00\x0c\x04" + strings.Repeat("\xff", 11), ErrMalformed},
		"cut header":     {"\x00\x00", io.ErrUnexpectedEOF},
		"cut body":       {"\x00\x00\x00\x09", io.ErrUnexpectedEOF},
	} {
		if _, err := NewViewer(connWith(tc.data)).Next(); !errors.Is(err, tc.want) {
			t.Errorf("%s: viewer got %v, want %v", name, err, tc.want)
		}
		if _, err := NewHost(connWith(tc.data)).Next(); !errors.Is(err, tc.want) {
			t.Errorf("%s: host got %v, want %v", name, err, tc.want)
		}
	}
}

func TestOversizedFrameIsNotWritten(t *testing.T) {
	conn := new(bufferConn)
	if err := NewHost(conn).Send(Frame{Signals: make([]byte, MaxMessage)}); err == nil || conn.Len() > 0 {
		t.Errorf("Send returned %v after writing %d bytes", err, conn.Len())
	}
}

func FuzzFrame(f *testing.F) {
	for _, frame := range []Frame{sampleFrame, {Size: Size{1, 1}, Rows: []Row{{Y: 1}}}} {
		conn := new(bufferConn)
		if err := NewHost(conn).Send(frame); err != nil {
			f.Fatal(err)
		}
		f.Add(conn.String())
	}
	f.Fuzz(func(t *testing.T, data string) {
		frame, _ := NewViewer(connWith(data)).Next()
		for _, row := range frame.Rows {
			if row.Y >= frame.Size.Rows {
				t.Fatalf("row %d in a frame of %d rows", row.Y, frame.Size.Rows)
			}
		}
	})
}
