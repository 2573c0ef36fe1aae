package terminal

import (
	"cmp"
	"time"

	"github.com/stepseal/stepseal/session/api/pane"
	"github.com/stepseal/stepseal/session/screen"
)

// The methods in this file are called with Terminal.mu held.

// lead makes v the viewer whose size and real terminal count. Colors that it
// does not know keep their last values.
func (t *Terminal) lead(v *viewer) {
	t.forget(v)
	t.viewers = append(t.viewers, v)
	old := t.screen.Outer()
	t.screen.SetOuter(pane.Outer{
		Foreground: cmp.Or(v.outer.Foreground, old.Foreground),
		Background: cmp.Or(v.outer.Background, old.Background),
		Kitty:      v.outer.Kitty,
	})
}

// resizeSoon applies a lone resize at once, and of a burst only the first and
// the last. An inline agent reprints its whole transcript for each one it sees.
func (t *Terminal) resizeSoon() {
	if t.settling != nil {
		t.settling.Reset(t.timing.settle)
		return
	}
	if t.resizeNow() {
		t.settling = time.AfterFunc(t.timing.settle, func() {
			t.withScreen(func() {
				t.settling = nil
				t.resizeNow()
			})
		})
	}
}

// resizeNow gives the screen and the pty the leading viewer's size together, so
// that output is never laid out for a size the program was not told. It reports
// whether the size changed. A viewer with no area changes nothing.
func (t *Terminal) resizeNow() bool {
	if len(t.viewers) == 0 {
		return false
	}
	old := t.screen.Size()
	want := t.viewers[len(t.viewers)-1].size
	if want.Cols > 0 && want.Rows > 0 {
		views := make([]*screen.View, len(t.viewers))
		for i, v := range t.viewers {
			views[i] = v.view
		}
		t.screen.Resize(want, views...)
	}
	if t.screen.Size() == old {
		return false
	}
	_ = t.pty.resize(t.screen.Size()) // It fails only once the program is gone.
	t.wakeViewers()
	return true
}
