//go:build conformance

package screens

import (
	"strings"
	"testing"

	"github.com/stepseal/stepseal/session/api/pane"
	"github.com/stepseal/stepseal/session/screen"
)

func TestWorkbenchInsideTmux(t *testing.T) {
	b := newPassiveSession(t)
	b.start()
	tmux := b.Tmux()
	term := b.OpenIn(kittyWindow, "tmux", tmux.Args("new-session", "sh", "-c", fromShell, "sh", "stepseal")...)
	term.WaitFor("ready")
	b.awaitKeys(term)
	modes := func() string {
		return tmux.Must("display", "-p", "#{alternate_on}#{keypad_cursor_flag}#{keypad_flag}#{mouse_any_flag}#{mouse_sgr_flag} #{wrap_flag}#{cursor_flag}")
	}

	const styled = "in \x1b[31mred\x1b[m 世界"
	b.print(everyMode + styled + "\x1b[6n")
	b.expect("\x1b[2;12R")
	left, top := positionOf(t, term, "ready")
	b.await(term, "the styled row, and the cursor after it", func(s *screen.Screen) bool {
		return strings.Contains(s.ANSI(top), styled) && s.Cursor().X == left+10 && s.Cursor().Y == top
	})
	if got := modes(); got != "11111 01" {
		t.Errorf("with every mode on, tmux's are %s", got)
	}
	for _, input := range []string{"é世\x03\r", "\x1bOA", "\x1b[200~a\x1cq\x1b[201~"} {
		term.Type(input)
		b.expect(input)
	}

	term.Leader("z")
	b.awaitSize("43 160")
	term.Resize(pane.Size{Cols: 100, Rows: 30})
	b.awaitSize("28 100")
	term.Leader("d")
	term.WaitFor("the shell again")
	if got := modes(); got != "00000 11" || b.Read("../after") != b.Read("../before") {
		t.Errorf("tmux's modes were left at %s, and its settings at %s", got, b.Read("../after"))
	}
}
