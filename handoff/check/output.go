package check

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"time"
)

const (
	// A long output keeps its first headSize and last tailSize bytes. The tail is
	// larger because test runners print their summary there.
	headSize = 1 << 20
	tailSize = 3 << 20
	// maxPipeSize is the largest capacity that an unprivileged process can give a pipe.
	maxPipeSize = 1 << 20
)

// copyInBackground starts copying from pipe to output. The returned function
// copies what is still in the pipe and then stops. It does not wait for the end
// of the file, because a surviving daemon could keep the pipe open forever.
func copyInBackground(pipe *os.File, output io.Writer) (finish func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		// The copy fails only when it reaches the deadline that is set below.
		_, _ = io.Copy(output, pipe)
	}()
	return func() {
		_ = pipe.SetReadDeadline(time.Now())
		<-done
		drain(pipe, output)
	}
}

// drain copies the data that is waiting in a non-blocking pipe. It reads no more
// than a pipe can hold, in case a daemon is still writing.
func drain(pipe *os.File, output io.Writer) {
	raw, err := pipe.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) {
		chunk := make([]byte, 32<<10)
		for left := maxPipeSize; left > 0; {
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
	onOutput func([]byte)
	head     []byte
	// tail becomes a ring buffer when it is full. Its oldest byte is at index oldest.
	tail   []byte
	oldest int
	total  int64
}

func (r *recorder) Write(p []byte) (int, error) {
	if r.onOutput != nil {
		r.onOutput(bytes.Clone(p))
	}
	r.total += int64(len(p))

	rest := appendUpTo(&r.head, headSize, p)
	rest = appendUpTo(&r.tail, tailSize, rest)
	for len(rest) > 0 {
		n := copy(r.tail[r.oldest:], rest)
		r.oldest = (r.oldest + n) % tailSize
		rest = rest[n:]
	}
	return len(p), nil
}

// appendUpTo appends p to buffer until buffer holds size bytes, and returns what did not fit.
func appendUpTo(buffer *[]byte, size int, p []byte) []byte {
	n := min(size-len(*buffer), len(p))
	*buffer = append(*buffer, p[:n]...)
	return p[n:]
}

// String returns the recorded output, with a note in place of the part that was cut.
func (r *recorder) String() string {
	head := r.head
	tail := append(bytes.Clone(r.tail[r.oldest:]), r.tail[:r.oldest]...)
	if r.total <= headSize+tailSize {
		return string(head) + string(tail)
	}

	// Cut between lines where possible. A cut inside a line could split a character,
	// or split a secret so that the redactor no longer recognises it.
	if i := bytes.LastIndexByte(head, '\n'); i >= len(head)/2 {
		head = head[:i+1]
	}
	if i := bytes.IndexByte(tail, '\n'); i < len(tail)/2 {
		tail = tail[i+1:]
	}
	cut := r.total - int64(len(head)+len(tail))
	return fmt.Sprintf("%s\n[%d bytes cut]\n%s", bytes.TrimSuffix(head, []byte("\n")), cut, tail)
}

// WithLastLine appends the last line of a program's output to the description of its failure.
func WithLastLine(problem, output string) string {
	const maxBytes = 300
	output = strings.TrimSpace(output)
	last := strings.TrimSpace(output[strings.LastIndexByte(output, '\n')+1:])
	if last == "" {
		return problem
	}
	return problem + ": " + strings.ToValidUTF8(last[:min(len(last), maxBytes)], "")
}
