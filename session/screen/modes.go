package screen

import "github.com/stepseal/stepseal/session/api/pane"

// modes holds the switches that a program can set. Its fields are named so that
// the zero value is a terminal's initial state. A few modes live in the grid, so
// the methods that need one take it as an argument.
type modes struct {
	pane.Modes // AltScreen and KittyFlags are unused here. The grid has their values.

	cursorHidden bool
	cursorShape  int
	noWrap       bool
	insert       bool
	newline      bool // A line feed also returns to the first column.
	syncing      bool
}

// mode is a mode's number, negated if it is an ANSI mode rather than a DEC one.
type mode int

const (
	modeInsert  mode = -4
	modeNewline mode = -20

	modeCursorKeys  mode = 1
	modeOrigin      mode = 6
	modeWrap        mode = 7
	modeMousePress  mode = 9
	modeShowCursor  mode = 25
	modeAlt         mode = 47
	modeKeypad      mode = 66
	modeMouseClick  mode = 1000
	modeMouseDrag   mode = 1002
	modeMouseMotion mode = 1003
	modeFocus       mode = 1004
	modeMouseSGR    mode = 1006
	modeAltClear    mode = 1047
	modeSaveCursor  mode = 1048
	modeAltSave     mode = 1049
	modePaste       mode = 2004
	modeSync        mode = 2026
	modeGraphemes   mode = 2027
)

// mode returns parameter i as a mode.
func (q *sequence) mode(i int) mode {
	if q.prefix == '?' {
		return mode(q.param(i))
	}
	return -mode(q.param(i))
}

// flag returns the field that holds an on/off mode, or nil for any other mode.
// If inverted is true, the field is true while the mode is off.
func (m *modes) flag(g *grid, which mode) (flag *bool, inverted bool) {
	switch which {
	case modeInsert:
		return &m.insert, false
	case modeNewline:
		return &m.newline, false
	case modeCursorKeys:
		return &m.CursorKeys, false
	case modeOrigin:
		return &g.cursor.originMode, false
	case modeWrap:
		return &m.noWrap, true
	case modeShowCursor:
		return &m.cursorHidden, true
	case modeKeypad:
		return &m.Keypad, false
	case modeFocus:
		return &m.Focus, false
	case modeMouseSGR:
		return &m.MouseSGR, false
	case modePaste:
		return &m.Paste, false
	case modeSync:
		return &m.syncing, false
	}
	return nil, false
}

// setAll turns every mode that the sequence lists on or off.
func (m *modes) setAll(g *grid, q *sequence, on bool) {
	for i := range q.numParams {
		m.set(g, q.mode(i), on)
	}
}

func (m *modes) set(g *grid, which mode, on bool) {
	flag, inverted := m.flag(g, which)
	if flag != nil {
		*flag = on != inverted
	}
	switch which {
	case modeOrigin:
		g.moveTo(0, 0)
	case modeMousePress, modeMouseClick, modeMouseDrag, modeMouseMotion:
		m.Mouse = 0
		if on {
			m.Mouse = int(which)
		}
	case modeSaveCursor:
		if on {
			g.saveCursor()
		} else {
			g.restoreCursor()
		}
	case modeAlt, modeAltClear, modeAltSave:
		withCursor := which == modeAltSave
		if on {
			g.enterAlt(withCursor)
		} else {
			g.leaveAlt(withCursor)
		}
	}
}

// These are the answers to DECRQM, which asks for the state of a mode.
const (
	stateUnknown = iota
	stateOn
	stateOff
	stateAlwaysOn
)

func (m *modes) state(g *grid, which mode) int {
	var on bool
	switch which {
	case modeGraphemes:
		return stateAlwaysOn
	case modeMousePress, modeMouseClick, modeMouseDrag, modeMouseMotion:
		on = m.Mouse == int(which)
	case modeAlt, modeAltClear, modeAltSave:
		on = g.isAlt()
	default:
		flag, inverted := m.flag(g, which)
		if flag == nil {
			return stateUnknown
		}
		on = *flag != inverted
	}
	if on {
		return stateOn
	}
	return stateOff
}

// softReset resets the modes that DECSTR covers.
func (m *modes) softReset() {
	m.cursorHidden = false
	m.noWrap = false
	m.insert = false
	m.CursorKeys = false
	m.Keypad = false
}

func (m *modes) setCursorShape(shape int) {
	const lastShape = 6 // a steady bar
	if shape <= lastShape {
		m.cursorShape = shape
	}
}

// setModifyKeys tracks xterm's modifyOtherKeys. A sequence that names no resource
// resets them all.
func (m *modes) setModifyKeys(resource, level int) {
	const (
		allResources = 0
		otherKeys    = 4
		maxLevel     = 3
	)
	switch resource {
	case otherKeys:
		m.ModifyOtherKeys = min(level, maxLevel)
	case allResources:
		m.ModifyOtherKeys = 0
	}
}
