package console

import (
	"bytes"
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/stepseal/stepseal/session/api/pane"
)

// How long the rest of something may take to arrive.
const (
	cutPatience      = 5 * time.Millisecond
	keyPatience      = 40 * time.Millisecond // it may be a whole key already: Esc, or Alt+[
	sequencePatience = time.Second
	pastePatience    = 5 * time.Second

	// maxPaste bounds a paste into the workbench. One for the pane streams through.
	maxPaste = 1 << 20
)

// kittyEscape is the kitty protocol's flag that gives Esc a sequence of its own.
const kittyEscape = 1

// route is what decides where input goes.
type route struct {
	focus   Focus
	editing bool // the workbench has a text field open
	pane    Rect
	modes   pane.Modes
	kitty   bool // the terminal speaks the kitty protocol
}

// exits are the places that input can go.
type exits interface {
	route() route
	// toPane must not keep p.
	toPane(p []byte)
	// toWorkbench returns once the event has had its effect on the route, so
	// the key after a menu's last is the agent's however soon it follows.
	toWorkbench(Event)
	// answer reports whether the sequence answered one of our own queries.
	answer(sequence []byte) bool
}

// router sends each piece of the terminal's input to the pane or the workbench.
type router struct {
	exits
	leader Leader

	rest  []byte // the start of a sequence
	batch []byte // for the pane, so that one read is one write

	pasting   bool
	paste     []byte // what the workbench is being pasted; nil if the pane is
	escSent   bool   // rest starts with an Esc that the pane already has
	tookPress bool   // the latest press was the workbench's, and so are releases
	dragging  bool   // a button went down in the pane
}

// feed routes one read. If more input should follow, it returns how long to
// wait for it before calling expire.
func (r *router) feed(p []byte) time.Duration {
	defer r.flush()
	if r.escSent && len(r.rest) == 1 && !bytes.HasPrefix(p, []byte("[")) {
		r.rest = nil
		r.escSent = false
	}
	input := slices.Concat(r.rest, p)
	for r.rest = input; len(r.rest) > 0; {
		n := r.take(r.rest)
		if n == 0 {
			break
		}
		r.rest = r.rest[n:]
		r.escSent = false
	}
	switch {
	case r.pasting:
		return pastePatience
	case len(r.rest) == 0:
		return 0
	case len(input) == 1 && r.escForPane():
		if to := r.route(); to.kitty && to.modes.KittyFlags&kittyEscape != 0 {
			return cutPatience // The Esc key would have sent a sequence, so this is the start of one.
		}
		return r.sendEsc()
	case r.rest[0] == esc && len(r.rest) <= 2:
		return keyPatience
	}
	return sequencePatience
}

// expire gives up waiting, and takes what has arrived as it is. Like feed, it
// returns how long to wait for more.
func (r *router) expire() time.Duration {
	defer r.flush()
	switch {
	case r.pasting:
		r.pasted(r.rest, true)
	case r.escForPane():
		return r.sendEsc()
	case len(r.rest) > 1, len(r.rest) == 1 && !r.escSent:
		r.key(r.rest, decode(r.rest))
	}
	r.rest = nil
	r.escSent = false
	return 0
}

func (r *router) escForPane() bool {
	return len(r.rest) == 1 && r.rest[0] == esc && !r.escSent && r.route().focus == FocusPane
}

// sendEsc gives the agent a lone Esc, which it must not be kept waiting for. It
// is remembered, in case it turns out to start a paste or the leader.
func (r *router) sendEsc() time.Duration {
	r.forward(r.rest)
	r.escSent = true
	return sequencePatience
}

// take routes what p starts with and returns its length, or 0 if it is unfinished.
func (r *router) take(p []byte) int {
	if r.pasting {
		n, ended := splitPaste(p)
		r.pasted(p[:n], ended)
		return n
	}
	n := split(p)
	switch {
	case n == 0:
	case p[0] != esc:
		r.key(p[:n], decode(p[:n]))
	case n > 1:
		r.sequence(p[:n])
	case r.route().editing && strings.IndexByte("bdf\x7f", p[1]) >= 0:
		// Only the chords that edit by words. Any other pair is Esc and a fast finger.
		s := decode(p[1:2])
		s.Alt = true
		n = 2
		r.key(p[:n], s)
	default:
		r.key(p[:n], decode(p[:n]))
	}
	return n
}

func (r *router) sequence(part []byte) {
	if m, ok := parseMouse(part); ok {
		r.mouse(m)
		return
	}
	switch text := string(part); {
	case text == pasteStart:
		r.pasting = true
		if r.route().focus != FocusPane {
			r.paste = []byte{}
		}
		r.pasted(part, false)
	case text == "\x1b[I", text == "\x1b[O": // The window's focus is not the pane's.
		r.forward(part)
	case !r.answer(part):
		r.key(part, decode(part))
	}
}

func (r *router) key(raw []byte, s stroke) {
	leader := r.leader.matches(s)
	agents := r.route().focus == FocusPane
	switch {
	case s.action == released:
		if agents && !r.tookPress {
			r.forward(raw)
		}
	case agents && !leader:
		r.tookPress = false
		r.forward(raw)
	case s.known && (!leader || s.action != repeated):
		r.tookPress = true
		r.emit(Key{KeyMsg: s.KeyMsg, Leader: leader, Raw: slices.Clone(raw)})
	}
}

func (r *router) pasted(p []byte, ended bool) {
	r.pasting = !ended
	if r.paste == nil {
		r.forward(p)
		return
	}
	r.paste = append(r.paste, p[:min(len(p), maxPaste-len(r.paste))]...)
	if ended {
		text := strings.TrimSuffix(string(r.paste[len(pasteStart):]), pasteEnd)
		r.paste = nil
		r.emit(Key{
			KeyMsg: tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(text), Paste: true},
			Raw:    []byte(pasteStart + text + pasteEnd),
		})
	}
}

func (r *router) mouse(m mouse) {
	to := r.route()
	inside := to.pane.Contains(m.Point)
	if m.pressed() {
		r.dragging = inside && to.focus == FocusPane
	}
	if to.focus == FocusPane && (inside || r.dragging) {
		if to.modes.Mouse != 0 {
			r.forward(m.encode(to.pane, to.modes.MouseSGR))
		}
	} else if event := m.event(); event != nil {
		r.emit(event)
	}
	r.dragging = r.dragging && !m.released
}

func (r *router) forward(p []byte) {
	if r.escSent {
		p = p[1:]
		r.escSent = false
	}
	r.batch = append(r.batch, p...)
}

func (r *router) emit(event Event) {
	r.flush()
	r.toWorkbench(event)
}

func (r *router) flush() {
	if len(r.batch) > 0 {
		r.toPane(r.batch)
		r.batch = r.batch[:0]
	}
}
