package console

import (
	"strings"
	"sync"
	"time"

	"github.com/stepseal/stepseal/session/api/pane"
)

// queries ask for the two colours, the kitty protocol and alternate scroll.
// Every terminal answers the last one, so its answer says that no more will come.
const queries = "\x1b]10;?\x1b\\" + "\x1b]11;?\x1b\\" + "\x1b[?u" + "\x1b[?1007$p" + "\x1b[c"

// probePatience is long enough for a slow link. Later answers still count.
const probePatience = 300 * time.Millisecond

// facts are what the terminal said about itself.
type facts struct {
	pane.Outer
	// Alternate scroll turns the wheel into arrow keys. Terminals differ in
	// its default, so it is changed only if it can be put back.
	hasWheelKeys, wheelKeys bool
}

// probe collects the answers to the queries.
type probe struct {
	deadline time.Time
	answered chan struct{}
	finish   func()

	mu    sync.Mutex
	facts facts
}

func newProbe() *probe {
	p := &probe{deadline: time.Now().Add(probePatience), answered: make(chan struct{})}
	p.finish = sync.OnceFunc(func() { close(p.answered) })
	return p
}

// answer keeps a sequence that answers a query, and reports whether it did.
// The host answers the agent's queries itself, so every answer here is ours.
func (p *probe) answer(sequence []byte) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	text := string(sequence)
	color := func() string {
		_, value, _ := strings.Cut(text, ";")
		return strings.TrimRight(value, "\a\x1b\\")
	}
	switch private := strings.HasPrefix(text, "\x1b[?"); {
	case strings.HasPrefix(text, "\x1b]10;"):
		p.facts.Foreground = color()
	case strings.HasPrefix(text, "\x1b]11;"):
		p.facts.Background = color()
	case private && strings.HasSuffix(text, "u"):
		p.facts.Kitty = true
	case private && strings.HasSuffix(text, "$y"):
		p.facts.wheelKeys = text == "\x1b[?1007;1$y"
		p.facts.hasWheelKeys = p.facts.wheelKeys || text == "\x1b[?1007;2$y"
	case private && strings.HasSuffix(text, "c"):
		p.finish()
	default:
		return false
	}
	return true
}

// known returns what has been answered so far.
func (p *probe) known() facts {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.facts
}

// wait returns when the terminal has answered, or has had its chance.
func (p *probe) wait() {
	select {
	case <-p.answered:
	case <-time.After(time.Until(p.deadline)):
	}
}
