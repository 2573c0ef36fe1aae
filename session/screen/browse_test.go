package screen

import (
	"strings"
	"testing"

	"github.com/stepseal/stepseal/session/api/pane"
)

// testViewer is a view and the rows that it has been sent.
type testViewer struct {
	*View
	frame pane.Frame
	rows  []string
}

func newTestViewer(s *Screen) *testViewer { return &testViewer{View: s.NewView()} }

// stylesAsText turns the styles of a browsed view into punctuation: [reversed] and _underlined].
var stylesAsText = strings.NewReplacer("\x1b[7m", "[", "\x1b[1;4m", "_", "\x1b[m", "]")

// browse makes requests, and returns the rows then in view, between bars.
func (r *testViewer) browse(requests ...pane.Browse) string {
	for _, req := range requests {
		r.Browse(req)
	}
	r.frame, _ = r.Frame()
	r.rows = append(r.rows, make([]string, r.frame.Size.Rows)...)[:r.frame.Size.Rows]
	for _, row := range r.frame.Rows {
		r.rows[row.Y] = stylesAsText.Replace(string(row.Text))
	}
	return strings.Join(r.rows, "|")
}

func (r *testViewer) expect(t *testing.T, want string, requests ...pane.Browse) {
	t.Helper()
	if got := r.browse(requests...); got != want {
		t.Errorf("after %+v the view is %q, want %q", requests, got, want)
	}
}

func TestSearchStepsThroughMatchesAndWrapsAround(t *testing.T) {
	r := newTestViewer(newScreen(8, 3, "Cat\r\n1\r\n2\r\n3\r\ncat cat\r\n4\r\n5\r\n6"))
	r.expect(t, "3|_cat] [cat]|4", pane.Search{Text: "c"}, pane.Search{Text: "cat"})
	if r.frame.Match != 1 || r.frame.Matches != 3 {
		t.Errorf("the first match found is %d of %d", r.frame.Match, r.frame.Matches)
	}
	older := pane.Search{Text: "cat", Step: -1}
	newer := pane.Search{Text: "cat", Step: 1}
	r.expect(t, "3|[cat] _cat]|4", older)
	r.expect(t, "[Cat]|1|2", older)
	r.expect(t, "3|_cat] [cat]|4", older)
	r.expect(t, "[Cat]|1|2", newer)
	r.expect(t, "Cat|1|2", pane.Search{})
}

func TestSearch(t *testing.T) {
	for _, tc := range []struct{ name, output, text, want string }{
		{"a capital makes case count", "Ab ab", "Ab", "[Ab] ab||"},
		{"case is ignored beyond ASCII", "ÉTÉ", "été", "[ÉTÉ]||"},
		{"across a wrap", "abcdefghijklmn", "efghijklm", "abcd[ef]|[ghijkl]|[m]n"},
		{"but not across lines", "abcdef\r\ng", "fg", "abcdef|g|"},
		{"a wide character that wrapped early", "abcde世x", "e世x", "abcd[e]|[世x]|"},
		{"a cluster", "a👩\u200d💻b", "💻b", "a[👩\u200d💻b]||"},
		{"cells that were skipped are blanks", "a\x1b[Cb", "a b", "[a b]||"},
		{"the alternate screen alone", "ab\x1b[?1049h\x1b[Hb", "b", "[b]||"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			newTestViewer(newScreen(6, 3, tc.output)).expect(t, tc.want, pane.Search{Text: tc.text})
		})
	}
}

func TestSearchReachesTheOldestOfAFullHistory(t *testing.T) {
	r := newTestViewer(newScreen(9, 2, "needle\r\n"+numberedLines(maxHistoryRows)))
	r.expect(t, "[needle]|0", pane.Search{Text: "needle"})
	if r.frame.Offset != maxHistoryRows {
		t.Errorf("it is %d rows back", r.frame.Offset)
	}
}

func TestSelectionFollowsTheKeysAndCopiesWholeLines(t *testing.T) {
	s := newScreen(4, 3, "one two\r\n2\r\n3\r\n")
	r := newTestViewer(s)
	r.expect(t, "2|[3   ]|", pane.SelectRow)
	r.expect(t, "[2   ]|3|", pane.Scroll(-1))
	r.expect(t, "[one ]|[two ]|[2   ]", pane.SelectRange, pane.Scroll(-99))
	write(s, "4\r\n5\r\n")
	r.expect(t, "one|two|2", pane.Copy{}, pane.SelectNothing)
	if got := *r.frame.Copied; got != (pane.Copied{Text: "one two\n2"}) {
		t.Errorf("copied %+v", got)
	}
	r.browse()
	if r.frame.Copied != nil {
		t.Error("the copy was sent twice")
	}
	r.browse(pane.Copy{All: true})
	if r.frame.Copied.Text != "one two\n2\n3\n4\n5" {
		t.Errorf("copied %+v", r.frame.Copied)
	}
}

func TestCopyOfTooMuchKeepsTheNewestAndSaysSo(t *testing.T) {
	r := newTestViewer(newScreen(1000, 2, strings.Repeat(strings.Repeat("x", 999)+"\r\n", 5000)+"end"))
	r.browse(pane.Copy{All: true})
	if c := r.frame.Copied; !c.Truncated || len(c.Text) > pane.MaxCopy || !strings.HasSuffix(c.Text, "x\nend") {
		t.Errorf("copied %d bytes, cut: %v", len(c.Text), c.Truncated)
	}
}

func TestViewKeepsItsPlaceThroughAReflow(t *testing.T) {
	s := newScreen(4, 2, "aaaaaa\r\nbbbbbb\r\ncccccc\r\ndddddd\r\n")
	r := newTestViewer(s)
	r.expect(t, "bbbb|bb", pane.Scroll(-5))
	s.Resize(pane.Size{Cols: 8, Rows: 2}, r.View)
	r.expect(t, "bbbbbb|cccccc")
	r.expect(t, "bbbbbb|[cccccc]", pane.Search{Text: "cccccc"})
	s.Resize(pane.Size{Cols: 3, Rows: 4}, r.View)
	r.expect(t, "bbb|bbb|[ccc]|[ccc]")
}
