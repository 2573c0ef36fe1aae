package screens

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/session/screen"
)

func TestEveryKindOfInputArrivesIntact(t *testing.T) {
	b := newPassiveSession(t)
	term := b.open(kittyWindow)
	b.enableEveryMode(term)
	for _, input := range []string{
		"\x1b[13;2u", "\x1b[27;2;13~", "\x1b[97;1:3u", "\x1b[99;5u", "\x1b[27u", "\x1bOA\x1bOq\x1b[1;5D\x1b[Z",
		"\x00\x03\x04\x11\x13\x1a\n\r\x7f", "\x1b\r\x1bb\x1b\x7f", "é世👩‍💻\xff", "\x1b[O\x1b[I", "\x1b", "\x1b\x1b",
		"\x1b[200~\x1cq\x1b[92;5u\x1b[<0;9;9M\x1b[201~",
		"\x1b[200~" + strings.Repeat("line é 世界 ✳\t\x1c\r", 50_000) + "\x1b[201~",
	} {
		term.Type(input)
		b.expect(input)
	}
}

func TestMouseArrivesInThePanesCoordinates(t *testing.T) {
	b := newPassiveSession(t)
	term := b.open(kittyWindow)
	b.enableEveryMode(term)
	left, top := positionOf(t, term, "ready")
	reports := func(x, y int) string {
		return fmt.Sprintf("\x1b[<0;%[1]d;%[2]dM\x1b[<32;%[1]d;%[2]dM\x1b[<0;%[1]d;%[2]dm\x1b[<64;%[1]d;%[2]dM", x, y)
	}
	term.Type(reports(left+9, top+4))
	b.expect(reports(10, 5))
}

func TestMouseIsLeftToTheTerminalUnlessTheProgramAsks(t *testing.T) {
	b := newPassiveSession(t)
	term := b.open(kittyWindow)
	term.Type("\x1b[<64;10;10Ma")
	b.expect("a")
	released := func(s *screen.Screen) bool { return s.Modes().Mouse == 0 }
	b.await(term, "the mouse to be free", released)
	b.enableEveryMode(term)
	term.Leader("[")
	b.await(term, "the scrollback to free the mouse for selecting", released)
}

func TestLeaderWorksInEveryEncoding(t *testing.T) {
	b := newPassiveSession(t)
	term := b.open(kittyWindow)
	b.enableEveryMode(term)
	for _, writes := range [][]string{
		{"\x1c"}, {"\x1b[92;5u"}, {"\x1b[27;5;92~"},
		{"\x1b[92;133u"}, {"\x1b[92;69u"}, // with Num Lock, and with Caps Lock
		{"\x1b[92;5:1u", "\x1b[92;5:3u"}, {"\x1b[1105::92;5u"}, {"\x1b[9", "2;", "5u"},
	} {
		for _, part := range writes {
			term.Type(part)
		}
		term.Type("[")
		term.WaitFor(" Scrollback ")
		term.Type("q")
		term.WaitGone(" Scrollback ")
		b.awaitKeys(term)
	}
	term.Type("\x1b[92;5u\x1c")
	b.expect("\x1b[92;5u")
}

func TestQueriesAreAnsweredInThePanesTermsAttachedOrNot(t *testing.T) {
	b := newPassiveSession(t)
	ask := func() {
		t.Helper()
		b.print("\x1b[3;5H\x1b[6n\x1b]11;?\a\x1b[?u\x1b[?2026$p\x1b[5n\x1b[c")
		b.expect("\x1b[3;5R\x1b]11;rgb:0000/0000/0000\a\x1b[?0u\x1b[?2026;2$y\x1b[0n\x1b[?62;22c")
	}
	term := b.open(kittyWindow)
	ask()
	term.Leader("d")
	term.Wait()
	ask()

	first := b.OpenIn(kittyWindow, "stepseal")
	second := b.OpenIn(kittyWindow, "stepseal")
	for _, term := range []*rig.Terminal{first, second} {
		term.WaitFor("ready")
		b.awaitKeys(term)
	}
	ask()
	b.awaitKeys(first)
}

func TestCursorQueryIsAnsweredBeforeAnyoneAttaches(t *testing.T) {
	b := newPassiveSession(t)
	b.start()
	b.print("\x1b[7;9H\x1b[6n")
	b.expect("\x1b[7;9R")
}
