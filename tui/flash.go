package tui

import (
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/fault"
)

// flash is a passing message. It takes no focus, and the next command clears it.
type flash struct {
	role role
	text string
}

// tell shows a message for about as long as it takes to read.
func (m *model) tell(r role, text string) {
	const glance, perCharacter, trouble = 3 * time.Second, 40 * time.Millisecond, 6 * time.Second
	stay := glance + time.Duration(len(text))*perCharacter
	if r == bad || r == warning {
		stay += trouble
	}
	m.tellFor(stay, r, text)
}

func (m *model) tellFor(stay time.Duration, r role, text string) {
	n := &flash{r, text}
	m.flash = n
	m.after(stay, func() {
		if m.flash == n {
			m.flash = nil
		}
	})
}

func (m *model) fail(err error) {
	e := fault.From(err)
	m.tell(bad, strings.TrimSpace(sentence(e.Message)+" "+sentence(e.Hint)))
}
