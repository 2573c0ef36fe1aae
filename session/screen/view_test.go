package screen

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/session/api/pane"
)

// numberedLines returns a line for each number below end.
func numberedLines(end int) string {
	var b strings.Builder
	for i := range end {
		fmt.Fprintf(&b, "%d\r\n", i)
	}
	return b.String()
}

// expectFrame checks the next frame's rows, written as "y=text".
func expectFrame(t *testing.T, v *View, want string) pane.Frame {
	t.Helper()
	frame, changed := v.Frame()
	var rows []string
	for _, r := range frame.Rows {
		rows = append(rows, fmt.Sprintf("%d=%s", r.Y, r.Text))
	}
	if got := strings.Join(rows, " "); got != want || !changed {
		t.Fatalf("got rows %q and changed=%v, want %q", got, changed, want)
	}
	return frame
}

func TestFramesHoldOnlyChanges(t *testing.T) {
	s := newScreen(6, 3, "a\r\nb")
	v := s.NewView()
	expectFrame(t, v, "0=a 1=b 2=")

	write(s, "c")
	expectFrame(t, v, "1=bc")

	write(s, "\x1b[2J\x1b[Ha\r\nbc")
	if frame, changed := v.Frame(); changed {
		t.Fatalf("an identical redraw gave %+v", frame)
	}

	write(s, "\b")
	if frame := expectFrame(t, v, ""); frame.Cursor.X != 1 {
		t.Errorf("cursor is %+v", frame.Cursor)
	}

	s.Resize(pane.Size{Cols: 7, Rows: 3})
	expectFrame(t, v, "0=a 1=bc 2=")
}

func TestEachViewGetsTheTitleOnce(t *testing.T) {
	s := newScreen(6, 1, "\x1b]0;old\a\x1b]0;new\a")
	for range 2 {
		v := s.NewView()
		first := expectFrame(t, v, "0=")
		if second, _ := v.Frame(); string(first.Signals) != "\x1b]0;new\x1b\\" || second.Signals != nil {
			t.Errorf("signals were %q, then %q", first.Signals, second.Signals)
		}
	}
}

func TestScrolledViewStaysOnItsText(t *testing.T) {
	s := newScreen(6, 2, numberedLines(maxHistoryRows+11))
	v := s.NewView()
	v.Browse(pane.Scroll(-10))
	if frame := expectFrame(t, v, "0=10000 1=10001"); frame.Cursor.Visible || frame.History != maxHistoryRows {
		t.Errorf("got %+v", frame)
	}

	write(s, numberedLines(5))
	if frame := expectFrame(t, v, ""); frame.Offset != 15 {
		t.Errorf("offset is %d, want 15", frame.Offset)
	}

	s.Resize(pane.Size{Cols: 6, Rows: 3})
	expectFrame(t, v, "0=10000 1=10001 2=10002")

	v.Browse(pane.Scroll(-1 << 30))
	if frame := expectFrame(t, v, "0=15 1=16 2=17"); frame.Offset != s.HistoryLen() {
		t.Errorf("offset is %d, want %d", frame.Offset, s.HistoryLen())
	}

	write(s, "\x1b[3J")
	if frame := expectFrame(t, v, "0=3 1=4 2="); frame.Offset != 0 || !frame.Cursor.Visible {
		t.Errorf("with no history left, got %+v", frame)
	}
}
