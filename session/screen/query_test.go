package screen

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stepseal/stepseal/session/api/pane"
)

func TestQueries(t *testing.T) {
	outer := pane.Outer{Foreground: "rgb:11/11/11", Background: "rgb:ee/ee/ee", Kitty: true}
	for query, want := range map[string]string{
		"\x1b[c":                        "\x1b[?62;22c",
		"\x1b[>c":                       "\x1b[>1;10;0c",
		"\x1b[>0q":                      "\x1bP>|stepseal\x1b\\",
		"\x1b[5n":                       "\x1b[0n",
		"\x1b[3;5H\x1b[6n\x1b[?6n":      "\x1b[3;5R\x1b[?3;5R",
		"\x1b[99Cx\x1b[6n":              "\x1b[1;80R",
		"\x1b[5;9r\x1b[?6h\n\x1b[6n":    "\x1b[2;1R",
		"\x1b[?2026$p":                  "\x1b[?2026;2$y",
		"\x1b[?2004h\x1b[?2004$p":       "\x1b[?2004;1$y",
		"\x1b[?7$p\x1b[4$p":             "\x1b[?7;1$y\x1b[4;2$y",
		"\x1b[?1016$p\x1b[?2027$p":      "\x1b[?1016;0$y\x1b[?2027;3$y",
		"\x1b[?1000$p\x1b[?1049$p":      "\x1b[?1000;2$y\x1b[?1049;2$y",
		"\x1b[?u\x1b[>7u\x1b[?u":        "\x1b[?0u\x1b[?7u",
		"\x1b[14t\x1b[16t\x1b[18t":      "\x1b[4;384;640t\x1b[6;16;8t\x1b[8;24;80t",
		"\x1b]10;?\a\x1b]11;?\x1b\\":    "\x1b]10;rgb:11/11/11\a\x1b]11;rgb:ee/ee/ee\x1b\\",
		"\x1b]10;?;?;?\a":               "\x1b]10;rgb:11/11/11\a\x1b]11;rgb:ee/ee/ee\a",
		"\x1b]4;196;?;256;?;1;#fff\a":   "\x1b]4;196;rgb:ffff/0000/0000\a",
		"\x1b]7501;?\a\x1b[c":           "\x1b]7501;?\x1b\\\x1b[?62;22c",
		"\x1b]2;rm -rf\a\x1b[21t":       "",
		"\x1b]52;c;?\a":                 "",
		"\x1b_Gi=31,a=q;AAAA\x1b\\":     "",
		"\x1b[?62;22c\x1b[>1;10;0c":     "",
		"\x1b[?0u\x1b]11;rgb:0/0/0\x07": "",
	} {
		s := newScreen(80, 24, "")
		s.SetOuter(outer)
		write(s, query)
		if got := string(s.Replies()); got != want {
			t.Errorf("%q: got %q, want %q", query, got, want)
		}
		if again := s.Replies(); len(again) > 0 {
			t.Errorf("%q: answered again with %q", query, again)
		}
	}
}

func TestNothingIsGuessedAboutTheRealTerminal(t *testing.T) {
	if got := newScreen(80, 24, "\x1b[?u\x1b]10;?\a\x1b]11;?\a").Replies(); len(got) > 0 {
		t.Errorf("got %q", got)
	}
}

func TestSignals(t *testing.T) {
	large := "\x1b]52;c;" + strings.Repeat("QUFB", 100_000) + "\x1b\\"
	for output, want := range map[string]string{
		"\a\a\a":                      "\a",
		"\x1b]52;c;aGk=\a\a":          "\x1b]52;c;aGk=\x1b\\\a",
		large:                         large,
		"\x1b]52;c;?\a\x1b]52;?\a":    "",
		"\x1b]9;done\u009c\u009b2J\a": "\x1b]9;done2J\x1b\\",
		"\x1b]9;4;1;50\a":             "\x1b]9;4;1;50\x1b\\",
		"\x1b]9;7;calc\a":             "",
		"\x1b]777;notify;a;b\a":       "\x1b]777;notify;a;b\x1b\\",
		"\x1b]1337;File=:AAAA\a":      "",
	} {
		if got := string(newScreen(6, 4, output).Signals()); got != want {
			t.Errorf("%.40q: got %.40q, want %.40q", output, got, want)
		}
	}
}

func TestTitle(t *testing.T) {
	for output, want := range map[string]string{
		"\x1b]0;✳ Claude Code\a":                     "✳ Claude Code",
		"\x1b]2;a;b\x1b\\":                           "a;b",
		"\x1b]2;a\n\u009cb\a":                        "ab",
		"\x1b]2;a\a\x1b[22;0t\x1b]2;b\a\x1b[23;0t":   "a",
		"\x1b]2;" + strings.Repeat("x", 9000) + "\a": "",
	} {
		if got := newScreen(6, 4, output).Title(); got != want {
			t.Errorf("%.40q: got %.40q, want %q", output, got, want)
		}
	}
}

func TestStatuses(t *testing.T) {
	got := newScreen(6, 4, "\x1b]7501;state=working:app=codex\x1b\\"+
		"\x1b]7501;state=blocked:kind=permission:msg=!\a"+
		"\x1b]7501;app=codex\a"+
		"\x1b]7501;state=error:msg=bm8KcXVvdGEbIQ==\a").Statuses()
	want := []Status{{State: "working"}, {State: "blocked", Kind: "permission"}, {State: "error", Message: "no quota!"}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("statuses (-want +got):\n%s", diff)
	}
}
