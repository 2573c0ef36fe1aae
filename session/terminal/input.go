package terminal

import (
	"errors"
	"strings"
	"time"
	"unicode"
)

// maxInput is how much input may wait for a program that is not reading.
const maxInput = 2 << 20

var (
	// ErrExited reports input for a program that is gone.
	ErrExited = errors.New("the program has exited")
	// ErrBusy reports input for a program that has megabytes of it unread.
	ErrBusy = errors.New("the program is not reading its input")
)

// Submit types text and then Enter, with no other input between. The text goes
// as a paste if the program accepts those, and without control characters other
// than newline and tab, so it cannot end the paste or press keys. Submit does
// not wait for the program to read it.
func (t *Terminal) Submit(text string) error { return t.enter(text, "\r") }

// Type is Submit without the Enter.
func (t *Terminal) Type(text string) error { return t.enter(text, "") }

func (t *Terminal) enter(text, end string) error {
	text = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
	t.mu.Lock()
	paste := t.screen.Modes().Paste
	t.lastActive = time.Now()
	t.mu.Unlock()
	if paste && text != "" {
		text = "\x1b[200~" + text + "\x1b[201~"
	}
	return t.input.offer([]byte(text + end))
}

// writeInput writes what the pty had no room for at once. It is the only
// goroutine that a program which stops reading can block.
func (t *Terminal) writeInput() {
	defer t.input.close()
	for p := t.input.take(); p != nil; p = t.input.take() {
		if _, err := t.pty.master.Write(p); err != nil {
			return
		}
	}
}
