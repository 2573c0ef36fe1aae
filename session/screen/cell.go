package screen

// cell is one column of one row. It holds no pointer, so the collector never
// scans a screen, and its zero value is a blank.
type cell struct {
	glyph glyph
	style style
}

// glyph is what a cell shows: a rune, or with the clustered bit the number of
// a note in its row.
type glyph uint32

const (
	empty glyph = 0 // never written, or erased
	tail  glyph = 1 // the second column of a wide glyph

	wide      glyph = 1 << 21
	clustered glyph = 1 << 22
)

func (g glyph) rune() rune { return rune(g & (wide - 1)) }

func (g glyph) note() noteID { return noteID(g) }

func (g glyph) width() int {
	if g&wide != 0 {
		return 2
	}
	return 1
}

type style struct {
	fg, bg, underline color
	attrs             attrs
	link              noteID
}

// color is a kind in the top byte and a value below. Zero is the default.
type color uint32

const (
	// A named color is kept apart from the same index among the 256, because
	// terminals brighten only the former when it is bold.
	named   color = 1 << 24
	indexed color = 2 << 24
	rgb     color = 3 << 24

	colorKind color = 0xff << 24
)

type attrs uint16

const (
	bold attrs = 1 << iota
	dim
	italic
	blink
	reverse
	conceal
	strike
	overline

	// Three bits hold the underline's style, numbered as in SGR 4:n.
	underlineShift       = iota
	underlines     attrs = 7 << underlineShift
)

// invisible reports whether c looks like a cell that was never written.
func (c cell) invisible() bool {
	const drawn = reverse | strike | overline | underlines
	return (c.glyph == empty || c.glyph == ' ') && c.style.bg == 0 && c.style.attrs&drawn == 0
}
