package check

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"
)

const (
	// Of a long output, headSize and tailSize bytes are kept. The tail is the
	// larger because that is where test runners sum up.
	headSize = 1 << 20
	tailSize = 3 << 20
	// pipeSize is the most that a pipe can be made to hold without privileges.
	pipeSize = 1 << 20
)

// collect copies from pipe in the background. The function that it returns
// takes what the pipe still holds and stops, without waiting for an end of file
// that a surviving daemon could withhold for ever.
func collect(pipe *os.File, output io.Writer) (finish func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		// The only error is the deadline set below.
		_, _ = io.Copy(output, pipe)
	}()
	return func() {
		_ = pipe.SetReadDeadline(time.Now())
		<-done
		drain(pipe, output)
	}
}

// drain copies what can be read at once from a non-blocking pipe.
func drain(pipe *os.File, output io.Writer) {
	raw, err := pipe.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) {
		chunk := make([]byte, 32<<10)
		for left := pipeSize; left > 0; {
			n, _ := syscall.Read(int(fd), chunk)
			if n <= 0 {
				return
			}
			_, _ = output.Write(chunk[:n])
			left -= n
		}
	})
}

// recorder keeps the start and end of a stream in bounded memory.
type recorder struct {
	live func([]byte)
	head []byte
	// tail becomes a ring once full, with its oldest byte at next.
	tail  []byte
	next  int
	total int64
}

func (r *recorder) Write(p []byte) (int, error) {
	if r.live != nil {
		r.live(bytes.Clone(p))
	}
	r.total += int64(len(p))
	rest := fill(&r.tail, tailSize, fill(&r.head, headSize, p))
	for len(rest) > 0 {
		n := copy(r.tail[r.next:], rest)
		r.next = (r.next + n) % tailSize
		rest = rest[n:]
	}
	return len(p), nil
}

// fill appends p to buffer up to size, and returns what did not fit.
func fill(buffer *[]byte, size int, p []byte) []byte {
	n := min(size-len(*buffer), len(p))
	*buffer = append(*buffer, p[:n]...)
	return p[n:]
}

func (r *recorder) String() string {
	head := r.head
	tail := append(bytes.Clone(r.tail[r.next:]), r.tail[:r.next]...)
	if r.total <= headSize+tailSize {
		return string(head) + string(tail)
	}
	// Cutting between lines avoids half a character, and half a secret that
	// the redactor would no longer recognise.
	if i := bytes.LastIndexByte(head, '\n'); i >= len(head)/2 {
		head = head[:i+1]
	}
	if i := bytes.IndexByte(tail, '\n'); i < len(tail)/2 {
		tail = tail[i+1:]
	}
	cut := r.total - int64(len(head)+len(tail))
	return fmt.Sprintf("%s\n[%d bytes cut]\n%s", bytes.TrimSuffix(head, []byte("\n")), cut, tail)
}
