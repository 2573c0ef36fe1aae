package screen

// cell is one column of one row. Its zero value is a blank. It holds no pointer,
// so the garbage collector never scans a screen's cells.
type cell struct {
	glyph glyph
	style style
}

// glyph is what a cell shows. Its low bits are a rune or, if clusterBit is set,
// the id of a grapheme cluster in the row's string table.
type glyph uint32

const (
	noGlyph  glyph = 0 // The cell was never written, or was erased.
	wideTail glyph = 1 // The cell is the second column of a wide glyph.

	wideBit    glyph = 1 << 21
	clusterBit glyph = 1 << 22
)

func (g glyph) rune() rune { return rune(g & (wideBit - 1)) }

func (g glyph) isCluster() bool { return g&clusterBit != 0 }

func (g glyph) stringID() stringID { return stringID(g) }

// withCluster returns a glyph of the same width that shows the cluster with that id.
func (g glyph) withCluster(id stringID) glyph { return g&wideBit | clusterBit | glyph(id) }

// withRune returns a glyph of the same width that shows ch.
func (g glyph) withRune(ch rune) glyph { return g&wideBit | glyph(ch) }

func (g glyph) width() int {
	if g&wideBit != 0 {
		return 2
	}
	return 1
}

type style struct {
	fg, bg, underline color
	attrs             attrs
	link              stringID
}

// color holds a kind in its top byte and a value in the other three. Zero is the
// terminal's default color.
type color uint32

const (
	// The 16 named colors are kept apart from the first 16 indexed ones, because
	// terminals brighten only a named color when the text is bold.
	namedColor   color = 1 << 24
	indexedColor color = 2 << 24
	rgbColor     color = 3 << 24

	colorKindMask color = 0xff << 24
)

func (c color) kind() color { return c & colorKindMask }

func (c color) value() int { return int(c &^ colorKindMask) }

func (c color) rgb() (red, green, blue int) {
	return int(c >> 16 & 0xff), int(c >> 8 & 0xff), int(c & 0xff)
}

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

	// The next three bits hold the kind of underline.
	underlineShift       = iota
	underlineMask  attrs = 7 << underlineShift
)

// The kinds of underline are numbered as in SGR 4:n.
const (
	singleUnderline = 1
	doubleUnderline = 2
	dashedUnderline = 5 // the highest number
)

// isInvisible reports whether c looks like a cell that was never written.
func (c cell) isInvisible() bool {
	const visibleOnSpace = reverse | strike | overline | underlineMask
	isSpace := c.glyph == noGlyph || c.glyph == ' '
	return isSpace && c.style.bg == 0 && c.style.attrs&visibleOnSpace == 0
}
