package console

import (
	"bytes"
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/stepseal/stepseal/session/api/pane"
)

// These timeouts say how long the router waits for the rest of an incomplete input.
const (
	splitEscTimeout = 5 * time.Millisecond  // after an Esc byte that must be the start of a sequence
	keyTimeout      = 40 * time.Millisecond // after bytes that may be a complete key: Esc, or Alt+[
	sequenceTimeout = time.Second
	pasteTimeout    = 5 * time.Second
)

// maxPaste limits the size of a paste into the workbench. A paste for the pane is streamed, and has
// no limit.
const maxPaste = 1 << 20

// wordEditKeys are the keys that edit a text field by words when pressed with Alt: b, d, f and
// Backspace.
const wordEditKeys = "bdf\x7f"

// kittyEscape is the kitty protocol's flag that gives Esc a sequence of its own.
const kittyEscape = 1

// routing is the state that decides where input goes.
type routing struct {
	focus   Focus
	editing bool // the workbench has a text field open
	pane    Rect
	modes   pane.Modes
	kitty   bool // the terminal speaks the kitty protocol
}

// destinations is what the router needs from the [Console].
type destinations interface {
	currentRouting() routing
	// toPane sends bytes to the agent. It must not keep p.
	toPane(p []byte)
	// toWorkbench returns only after the event has taken effect on the routing. So the key that
	// follows the one that closes a menu goes to the agent, however fast it was typed.
	toWorkbench(Event)
	// takeReply reports whether the sequence was a reply to one of the console's own queries.
	takeReply(sequence []byte) bool
}

// router sends each piece of the terminal's input to the pane or the workbench.
type router struct {
	destinations
	leader Leader

	pending []byte // the start of a sequence that is not yet complete
	batch   []byte // bytes for the pane, collected so that one read becomes one write

	pasting            bool
	paste              []byte // the paste so far, if it is for the workbench; nil if it is for the pane
	escSent            bool   // pending starts with an Esc that was already sent to the pane
	workbenchTookPress bool   // the latest key press went to the workbench, so the agent gets no release
	dragging           bool   // a mouse button went down in the pane
}

// feed routes the bytes of one read. If they end in the middle of a sequence or a paste, it returns
// how long the caller should wait for more before calling expire. Otherwise it returns 0.
func (r *router) feed(p []byte) time.Duration {
	defer r.flush()
	if r.escSent && len(r.pending) == 1 && !bytes.HasPrefix(p, []byte("[")) {
		// The Esc that the pane already has was a key, and not the start of a sequence.
		r.pending = nil
		r.escSent = false
	}

	input := slices.Concat(r.pending, p)
	r.pending = input
	for len(r.pending) > 0 {
		n := r.routeNext(r.pending)
		if n == 0 {
			break
		}
		r.pending = r.pending[n:]
		r.escSent = false
	}

	switch {
	case r.pasting:
		return pasteTimeout
	case len(r.pending) == 0:
		return 0
	case len(input) == 1 && r.hasLoneEscForPane():
		current := r.currentRouting()
		if current.kitty && current.modes.KittyFlags&kittyEscape != 0 {
			// In this mode the Esc key sends a sequence, so a lone Esc byte is the start of one.
			return splitEscTimeout
		}
		return r.sendEsc()
	case r.pending[0] == esc && len(r.pending) <= 2:
		return keyTimeout
	}
	return sequenceTimeout
}

// expire stops waiting, and routes the pending bytes as they are. Like feed, it returns how long to
// wait for more.
func (r *router) expire() time.Duration {
	defer r.flush()
	switch {
	case r.pasting:
		r.routePaste(r.pending, true)
	case r.hasLoneEscForPane():
		return r.sendEsc()
	case len(r.pending) > 1, len(r.pending) == 1 && !r.escSent:
		r.routeKey(r.pending, decode(r.pending))
	}
	r.pending = nil
	r.escSent = false
	return 0
}

func (r *router) hasLoneEscForPane() bool {
	return len(r.pending) == 1 && r.pending[0] == esc && !r.escSent && r.currentRouting().focus == FocusPane
}

// sendEsc sends a lone Esc to the agent at once, so that the key feels immediate. The Esc also
// stays pending, in case it turns out to start a paste or the leader's sequence.
func (r *router) sendEsc() time.Duration {
	r.sendToPane(r.pending)
	r.escSent = true
	return sequenceTimeout
}

// routeNext routes the character or sequence that p starts with, and returns its length. It returns
// 0 if that input is incomplete.
func (r *router) routeNext(p []byte) int {
	if r.pasting {
		n, ended := splitPaste(p)
		r.routePaste(p[:n], ended)
		return n
	}

	n := split(p)
	switch {
	case n == 0:
		return 0
	case p[0] != esc:
		r.routeKey(p[:n], decode(p[:n]))
	case n > 1:
		r.routeSequence(p[:n])
	case r.currentRouting().editing && strings.IndexByte(wordEditKeys, p[1]) >= 0:
		// Only these pairs are read as Alt and a key. Any other pair is Esc and a quickly typed key.
		key := decode(p[1:2])
		key.Alt = true
		n = 2
		r.routeKey(p[:n], key)
	default:
		r.routeKey(p[:n], decode(p[:n]))
	}
	return n
}

func (r *router) routeSequence(part []byte) {
	if m, ok := parseMouse(part); ok {
		r.routeMouse(m)
		return
	}
	text := string(part)
	switch {
	case text == pasteStart:
		r.pasting = true
		if r.currentRouting().focus != FocusPane {
			r.paste = []byte{}
		}
		r.routePaste(part, false)
	case text == "\x1b[I", text == "\x1b[O": // The agent is told of the window's focus, whoever has the keys.
		r.sendToPane(part)
	case !r.takeReply(part):
		r.routeKey(part, decode(part))
	}
}

func (r *router) routeKey(raw []byte, key keystroke) {
	isLeader := r.leader.matches(key)
	isHeldLeader := isLeader && key.action == actionRepeat
	paneHasFocus := r.currentRouting().focus == FocusPane
	switch {
	case key.action == actionRelease:
		if paneHasFocus && !r.workbenchTookPress {
			r.sendToPane(raw)
		}
	case paneHasFocus && !isLeader:
		r.workbenchTookPress = false
		r.sendToPane(raw)
	case key.isKnown && !isHeldLeader:
		r.workbenchTookPress = true
		r.sendEvent(Key{KeyMsg: key.KeyMsg, Leader: isLeader, Raw: slices.Clone(raw)})
	}
}

// routePaste streams part of a paste to the pane, or collects it into one [Key] for the workbench.
func (r *router) routePaste(p []byte, ended bool) {
	r.pasting = !ended
	if r.paste == nil {
		r.sendToPane(p)
		return
	}
	r.paste = append(r.paste, p[:min(len(p), maxPaste-len(r.paste))]...)
	if ended {
		text := strings.TrimSuffix(string(r.paste[len(pasteStart):]), pasteEnd)
		r.paste = nil
		r.sendEvent(Key{
			KeyMsg: tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(text), Paste: true},
			Raw:    []byte(pasteStart + text + pasteEnd),
		})
	}
}

func (r *router) routeMouse(report mouseReport) {
	current := r.currentRouting()
	paneHasFocus := current.focus == FocusPane
	isInPane := current.pane.Contains(report.Point)
	if report.isPress() {
		r.dragging = isInPane && paneHasFocus
	}

	if paneHasFocus && (isInPane || r.dragging) {
		if current.modes.Mouse != 0 {
			r.sendToPane(report.encode(current.pane, current.modes.MouseSGR))
		}
	} else if event := report.event(); event != nil {
		r.sendEvent(event)
	}

	if report.released {
		r.dragging = false
	}
}

// sendToPane adds bytes to the batch for the pane, without a leading Esc that was already sent.
func (r *router) sendToPane(p []byte) {
	if r.escSent {
		p = p[1:]
		r.escSent = false
	}
	r.batch = append(r.batch, p...)
}

// sendEvent flushes the batch first, so that input takes effect in the order it was typed.
func (r *router) sendEvent(event Event) {
	r.flush()
	r.toWorkbench(event)
}

func (r *router) flush() {
	if len(r.batch) > 0 {
		r.toPane(r.batch)
		r.batch = r.batch[:0]
	}
}
