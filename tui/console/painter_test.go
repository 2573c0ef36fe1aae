package console

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/stepseal/stepseal/session/api/pane"
	"github.com/stepseal/stepseal/session/screen"
)

// paintFixture paints an agent's screen onto a model of the real terminal.
type paintFixture struct {
	painter
	agent, outer *screen.Screen
	view         *screen.View
}

func framedScene() Scene {
	return Scene{
		Size: pane.Size{Cols: 16, Rows: 4}, Pane: Rect{X: 1, Y: 1, W: 10, H: 3}, Focus: FocusPane,
		Boxes: []Box{
			{Point{0, 0}, []string{"title"}},
			{Point{0, 1}, []string{"|", "|", "|"}},
			{Point{11, 1}, []string{"|one", "|two", "|far too long"}},
		},
	}
}

func newPaintFixture() *paintFixture {
	scene := framedScene()
	f := &paintFixture{agent: screen.New(scene.Pane.Size()), outer: screen.New(scene.Size)}
	f.terminalInfo = func() terminalInfo { return terminalInfo{} }
	f.view = f.agent.NewView()
	f.writeToTerminal([]byte(enterScreen))
	f.writeToTerminal(f.renderScene(scene))
	f.print("")
	return f
}

func (f *paintFixture) writeToTerminal(out []byte) []byte {
	_, _ = f.outer.Write(out)
	return out
}

func (f *paintFixture) renderScene(scene Scene) []byte {
	return f.paintScene(scene, composeRows(scene))
}

func (f *paintFixture) print(text string) []byte {
	_, _ = f.agent.Write([]byte(text))
	frame, _ := f.view.Frame()
	return f.writeToTerminal(f.paintFrame(frame))
}

func (f *paintFixture) expect(t *testing.T, rows ...string) {
	t.Helper()
	if diff := cmp.Diff(rows, strings.Split(f.outer.Text(), "\n")); diff != "" {
		t.Errorf("the terminal (-want +got):\n%s", diff)
	}
}

func TestPaneIsPaintedInPlace(t *testing.T) {
	f := newPaintFixture()
	f.print("0123456789\r\n\x1b[31m世界\x1b[m")
	f.expect(t, "title", "|0123456789|one", "|世界      |two", "|          |far")
	if got := f.outer.ANSI(2); !strings.Contains(got, "\x1b[31m世界\x1b[m") {
		t.Errorf("the colour is lost: %q", got)
	}
	if got := f.outer.Cursor(); got != (pane.Cursor{X: 5, Y: 2, Visible: true}) {
		t.Errorf("the cursor is %+v", got)
	}
}

func TestOnlyChangesAreWritten(t *testing.T) {
	f := newPaintFixture()
	f.print("first\r\nsecond")
	out := f.print("!")
	if !bytes.HasPrefix(out, []byte(beginUpdate)) || !bytes.HasSuffix(out, []byte(endUpdate)) {
		t.Errorf("the update is not synchronized: %q", out)
	}
	if bytes.Contains(out, []byte("first")) || bytes.Contains(out, []byte("second")) || bytes.Contains(out, []byte("|")) {
		t.Errorf("one key repainted more than itself: %q", out)
	}
	if out := f.renderScene(framedScene()); out != nil {
		t.Errorf("the same scene wrote %q", out)
	}
	f.print("\x1b[D")
	if f.outer.Cursor().X != 7 {
		t.Errorf("a move of the cursor alone left it at %+v", f.outer.Cursor())
	}
}

func TestDialogStaysOverThePane(t *testing.T) {
	f := newPaintFixture()
	scene := framedScene()
	scene.Focus = FocusText
	scene.Cursor = &Point{4, 2}
	scene.Dimmed = true
	scene.Boxes = append(scene.Boxes, Box{Point{3, 2}, []string{"[ask]"}})
	f.writeToTerminal(f.renderScene(scene))
	f.print("\r\nxxxxxxxxxx")
	f.expect(t, "title", "|          |one", "|xx[ask]xxx|two", "|          |far")
	if got := f.outer.ANSI(2); !strings.Contains(got, faint+"xx\x1b[m[ask]") {
		t.Errorf("the pane is not dimmed: %q", got)
	}
	if got := f.outer.Cursor(); got != (pane.Cursor{X: 4, Y: 2, Visible: true}) {
		t.Errorf("the cursor is %+v", got)
	}
	f.writeToTerminal(f.renderScene(framedScene()))
	f.expect(t, "title", "|          |one", "|xxxxxxxxxx|two", "|          |far")
}

func TestLargerScreenStaysInsideThePane(t *testing.T) {
	f := newPaintFixture()
	f.agent.Resize(pane.Size{Cols: 30, Rows: 9})
	f.print("123456789世界\r\n\x1b[41m" + strings.Repeat("x", 20) + "\x1b[m\x1b[9Hlast")
	f.expect(t, "title", "|123456789 |one", "|xxxxxxxxxx|two", "|          |far")
	if f.outer.Cursor().Visible {
		t.Error("a cursor outside the pane is shown")
	}
}

func TestModesFollowTheFocus(t *testing.T) {
	f := newPaintFixture()
	if got := f.outer.Modes(); got != (pane.Modes{AltScreen: true}) {
		t.Errorf("before the agent asks for any, the modes are %+v", got)
	}
	f.print("\x1b[?1;1002;1004;2004h\x1b=\x1b[>7u\x1b[>4;2m\x1b[5 q")
	mirrored := f.agent.Modes()
	mirrored.AltScreen = true
	mirrored.MouseSGR = true
	for _, c := range []struct {
		focus Focus
		want  pane.Modes
	}{
		{FocusList, pane.Modes{AltScreen: true, Paste: true, Focus: true, Mouse: 1000, MouseSGR: true}},
		{FocusText, pane.Modes{AltScreen: true, Paste: true, Focus: true}},
		{FocusPane, mirrored},
	} {
		scene := framedScene()
		scene.Focus = c.focus
		f.writeToTerminal(f.renderScene(scene))
		if f.outer.Modes() != c.want {
			t.Errorf("focus %d: the modes are %+v, want %+v", c.focus, f.outer.Modes(), c.want)
		}
	}
	if f.outer.Cursor().Shape != 5 {
		t.Errorf("the cursor is %+v", f.outer.Cursor())
	}
}

func TestWheelDoesNotBecomeArrowsForTheAgent(t *testing.T) {
	terminal := terminalInfo{hasWheelKeys: true, wheelKeys: true}
	typing := modesFor(FocusPane, pane.Modes{}, 0, terminal)
	if out := string(modes{}.appendChange(nil, typing, terminal)); out != "\x1b[?1007l" {
		t.Errorf("focusing the pane wrote %q", out)
	}
	if out := string(typing.appendChange(nil, modes{}, terminal)); out != "\x1b[?1007h" {
		t.Errorf("leaving wrote %q", out)
	}
}

func TestUpdatesAddUpToAFullPaint(t *testing.T) {
	output := rapid.SampledFrom([]string{
		"ab", "m", "世", "é", "\u0301", "❤", "\ufe0f", "\r\n", "\b", "\x1b[H", "\x1b[K", "\x1b[2J", "\x1b[2;9H", "\x1bM",
		"\x1b[44m", "\x1b[1m", "\x1b[22m", "\x1b[m", "\x1b]8;;m\a", "\x1b]8;;\a",
	})
	rapid.Check(t, func(t *rapid.T) {
		f := newPaintFixture()
		scene := framedScene()
		for range rapid.IntRange(1, 40).Draw(t, "steps") {
			if rapid.IntRange(0, 4).Draw(t, "kind") > 0 {
				f.print(output.Draw(t, "output"))
				continue
			}
			scene = framedScene()
			at := Point{rapid.IntRange(0, 17).Draw(t, "x"), rapid.IntRange(0, 5).Draw(t, "y")}
			scene.Boxes = append(scene.Boxes, Box{at, []string{"###"}})
			f.writeToTerminal(f.renderScene(scene))
		}
		fullPaint := screen.New(scene.Size)
		f.invalidate()
		_, _ = fullPaint.Write(slices.Concat([]byte(enterScreen), f.renderScene(scene)))
		for y := range scene.Size.Rows {
			if got, want := f.outer.ANSI(y), fullPaint.ANSI(y); got != want {
				t.Fatalf("row %d is %q, want %q", y, got, want)
			}
		}
	})
}
