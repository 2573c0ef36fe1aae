package console

import (
	"strings"
	"sync"
	"time"

	"github.com/stepseal/stepseal/session/api/pane"
)

// queries asks the terminal for its foreground and background colours, its support for the kitty
// protocol, its alternate scroll mode, and its device attributes. Every terminal replies to the
// last query, so that reply means that no more will come.
const queries = "\x1b]10;?\x1b\\" + "\x1b]11;?\x1b\\" + "\x1b[?u" + "\x1b[?1007$p" + "\x1b[c"

// probeTimeout is how long to wait for the replies. It is long enough for a slow connection, and
// replies that come later are still recorded.
const probeTimeout = 300 * time.Millisecond

// terminalInfo is what the terminal reported about itself.
type terminalInfo struct {
	pane.Outer
	// In "alternate scroll" mode, the wheel sends arrow keys. Terminals differ in its default, so
	// the console changes the mode only if it knows which value to restore.
	hasWheelKeys bool // the terminal reported the mode
	wheelKeys    bool // the mode was on at the start
}

// probe collects the terminal's replies to the queries.
type probe struct {
	deadline     time.Time
	answered     chan struct{}
	markAnswered func()

	mu   sync.Mutex
	info terminalInfo
}

func newProbe() *probe {
	p := &probe{deadline: time.Now().Add(probeTimeout), answered: make(chan struct{})}
	p.markAnswered = sync.OnceFunc(func() { close(p.answered) })
	return p
}

// takeReply records a sequence if it is a reply to one of the queries, and reports whether it was.
// The host answers the agent's queries itself, so every reply that arrives here is for the console.
func (p *probe) takeReply(sequence []byte) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	text := string(sequence)
	color := func() string {
		_, value, _ := strings.Cut(text, ";")
		return strings.TrimRight(value, "\a\x1b\\")
	}
	isPrivate := strings.HasPrefix(text, "\x1b[?")
	switch {
	case strings.HasPrefix(text, "\x1b]10;"):
		p.info.Foreground = color()
	case strings.HasPrefix(text, "\x1b]11;"):
		p.info.Background = color()
	case isPrivate && strings.HasSuffix(text, "u"):
		p.info.Kitty = true
	case isPrivate && strings.HasSuffix(text, "$y"):
		p.info.wheelKeys = text == "\x1b[?1007;1$y"
		p.info.hasWheelKeys = p.info.wheelKeys || text == "\x1b[?1007;2$y"
	case isPrivate && strings.HasSuffix(text, "c"):
		p.markAnswered()
	default:
		return false
	}
	return true
}

// snapshot returns what the terminal has reported so far.
func (p *probe) snapshot() terminalInfo {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.info
}

// wait returns when the terminal has replied, or when the timeout has passed.
func (p *probe) wait() {
	select {
	case <-p.answered:
	case <-time.After(time.Until(p.deadline)):
	}
}
