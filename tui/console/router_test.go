package console

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stepseal/stepseal/session/api/pane"
)

// routerFixture is a router with a fake workbench. The workbench takes one key after the leader. If
// that key is "s", it opens a menu that Enter or Esc closes.
type routerFixture struct {
	router
	*probe
	routing routing
	pane    []byte
	events  []string
	menu    bool
}

func newRouterFixture() *routerFixture {
	f := &routerFixture{probe: newProbe(), routing: routing{focus: FocusPane, pane: Rect{X: 1, Y: 2, W: 80, H: 20}}}
	f.router = router{destinations: f, leader: DefaultLeader}
	return f
}

func (f *routerFixture) currentRouting() routing { return f.routing }
func (f *routerFixture) toPane(p []byte)         { f.pane = append(f.pane, p...) }
func (f *routerFixture) takeReply(p []byte) bool { return f.probe.takeReply(p) }

func (f *routerFixture) toWorkbench(event Event) {
	key, ok := event.(Key)
	if !ok {
		f.events = append(f.events, fmt.Sprintf("%T%v", event, event))
		return
	}
	name := key.String()
	if key.Leader {
		name = "leader"
	}
	f.events = append(f.events, name)
	f.menu = (f.menu || name == "s") && name != "enter" && name != "esc"
	f.routing.focus = FocusPane
	if f.menu || key.Leader {
		f.routing.focus = FocusList
	}
}

func (f *routerFixture) read(reads ...string) *routerFixture {
	for _, p := range reads {
		f.feed([]byte(p))
	}
	return f
}

func (f *routerFixture) expect(t *testing.T, pane string, events ...string) {
	t.Helper()
	if string(f.pane) != pane {
		t.Errorf("the pane got %q, want %q", f.pane, pane)
	}
	if diff := cmp.Diff(events, f.events); diff != "" {
		t.Errorf("the workbench's events (-want +got):\n%s", diff)
	}
}

func bytewise(s string) []string {
	var reads []string
	for i := range len(s) {
		reads = append(reads, s[i:i+1])
	}
	return reads
}

func TestKeysReachThePaneUnchanged(t *testing.T) {
	for name, input := range map[string]string{
		"text":                      "héllo 世界 👩‍💻",
		"invalid UTF-8":             "\xff\xc3(\x9c",
		"controls":                  "\x00\x03\t\r\n\x1d\x7f",
		"Alt chords":                "\x1bb\x1b\r\x1b\x7f\x1b]x\x1bPq",
		"arrows":                    "\x1b[A\x1bOB\x1b[1;5C\x1b\x1b[D",
		"kitty Shift+Enter":         "\x1b[13;2u\x1b[13;2:3u",
		"xterm Shift+Enter":         "\x1b[27;2;13~",
		"the leader's key alone":    "\\\x1b[92u",
		"with Shift too":            "\x1b[92:124;6u\x1b[27;6;124~",
		"with Alt or Super too":     "\x1b[92;7u\x1b[92;13u",
		"focus":                     "\x1b[I\x1b[O",
		"a paste holding a leader":  "\x1b[200~a\x1cq\x1b[92;5u\x1b[<0;5;5M\x1b[?1u\x1b[20\x1b[201~",
		"a sequence that is broken": "\x1b[12\rx",
		"one that never ends":       "\x1b[" + strings.Repeat("1", 3*maxSequence) + "x",
	} {
		t.Run(name, func(t *testing.T) {
			newRouterFixture().read(input).expect(t, input)
			newRouterFixture().read(bytewise(input)...).expect(t, input)
		})
	}
}

func TestLeaderInEveryEncoding(t *testing.T) {
	for name, input := range map[string]string{
		"plain":           "\x1cc",
		"kitty":           "\x1b[92;5u\x1b[99u",
		"Num Lock":        "\x1b[92;133u\x1b[99;129u",
		"Caps Lock":       "\x1b[92;69u\x1b[99;65u",
		"releases":        "\x1b[92;5:1u\x1b[92;5:3u\x1b[57442;1:3uc\x1b[99;1:3u",
		"held down":       "\x1b[92;5u\x1b[92;5:2u\x1b[92;5:2uc",
		"Shift pressed":   "\x1b[92;5u\x1b[57441;2uc",
		"another layout":  "\x1b[1105::92;5uc",
		"modifyOtherKeys": "\x1b[27;5;92~c",
	} {
		t.Run(name, func(t *testing.T) {
			input = "a" + input + "b\x1b[98;1:3u"
			newRouterFixture().read(input).expect(t, "ab\x1b[98;1:3u", "leader", "c")

			f := newRouterFixture()
			f.routing.kitty = true
			f.routing.modes.KittyFlags = 7
			f.read(bytewise(input)...).expect(t, "ab\x1b[98;1:3u", "leader", "c")
		})
	}
}

func TestAnotherLeader(t *testing.T) {
	f := newRouterFixture()
	f.leader, _ = ParseLeader("Ctrl+G")
	f.read("\x1c\ac", "\x1b[103;5uc", "\x1b[103;6u").expect(t, "\x1c\x1b[103;6u", "leader", "c", "leader", "c")
}

func TestParseLeader(t *testing.T) {
	for chord, want := range map[string]string{"": `^\`, "ctrl+]": "^]", "CTRL+a": "^A", "ctrl+space": "^Space"} {
		if got, err := ParseLeader(chord); err != nil || got.String() != want {
			t.Errorf("ParseLeader(%q) = %v, %v; want %s", chord, got, err, want)
		}
	}
	for _, chord := range []string{"a", "alt+a", "ctrl+", "ctrl+ab", "ctrl+1", "ctrl+i", "ctrl+m", "ctrl+[", "ctrl+é"} {
		if _, err := ParseLeader(chord); err == nil {
			t.Errorf("ParseLeader(%q) succeeded", chord)
		}
	}
}

func TestOneReadIsRoutedKeyByKey(t *testing.T) {
	newRouterFixture().read("ls\x1cs\x1b[Bj\x1bOA\recho\x1cs\x1bhi").
		expect(t, "lsechohi", "leader", "s", "down", "j", "up", "enter", "leader", "s", "esc")
	newRouterFixture().read("\x1b\x1cc").expect(t, "\x1b", "leader", "c")
}

func TestWorkbenchKeysAreNamed(t *testing.T) {
	f := newRouterFixture().read("\x1cs")
	f.routing.editing = true
	f.read("\x1b[47:63;2u\x1b[106;2u\x1b[9;2u\x1b[Z\x1b[5~\x1b[3~\x1b[127u\x1b[117;5u\x1bb\x1b[1;5Dé\x1b[15~\x1b[27u")
	f.expect(t, "", "leader", "s", "?", "J", "shift+tab", "shift+tab",
		"pgup", "delete", "backspace", "ctrl+u", "alt+b", "alt+left", "é", "esc")
}

func TestLoneEscIsNotDelayed(t *testing.T) {
	f := newRouterFixture().read("\x1b")
	f.expect(t, "\x1b")
	f.expire()
	f.read("\x1b", "\x1b", "x").expect(t, "\x1b\x1b\x1bx")
}

func TestEscThatWasCutFromItsSequence(t *testing.T) {
	newRouterFixture().read("\x1b", "[200~\x1c\x1b[201~").expect(t, "\x1b[200~\x1c\x1b[201~")
	newRouterFixture().read("\x1b", "[27;5;92~c").expect(t, "\x1b", "leader", "c")
	slow := newRouterFixture()
	slow.routing.kitty = true
	slow.routing.modes.KittyFlags = 1
	slow.read("\x1b").expire()
	slow.read("[92;5uc").expect(t, "\x1b", "leader", "c")
	newRouterFixture().read("\x1cs", "\x1b", "[B").expect(t, "", "leader", "s", "down")
}

func TestIncompleteInputIsForwardedAfterTheTimeout(t *testing.T) {
	for _, input := range []string{"\x1b[", "\x1bO", "\x1b]", "\xe4\xb8", "\x1b[200~cut short\x1b[20"} {
		f := newRouterFixture()
		if f.feed([]byte(input)) == 0 {
			t.Errorf("%q would be waited for without end", input)
		}
		f.expire()
		f.read("\x1cc").expect(t, input, "leader", "c")
	}
	if wait := newRouterFixture().feed([]byte("a\x1b[A")); wait != 0 {
		t.Errorf("finished input leaves a timer of %v", wait)
	}
}

func TestPasteIntoTheWorkbenchIsOneKey(t *testing.T) {
	input := "\x1cs\x1b[200~q\r\x1c\x1b[201~\r"
	newRouterFixture().read(bytewise(input)...).expect(t, "", "leader", "s", "[q\r\x1c]", "enter")
}

func TestMouse(t *testing.T) {
	for _, c := range []struct {
		name, input, pane string
		modes             pane.Modes
		events            []string
	}{
		{
			"shifted", "\x1b[<0;2;3M\x1b[<0;2;3m\x1b[<64;10;10M", "\x1b[<0;1;1M\x1b[<0;1;1m\x1b[<64;9;8M",
			pane.Modes{Mouse: 1000, MouseSGR: true}, nil,
		},
		{
			"legacy encoding", "\x1b[<0;2;3M\x1b[<0;2;3m\x1b[M \"#", "\x1b[M !!\x1b[M#!!\x1b[M !!",
			pane.Modes{Mouse: 1000}, nil,
		},
		{
			"dragged out", "\x1b[<0;2;3M\x1b[<32;99;1M\x1b[<0;99;1m\x1b[<35;99;1M", "\x1b[<0;1;1M\x1b[<32;80;1M\x1b[<0;80;1m",
			pane.Modes{Mouse: 1003, MouseSGR: true}, nil,
		},
		{
			"on the sidebar", "\x1b[<0;90;4M\x1b[<0;90;4m\x1b[<65;90;4M", "",
			pane.Modes{Mouse: 1000, MouseSGR: true}, []string{"console.Click{{89 3}}", "console.Wheel{3}"},
		},
		{"not asked for", "\x1b[<64;10;10M", "", pane.Modes{}, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newRouterFixture()
			f.routing.modes = c.modes
			f.read(c.input).expect(t, c.pane, c.events...)
		})
	}
}

func TestRepliesAreRecordedAndOtherInputReachesThePane(t *testing.T) {
	f := newRouterFixture().read("a\x1b]10;rgb:ffff/ee", "ee/dddd\x1b",
		"\\b\x1b]11;rgb:00/00/00\a\x1b[?0u\x1b[?1007;1$yc\x1b[?62;22cd")
	f.expect(t, "abcd")
	want := terminalInfo{pane.Outer{Foreground: "rgb:ffff/eeee/dddd", Background: "rgb:00/00/00", Kitty: true}, true, true}
	<-f.answered
	if f.snapshot() != want {
		t.Errorf("learned %+v, want %+v", f.snapshot(), want)
	}
}

// FuzzRouter checks that input with nothing for the workbench in it reaches the pane byte for byte,
// however it is split into reads. It also checks that no input makes the router buffer much.
func FuzzRouter(f *testing.F) {
	for _, seed := range []string{
		"a\x1b[A\x1b[200~\x1c\x1b[201~", "\x1cs\x1b[200~x", "\x1b[92;5:3u\x1b", "\x1b]11;?\x1b\\",
		"\x1b[M\x1b[<;;M", "\x1b\x1b[\x1bO\xf0\x9f",
	} {
		f.Add([]byte(seed), uint8(1))
		f.Add([]byte(seed), uint8(200))
	}
	f.Fuzz(func(t *testing.T, input []byte, cut uint8) {
		f := newRouterFixture()
		for read := range slices.Chunk(input, max(int(cut), 1)) {
			f.feed(read)
			if len(f.pending) > maxSequence+1 {
				t.Fatalf("holding %d bytes", len(f.pending))
			}
		}
		f.expire()
		isForWorkbench := slices.ContainsFunc([]string{"\x1c", "[M", "[<", "[?", "]1", "92"}, func(mark string) bool {
			return bytes.Contains(input, []byte(mark))
		})
		if !isForWorkbench && len(f.events) == 0 && !bytes.Equal(f.pane, input) {
			t.Errorf("the pane got %q, want %q", f.pane, input)
		}
	})
}
