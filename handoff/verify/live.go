package verify

import (
	"strings"
	"sync"

	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/view"
)

const (
	liveBytes = 8 << 10
	liveLines = 5
)

// liveOutput holds the end of a running check's output, for the workbench to show.
type liveOutput struct {
	mu      sync.Mutex         // guards the rest; no other lock is taken while it is held
	check   *view.RunningCheck // nil between checks
	cleaner control.Cleaner
	tail    []byte
}

func (l *liveOutput) start(check *view.RunningCheck, cleaner control.Cleaner) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.check = check
	l.cleaner = cleaner
	l.tail = nil
}

func (l *liveOutput) stop() { l.start(nil, control.Cleaner{}) }

func (l *liveOutput) write(output []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.tail = append(l.tail, output[max(0, len(output)-liveBytes):]...)
	l.tail = l.tail[max(0, len(l.tail)-liveBytes):]
}

// view returns the running check with its last few lines, or nil. It shows
// whole lines only, because half of a secret would not be recognised.
func (l *liveOutput) view() *view.RunningCheck {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.check == nil {
		return nil
	}
	lines := strings.Split(l.cleaner.Clean(string(l.tail)), "\n")
	lines = lines[:len(lines)-1]
	if len(l.tail) == liveBytes && len(lines) > 0 {
		lines = lines[1:]
	}
	check := *l.check
	check.Tail = lines[max(0, len(lines)-liveLines):]
	return &check
}
