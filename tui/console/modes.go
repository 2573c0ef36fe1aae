package console

import (
	"fmt"

	"github.com/stepseal/stepseal/session/api/pane"
)

const (
	// enterScreen saves the title, and turns wrapping off so that a row which
	// the terminal measures differently cannot spill into the next.
	enterScreen = "\x1b[22;0t\x1b[?1049h\x1b[?7l\x1b[?25l"
	leaveScreen = "\x1b[m\x1b[?7h\x1b[?25h\x1b[?1049l\x1b[23;0t"

	mouseClicks = 1000
)

// modes is the state of the real terminal that we change. The zero value is how
// a shell expects to find it.
type modes struct {
	cursorKeys, keypad, paste, focus bool
	mouse, kitty, otherKeys, shape   int
	wheelKeysFlipped                 bool // from how the terminal had it
}

// modesFor mirrors the agent's modes while the pane has the focus.
func modesFor(focus Focus, agent pane.Modes, shape int, terminal facts) modes {
	m := modes{paste: true, focus: agent.Focus}
	wheelKeys := true
	switch focus {
	case FocusPane:
		m.cursorKeys = agent.CursorKeys
		m.keypad = agent.Keypad
		m.paste = agent.Paste
		m.shape = shape
		m.mouse = agent.Mouse
		m.kitty = agent.KittyFlags
		m.otherKeys = agent.ModifyOtherKeys
		// An agent on the main screen would take the wheel for its prompt history.
		wheelKeys = agent.AltScreen
	case FocusList:
		m.mouse = mouseClicks
	}
	m.wheelKeysFlipped = terminal.hasWheelKeys && wheelKeys != terminal.wheelKeys
	return m
}

// appendChange appends what takes the terminal from m to next.
func (m modes) appendChange(out []byte, next modes, terminal facts) []byte {
	set := func(mode int, was, on bool) {
		switch {
		case on && !was:
			out = fmt.Appendf(out, "\x1b[?%dh", mode)
		case was && !on:
			out = fmt.Appendf(out, "\x1b[?%dl", mode)
		}
	}
	set(1, m.cursorKeys, next.cursorKeys)
	set(2004, m.paste, next.paste)
	set(1004, m.focus, next.focus)
	set(1007, m.wheelKeysFlipped != terminal.wheelKeys, next.wheelKeysFlipped != terminal.wheelKeys)
	if m.mouse != next.mouse {
		set(m.mouse, m.mouse != 0, false)
		set(next.mouse, false, next.mouse != 0)
		// Whatever the agent reads, only this encoding reaches past column 223.
		set(1006, m.mouse != 0, next.mouse != 0)
	}
	switch {
	case next.keypad && !m.keypad:
		out = append(out, "\x1b="...)
	case m.keypad && !next.keypad:
		out = append(out, "\x1b>"...)
	}
	if m.kitty != next.kitty && m.kitty != 0 {
		out = append(out, "\x1b[<u"...)
	}
	if m.kitty != next.kitty && next.kitty != 0 {
		out = fmt.Appendf(out, "\x1b[>%du", next.kitty)
	}
	switch {
	case m.otherKeys == next.otherKeys:
	case next.otherKeys == 0:
		out = append(out, "\x1b[>4m"...)
	default:
		out = fmt.Appendf(out, "\x1b[>4;%dm", next.otherKeys)
	}
	if m.shape != next.shape {
		out = fmt.Appendf(out, "\x1b[%d q", next.shape)
	}
	return out
}
