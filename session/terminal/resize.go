package terminal

import (
	"cmp"
	"time"

	"github.com/stepseal/stepseal/session/api/pane"
)

// The methods in this file are called with Terminal.mu held.

// setLeader makes v the viewer whose size and real terminal the program sees. A
// color that v does not know keeps its previous value.
func (t *Terminal) setLeader(v *viewer) {
	t.viewers.remove(v)
	t.viewers = append(t.viewers, v)
	old := t.screen.Outer()
	t.screen.SetOuter(pane.Outer{
		Foreground: cmp.Or(v.outer.Foreground, old.Foreground),
		Background: cmp.Or(v.outer.Background, old.Background),
		Kitty:      v.outer.Kitty,
	})
}

// resizeDebounced applies a single resize at once. Of a burst of resizes it applies
// only the first and the last, because an inline agent reprints its whole
// transcript for each resize that it sees.
func (t *Terminal) resizeDebounced() {
	if t.resizeTimer != nil {
		t.resizeTimer.Reset(t.timing.resizeDebounce)
		return
	}
	if !t.resizeNow() {
		return
	}
	t.resizeTimer = time.AfterFunc(t.timing.resizeDebounce, func() {
		t.withScreen(func() {
			t.resizeTimer = nil
			t.resizeNow()
		})
	})
}

// resizeNow gives the leader's size to the screen and the pty together, so that
// output is never laid out for a size that the program was not told. It reports
// whether the size changed. A leader with no rows or no columns changes nothing.
func (t *Terminal) resizeNow() (changed bool) {
	leader := t.viewers.leader()
	if leader == nil || leader.size.Cols <= 0 || leader.size.Rows <= 0 {
		return false
	}
	old := t.screen.Size()
	t.screen.Resize(leader.size, t.viewers.views()...)
	if t.screen.Size() == old {
		return false
	}
	_ = t.pty.resize(t.screen.Size()) // It fails only once the program is gone.
	t.viewers.wakeAll()
	return true
}
