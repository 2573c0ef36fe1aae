package pane

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"sync"
)

// MaxMessage is the largest message, in bytes, that either end accepts.
const MaxMessage = 16 << 20

// ErrMalformed reports bytes that are not a pane stream.
var ErrMalformed = errors.New("malformed pane message")

// A message is a four-byte big-endian length, then that many bytes: one of
// these kinds and its fields. Numbers are uvarints and strings carry a length.
// A reader ignores fields after those it knows, so later versions may add some.
const (
	kindHello byte = iota + 1
	kindInput
	kindResize
	kindScroll
	kindFrame
	kindSearch
	kindSelect
	kindCopy
)

const headerSize = 4

// link carries messages over a connection, for one reader and many writers.
type link struct {
	conn io.ReadWriteCloser
	in   *bufio.Reader

	mu  sync.Mutex
	out encoder
}

func newLink(conn io.ReadWriteCloser) *link {
	return &link{conn: conn, in: bufio.NewReader(conn)}
}

// send sends one message in a single write. writeFields encodes its fields.
func (l *link) send(kind byte, writeFields func(*encoder)) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.out = append(l.out[:0], 0, 0, 0, 0, kind) // The length is filled in below.
	writeFields(&l.out)
	size := len(l.out) - headerSize
	if size > MaxMessage {
		l.out = nil
		return fmt.Errorf("pane message of %d bytes exceeds the limit of %d", size, MaxMessage)
	}
	binary.BigEndian.PutUint32(l.out, uint32(size))
	_, err := l.conn.Write(l.out)
	return err
}

// receive reads one message into a new buffer, which the caller may keep.
// It returns io.EOF only between messages.
func (l *link) receive() (kind byte, fields decoder, err error) {
	var header [headerSize]byte
	if _, err := io.ReadFull(l.in, header[:]); err != nil {
		return 0, decoder{}, err
	}
	size := binary.BigEndian.Uint32(header[:])
	if size == 0 || size > MaxMessage {
		return 0, decoder{}, fmt.Errorf("%w: length %d", ErrMalformed, size)
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(l.in, body); err != nil {
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		return 0, decoder{}, err
	}
	return body[0], decoder{rest: body[1:]}, nil
}

// encoder appends fields to a message.
type encoder []byte

// int writes n, clamped to the range that a decoder accepts.
func (e *encoder) int(n int) {
	*e = binary.AppendUvarint(*e, uint64(min(max(n, 0), math.MaxInt32)))
}

// signed writes a sign and a magnitude.
func (e *encoder) signed(n int) {
	negative := n < 0
	e.flags(&negative)
	e.int(max(n, -n))
}

func (e *encoder) bytes(p []byte) {
	e.int(len(p))
	*e = append(*e, p...)
}

// flags writes booleans as the bits of one number. It takes pointers so that one
// list of fields can serve both the encoder and the decoder.
func (e *encoder) flags(flags ...*bool) {
	bits := 0
	for i, flag := range flags {
		if *flag {
			bits |= 1 << i
		}
	}
	e.int(bits)
}

func (e *encoder) size(s Size) {
	e.int(s.Cols)
	e.int(s.Rows)
}

// decoder reads fields. After a bad field it returns zero values and keeps the
// error, so a message needs only one check, at its end.
type decoder struct {
	rest []byte
	err  error
}

func (d *decoder) fail() {
	d.rest = nil
	d.err = ErrMalformed
}

func (d *decoder) int() int {
	n, size := binary.Uvarint(d.rest)
	if size <= 0 || n > math.MaxInt32 {
		d.fail()
		return 0
	}
	d.rest = d.rest[size:]
	return int(n)
}

func (d *decoder) signed() int {
	var negative bool
	d.flags(&negative)
	if negative {
		return -d.int()
	}
	return d.int()
}

func (d *decoder) bytes() []byte {
	n := d.int()
	if n > len(d.rest) {
		d.fail()
		return nil
	}
	if n == 0 {
		return nil
	}
	p := d.rest[:n:n]
	d.rest = d.rest[n:]
	return p
}

func (d *decoder) flags(flags ...*bool) {
	bits := d.int()
	for i, flag := range flags {
		*flag = bits&(1<<i) != 0
	}
}

func (d *decoder) size() Size { return Size{Cols: d.int(), Rows: d.int()} }
