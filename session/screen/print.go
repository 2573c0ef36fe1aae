package screen

import (
	"strings"
	"unicode/utf8"

	"github.com/clipperhouse/displaywidth"
)

const (
	// maxCluster is the most bytes a cell shows. The longest emoji takes 35.
	maxCluster = 64
	joiner     = "\u200d"
)

// lineDrawing is the DEC special graphics set, which replaces '_' to '~'.
var lineDrawing = []rune(" ◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·")

// printASCII writes printable ASCII a row at a time. Most output takes this path.
func (s *Screen) printASCII(text []byte) {
	if s.cur.graphics[s.cur.charset] || s.modes.insert {
		s.printEach(text)
		return
	}
	s.last = rune(text[len(text)-1])
	for len(text) > 0 {
		r := s.makeRoom(1)
		n := min(len(text), s.cols-s.cur.x)
		pen := s.penFor(r)
		cells := r.overwrite(s.cur.x, s.cur.x+n)
		for i, b := range text[:len(cells)] {
			cells[i].glyph = glyph(b)
			cells[i].style = pen
		}
		s.cur.x += n
		text = text[n:]
	}
}

func (s *Screen) printEach(text []byte) {
	for _, b := range text {
		r := rune(b)
		if b >= '_' && s.cur.graphics[s.cur.charset] {
			r = lineDrawing[b-'_']
		}
		s.print(r, 1)
	}
}

// printRune writes a character beyond ASCII.
func (s *Screen) printRune(r rune) {
	if r < firstLatin1 || s.join(r) {
		return
	}
	if width := displaywidth.Rune(r); width > 0 {
		s.print(r, width)
	}
}

// print starts a new glyph at the cursor.
func (s *Screen) print(ch rune, width int) {
	r := s.makeRoom(width)
	if s.modes.insert {
		r.insert(s.cur.x, width, 0)
	}
	g := glyph(ch)
	if width > 1 {
		g |= wide
	}
	r.put(s.cur.x, g, s.penFor(r))
	s.cur.x += width
	s.last = ch
}

// repeat prints the last character n more times, up to a screenful.
func (s *Screen) repeat(n int) {
	if s.last == 0 {
		return
	}
	width := max(displaywidth.Rune(s.last), 1)
	for range min(n, s.cols*s.rows) {
		s.print(s.last, width)
	}
}

// makeRoom wraps if width columns do not fit, and returns the cursor's row.
func (s *Screen) makeRoom(width int) *row {
	switch {
	case s.cur.x+width <= s.cols:
	case s.modes.noWrap:
		s.cur.x = s.cols - width
	default:
		s.wrap()
	}
	return s.row()
}

// wrap continues the line on the next row. A row that this scrolls in is left
// uncolored, as in tmux, or a highlight would run on to the edge of the screen.
func (s *Screen) wrap() {
	s.row().wrapped = true
	bg := s.cur.pen.bg
	s.cur.x = 0
	s.cur.pen.bg = 0
	s.index()
	s.cur.pen.bg = bg
}

// penFor returns the current style as r stores it.
func (s *Screen) penFor(r *row) style {
	pen := s.cur.pen
	if s.cur.link != "" {
		pen.link = r.note(s.cur.link)
	}
	return pen
}

// join adds ch to the glyph before the cursor if the two form one grapheme
// cluster. Reading that glyph from the screen, rather than looking ahead in the
// output, makes it irrelevant where a write was cut.
func (s *Screen) join(ch rune) bool {
	r := s.row()
	x := s.cur.x - 1
	if x < 0 {
		return false
	}
	if r.cells[x].glyph == tail {
		x--
	}
	before := r.cells[x].glyph
	afterJoiner := before&clustered != 0 && strings.HasSuffix(r.notes.text(before.note()), joiner)
	if standsAlone(ch) && !afterJoiner {
		return false
	}
	var buf [maxCluster + utf8.UTFMax]byte
	text := string(utf8.AppendRune(r.appendGlyph(buf[:0], before), ch))
	clusters := displaywidth.StringGraphemes(text)
	if !clusters.Next() || len(clusters.Value()) < len(text) {
		return false
	}
	if len(text) > maxCluster {
		return true
	}
	if clusters.Width() > before.width() {
		s.widen(x, text)
		r = s.row()
		x = s.cur.x - 2
	}
	r.setCluster(x, text)
	return true
}

// widen takes back the narrow glyph at x and prints it two columns wide, as an
// emoji selector demands. It may now have to wrap.
func (s *Screen) widen(x int, text string) {
	if s.modes.insert {
		s.row().remove(x, 1, 0)
	} else {
		s.row().erase(x, x+1, 0)
	}
	s.cur.x = x
	first, _ := utf8.DecodeRuneInString(text)
	s.print(first, 2)
}

// standsAlone reports whether ch is in one of the common blocks that hold no
// marks or modifiers, which spares most text the cost of segmentation.
func standsAlone(ch rune) bool {
	return ch < 0x0300 || // Latin
		(ch >= 0x0370 && ch <= 0x0482) || // Greek and Cyrillic
		(ch >= 0x2010 && ch <= 0x20cf) || // punctuation and currency
		(ch >= 0x2100 && ch <= 0x2bff) || // arrows, boxes, symbols and braille
		(ch >= 0x3041 && ch <= 0x3096) || // hiragana
		(ch >= 0x30a0 && ch <= 0x9fff) || // katakana and Han
		(ch >= 0xac00 && ch <= 0xd7a3) // whole Hangul syllables
}
