package console

import (
	"bytes"
	"fmt"
)

const (
	sgrMouse = "\x1b[<"

	// The bits of a report's button.
	buttonMask = 0b11
	buttonNone = 3 // how the old encoding says "released"
	mouseMoved = 32
	mouseWheel = 64

	oldMouseBias = 32 // the old encoding adds this to every number
	wheelRows    = 3
)

// mouse is one report of the mouse.
type mouse struct {
	Point
	button   int
	released bool
}

func parseMouse(part []byte) (m mouse, ok bool) {
	last := part[len(part)-1]
	switch {
	case bytes.HasPrefix(part, []byte(sgrMouse)) && (last == 'M' || last == 'm'):
		p := parseParams(string(part[len(sgrMouse) : len(part)-1]))
		return mouse{Point{p.at(1, 0) - 1, p.at(2, 0) - 1}, p.at(0, 0), last == 'm'}, true
	case bytes.HasPrefix(part, []byte(oldMouse)) && len(part) == len(oldMouse)+3:
		at := func(i int) int { return max(int(part[len(oldMouse)+i])-oldMouseBias, 0) }
		return mouse{Point{at(1) - 1, at(2) - 1}, at(0), at(0)&(buttonMask|mouseMoved|mouseWheel) == buttonNone}, true
	}
	return mouse{}, false
}

func (m mouse) pressed() bool { return !m.released && m.button&(mouseMoved|mouseWheel) == 0 }

// encode writes the report as an agent in the pane expects it. A drag that has
// left the pane stays on its edge.
func (m mouse) encode(in Rect, sgr bool) []byte {
	x, y := max(min(m.X-in.X+1, in.W), 1), max(min(m.Y-in.Y+1, in.H), 1)
	switch {
	case sgr && m.released:
		return fmt.Appendf(nil, "%s%d;%d;%dm", sgrMouse, m.button, x, y)
	case sgr:
		return fmt.Appendf(nil, "%s%d;%d;%dM", sgrMouse, m.button, x, y)
	case m.released:
		m.button |= buttonNone
	}
	report := []byte(oldMouse)
	for _, n := range [...]int{m.button, x, y} {
		report = append(report, byte(min(n+oldMouseBias, 0xff)))
	}
	return report
}

// event is the report as the workbench sees it, or nil if it has no use for it.
func (m mouse) event() Event {
	switch which := m.button & buttonMask; {
	case m.button&mouseWheel != 0 && which == 0:
		return Wheel{-wheelRows}
	case m.button&mouseWheel != 0 && which == 1:
		return Wheel{wheelRows}
	case m.pressed() && which == 0:
		return Click{m.Point}
	}
	return nil
}
