package screens

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/stepseal/stepseal/session/api/pane"
	"github.com/stepseal/stepseal/session/screen"
)

func TestStylesAndTheCursorPassThrough(t *testing.T) {
	b := newPassiveSession(t)
	term := b.open(kittyWindow)
	left, top := positionOf(t, term, "ready")
	const styled = "in \x1b[38;2;1;2;3;48;5;200mtrue\x1b[m \x1b[4:3mcurly\x1b[m 世界 👩‍💻 \x1b]8;;https://example.com/a;b\x1b\\link\x1b]8;;\x1b\\"
	b.print(styled + "\x1b[6;8H\x1b[3 q")
	b.await(term, "the styled row, and the cursor in its place", func(s *screen.Screen) bool {
		return strings.Contains(s.ANSI(top), styled) && s.Cursor() == pane.Cursor{X: left + 6, Y: top + 4, Visible: true, Shape: 3}
	})
	b.print("\x1b[?25l")
	b.await(term, "the cursor to be hidden", func(s *screen.Screen) bool { return !s.Cursor().Visible })
}

func TestSignalsPassThrough(t *testing.T) {
	b := newPassiveSession(t)
	term := b.open(kittyWindow)
	signals := []string{"\a", "\x1b]52;c;aGk=\x1b\\", "\x1b]9;done\x1b\\", "\x1b]777;notify;a;b\x1b\\"}
	b.print("\x1b]0;✳ a;b\a" + strings.Join(signals, ""))
	b.awaitSignals(term, signals...)
	b.await(term, "the title", func(s *screen.Screen) bool { return s.Title() == "✳ a;b" })
}

func TestWideCharactersNeverCrossTheBorder(t *testing.T) {
	b := newPassiveSession(t)
	term := b.open(kittyWindow)
	borders := func() (columns []int) {
		for row := range strings.SplitSeq(term.Text(), "\n") {
			if i := strings.LastIndex(row, "││"); i >= 0 {
				columns = append(columns, ansi.StringWidth(row[:i]))
			}
		}
		return columns
	}
	before := borders()
	b.print(strings.Repeat("世", 200) + "\r\nx" + strings.Repeat("👩‍💻", 200) + "\r\n\x1b[?7lx" + strings.Repeat("界", 200) + "\r\nend")
	term.WaitFor("end")
	if after := borders(); len(before) == 0 || !slices.Equal(after, before) {
		t.Errorf("the border was in columns %v, and is now in %v", before, after)
	}
}

func TestBurstOfResizesReachesTheProgramAsAFew(t *testing.T) {
	b := newPassiveSession(t)
	term := b.open(kittyWindow)
	term.Leader("z")
	b.awaitSize("44 160")
	before := len(b.sizes())
	for cols := 159; cols >= 110; cols-- {
		term.Resize(pane.Size{Cols: cols, Rows: 30})
	}
	b.awaitSize("29 110")
	// Two are expected, unless a busy machine puts pauses in the burst.
	if got := b.sizes()[before:]; len(got) > 10 {
		t.Errorf("50 resizes reached the program as %q", got)
	}
}

func TestPanelsResizeNothing(t *testing.T) {
	b := newPassiveSession(t)
	term := b.open(kittyWindow)
	b.Must("task", "create", "--title", "Greet", "--objective", "Say hello")
	b.Must("step", "add", "English")
	term.WaitFor("English")
	term.Leader("?")
	term.WaitFor("All actions")
	term.Type("\x03")
	term.WaitGone("All actions")
	term.Leader("z")
	b.awaitSize("44 160")
	if got := b.sizes(); len(got) != 1 {
		t.Errorf("the program was resized to %q, want only the zoom", got)
	}
}

func TestZoomLeavesOnlyTheProgramsTextToSelect(t *testing.T) {
	b := newPassiveSession(t)
	term := b.open(kittyWindow)
	line := strings.Repeat("0123456789", 15)
	b.print(line + "\r\nend")
	term.WaitFor("end")
	term.Leader("z")
	want := fmt.Sprintf("ready\n%s\nend%s", line, strings.Repeat("\n", 42))
	b.await(term, "the line to be rewrapped, with nothing beside it", func(s *screen.Screen) bool { return strings.HasPrefix(s.Text(), want) })
}
