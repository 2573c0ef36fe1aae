package screen

import (
	"slices"

	"github.com/stepseal/stepseal/session/api/pane"
)

// modes is named so that its zero value is a terminal's initial state.
type modes struct {
	pane.Modes // but for AltScreen and KittyFlags, which follow the buffer

	hidden  bool
	noWrap  bool
	insert  bool
	newline bool
	syncing bool
	shape   int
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
	modeCursor      mode = 25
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

// Modes returns the input modes that the program has asked for.
func (s *Screen) Modes() pane.Modes {
	m := s.modes.Modes
	m.AltScreen = s.onAlt()
	m.KittyFlags = s.buf.kittyFlags()
	return m
}

// Syncing reports whether the program is partway through a synchronized update
// (mode 2026), which should not be shown yet.
func (s *Screen) Syncing() bool { return s.modes.syncing }

// EndSync gives up on a synchronized update that the program has not ended.
func (s *Screen) EndSync() { s.modes.syncing = false }

// flag returns where a simple mode is kept, if m is one, and whether it is kept
// inverted.
func (s *Screen) flag(m mode) (flag *bool, inverted bool) {
	switch m {
	case modeInsert:
		return &s.modes.insert, false
	case modeNewline:
		return &s.modes.newline, false
	case modeCursorKeys:
		return &s.modes.CursorKeys, false
	case modeOrigin:
		return &s.cur.origin, false
	case modeWrap:
		return &s.modes.noWrap, true
	case modeCursor:
		return &s.modes.hidden, true
	case modeKeypad:
		return &s.modes.Keypad, false
	case modeFocus:
		return &s.modes.Focus, false
	case modeMouseSGR:
		return &s.modes.MouseSGR, false
	case modePaste:
		return &s.modes.Paste, false
	case modeSync:
		return &s.modes.syncing, false
	}
	return nil, false
}

func (s *Screen) setModes(q *sequence, on bool) {
	for i := range q.n {
		s.setMode(q.mode(i), on)
	}
}

func (s *Screen) setMode(m mode, on bool) {
	if flag, inverted := s.flag(m); flag != nil {
		*flag = on != inverted
	}
	switch m {
	case modeOrigin:
		s.moveTo(0, 0)
	case modeMousePress, modeMouseClick, modeMouseDrag, modeMouseMotion:
		s.modes.Mouse = 0
		if on {
			s.modes.Mouse = int(m)
		}
	case modeSaveCursor:
		if on {
			s.saveCursor()
		} else {
			s.restoreCursor()
		}
	case modeAlt, modeAltClear, modeAltSave:
		if on {
			s.enterAlt(m)
		} else {
			s.leaveAlt(m)
		}
	}
}

func (s *Screen) enterAlt(m mode) {
	if s.onAlt() {
		return
	}
	if m == modeAltSave {
		s.saveCursor()
	}
	s.parked = s.cur.point
	s.buf = &s.alt
	s.alt.rows = newRows(s.cols, s.rows)
}

// leaveAlt frees the alternate screen, so it is blank however it is next entered.
func (s *Screen) leaveAlt(m mode) {
	s.buf = &s.main
	s.alt.rows = nil
	if m == modeAltSave {
		s.restoreCursor()
	}
}

// The answers to DECRQM.
const (
	modeUnknown = iota
	modeSet
	modeReset
	modeAlwaysSet
)

func (s *Screen) modeState(m mode) int {
	var on bool
	switch m {
	case modeGraphemes:
		return modeAlwaysSet
	case modeMousePress, modeMouseClick, modeMouseDrag, modeMouseMotion:
		on = s.modes.Mouse == int(m)
	case modeAlt, modeAltClear, modeAltSave:
		on = s.onAlt()
	default:
		flag, inverted := s.flag(m)
		if flag == nil {
			return modeUnknown
		}
		on = *flag != inverted
	}
	if on {
		return modeSet
	}
	return modeReset
}

func (s *Screen) softReset() {
	m := &s.modes
	m.hidden = false
	m.noWrap = false
	m.insert = false
	m.CursorKeys = false
	m.Keypad = false
	s.cur = cursor{point: s.cur.point}
	s.buf.saved = cursor{}
	s.top, s.bottom = 0, s.rows
}

func (s *Screen) setCursorShape(shape int) {
	const steadyBar = 6
	if shape <= steadyBar {
		s.modes.shape = shape
	}
}

// setModifyKeys tracks modifyOtherKeys. Naming no resource resets them all.
func (s *Screen) setModifyKeys(resource, level int) {
	const otherKeys, maxLevel = 4, 3
	switch resource {
	case otherKeys:
		s.modes.ModifyOtherKeys = min(level, maxLevel)
	case 0:
		s.modes.ModifyOtherKeys = 0
	}
}

const (
	kittyMask = 0b11111
	maxStack  = 16 // for keyboard flags and titles
)

// pushBounded pushes onto a stack that forgets its oldest entry when full.
func pushBounded[T any](stack []T, v T) []T {
	if len(stack) == maxStack {
		stack = slices.Delete(stack, 0, 1)
	}
	return append(stack, v)
}

func (b *buffer) kittyFlags() int {
	if len(b.kitty) == 0 {
		return 0
	}
	return b.kitty[len(b.kitty)-1]
}

func (b *buffer) pushKitty(flags int) { b.kitty = pushBounded(b.kitty, flags&kittyMask) }

func (b *buffer) popKitty(n int) { b.kitty = b.kitty[:max(len(b.kitty)-n, 0)] }

func (b *buffer) changeKitty(flags, how int) {
	const add, remove = 2, 3
	switch how {
	case add:
		flags |= b.kittyFlags()
	case remove:
		flags = b.kittyFlags() &^ flags
	}
	b.popKitty(1)
	b.pushKitty(flags)
}
