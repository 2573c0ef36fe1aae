package screen

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/stepseal/stepseal/session/api/pane"
)

func TestResize(t *testing.T) {
	for _, tc := range []struct {
		name, before string
		cols, rows   int
		after, want  string
	}{
		{"narrower", "abcde\r\nf", 3, 4, "", "abc|de|f @1,2"},
		{"wider", "abcdefgh\r\ni", 9, 4, "", "abcdefgh|i @1,1"},
		{"a full row is not joined to the next", "abcdef\r\ng", 9, 4, "", "abcdef|g @1,1"},
		{"the cursor keeps its character", "abcdefgh\x1b[1;5H", 3, 4, "X", "abc|dXf|gh @2,1"},
		{"the cursor keeps its place after a prompt", "abc$ ", 4, 4, "X", "abc$| X @2,1"},
		{"a pending wrap is resolved", "abcdef", 9, 4, "g", "abcdefg @7,0"},
		{"or arises", "abc", 3, 4, "d", "abc|d @1,1"},
		{"a cursor in empty space adds no rows", "a\x1b[6G", 2, 4, "", "a @1,0"},
		{"trailing blanks add no rows", "a     \r\nb\x1b[41m\x1b[K\r\nc", 2, 4, "", "a|b|c @1,2"},
		{"wide characters stay whole", "a世界", 4, 4, "", "a世|界 @2,1"},
		{"the gap before a wrapped one closes", "abcde世", 9, 4, "", "abcde世 @7,0"},
		{"history is rewrapped", "abcdefgh\r\n" + fourRows, 3, 4, "", "abc^def^gh^1|2|3|4 @1,3"},
		{"a line across the top edge is joined", "abcdefgh\r\n1\r\n2\r\n3", 9, 4, "", "abcdefgh|1|2|3 @1,3"},
		{"but not once the screen was cleared", "abcdefgh\n\n\n\x1b[2J\x1b[Hx", 9, 4, "", "abcdef^x @1,0"},
		{"shorter keeps the prompt", fourRows, 6, 2, "", "1^2^3|4 @1,1"},
		{"shorter drops empty rows first", "1\r\n2", 6, 2, "", "1|2 @1,1"},
		{"shorter keeps rows below the cursor", fourRows + "\x1b[A", 6, 2, "", "1^2^3|4 @1,0"},
		{"shorter keeps the cursor's row", fourRows + "\x1b[H", 6, 2, "", "1|2 @0,0"},
		{"taller draws on history", "0\r\n" + fourRows, 6, 6, "", "0|1|2|3|4 @1,4"},
		{"taller does not undo a clear", "0\r\n" + fourRows + "\x1b[2J\x1b[H$", 6, 6, "", "0^$ @1,0"},
		{"the region is reset", "\x1b[2;3r", 6, 2, "1\r\n2\r\n3", "1^2|3 @1,1"},
		{"new columns get tab stops", "", 20, 4, "\t\ta", "                a @17,0"},
		{"a saved cursor is clamped", "\x1b[4;6H\x1b7\x1b[H", 3, 2, "\x1b8", " @2,1"},
		{"the alternate screen is cropped", "\x1b[?1049h1\r\nab世\r\nabcde", 3, 2, "", "ab|abc @2,1"},
		{"the main one is rewrapped behind it", "abcde\x1b[?1049h", 3, 4, "\x1b[?1049lf", "abc|def @2,1"},
		{"sizes are clamped", "世", -1, 0, "", "世 @1,0"},
	} {
		s := newScreen(6, 4, tc.before)
		s.Resize(pane.Size{Cols: tc.cols, Rows: tc.rows})
		write(s, tc.after)
		if got := describe(s); got != tc.want {
			t.Errorf("%s: got %q, want %q", tc.name, got, tc.want)
		}
	}
}

// transcript returns the history and the rows down to the cursor's, styled.
func transcript(s *Screen) string {
	var b strings.Builder
	for y := -s.HistoryLen(); y <= s.Cursor().Y; y++ {
		fmt.Fprintf(&b, "%q\n", s.ANSI(y))
	}
	return b.String()
}

func TestResizingEqualsPrintingAtTheLastSize(t *testing.T) {
	piece := rapid.SampledFrom([]string{
		"a", "a word", "世", "e\u0301", "👩\u200d💻", "\r\n", "\x1b[1;31m", "\x1b[m",
		"\x1b]8;;https://example.com\a", "\x1b]8;;\a",
	})
	size := rapid.Custom(func(t *rapid.T) pane.Size {
		return pane.Size{Cols: rapid.IntRange(2, 20).Draw(t, "cols"), Rows: rapid.IntRange(1, 8).Draw(t, "rows")}
	})
	rapid.Check(t, func(t *rapid.T) {
		s := New(size.Draw(t, "size"))
		all := ""
		for range 4 {
			output := strings.Join(rapid.SliceOfN(piece, 0, 30).Draw(t, "output"), "")
			write(s, output)
			all += output
			s.Resize(size.Draw(t, "size"))
		}
		if got, want := transcript(s), transcript(newScreen(s.grid.cols, s.grid.rows, all)); got != want {
			t.Fatalf("got\n%swant\n%s", got, want)
		}
	})
}

func TestResizingLosesNoneOfAFullHistory(t *testing.T) {
	s := newScreen(20, 10, numberedLines(maxHistoryRows+500))
	want := describe(s)
	s.Resize(pane.Size{Cols: 30, Rows: 10})
	s.Resize(pane.Size{Cols: 20, Rows: 10})
	if describe(s) != want || s.HistoryLen() != maxHistoryRows {
		t.Errorf("history has %d rows and starts with %q", s.HistoryLen(), s.ANSI(-s.HistoryLen()))
	}
}
