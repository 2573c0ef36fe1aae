package pane

import "fmt"

// MaxCopy is the most text, in bytes, that one [Copy] returns.
const MaxCopy = 4 << 20

// Browse is a request that affects only what its own viewer is shown: a
// [Scroll], [Search], [Select] or [Copy].
type Browse interface {
	Request
	browse()
}

// Scroll moves the view down by some rows, or up if negative. While rows are
// selected it moves the selection's free end instead, and the view follows.
type Scroll int

// Search highlights every match of a text and scrolls to one of them. It ignores
// case unless the text has a capital letter. An empty text ends the search.
type Search struct {
	Text string
	// Step is -1 for the next older match and 1 for the next newer. With 0, the
	// search starts from where the view was when it began, and goes upwards.
	Step int
}

// Select says what to select.
type Select int

// These are the kinds of selection.
const (
	SelectNothing Select = iota
	SelectRow            // one row, which scrolling moves
	SelectRange          // from that row to wherever scrolling takes the other end
)

// Copy asks for [Frame.Copied]: the selected rows, or else those in view.
type Copy struct {
	All bool // Copy the whole history and screen instead.
}

func (Scroll) request() {}
func (Search) request() {}
func (Select) request() {}
func (Copy) request()   {}

func (Scroll) browse() {}
func (Search) browse() {}
func (Select) browse() {}
func (Copy) browse()   {}

// Place is a viewer's position in the history, with the state of its search and selection.
type Place struct {
	// History is the number of rows of scrollback.
	History int
	// Offset is how many rows back the viewer is looking; 0 is live. It grows
	// as output arrives, so that a scrolled view stays on the same text.
	Offset int
	// Match numbers the current match among Matches, from 1 for the newest.
	Match, Matches int
	// Selected is the number of rows selected.
	Selected int
}

// Copied answers a [Copy]. The rows of a wrapped line are joined into one line.
type Copied struct {
	Text      string
	Truncated bool // The oldest lines were left out, to stay within MaxCopy.
}

// Browse sends a request, whose effect the next frame shows.
func (v *Viewer) Browse(req Browse) error {
	switch req := req.(type) {
	case Scroll:
		return v.link.send(kindScroll, func(e *encoder) { e.signed(int(req)) })
	case Search:
		return v.link.send(kindSearch, func(e *encoder) {
			e.bytes([]byte(req.Text))
			e.signed(req.Step)
		})
	case Select:
		return v.link.send(kindSelect, func(e *encoder) { e.int(int(req)) })
	case Copy:
		return v.link.send(kindCopy, func(e *encoder) { e.flags(&req.All) })
	}
	return fmt.Errorf("unknown pane request %T", req)
}
