package screen

import (
	"strings"
	"unicode/utf8"

	"github.com/clipperhouse/displaywidth"
)

const (
	// maxClusterBytes is the most text that a cell shows. The longest emoji takes 35 bytes.
	maxClusterBytes = 64
	zeroWidthJoiner = "\u200d"
)

// lineDrawingRunes is the DEC special graphics set, which replaces '_' to '~'.
var lineDrawingRunes = []rune(" ◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·")

// printer writes text at the cursor. It wraps lines, and joins characters into
// grapheme clusters.
type printer struct {
	grid     *grid
	modes    *modes
	lastRune rune // the character that REP repeats
}

// printASCII writes printable ASCII a row at a time. Most output takes this path.
func (p *printer) printASCII(text []byte) {
	g := p.grid
	if g.cursor.isLineDrawing() || p.modes.insert {
		p.printByteByByte(text)
		return
	}
	p.lastRune = rune(text[len(text)-1])
	for len(text) > 0 {
		r := p.makeRoom(1)
		n := min(len(text), g.cols-g.cursor.x)
		pen := g.cursor.styleFor(r)
		cells := r.overwrite(g.cursor.x, g.cursor.x+n)
		for i, b := range text[:len(cells)] {
			cells[i].glyph = glyph(b)
			cells[i].style = pen
		}
		g.cursor.x += n
		text = text[n:]
	}
}

// printByteByByte is the slow path for ASCII, for insert mode and line drawing.
func (p *printer) printByteByByte(text []byte) {
	for _, b := range text {
		ch := rune(b)
		if b >= '_' && p.grid.cursor.isLineDrawing() {
			ch = lineDrawingRunes[b-'_']
		}
		p.printGlyph(ch, 1)
	}
}

// printRune writes a character beyond ASCII. It ignores the C1 controls.
func (p *printer) printRune(ch rune) {
	if ch < firstLatin1 {
		return
	}
	if p.joinCluster(ch) {
		return
	}
	width := displaywidth.Rune(ch)
	if width > 0 {
		p.printGlyph(ch, width)
	}
}

// printGlyph starts a new glyph at the cursor.
func (p *printer) printGlyph(ch rune, width int) {
	cursor := &p.grid.cursor
	r := p.makeRoom(width)
	if p.modes.insert {
		r.insert(cursor.x, width, 0)
	}
	g := glyph(ch)
	if width > 1 {
		g |= wideBit
	}
	r.put(cursor.x, g, cursor.styleFor(r))
	cursor.x += width
	p.lastRune = ch
}

// repeatLast prints the last character n more times, up to a screenful.
func (p *printer) repeatLast(n int) {
	if p.lastRune == 0 {
		return
	}
	width := max(displaywidth.Rune(p.lastRune), 1)
	for range min(n, p.grid.cols*p.grid.rows) {
		p.printGlyph(p.lastRune, width)
	}
}

// makeRoom moves the cursor to where width columns fit, and returns its row.
func (p *printer) makeRoom(width int) *row {
	g := p.grid
	if g.cursor.x+width > g.cols {
		if p.modes.noWrap {
			g.cursor.x = g.cols - width
		} else {
			p.wrap()
		}
	}
	return g.cursorRow()
}

// wrap continues the line on the next row. If that scrolls, the new row gets no
// background color, as in tmux. Otherwise a highlight would run on to the edge
// of the screen.
func (p *printer) wrap() {
	g := p.grid
	g.cursorRow().wrapped = true
	bg := g.cursor.pen.bg
	g.cursor.x = 0
	g.cursor.pen.bg = 0
	g.lineFeed()
	g.cursor.pen.bg = bg
}

// styleFor returns the pen's style for a cell of r. It stores the open link in r.
func (c *cursor) styleFor(r *row) style {
	pen := c.pen
	if c.link != "" {
		pen.link = r.intern(c.link)
	}
	return pen
}

// joinCluster adds ch to the glyph before the cursor if the two form one grapheme
// cluster, and reports whether they do. It reads that glyph from the screen rather
// than looking ahead in the output, so it does not matter where a write was cut.
func (p *printer) joinCluster(ch rune) bool {
	g := p.grid
	r := g.cursorRow()
	x := g.cursor.x - 1
	if x < 0 {
		return false
	}
	if r.cells[x].glyph == wideTail {
		x--
	}
	previous := r.cells[x].glyph
	afterJoiner := previous.isCluster() && strings.HasSuffix(r.strings.text(previous.stringID()), zeroWidthJoiner)
	if neverCombines(ch) && !afterJoiner {
		return false
	}

	var buf [maxClusterBytes + utf8.UTFMax]byte
	text := string(utf8.AppendRune(r.appendGlyph(buf[:0], previous), ch))
	clusters := displaywidth.StringGraphemes(text)
	isOneCluster := clusters.Next() && len(clusters.Value()) == len(text)
	if !isOneCluster {
		return false
	}
	if len(text) > maxClusterBytes {
		return true // The cell is full, so ch is dropped.
	}

	if clusters.Width() > previous.width() {
		p.widen(x, text)
		r = g.cursorRow()
		x = g.cursor.x - 2
	}
	r.setCluster(x, text)
	return true
}

// widen removes the narrow glyph at x and prints it again two columns wide, which
// an emoji selector requires. The wider glyph may wrap to the next row.
func (p *printer) widen(x int, text string) {
	r := p.grid.cursorRow()
	if p.modes.insert {
		r.remove(x, 1, 0)
	} else {
		r.erase(x, x+1, 0)
	}
	p.grid.cursor.x = x
	first, _ := utf8.DecodeRuneInString(text)
	p.printGlyph(first, 2)
}

// neverCombines reports whether ch is in one of the common blocks that hold no
// marks or modifiers. This test saves most text the cost of segmentation.
func neverCombines(ch rune) bool {
	return ch < 0x0300 || // Latin
		(ch >= 0x0370 && ch <= 0x0482) || // Greek and Cyrillic
		(ch >= 0x2010 && ch <= 0x20cf) || // punctuation and currency
		(ch >= 0x2100 && ch <= 0x2bff) || // arrows, boxes, symbols and braille
		(ch >= 0x3041 && ch <= 0x3096) || // hiragana
		(ch >= 0x30a0 && ch <= 0x9fff) || // katakana and Han
		(ch >= 0xac00 && ch <= 0xd7a3) // precomposed Hangul syllables
}
