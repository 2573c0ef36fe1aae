package screens

import (
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/session/api/pane"
)

func TestTwoClientsShareASession(t *testing.T) {
	b := newPassiveSession(t)
	wide := b.open(kittyWindow)
	wide.Leader("z")
	b.awaitSize("44 160")
	small := b.OpenSized(pane.Size{Cols: 70, Rows: 20})
	small.WaitFor("ready")
	small.Leader("z")
	b.awaitSize("19 70")

	b.print(numberedLines("line %d", 100))
	wide.WaitFor("line 99")
	small.WaitFor("line 99")
	small.Leader("[g")
	small.WaitFor("ready")

	b.awaitKeys(wide)
	b.awaitSize("44 160")
	b.print("more")
	wide.WaitFor("more")
	wide.Hangup()
	b.awaitSize("19 70")
	small.Type("q")
	small.WaitFor("more")
}

// stallableLink lets a test stall a terminal's connection.
type stallableLink struct {
	sync.Mutex
	bytes atomic.Int64
}

func (link *stallableLink) window() rig.Window {
	return rig.Window{Size: kittyWindow.Size, Tap: func(p []byte) {
		link.Lock()
		defer link.Unlock()
		link.bytes.Add(int64(len(p)))
	}}
}

// stall stops the terminal from reading, until open is called or the test ends.
func (link *stallableLink) stall(t *testing.T) (open func()) {
	link.Lock()
	open = sync.OnceFunc(link.Unlock)
	t.Cleanup(open)
	return open
}

func TestStuckClientStallsNothingAndSkipsWhatItMissed(t *testing.T) {
	b := newPassiveSession(t)
	var link stallableLink
	stuck := b.open(link.window())
	other := b.OpenIn(kittyWindow, "stepseal")
	other.WaitFor("ready")
	b.awaitKeys(other)

	open := link.stall(t)
	before := link.bytes.Load()
	// Waiting for the answer to a query makes each screenful a frame of its own.
	const screens = 60
	for i := range screens {
		b.print(numberedLines(strings.Repeat(string(rune('a'+i%26)), 100)+"%d", 50) + "\x1b[5n")
		b.expect("\x1b[0n")
	}
	b.print("the end")
	other.WaitFor("the end")
	stuck.Type("\x03")
	b.expect("\x03")

	open()
	stuck.WaitFor("the end")
	const screenful = 41 * 100
	if sent := link.bytes.Load() - before; sent > screens/2*screenful {
		t.Errorf("catching up took %d screenfuls", sent/screenful)
	}
}

func TestTypingCostsASlowLinkLittle(t *testing.T) {
	b := newPassiveSession(t)
	var link stallableLink
	term := b.open(link.window())
	typed := "│ ❯ " + strings.Repeat("x", 80)
	b.print("\x1b[1m" + typed)
	term.WaitFor(typed)
	cheapest := int64(1 << 20) // The sidebar may be redrawn during some.
	for _, key := range "abcde" {
		before := link.bytes.Load()
		b.print(string(key))
		typed += string(key)
		term.WaitFor(typed)
		cheapest = min(cheapest, link.bytes.Load()-before)
	}
	if cheapest > 64 {
		t.Errorf("a key costs %d bytes", cheapest)
	}
}
