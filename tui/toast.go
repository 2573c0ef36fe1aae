package tui

import (
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/fault"
)

// toast is a short-lived message above the hints. It never takes the focus, and the next workbench
// key clears it.
type toast struct {
	style textStyle
	text  string
}

// showToast shows a message for about as long as it takes to read.
func (m *model) showToast(style textStyle, text string) {
	const (
		baseDuration     = 3 * time.Second
		perCharacter     = 40 * time.Millisecond
		extraForProblems = 6 * time.Second
	)
	duration := baseDuration + time.Duration(len(text))*perCharacter
	if style == bad || style == warning {
		duration += extraForProblems
	}
	m.showToastFor(duration, style, text)
}

func (m *model) showToastFor(duration time.Duration, style textStyle, text string) {
	shown := &toast{style, text}
	m.toast = shown
	m.after(duration, func() {
		if m.toast == shown {
			m.toast = nil
		}
	})
}

func (m *model) showError(err error) {
	e := fault.From(err)
	m.showToast(bad, strings.TrimSpace(asSentence(e.Message)+" "+asSentence(e.Hint)))
}
