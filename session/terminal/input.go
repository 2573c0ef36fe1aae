package terminal

import (
	"errors"
	"strings"
	"time"
	"unicode"
)

// maxInput is how many bytes of input may wait for a program that is not reading.
const maxInput = 2 << 20

// A terminal puts these sequences around pasted text if the program asks for that.
const pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"

var (
	// ErrExited reports input for a program that is gone.
	ErrExited = errors.New("the program has exited")
	// ErrBusy reports input for a program that has megabytes of it unread.
	ErrBusy = errors.New("the program is not reading its input")
)

// Submit types text and then Enter, with no other input between them. The text is
// sent as a paste if the program accepts pastes. Control characters other than
// newline and tab are removed, so the text cannot end the paste or press keys.
// Submit does not wait for the program to read the text.
func (t *Terminal) Submit(text string) error { return t.typeText(text, "\r") }

// Type is Submit without the Enter.
func (t *Terminal) Type(text string) error { return t.typeText(text, "") }

func (t *Terminal) typeText(text, suffix string) error {
	text = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)

	t.mu.Lock()
	acceptsPaste := t.screen.Modes().Paste
	t.lastActive = time.Now()
	t.mu.Unlock()

	if acceptsPaste && text != "" {
		text = pasteStart + text + pasteEnd
	}
	return t.input.tryPut([]byte(text + suffix))
}

// writeInput writes the input that the pty had no room for when it arrived. If the
// program stops reading, this is the only goroutine that blocks in a write.
func (t *Terminal) writeInput() {
	defer t.input.close()
	for batch := range t.input.batches {
		if _, err := t.pty.master.Write(batch); err != nil {
			return
		}
	}
}
