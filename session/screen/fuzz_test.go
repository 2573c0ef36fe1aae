package screen

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stepseal/stepseal/session/api/pane"
)

func FuzzScreen(f *testing.F) {
	for i, tc := range drawingCases {
		f.Add(tc.output, uint64(i))
	}
	f.Fuzz(checkRandomUse)
}

func TestRandomSequences(t *testing.T) {
	text := []string{
		"abc", "a long line of text", "世", "e\u0301", "👩\u200d💻", "❤", "\ufe0f", "\xe2\x9c", "\r", "\n", "\t", "\b",
		"\x1bM", "\x1b7", "\x1b8", "\x1b[41m", "\x1b[m", "\x1b[?1049h", "\x1b[?1049l", "\x1b[?47h", "\x1b[?47l",
		"\x1b]8;;x\a", "\x1b]8;;\a",
	}
	const finals = "@ABCDEFGHIJKLMPSTXZbdghlmrsu"
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 1))
		var b strings.Builder
		for range 80 {
			b.WriteString(text[random.IntN(len(text))])
			b.WriteString("\x1b[")
			if random.IntN(8) == 7 {
				b.WriteString("?")
			}
			b.WriteString(strconv.Itoa(random.IntN(9)) + ";" + strconv.Itoa(random.IntN(30)))
			b.WriteByte(finals[random.IntN(len(finals))])
		}
		checkRandomUse(t, b.String(), seed)
	}
}

// checkRandomUse writes output to one screen in pieces and to another a byte at a
// time, and resizes both at random. The screens must stay equal and keep their
// invariants, and a view must show the same rows. A second view browses at random.
func checkRandomUse(t *testing.T, output string, seed uint64) {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 0))
	s := newScreen(10, 5, "")
	bytewise := newScreen(10, 5, "")
	view := s.NewView()
	shown := map[int]string{}
	browser := s.NewView()
	for piece := range slices.Chunk([]byte(output), 1+random.IntN(60)) {
		write(s, string(piece))
		for i := range piece {
			write(bytewise, string(piece[i:i+1]))
		}
		if random.IntN(3) == 0 {
			size := pane.Size{Cols: random.IntN(20), Rows: random.IntN(10)}
			s.Resize(size, browser)
			bytewise.Resize(size)
		}
		browser.Browse(randomBrowse(random))
		browser.Frame()
		frame, _ := view.Frame()
		for _, r := range frame.Rows {
			shown[r.Y] = string(r.Text)
		}
		if s.grid.cursor != bytewise.grid.cursor || s.HistoryLen() != bytewise.HistoryLen() {
			t.Fatalf("seed %d: cursor is %+v, and byte by byte %+v", seed, s.grid.cursor, bytewise.grid.cursor)
		}
		if problem := brokenScreenInvariant(s); problem != "" {
			t.Fatalf("seed %d: %s", seed, problem)
		}
		for y := -min(s.HistoryLen(), 3); y < s.grid.rows; y++ {
			text := s.ANSI(y)
			isViewStale := y >= 0 && text != shown[y]
			if text != bytewise.ANSI(y) || isViewStale {
				t.Fatalf("seed %d: row %d is %q, byte by byte %q, and in the view %q", seed, y, text, bytewise.ANSI(y), shown[y])
			}
			if problem := brokenRowInvariant(s.grid.rowAt(y, new(row)), s.grid.cols); problem != "" {
				t.Fatalf("seed %d: row %d %s: %q", seed, y, problem, text)
			}
		}
	}
}

func randomBrowse(random *rand.Rand) pane.Browse {
	requests := []pane.Browse{
		pane.Scroll(random.IntN(21) - 10), pane.Select(random.IntN(3)), pane.Copy{All: random.IntN(2) == 0},
		pane.Search{Text: []string{"", "a", "世", "line of text"}[random.IntN(4)], Step: random.IntN(3) - 1},
	}
	return requests[random.IntN(len(requests))]
}

// brokenScreenInvariant names an invariant that s breaks, if there is one.
func brokenScreenInvariant(s *Screen) string {
	switch {
	case s.grid.cursor.x < 0 || s.grid.cursor.x > s.grid.cols || s.grid.cursor.y < 0 || s.grid.cursor.y >= s.grid.rows:
		return "the cursor is off the screen"
	case s.grid.history.len() > maxHistoryRows || s.grid.history.bytes > maxHistoryBytes:
		return "the history is too large"
	case len(s.parser.oscBody) > maxOSCBytes || len(s.parser.partialRune) >= utf8.UTFMax:
		return "the parser holds too much"
	}
	return ""
}

// styling matches the only sequences that a rendered row may hold.
var styling = regexp.MustCompile("\x1b\\[[0-9;:]*m|\x1b]8;[^\x1b]*\x1b\\\\")

// brokenRowInvariant names an invariant that r breaks, if there is one.
func brokenRowInvariant(r *row, cols int) string {
	text := string(styling.ReplaceAll(r.appendANSI(nil, pane.MaxMessage), nil))
	switch {
	case len(r.cells) != cols:
		return "has the wrong width"
	case r.strings.bytes > maxStringTableBytes:
		return "has too many strings"
	case text != stripControls(text):
		return "leaks a control character"
	}
	afterWide := false
	for x, c := range r.cells {
		if x >= r.used && c != (cell{}) {
			return "has content past its used part"
		}
		if (c.glyph == wideTail) != afterWide {
			return "has half a wide glyph"
		}
		afterWide = c.glyph&wideBit != 0
	}
	if afterWide {
		return "ends in half a wide glyph"
	}
	return ""
}
