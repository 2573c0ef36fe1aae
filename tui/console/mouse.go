package console

import (
	"bytes"
	"fmt"
)

const (
	sgrMouse = "\x1b[<"

	// The bits of a report's button.
	buttonMask = 0b11
	buttonNone = 3 // the legacy encoding reports a release as this button
	mouseMoved = 32
	mouseWheel = 64

	legacyMouseOffset = 32 // the legacy encoding adds this to every number
	wheelRows         = 3
)

// mouseReport is one mouse event, as the terminal reported it.
type mouseReport struct {
	Point
	button   int
	released bool
}

// parseMouse reads a mouse report in the SGR or the legacy encoding. Terminals count cells from 1,
// and a [Point] counts from 0.
func parseMouse(part []byte) (mouseReport, bool) {
	last := part[len(part)-1]
	switch {
	case bytes.HasPrefix(part, []byte(sgrMouse)) && (last == 'M' || last == 'm'):
		numbers := parseParams(string(part[len(sgrMouse) : len(part)-1]))
		at := Point{X: numbers.at(1, 0) - 1, Y: numbers.at(2, 0) - 1}
		return mouseReport{Point: at, button: numbers.at(0, 0), released: last == 'm'}, true
	case bytes.HasPrefix(part, []byte(legacyMouse)) && len(part) == legacyMouseLen:
		number := func(i int) int { return max(int(part[len(legacyMouse)+i])-legacyMouseOffset, 0) }
		button := number(0)
		at := Point{X: number(1) - 1, Y: number(2) - 1}
		released := button&(buttonMask|mouseMoved|mouseWheel) == buttonNone
		return mouseReport{Point: at, button: button, released: released}, true
	}
	return mouseReport{}, false
}

func (m mouseReport) isPress() bool { return !m.released && m.button&(mouseMoved|mouseWheel) == 0 }

// encode returns the report as the agent expects it, with its position relative to the pane. A drag
// that has left the pane stays on the pane's edge.
func (m mouseReport) encode(pane Rect, sgr bool) []byte {
	x := max(min(m.X-pane.X+1, pane.W), 1)
	y := max(min(m.Y-pane.Y+1, pane.H), 1)
	switch {
	case sgr && m.released:
		return fmt.Appendf(nil, "%s%d;%d;%dm", sgrMouse, m.button, x, y)
	case sgr:
		return fmt.Appendf(nil, "%s%d;%d;%dM", sgrMouse, m.button, x, y)
	case m.released:
		m.button |= buttonNone
	}
	report := []byte(legacyMouse)
	for _, n := range [...]int{m.button, x, y} {
		report = append(report, byte(min(n+legacyMouseOffset, 0xff)))
	}
	return report
}

// event converts the report to an event for the workbench. It returns nil for reports that the
// workbench does not use.
func (m mouseReport) event() Event {
	const leftButton, wheelUp, wheelDown = 0, 0, 1
	button := m.button & buttonMask
	isWheel := m.button&mouseWheel != 0
	switch {
	case isWheel && button == wheelUp:
		return Wheel{-wheelRows}
	case isWheel && button == wheelDown:
		return Wheel{wheelRows}
	case m.isPress() && button == leftButton:
		return Click{m.Point}
	}
	return nil
}
