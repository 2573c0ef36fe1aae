package screen

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stepseal/stepseal/session/api/pane"
)

func write(s *Screen, output string) { _, _ = s.Write([]byte(output)) }

// newScreen returns a screen that has been sent the given output.
func newScreen(cols, rows int, output string) *Screen {
	s := New(pane.Size{Cols: cols, Rows: rows})
	write(s, output)
	return s
}

// describe writes a screen on one line. Each row of history ends in "^". The visible
// rows follow, separated by "|" and without the empty rows at the end. The cursor's
// column and row come last.
func describe(s *Screen) string {
	var b strings.Builder
	for y := -s.HistoryLen(); y < 0; y++ {
		b.Write(s.grid.rowAt(y, new(row)).appendText(nil, 0))
		b.WriteString("^")
	}
	b.WriteString(strings.ReplaceAll(strings.TrimRight(s.Text(), "\n"), "\n", "|"))
	fmt.Fprintf(&b, " @%d,%d", s.Cursor().X, s.Cursor().Y)
	return b.String()
}

const fourRows = "1\r\n2\r\n3\r\n4"

// drawingCases are played on a screen of 6 columns and 4 rows.
var drawingCases = []struct{ name, output, want string }{
	{"wraps only when more text comes", "abcdef", "abcdef @5,0"},
	{"wraps", "abcdefg", "abcdef|g @1,1"},
	{"a full row and a newline take one row", "abcdef\r\ng", "abcdef|g @1,1"},
	{"without autowrap the last column is overwritten", "\x1b[?7labcdefgh", "abcdeh @5,0"},
	{"backspace", "ab\bc\r\bd", "dc @1,0"},
	{"newline mode", "\x1b[20ha\nb", "a|b @1,1"},
	{"next line", "ab\x1bEc", "ab|c @1,1"},
	{"a count of zero moves one", "\n\n\x1b[0Aa", "|a @1,1"},
	{"moves stop at the edges", "\x1b[99;99Ha\x1b[99A\x1b[99Db", "b|||     a @1,0"},
	{"column and row moves", "\x1b[3Ga\x1b[3db\x1b[Fc\x1b[2Ed", "  a|c|   b|d @1,3"},
	{"save and restore with ESC", "a\x1b7\r\nb\x1b8c", "ac|b @2,0"},
	{"save and restore with CSI", "a\x1b[s\r\nb\x1b[uc", "ac|b @2,0"},
	{"tabs stop at the edge", "\ta", "     a @5,0"},
	{"tab stops", "  \x1bH  \x1bH\r\ta\tb\x1b[2Zc", "  c b @3,0"},
	{"cleared tab stops", "  \x1bH\x1b[g\r\x1b[Ia", "     a @5,0"},

	{"erase to end of line", "abcd\b\b\x1b[K", "ab @2,0"},
	{"erase to end of line spares a full row", "abcdef\x1b[Kg", "abcdef|g @1,1"},
	{"erase to start of line", "abcd\b\b\x1b[1K", "   d @2,0"},
	{"erase below", fourRows + "\x1b[2;2H\x1b[J", "1|2 @1,1"},
	{"erase above keeps the rest of the row", "1\r\nabcd\b\b\x1b[1J", "|   d @2,1"},
	{"erasing the screen adds no history", fourRows + "\x1b[2J", " @1,3"},
	{"erasing history keeps the screen", fourRows + "\r\n5\x1b[3J", "2|3|4|5 @1,3"},
	{"erase characters", "abcde\r\x1b[2X", "  cde @0,0"},
	{"insert characters", "abcde\r\x1b[2@", "  abcd @0,0"},
	{"delete characters", "abcde\r\x1b[2P", "cde @0,0"},
	{"insert mode", "abc\r\x1b[4hxy\x1b[4lz", "xyzbc @3,0"},
	{"repeat", "a\x1b[2b─\x1b[b", "aaa── @5,0"},
	{"repeat a wide character", "世\x1b[b", "世世 @4,0"},
	{"alignment pattern", "\x1b#8", "EEEEEE|EEEEEE|EEEEEE|EEEEEE @0,0"},

	{"scrolling feeds history", fourRows + "\r\n5\x1b[S", "1^2^3|4|5 @1,3"},
	{"a region at the top feeds history", fourRows + "\x1b[1;2r\n\n", "1^2||3|4 @0,1"},
	{"a lower region does not", fourRows + "\x1b[2;3r\x1b[3H\n", "1|3||4 @0,2"},
	{"deleted rows do not", fourRows + "\x1b[H\x1b[2M", "3|4 @0,0"},
	{"a region taller than the screen", fourRows + "\x1b[2;99r\x1b[99H\n", "1|3|4 @0,3"},
	{"a region below the screen", "\x1b[50;99r" + fourRows + "\n", "1^2|3|4 @1,3"},
	{"below the region nothing scrolls", fourRows + "\x1b[1;2r\x1b[4H\n", "1|2|3|4 @0,3"},
	{"insert rows", fourRows + "\x1b[1;3r\x1b[2H\x1b[L", "1||2|4 @0,1"},
	{"reverse index", fourRows + "\x1b[2;4r\x1b[2H\x1bM", "1||2|3 @0,1"},
	{"scroll down", fourRows + "\x1b[2T", "||1|2 @1,3"},
	{"origin mode", "\x1b[2;3r\x1b[?6ha\x1b[9;2Hb", "|a| b @2,2"},

	{"the alternate screen has no history", "a\x1b[?1049h" + fourRows + "\r\n5", "2|3|4|5 @1,3"},
	{"leaving it restores the main one", "a\x1b[?1049h" + fourRows + "\r\n5\x1b[?1049lb", "ab @2,0"},
	{"each screen saves its own cursor", "a\x1b[?1049h\x1b[3;3H\x1b7\x1b[?1049lb", "ab @2,0"},
	{"full reset", "a\x1b[?1049h\x1b[2;3r\x1b(0\x1bcq", "q @1,0"},
	{"soft reset", "a\x1b[4h\x1b(0\x1b[!p\rq", "q @1,0"},
	{"line drawing", "\x1b(0lqk\x1b(Bq\x1b)0\x0ex\x0fx", "┌─┐q│x @5,0"},

	{"a wide character wraps whole", "abcde世", "abcde|世 @2,1"},
	{"a wide character fills the row", "abcd世e", "abcd世|e @1,1"},
	{"overwriting either half erases both", "世界\x1b[2Gab", " ab @3,0"},
	{"insert cannot push half off the row", "abcd世\r\x1b[@", " abcd @0,0"},
	{"delete cannot leave half", "世界\r\x1b[P", " 界 @0,0"},
	{"combining marks", "e\u0301\u0302x", "e\u0301\u0302x @2,0"},
	{"a mark after the last column", "abcdee\u0301", "abcdee\u0301 @5,0"},
	{"a mark on an empty cell", "\x1b[2C\u0301", "  \u0301 @2,0"},
	{"joined emoji", "👩\u200d💻👍🏽x", "👩\u200d💻👍🏽x @5,0"},
	{"a joined symbol", "🤷\u200d♂\ufe0fx", "🤷\u200d♂\ufe0fx @3,0"},
	{"flags pair up", "🇩🇪🇫🇷x", "🇩🇪🇫🇷x @5,0"},
	{"Hangul from its parts", "\u1112\u1161\u11abx", "\u1112\u1161\u11abx @3,0"},
	{"an emoji selector widens", "❤\ufe0fx", "❤\ufe0fx @3,0"},
	{"and can wrap", "abcde❤\ufe0f", "abcde|❤\ufe0f @2,1"},
	{"bad UTF-8", "a\xffb\xe2\x9cc\ufffd", "a\ufffdb\ufffdc\ufffd @5,0"},
	{"C1 controls are not sequences", "a\u009b2Jb", "a2Jb @4,0"},

	{"0x9c does not end a title", "\x1b]0;✳ Claude Code\aa", "a @1,0"},
	{"nor other strings", "\x1bP✳ x\x1b\\\x1b_G✳\a;x\x1b\\\x1b^x\x1b\\\x1bXx\x1b\\a", "a @1,0"},
	{"a sequence interrupts a string", "\x1b]0;x\x1b[2Ca", "  a @3,0"},
	{"cancel", "\x1b[2\x18a\x1b]0;\x1ab", "ab @2,0"},
	{"a control within a sequence", "ab\x1b[\r1Cc", "ac @2,0"},
	{"unknown and malformed sequences", "\x1b[?9z\x1b[1?2J\x1b[1  q\x1b%Ga", "a @1,0"},
	{"huge parameters", "\x1b[99999999999999999999Ca\x1b[" + strings.Repeat("1;", 99) + "H", "     a @5,0"},
}

func TestDrawing(t *testing.T) {
	for _, tc := range drawingCases {
		t.Run(tc.name, func(t *testing.T) {
			if got := describe(newScreen(6, 4, tc.output)); got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
			s := newScreen(6, 4, "")
			for i := range len(tc.output) {
				write(s, tc.output[i:i+1])
			}
			if got := describe(s); got != tc.want {
				t.Errorf("a byte at a time: got %q, want %q", got, tc.want)
			}
		})
	}
}

func TestRowAsANSI(t *testing.T) {
	const link = "\x1b]8;id=1;https://example.com/a;b\x1b\\"
	const unlink = "\x1b]8;;\x1b\\"
	for _, tc := range []struct{ name, output, want string }{
		{"plain", "a\x1b[Cb   ", "a b"},
		{"attributes", "\x1b[1;2;3;5;7;8;9;53ma\x1b[22;23;25;27;28;29;55mb", "\x1b[1;2;3;5;7;8;9;53ma\x1b[mb"},
		{"only changes", "\x1b[1ma\x1b[31mb\x1b[22mc", "\x1b[1ma\x1b[31mb\x1b[0;31mc\x1b[m"},
		{"named colors", "\x1b[97;104ma\x1b[39;42mb", "\x1b[97;104ma\x1b[39;42mb\x1b[m"},
		{"indexed colors", "\x1b[38;5;1;48:5:200ma", "\x1b[38;5;1;48;5;200ma\x1b[m"},
		{"true color", "\x1b[38:2::1:2:3;48:2:4:5:6;1ma", "\x1b[1;38;2;1;2;3;48;2;4;5;6ma\x1b[m"},
		{"black is not the default", "\x1b[48;2;0;0;0m ", "\x1b[48;2;0;0;0m \x1b[m"},
		{"bad colors", "\x1b[38;5;300;1m\x1b[48;2;1m\x1b[38ma", "\x1b[1ma\x1b[m"},
		{"underlines", "\x1b[4ma\x1b[4:3mb\x1b[21mc\x1b[4:0md", "\x1b[4ma\x1b[0;4:3mb\x1b[0;4:2mc\x1b[md"},
		{"underline colors", "\x1b[4;58;2;1;2;3ma\x1b[58;5;9mb\x1b[59mc", "\x1b[4;58:2::1:2:3ma\x1b[58:5:9mb\x1b[59mc\x1b[m"},
		{"erasing paints the background", "a\x1b[1;41m\x1b[K", "a\x1b[41m     \x1b[m"},
		{"wrapping does not", "\x1b[41mabcdefg", "\x1b[41mg\x1b[m"},
		{"a private m is not SGR", "\x1b[>4;1ma", "a"},
		{"a link with a semicolon", link + "ab" + unlink + "c", link + "ab" + unlink + "c"},
		{"a link outlives SGR 0 and ends with the row", link + "\x1b[m世", link + "世" + unlink},
	} {
		s := newScreen(6, 1, tc.output)
		if got := s.ANSI(0); got != tc.want {
			t.Errorf("%s: got %q, want %q", tc.name, got, tc.want)
		}
		write(s, "\n")
		if got := s.ANSI(-1); got != tc.want {
			t.Errorf("%s, from history: got %q, want %q", tc.name, got, tc.want)
		}
	}
}

func TestLinesTellHintsFromTyping(t *testing.T) {
	got := newScreen(20, 3, "❯ \x1b[2mTry this\x1b[m\r\n\x1b[2m世\x1b[m draft  ").Lines()
	want := []Line{{"❯ Try this", "❯"}, {"世 draft", "   draft"}, {}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("lines (-want +got):\n%s", diff)
	}
}

func TestModes(t *testing.T) {
	const all = "\x1b[?1;1004;1006;2004;1000;1003h\x1b=\x1b[>4;2m\x1b[>5u"
	for output, want := range map[string]pane.Modes{
		all: {
			CursorKeys: true, Keypad: true, Paste: true, Focus: true,
			Mouse: 1003, MouseSGR: true, KittyFlags: 5, ModifyOtherKeys: 2,
		},
		all + "\x1b[?1;1004;1006;2004;1000l\x1b>\x1b[>4m\x1b[<u": {},
		all + "\x1bc":                          {},
		"\x1b[>4;2m\x1b[>4n":                   {},
		"\x1b[>1u\x1b[>7u\x1b[<u":              {KittyFlags: 1},
		"\x1b[>1u\x1b[<9u":                     {},
		"\x1b[=3u\x1b[=4;2u\x1b[=1;3u":         {KittyFlags: 6},
		"\x1b[>1u\x1b[?1049h":                  {AltScreen: true},
		"\x1b[>1u\x1b[?47h\x1b[>7u\x1b[?1047l": {KittyFlags: 1},
	} {
		if got := newScreen(6, 4, output).Modes(); got != want {
			t.Errorf("%q: got %+v, want %+v", output, got, want)
		}
	}
}

func TestCursorAppearance(t *testing.T) {
	if got, want := newScreen(6, 4, "\x1b[?25l\x1b[5 q\x1b[99 q").Cursor(), (pane.Cursor{Shape: 5}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestTopRegionKeepsEveryLineOnce(t *testing.T) {
	s := newScreen(10, 5, "\x1b[5Hprompt\x1b[1;3r")
	var want strings.Builder
	for i := range 500 {
		write(s, fmt.Sprintf("%d\r\n", i))
		fmt.Fprintf(&want, "%d^", i)
	}
	if got := strings.ReplaceAll(describe(s), "|", "^"); got != want.String()+"^^prompt @0,2" {
		t.Errorf("got %s", got)
	}
}
