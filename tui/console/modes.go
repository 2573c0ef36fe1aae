package console

import (
	"fmt"

	"github.com/stepseal/stepseal/session/api/pane"
)

const (
	// enterScreen saves the title, switches to the alternate screen and hides the cursor. It also
	// turns wrapping off, so that a row that the terminal measures differently cannot spill into the next.
	enterScreen = "\x1b[22;0t\x1b[?1049h\x1b[?7l\x1b[?25l"
	leaveScreen = "\x1b[m\x1b[?7h\x1b[?25h\x1b[?1049l\x1b[23;0t"
)

// These are the numbers of the DEC private modes that the console sets.
const (
	modeCursorKeys  = 1
	modeMouseClicks = 1000
	modeFocus       = 1004
	modeMouseSGR    = 1006
	modeWheelKeys   = 1007 // "alternate scroll": the wheel sends arrow keys
	modePaste       = 2004
)

// modes holds the settings of the real terminal that the console changes. The zero value is the
// state that a shell expects.
type modes struct {
	cursorKeys, keypad, paste, focus bool

	mouse            int // the mouse tracking mode, or 0
	kittyFlags       int
	modifyOtherKeys  int
	cursorShape      int
	wheelKeysFlipped bool // modeWheelKeys is the opposite of what the terminal started with
}

// modesFor returns the modes that the terminal should have. While the pane has the focus, they
// mirror the agent's modes.
func modesFor(focus Focus, agent pane.Modes, shape int, terminal terminalInfo) modes {
	wanted := modes{paste: true, focus: agent.Focus}
	wheelKeys := true
	switch focus {
	case FocusPane:
		wanted.cursorKeys = agent.CursorKeys
		wanted.keypad = agent.Keypad
		wanted.paste = agent.Paste
		wanted.cursorShape = shape
		wanted.mouse = agent.Mouse
		wanted.kittyFlags = agent.KittyFlags
		wanted.modifyOtherKeys = agent.ModifyOtherKeys
		// If the wheel sent arrow keys, an agent on the main screen would step through its prompt history.
		wheelKeys = agent.AltScreen
	case FocusList:
		wanted.mouse = modeMouseClicks
	}
	wanted.wheelKeysFlipped = terminal.hasWheelKeys && wheelKeys != terminal.wheelKeys
	return wanted
}

// appendChange appends the escape sequences that change the terminal's modes from m to next.
func (m modes) appendChange(out []byte, next modes, terminal terminalInfo) []byte {
	set := func(mode int, wasOn, on bool) {
		switch {
		case on && !wasOn:
			out = fmt.Appendf(out, "\x1b[?%dh", mode)
		case wasOn && !on:
			out = fmt.Appendf(out, "\x1b[?%dl", mode)
		}
	}
	set(modeCursorKeys, m.cursorKeys, next.cursorKeys)
	set(modePaste, m.paste, next.paste)
	set(modeFocus, m.focus, next.focus)
	set(modeWheelKeys, m.wheelKeysFlipped != terminal.wheelKeys, next.wheelKeysFlipped != terminal.wheelKeys)
	if m.mouse != next.mouse {
		set(m.mouse, m.mouse != 0, false)
		set(next.mouse, false, next.mouse != 0)
		// The terminal uses SGR whichever encoding the agent wants, because only SGR reaches past column 223.
		set(modeMouseSGR, m.mouse != 0, next.mouse != 0)
	}

	switch {
	case next.keypad && !m.keypad:
		out = append(out, "\x1b="...)
	case m.keypad && !next.keypad:
		out = append(out, "\x1b>"...)
	}
	if m.kittyFlags != next.kittyFlags {
		// Kitty keeps its flags on a stack. Pop the old ones, and push the new ones.
		if m.kittyFlags != 0 {
			out = append(out, "\x1b[<u"...)
		}
		if next.kittyFlags != 0 {
			out = fmt.Appendf(out, "\x1b[>%du", next.kittyFlags)
		}
	}
	if m.modifyOtherKeys != next.modifyOtherKeys {
		if next.modifyOtherKeys == 0 {
			out = append(out, "\x1b[>4m"...)
		} else {
			out = fmt.Appendf(out, "\x1b[>4;%dm", next.modifyOtherKeys)
		}
	}
	if m.cursorShape != next.cursorShape {
		out = fmt.Appendf(out, "\x1b[%d q", next.cursorShape)
	}
	return out
}
